// The C interface. The lines are a table's name or a schema, and then conditions.

#include <cerrno>
#include <cstdlib>

#include <tarn/c/tarn.h>

#include "fuzz/golden_store.hpp"

namespace tarn::test::fuzz {
namespace {

template <class T, void (*release)(T*)>
struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { release(it); }

  T* it = nullptr;
};
using SchemaHandle = Handle<tarn_schema, tarn_schema_free>;
using PredicateHandle = Handle<tarn_predicate, tarn_predicate_free>;
using SelectionHandle = Handle<tarn_selection, tarn_selection_free>;

class CHost {
 public:
  CHost(const Input& input, Probe& probe) : input_(input), probe_(probe), store_(probe) {}

  void run() {
    if (!GoldenStore::schema_texts(input_.line(0)).empty()) return scan_split();
    if (input_.line(0) == "deletions") return read_deletions();
    if (input_.line(0) == "vectors") return search();
    query_index();
  }

 private:
  bool passed(const std::string& question, tarn_error* error) {
    Handle<tarn_error, tarn_error_free> owner;
    owner.it = error;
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
            passed(question, tarn_selection_intersect(rows, rows, &both.it)),
        "a selection can be used");
    probe_.note<std::string>(question, detail::concat(count, " ", mask[0], " ", found));
  }

  void for_each_predicate(const tarn_schema* schema, const auto& visit) {
    for (const std::string& line : input_.lines_from(1)) {
      PredicateHandle where;
      if (passed(line, tarn_predicate_parse(line.data(), line.size(), schema, &where.it)))
        visit(line, where.it);
    }
    // Operators and literals that a host could get wrong.
    const std::string text = input_.line(1);
    const auto code = static_cast<std::int32_t>(text.size());
    const tarn_value literals[] = {{code % 7, code, 0.5, {text.data(), text.size()}},
                                   {TARN_VALUE_STRING, 0, 0, {text.data(), text.size()}}};
    PredicateHandle test;
    PredicateHandle whole;
    if (passed("test",
               tarn_predicate_test(code % 23, "k", 1, literals, text.size() % 3, &test.it)) &&
        passed("test", tarn_predicate_combine(TARN_OP_AND + code % 5, &test.it, 1, &whole.it))) {
      visit("test", whole.it);
    }
  }

  void query_index() {
    const std::string columns = input_.line(0);
    SchemaHandle schema;
    if (!passed("schema", tarn_schema_from_sql(columns.data(), columns.size(), &schema.it))) return;
    Handle<tarn_index, tarn_index_free> index;
    const tarn_source source = source_of(probe_.source(input_.body));
    if (!passed("open", tarn_index_open(&source, schema.it, nullptr, &index.it))) return;
    for_each_predicate(schema.it, [&](const std::string& question, const tarn_predicate* where) {
      tarn_match match = 0;
      SelectionHandle rows;
      if (passed(question, tarn_index_query(index.it, where, 48, &match, &rows.it)))
        use(question, rows.it);
    });
  }

  void scan_split() {
    Handle<tarn_plan, tarn_plan_free> plan;
    if (!passed("plan",
                tarn_plan_from_split(input_.body.data(), input_.body.size(), nullptr, &plan.it)))
      return;
    const auto texts = GoldenStore::schema_texts(input_.line(0));
    std::vector<SchemaHandle> owners(texts.size());
    std::vector<const tarn_schema*> schemas;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      passed("schema", tarn_schema_from_json(texts[i].data(), texts[i].size(), &owners[i].it));
      schemas.push_back(owners[i].it);
    }
    const tarn_file_system files{&store_, [](void* host, const char* path, tarn_source* out) {
                                   auto source = static_cast<GoldenStore*>(host)->open(path);
                                   if (!source) return ENOENT;
                                   *out = source_of(*source);
                                   return 0;
                                 }};
    for_each_predicate(schemas.back(), [&](const std::string& question,
                                           const tarn_predicate* where) {
      Handle<tarn_scanner, tarn_scanner_free> scanner;
      Handle<tarn_scan, tarn_scan_free> scan;
      if (!passed(question, tarn_scanner_new(schemas.data(), schemas.size(), where, &files, 0,
                                             nullptr, &scanner.it)) ||
          !passed(question, tarn_scanner_scan(scanner.it, plan.it, &scan.it))) {
        return;
      }
      tarn_data_file file;
      tarn_file_scan wanted;
      for (std::size_t i = 0; passed("end", tarn_plan_get_file(plan.it, i, &file)); ++i) {
        require(passed(question, tarn_scan_get_file(scan.it, i, &wanted)), "a scan has every file");
        use(detail::concat(question, " in ", i), wanted.rows);
      }
    });
  }

  /// The next line has the vector's offset and length.
  void read_deletions() {
    const std::string place = input_.line(1);
    char* rest = nullptr;
    const std::uint64_t offset = std::strtoull(place.c_str(), &rest, 10);
    const tarn_deletion_file vector{{"", 0}, offset, std::strtoull(rest, nullptr, 10), -1};
    const tarn_source source = source_of(probe_.source(input_.body));
    SelectionHandle rows;
    if (passed("rows", tarn_deletion_vector_read(&source, &vector, UINT32_MAX, nullptr, &rows.it)))
      use("rows", rows.it);
  }

  void search() {
    Handle<tarn_search_index, tarn_search_index_free> index;
    const tarn_source source = source_of(probe_.source(input_.body));
    if (!passed("open", tarn_search_index_open(&source, nullptr, nullptr, &index.it))) return;
    const float vector[8] = {1, 2, 3};
    const tarn_search wanted{3, 100, nullptr, 0, 0};
    tarn_hit hits[3];
    std::size_t found = 0;
    if (passed("hits", tarn_search_vector(index.it, vector, 8, &wanted, hits, &found))) {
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
  return seeds;
}

}  // namespace

std::vector<Target> c_targets() {
  return {{"c-interface", [](const Input& input, Probe& probe) { CHost(input, probe).run(); },
           c_seeds}};
}

}  // namespace tarn::test::fuzz
