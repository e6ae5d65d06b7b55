// The C interface. The lines are a table's name, a table's file or a schema, and then conditions.

#include <cerrno>
#include <cstdlib>

#include <tarn/arrow/owner.hpp>
#include <tarn/c/table.h>

#include "fuzz/golden_store.hpp"
#include "support/c_handle.hpp"

namespace tarn::test::fuzz {
namespace {

using SchemaHandle = Handle<tarn_schema, tarn_schema_free>;
using PredicateHandle = Handle<tarn_predicate, tarn_predicate_free>;
using SelectionHandle = Handle<tarn_selection, tarn_selection_free>;
using PlannerHandle = Handle<tarn_planner, tarn_planner_free>;
using SplitHandle = Handle<tarn_split, tarn_split_free>;

class CHost {
 public:
  CHost(const Input& input, Probe& probe) : input_(input), probe_(probe), store_(probe) {}

  void run() {
    if (!GoldenStore::schema_texts(input_.line(0)).empty()) return scan_split();
    if (input_.line(0) == "deletions") return read_deletions();
    if (input_.line(0) == "vectors") return search();
    if (input_.line(0).starts_with("goldens/")) return query_table();
    query_index();
  }

 private:
  bool passed(const std::string& question, tarn_error* error) {
    Handle<tarn_error, tarn_error_free> owner;
    owner.value = error;
    require(tarn_error_code(error) != TARN_EXCEPTION, tarn_error_message(error));
    if (!error) return true;
    probe_.note<void>(question,
                      Error(ErrorCode::io, tarn_error_message(error), tarn_error_host_code(error)));
    return false;
  }

  static tarn_source source_of(AnySource source) {
    const std::uint64_t size = source.size();
    return {new AnySource(std::move(source)), size,
            [](void* host, std::uint64_t offset, void* out, std::size_t count) {
              const auto read = static_cast<AnySource*>(host)->read({offset, count}, {});
              if (!read) return read.error().host_code();
              detail::copy_bytes(static_cast<std::byte*>(out), read->bytes);
              return 0;
            },
            [](void* host) { delete static_cast<AnySource*>(host); }};
  }

  static int open_golden(void* store, const char* path, tarn_source* out) {
    auto source = static_cast<GoldenStore*>(store)->open(path);
    if (!source) return ENOENT;
    *out = source_of(*source);
    return 0;
  }

  void use(const std::string& question, const tarn_selection* rows) {
    std::uint64_t count = 0;
    std::uint64_t mask[3];
    std::uint8_t filter[130];
    std::uint32_t indexes[130];
    tarn_range ranges[4];
    std::size_t found = 0;
    SelectionHandle both;
    require(
        passed(question, tarn_selection_count(rows, 0, UINT64_MAX, &count)) &&
            passed(question, tarn_selection_fill_mask(rows, 1, 130, TARN_EXCLUDED, mask)) &&
            passed(question, tarn_selection_fill_bytes(rows, count, 130, TARN_SELECTED, filter)) &&
            passed(question,
                   tarn_selection_fill_indexes(rows, 0, 130, TARN_SELECTED, indexes, &found)) &&
            passed(question, tarn_selection_ranges(rows, 2, ranges, 4, &found)) &&
            passed(question, tarn_selection_intersect(rows, rows, &both.value)),
        "a selection can be used");
    probe_.note<std::string>(question, detail::concat(count, " ", mask[0], " ", found));
  }

  void for_each_predicate(const tarn_schema* schema, const auto& visit) {
    for (const std::string& line : input_.lines_from(1)) {
      PredicateHandle where;
      if (passed(line, tarn_predicate_parse(line.data(), line.size(), schema, &where.value)))
        visit(line, where.value);
    }
    // Operators and literals that a host could get wrong.
    const std::string text = input_.line(1);
    const auto code = static_cast<std::int32_t>(text.size());
    const tarn_value literals[] = {{code % 7, code, 0.5, {text.data(), text.size()}},
                                   {TARN_VALUE_STRING, 0, 0, {text.data(), text.size()}}};
    PredicateHandle test;
    PredicateHandle whole;
    if (passed("test",
               tarn_predicate_test(code % 23, "k", 1, literals, text.size() % 3, &test.value)) &&
        passed("test",
               tarn_predicate_combine(TARN_OP_AND + code % 5, &test.value, 1, &whole.value))) {
      visit("test", whole.value);
    }
  }

