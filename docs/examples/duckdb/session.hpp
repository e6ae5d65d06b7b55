#pragma once

#include <map>
#include <string>
#include <utility>

#include <duckdb/main/client_context_state.hpp>

#include "common.hpp"
#include "planning.hpp"
#include "storage.hpp"

namespace tarn_duckdb {

class Session;

/// The table that a call of `tarn_scan` or `tarn_indexes` names.
struct OpenTable {
  duckdb::shared_ptr<Session> session;  ///< It has the storage that the view reads.
  std::string location;
  View::Shared view;

  Host host() const;
};

/// What a connection keeps between queries. Its views read through its own file system, so no
/// connection sees a table that it could not open. The cache belongs to the database.
class Session final : public duckdb::ClientContextState {
 public:
  static void add_settings(duckdb::DBConfig& config);
  /// A table's folder, and the named arguments that choose its state.
  static duckdb::FunctionSignature table_arguments();
  /// The table as it was when this transaction first named it.
  static OpenTable open(ClientContext& context, const duckdb::TableFunctionBindInput& arguments);

  explicit Session(ClientContext& context);

  ClientContext& context() const { return context_; }
  /// DuckDB's reader of one Parquet file.
  const duckdb::TableFunction& parquet() const { return *parquet_; }
  bool pushes_down() const;
  Host host_for(const std::string& location);

 private:
  struct Kept {
    View::Shared view;
    duckdb::transaction_t transaction = 0;  ///< The last to use it.
  };

  View::Shared view_of(const std::string& location, const tarn::Options& overrides);

  ClientContext& context_;
  Storage storage_;
  duckdb::shared_ptr<const duckdb::TableFunction> parquet_;
  std::map<std::pair<std::string, tarn::Options::Map>, Kept> views_;
};

}  // namespace tarn_duckdb
