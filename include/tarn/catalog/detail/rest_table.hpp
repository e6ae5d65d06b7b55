#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <tarn/catalog/detail/rest_client.hpp>
#include <tarn/table/detail/catalog_link.hpp>

namespace tarn::inline v1::detail {

/// Paimon names a branch `TABLE$branch_NAME`.
inline constexpr std::string_view branch_marker = "$branch_";

/// The calls about one table of a REST catalog.
class RestTable final : public CatalogLink {
 public:
  static Result<std::shared_ptr<const RestTable>> find(std::shared_ptr<const RestClient> client,
                                                       std::string database, std::string name,
                                                       const std::string& branch,
                                                       const Context& context) {
    RestTable table(std::move(client), std::move(database), std::move(name));
    TARN_TRY(const TableReply reply, table.describe(branch, context));
    const std::string_view type = trim(reply.schema.options.find("type").value_or("table"));
    if (!equal_ignoring_case(type, "table") && !equal_ignoring_case(type, "materialized-table")) {
      return unsupported(table.subject(branch), " is a ", quote(type), ", which has no snapshots");
    }
    table.id_ = reply.id;
    table.location_ = reply.path;
    table.is_external_ = reply.is_external;
    return std::make_shared<const RestTable>(std::move(table));
  }

  const std::string& location() const { return location_; }
  bool keeps_snapshots() const override { return !is_external_; }

  Result<TableSchema> latest_schema(const std::string& branch,
                                    const Context& context) const override {
    TARN_TRY(TableReply reply, describe(branch, context));
    if (reply.id == id_ && reply.path == location_) return std::move(reply.schema);
    return make_error(ErrorCode::conflict,
                      {subject(branch), " has been replaced or moved since it was opened"});
  }

  Result<std::optional<Snapshot>> latest_snapshot(const std::string& branch,
                                                  const Context& context) const override {
    const RestAnswer answer = client_->call(path(branch) + "/snapshot", {}, context);
    if (answer.is_missing("SNAPSHOT")) return std::nullopt;
    return answer.read(parse_snapshot_reply).within("the latest snapshot of " + subject(branch));
  }

  Result<CommitOutcome> commit(const std::string& branch, const Snapshot& base,
                               const Snapshot& next, const Context& context) const override {
    const RestAnswer answer =
        client_->call(path(branch) + "/commit", commit_request(id_, base, next), context);
    Result<bool> won = answer.read(parse_commit_reply).within("committing to " + subject(branch));
    if (won.ok())
      return *won ? CommitOutcome{CommitOutcome::Kind::committed, next} : CommitOutcome{};
    if (answer.is_refusal()) return std::move(won).error();
    return CommitOutcome{CommitOutcome::Kind::unknown, next, std::move(won).error()};
  }

 private:
  RestTable(std::shared_ptr<const RestClient> client, std::string database, std::string name)
      : client_(std::move(client)), database_(std::move(database)), name_(std::move(name)) {}

  std::string name_at(const std::string& branch) const {
    return branch == "main" ? name_ : concat(name_, branch_marker, branch);
  }
  std::string path(const std::string& branch) const {
    return concat("databases/", percent_encoded(database_), "/tables/",
                  percent_encoded(name_at(branch)));
  }
  std::string subject(const std::string& branch) const {
    return "table " + quote(database_ + "." + name_at(branch));
  }

  Result<TableReply> describe(const std::string& branch, const Context& context) const {
    return client_->call(path(branch), {}, context).read(parse_table_reply).within(subject(branch));
  }

  std::shared_ptr<const RestClient> client_;
  std::string database_;
  std::string name_;
  std::string id_;
  std::string location_;
  bool is_external_ = false;
};

}  // namespace tarn::inline v1::detail