  void query_index() {
    const std::string columns = input_.line(0);
    SchemaHandle schema;
    if (!passed("schema", tarn_schema_from_sql(columns.data(), columns.size(), &schema.value)))
      return;
    Handle<tarn_index, tarn_index_free> index;
    const tarn_source source = source_of(probe_.source(input_.body));
    if (!passed("open", tarn_index_open(&source, schema.value, nullptr, &index.value))) return;
    for_each_predicate(schema.value, [&](const std::string& question, const tarn_predicate* where) {
      tarn_match match = 0;
      SelectionHandle rows;
      if (passed(question, tarn_index_query(index.value, where, 48, &match, &rows.value)))
        use(question, rows.value);
    });
  }

  void scan_split() {
    Handle<tarn_plan, tarn_plan_free> plan;
    if (!passed("plan",
                tarn_plan_from_split(input_.body.data(), input_.body.size(), nullptr, &plan.value)))
      return;
    const auto texts = GoldenStore::schema_texts(input_.line(0));
    std::vector<SchemaHandle> owners(texts.size());
    std::vector<const tarn_schema*> schemas;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      passed("schema", tarn_schema_from_json(texts[i].data(), texts[i].size(), &owners[i].value));
      schemas.push_back(owners[i].value);
    }
    const tarn_file_system files{&store_, open_golden};
    for_each_predicate(
        schemas.back(), [&](const std::string& question, const tarn_predicate* where) {
          Handle<tarn_scanner, tarn_scanner_free> scanner;
          Handle<tarn_scan, tarn_scan_free> scan;
          if (!passed(question, tarn_scanner_new(schemas.data(), schemas.size(), where, &files, 0,
                                                 nullptr, &scanner.value)) ||
              !passed(question, tarn_scanner_scan(scanner.value, plan.value, &scan.value))) {
            return;
          }
          tarn_data_file file;
          tarn_file_scan wanted;
          for (std::size_t i = 0; passed("end", tarn_plan_get_file(plan.value, i, &file)); ++i) {
            require(passed(question, tarn_scan_get_file(scan.value, i, &wanted)),
                    "a scan has every file");
            use(detail::concat(question, " in ", i), wanted.rows);
          }
        });
  }

  /// The first line is a file of a golden table, which the body replaces. The next has a column,
  /// after three characters that choose the query's flags, its limit and the form of its keys.
  void query_table() {
    const std::string file = input_.line(0);
    const std::string location = file.substr(0, file.rfind('/', file.rfind('/') - 1));
    store_.replace(file, input_.body);
    const tarn_host host{
        .struct_size = sizeof host,
        .host = &store_,
        .open = [](void* store, const char* path, std::uint64_t /*size*/,
                   tarn_source* out) { return open_golden(store, path, out); },
        .list =
            [](void* store, const char* path, tarn_names* names) {
              for (const std::string& name : ok(static_cast<GoldenStore*>(store)->list(path)))
                tarn_names_add(names, name.data(), name.size());
              return 0;
            },
        .not_found_code = ENOENT};
    Handle<tarn_context, tarn_context_free> context;
    Handle<tarn_table, tarn_table_free> table;
    SchemaHandle schema;
    if (!passed("context", tarn_context_from_host(&host, &context.value)) ||
        !passed("open", tarn_table_open(location.data(), location.size(), nullptr, 0, context.value,
                                        &table.value)) ||
        !passed("schema", tarn_table_schema(table.value, &schema.value))) {
      return;
    }
    std::string shape = input_.line(1);
    shape.resize(std::max<std::size_t>(shape.size(), 3));
    const auto choice = [&](std::size_t i) { return static_cast<std::uint8_t>(shape[i] - '0'); };
    const tarn_string column{shape.data() + 3, shape.size() - 3};
    for (const std::string& line : input_.lines_from(2)) {
      PredicateHandle where;
      if (!passed(line, tarn_predicate_parse(line.data(), line.size(), schema.value, &where.value)))
        continue;
      const tarn_query query{
          .struct_size = sizeof query,
          .where = where.value,
          .columns = &column,
          .column_count = 1,
          .order_by = choice(0) >= TARN_QUERY_DESCENDING ? column : tarn_string{},
          .limit = choice(1),
          .flags = choice(0)};
      PlannerHandle planner;
      if (passed(line, tarn_table_plan(table.value, &query, nullptr, &planner.value)))
        take_splits(line, planner.value);
      take_keys("keys of " + line, table.value, query, choice(2));
    }
  }

