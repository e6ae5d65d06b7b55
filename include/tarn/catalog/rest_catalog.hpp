#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/catalog/detail/rest_table.hpp>
#include <tarn/table/table.hpp>

namespace tarn::inline v1 {

/// A table that a catalog has. Its location tells the host which storage to open it with.
class CatalogTable {
 public:
  const std::string& location() const { return link_->location(); }

  /// A table that asks the catalog for its latest schema and snapshot, and commits through it. This
  /// makes no request. `files` must outlive the table.
  Result<Table> open(FileSystem& files, const Context& context = {}) const {
    TARN_TRY(auto folder, detail::TableFolder::of(location(), branch_, link_));
    return detail::TableParts::join(files, std::move(folder), context);
  }

 private:
  friend class RestCatalog;

  CatalogTable(std::shared_ptr<const detail::RestTable> link, std::string branch)
      : link_(std::move(link)), branch_(std::move(branch)) {}

  std::shared_ptr<const detail::RestTable> link_;
  std::string branch_;
};

/// A client of Paimon's REST protocol. It is cheap to copy, and many threads may use one. Its
/// tables may outlive it. Where the catalog answers with an error, the HTTP status is the host
/// code.
class RestCatalog {
 public:
  /// Asks for the warehouse's configuration. `transport` must outlive the catalog and its tables.
  static Result<RestCatalog> connect(HttpTransport& transport, RestSettings settings,
                                     const Context& context = {}) {
    TARN_TRY(auto client, detail::RestClient::connect(transport, std::move(settings), context));
    return RestCatalog(std::make_shared<const detail::RestClient>(std::move(client)));
  }

  /// As in Paimon, `name` may be `TABLE$branch_NAME`. A missing one gives `ErrorCode::not_found`.
  Result<CatalogTable> find_table(std::string_view database, std::string_view name,
                                  const Context& context = {}) const {
    const std::string_view table = name.substr(0, name.find('$'));
    const std::string_view suffix = name.substr(table.size());
    std::string_view branch = "main";
    if (!suffix.empty()) {
      if (!suffix.starts_with(detail::branch_marker) || suffix.rfind('$') != 0) {
        return detail::unsupported(quote(name), " is a system table, which has no files");
      }
      branch = suffix.substr(detail::branch_marker.size());
    }
    for (const std::string_view part : {database, table, branch}) {
      // In a URL, dots would lead to another resource.
      if (part.empty() || part == "." || part == "..") {
        return detail::invalid(quote(part), " cannot name a database, a table or a branch");
      }
    }
    TARN_TRY(auto link, detail::RestTable::find(client_, std::string(database), std::string(table),
                                                std::string(branch), context));
    return CatalogTable(std::move(link), std::string(branch));
  }

 private:
  explicit RestCatalog(std::shared_ptr<const detail::RestClient> client)
      : client_(std::move(client)) {}

  std::shared_ptr<const detail::RestClient> client_;
};

}  // namespace tarn::inline v1
