// The table function `tarn_indexes`.

#include <cstdint>
#include <vector>

#include "functions.hpp"

namespace tarn_duckdb {
namespace {

struct IndexList final : duckdb::GlobalTableFunctionState {
  std::vector<IndexInfo> indexes;
  std::size_t next = 0;
};

duckdb::unique_ptr<duckdb::FunctionData> bind_indexes(ClientContext& context,
                                                      duckdb::TableFunctionBindInput& input,
                                                      duckdb::vector<LogicalType>& types,
                                                      duckdb::vector<duckdb::Identifier>& names) {
  names = {"columns", "type", "files", "bytes", "rows_covered", "rows_in_table"};
  types = {LogicalType::LIST(LogicalType::VARCHAR), LogicalType::VARCHAR};
  types.resize(names.size(), LogicalType::UBIGINT);
  return duckdb::make_uniq<BoundScan>(Session::open(context, input));
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> list_indexes(
    ClientContext& /*context*/, duckdb::TableFunctionInitInput& input) {
  const OpenTable& table = input.bind_data->Cast<BoundScan>().table;
  auto list = duckdb::make_uniq<IndexList>();
  list->indexes = unwrap(table.view->indexes(table.host()));
  return list;
}

void read_indexes(ClientContext& /*context*/, duckdb::TableFunctionInput& input, DataChunk& out) {
  auto& list = input.global_state->Cast<IndexList>();
  for (; list.next < list.indexes.size() && out.size() < STANDARD_VECTOR_SIZE; ++list.next) {
    const IndexInfo& index = list.indexes[list.next];
    duckdb::vector<Value> columns;
    for (const std::string& name : index.columns) columns.emplace_back(name);
    out.data[0].Append(Value::LIST(LogicalType::VARCHAR, std::move(columns)));
    out.data[1].Append(Value(tarn::printable(index.type)));
    out.data[2].Append(Value::UBIGINT(index.files));
    out.data[3].Append(Value::UBIGINT(index.bytes));
    out.data[4].Append(index.rows_covered ? Value::UBIGINT(*index.rows_covered) : Value());
    out.data[5].Append(Value::UBIGINT(index.rows_in_table));
  }
}

}  // namespace

duckdb::TableFunction indexes_function() {
  return {"tarn_indexes", Session::table_arguments(), read_indexes, bind_indexes, list_indexes};
}

}  // namespace tarn_duckdb