  void take_splits(const std::string& question, tarn_planner* planner) {
    const tarn_key_reader no_keys{nullptr,
                                  [](void*, const tarn_key_read*, ArrowArrayStream*) { return 0; }};
    std::uint64_t rows = tarn_planner_counted_rows(planner);
    while (true) {
      SplitHandle planned;
      SplitHandle split;
      if (!passed(question, tarn_planner_next(planner, &planned.value))) return;
      if (!planned.value) return probe_.note<std::string>(question, std::to_string(rows));
      if (!passed(question, tarn_split_merge(planned.value, &no_keys, &split.value))) return;
      for (std::size_t i = 0; i < tarn_split_group_count(split.value); ++i) {
        Handle<tarn_group, tarn_group_free> group;
        std::uint64_t count = 0;
        if (!passed(question, tarn_split_group(split.value, i, &group.value)) ||
            !passed(question, tarn_selection_count(group.value->rows, 0, UINT64_MAX, &count))) {
          return;
        }
        rows += count;
      }
    }
  }

  void take_keys(const std::string& question, const tarn_table* table, const tarn_query& query,
                 tarn_key_form form) {
    ArrowOwner<ArrowArrayStream> keys;
    PlannerHandle left;
    if (!passed(question, tarn_table_keys(table, &query, form, nullptr, keys.out(), &left.value)))
      return;
    // A forged row count may stand for any number of equal keys.
    for (int i = 0; i < 4 && Probe::check(read_batch(*keys));) ++i;
    take_splits(question, left.value);
  }

  /// The next line has the vector's offset and length.
  void read_deletions() {
    const std::string place = input_.line(1);
    char* rest = nullptr;
    const std::uint64_t offset = std::strtoull(place.c_str(), &rest, 10);
    const tarn_deletion_file vector{{"", 0}, offset, std::strtoull(rest, nullptr, 10), -1};
    const tarn_source source = source_of(probe_.source(input_.body));
    SelectionHandle rows;
    if (passed("rows",
               tarn_deletion_vector_read(&source, &vector, UINT32_MAX, nullptr, &rows.value)))
      use("rows", rows.value);
  }

  void search() {
    Handle<tarn_search_index, tarn_search_index_free> index;
    const tarn_source source = source_of(probe_.source(input_.body));
    if (!passed("open", tarn_search_index_open(&source, nullptr, nullptr, &index.value))) return;
    const float vector[8] = {1, 2, 3};
    const tarn_search wanted{3, 100, nullptr, 0, 0};
    tarn_hit hits[3];
    std::size_t found = 0;
    if (passed("hits", tarn_search_vector(index.value, vector, 8, &wanted, hits, &found))) {
      probe_.note<std::string>("hits", found == 0 ? "" : std::to_string(hits[0].row_id));
    }
  }

  const Input& input_;
  Probe& probe_;
  GoldenStore store_;
};

std::vector<Input> c_seeds() {
  std::vector<Input> seeds = GoldenStore::split_seeds();
  for (const char* folder : {"btree", "bitmap-global", "file-index"}) {
    const std::vector<Input> all = index_seeds(folder, "");
    for (std::size_t i = 1; i < all.size(); i += 9) seeds.push_back(all[i]);
  }
  const ByteVector deletions = read_file(golden("splits/2.0.0/deletions-32.bin"));
  seeds.push_back(
      {{"deletions", detail::concat("1 ", detail::load_be<std::uint32_t>(&deletions[1]))},
       deletions});
  seeds.push_back({{"vectors"}, read_file(golden("search/ivf-flat-l2.index"))});
  const auto add_table = [&](const std::string& file, const char* shape, const char* where) {
    seeds.push_back({{"goldens/" + file, shape, where}, read_file(golden(file))});
  };
  add_table("table/history-2.1.1/table/schema/schema-0", "001k", "k > 3");
  add_table("table/history-2.1.1/table/snapshot/snapshot-6", "650k", "day = 1");
  add_table("table/history-2.1.1/table/snapshot/LATEST", "100k", "k BETWEEN 0 AND 9");
  add_table("scan/shop.db/unmerged/schema/schema-0", "002tier", "id < 100");
  return seeds;
}

}  // namespace

std::vector<Target> c_targets() {
  return {{"c-interface", [](const Input& input, Probe& probe) { CHost(input, probe).run(); },
           c_seeds}};
}

}  // namespace tarn::test::fuzz
