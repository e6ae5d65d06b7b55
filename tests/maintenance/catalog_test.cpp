// Reading and maintaining a table through a REST catalog, with each way in which a call can fail.

#include <tarn/catalog.hpp>
#include <tarn/maintenance.hpp>

#include "maintenance/model_catalog.hpp"
#include "maintenance/model_table.hpp"

namespace {

// The manual's example.
tarn::Result<tarn::MaintenanceReport> maintain_by_name(tarn::HttpTransport& http,
                                                       tarn::FileSystem& files,
                                                       const std::string& token,
                                                       const tarn::MaintenanceHost& host) {
  const auto give_token = [&](bool /*was_refused*/) { return token; };
  const tarn::RestSettings settings{.url = "http://rest", .warehouse = "lake", .token = give_token};
  TARN_TRY(const auto catalog, tarn::RestCatalog::connect(http, settings));
  TARN_TRY(const auto found, catalog.find_table("shop", "t"));
  TARN_TRY(const tarn::Table table, found.open(files));
  return tarn::maintain(table, host);
}

}  // namespace

namespace tarn::test {
namespace {

class Catalog : public testing::Test {
 protected:
  Catalog() {
    files.atomic_create = false;
    model.append(10);
    before = files.paths();
  }

  Result<MaintenanceReport> run() {
    TARN_TRY(const Table table, catalog.open(files, settings));
    return maintain(table, model.host());
  }

  /// The first `times` commits meet `fault`.
  void on_commit(int times, ModelCatalog::Network fault) {
    catalog.requests.clear();
    catalog.network = [this, times, fault = std::move(fault)](const HttpRequest& request) {
      const bool is_hit = request.body && std::ssize(catalog.posts()) <= times;
      return is_hit ? fault(request) : catalog.serve(request);
    };
  }

  /// One payload, three manifests and a snapshot are all that is new.
  void expect_one_commit(const Result<MaintenanceReport>& report) {
    EXPECT_EQ(ok(report).snapshot_id, 2);
    EXPECT_EQ(ok(report).rows_read, 10);
    EXPECT_EQ(files.paths().size(), before.size() + 5);
    EXPECT_TRUE(model.is_indexed("a"));
  }

  MemoryFiles files;
  ModelTable model{files, declare_a({{"commit.max-retries", "3"}})};
  ModelCatalog catalog{files};
  RestSettings settings = catalog.settings();
  std::set<std::string> before;
};

TEST_F(Catalog, CommitsToAStoreWithoutAtomicCreate) {
  expect_one_commit(maintain_by_name(catalog, files, catalog.token, model.host()));
  EXPECT_EQ(catalog.posts().size(), 1);
  const std::pair<std::string, std::string> configured{"X-Zone", "1"};
  EXPECT_EQ(catalog.requests.back().headers.front(), configured);
  EXPECT_EQ(ok(drop_index(catalog.table(), "a", "btree")).snapshot_id, 3);
}

TEST_F(Catalog, SaysWhichSnapshotAndSchemaAreTheLatest) {
  model.append(5);
  catalog.pinned = 1;
  const SnapshotView first = ok(SnapshotView::open(catalog.table(), {}, {}));
  EXPECT_EQ(first.snapshot()->id, 1);
  EXPECT_EQ(&ok(first.refreshed({})).schema(), &first.schema());
  catalog.pinned.reset();
  EXPECT_EQ(ok(first.refreshed({})).snapshot()->id, 2);
  EXPECT_EQ(ok(SnapshotView::open(catalog.table(), {{"scan.snapshot-id", "1"}}, {})).snapshot()->id,
            1);

  catalog.own_options = {{"query-auth.enabled", "true"}};
  EXPECT_TRUE(fails(plan_table(ok(first.refreshed({})), Query{}, {}), ErrorCode::unsupported,
                    "query-auth"));
  EXPECT_EQ(ok(catalog.table().schemas()).back().options.find("query-auth.enabled"), "true");

  catalog.table_id = "second";
  EXPECT_TRUE(fails(first.refreshed({}), ErrorCode::conflict, "has been replaced"));
}

TEST_F(Catalog, NamesBranches) {
  TableWriter other = model.empty_branch("dev");
  const Table named = ok(catalog.open(files, settings, "t$branch_dev"));
  EXPECT_FALSE(ok(named.latest_snapshot()));
  other.commit({});
  other.commit({});
  EXPECT_EQ(ok(named.latest_snapshot())->id, 2);
  EXPECT_EQ(ok(SnapshotView::open(catalog.table(), {{"branch", "dev"}}, {})).snapshot()->id, 2);
  EXPECT_EQ(catalog.requests.back().url, std::string(ModelCatalog::table_url) + "%24branch_dev");
  EXPECT_TRUE(fails(open_branch(catalog.table(), {{"branch", "x"}}), ErrorCode::not_found,
                    "shop.t$branch_x"));
}

TEST_F(Catalog, RefusesWhatNamesNoTable) {
  EXPECT_TRUE(
      fails(catalog.open(files, settings, "é /?#%+"), ErrorCode::not_found, "no such thing"));
  EXPECT_TRUE(catalog.requests.back().url.ends_with("/tables/%C3%A9+%2F%3F%23%25%2B"));
  EXPECT_TRUE(fails(catalog.open(files, settings, ".."), ErrorCode::invalid_argument, "'..'"));
  EXPECT_TRUE(fails(catalog.open(files, settings, "t$files"), ErrorCode::unsupported, "system"));
  catalog.own_options = {{"type", "format-table"}};
  EXPECT_TRUE(fails(catalog.open(files, settings), ErrorCode::unsupported, "format-table"));
}

TEST_F(Catalog, TakesAUrlAndATokenAsTheyAreTyped) {
  settings.url = " http://rest// ";
  settings.token = [&](bool) { return catalog.token + "\r\n"; };
  ok(catalog.open(files, settings));
  catalog.requests.clear();
  settings.token = [](bool) { return std::string("a\r\nHost: other"); };
  EXPECT_TRUE(fails(catalog.open(files, settings), ErrorCode::invalid_argument, "line break"));
  for (const char* url :
       {"", "rest", "http://", "http:///x", "file://x", "http://u:pw@rest", "http://rest?x"}) {
    settings.url = url;
    EXPECT_TRUE(fails(catalog.open(files, settings), ErrorCode::invalid_argument, "URL must"))
        << url;
  }
  EXPECT_TRUE(catalog.requests.empty());
}

TEST_F(Catalog, AStaleBaseReplans) {
  on_commit(1, [&](const HttpRequest& request) {
    model.update("a", {0, 9});
    return catalog.serve(request);
  });
  EXPECT_EQ(ok(run()).snapshot_id, 3);
  EXPECT_EQ(ok(files.list("/t/index")).size(), 1);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST_F(Catalog, ALostReplyIsSettledByLookingEvenAfterAnotherCommit) {
  on_commit(1, [&](const HttpRequest& request) {
    catalog.serve(request);
    model.commit({});
    return Error(ErrorCode::io, "timed out");
  });
  EXPECT_EQ(ok(run()).snapshot_id, 2);
  EXPECT_EQ(catalog.posts().size(), 1);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST_F(Catalog, ACommitThatAProxySentTwiceIsNotTakenForLost) {
  on_commit(1, [&](const HttpRequest& request) {
    catalog.serve(request);
    return catalog.serve(request);
  });
  expect_one_commit(run());
}

TEST_F(Catalog, ADoubtRepeatsTheSameCommitAndBuildsNothingAgain) {
  const Result<HttpReply> faults[] = {HttpReply{500}, HttpReply{200, "<html>"},
                                      Error(ErrorCode::io, "timed out")};
  on_commit(3, [&](const HttpRequest&) { return faults[catalog.posts().size() - 1]; });
  expect_one_commit(run());
  EXPECT_EQ(catalog.posts(), std::vector(4, catalog.posts()[0]));
}

TEST_F(Catalog, ADoubtThatLastsKeepsOneSetOfFilesWhateverComesAfter) {
  on_commit(9,
            [&](const HttpRequest&) { return HttpReply{catalog.posts().size() == 1 ? 504 : 403}; });
  EXPECT_TRUE(
      fails(run(), ErrorCode::io,
            "outcome is unknown: committing to table 'shop.t': the catalog failed (HTTP 504)"));
  EXPECT_EQ(files.paths().size(), before.size() + 4);
  const auto is_post = [](const HttpRequest& request) { return request.body.has_value(); };
  catalog.serve(*std::find_if(catalog.requests.begin(), catalog.requests.end(), is_post));
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST_F(Catalog, ARefusalFailsAtOnceAndLeavesNoFile) {
  for (const int status : {400, 401, 403, 404, 501}) {
    on_commit(9, [&](const HttpRequest&) { return HttpReply{status}; });
    EXPECT_EQ(run().error().host_code(), status);
    EXPECT_EQ(catalog.posts().size(), 1);
    EXPECT_EQ(files.paths(), before);
  }
  on_commit(9, [](const HttpRequest&) {
    return Error(ErrorCode::io, "no route", ModelCatalog::unreachable);
  });
  EXPECT_TRUE(fails(run(), ErrorCode::io, "no route"));
  EXPECT_EQ(catalog.posts().size(), 1 + settings.max_retries);
  EXPECT_EQ(files.paths(), before);
}

TEST_F(Catalog, ATokenThatExpiresDuringABuildIsRenewedOrNamed) {
  std::string held = catalog.token;
  bool can_renew = false;
  settings.token = [&](bool was_refused) {
    return was_refused && can_renew ? held = catalog.token : held;
  };
  model.before_read = [&] {
    catalog.token += "+";
    return Status();
  };
  EXPECT_TRUE(fails(run(), ErrorCode::io, "the token is wrong or has expired (HTTP 401)"));
  EXPECT_EQ(files.paths(), before);
  can_renew = true;
  expect_one_commit(run());
}

TEST_F(Catalog, RepeatsAReadOnlyWhileThatMayHelp) {
  for (const int status : {302, 403, 429, 500, 503}) {
    catalog.requests.clear();
    catalog.network = [&](const HttpRequest&) { return HttpReply{status}; };
    EXPECT_EQ(run().error().host_code(), status);
    EXPECT_EQ(catalog.requests.size(), status < 429 ? 1 : 3) << status;
  }
}

TEST_F(Catalog, NoErrorShowsAnyOfTheToken) {
  // Long enough for a message to cut it in the middle.
  catalog.token = std::string(300, 'Z');
  const std::string table = R"({"id": "", "path": "/t", "schemaId": 0, "schema": {"fields": [],
                                "primaryKeys": [")" +
                            catalog.token + "\"]}}";
  const Result<HttpReply> echoes[] = {
      HttpReply{403, R"({"message": "not )" + catalog.token + "\"}"}, HttpReply{200, table},
      Error(ErrorCode::io, catalog.token)};
  for (const Result<HttpReply>& echo : echoes) {
    catalog.network = [&](const HttpRequest&) { return echo; };
    const std::string message = run().error().message();
    EXPECT_NE(message.find("<token>"), std::string::npos) << message;
    EXPECT_EQ(message.find('Z'), std::string::npos) << message;
  }
}

TEST_F(Catalog, AnExternalTableIsCommittedToInItsFolder) {
  catalog.is_external = true;
  EXPECT_TRUE(fails(run(), ErrorCode::unsupported, "no atomic create"));
  files.atomic_create = true;
  expect_one_commit(run());
  EXPECT_TRUE(catalog.posts().empty());
}

TEST_F(Catalog, AFolderThatShowsItsOwnerIsCommittedToOnlyThroughThat) {
  files.atomic_create = true;
  for (const Options& sign :
       {Options{{"metastore", " REST"}},
        Options{{"metastore", "filesystem"}, {"data-token.enabled", "true"}},
        Options{{"data-token.enabled", "false"}, {"query-auth.enabled", "True"}}}) {
    model.set_options(sign);
    model.before_read = [] { return Error(ErrorCode::io, "it must not build"); };
    EXPECT_TRUE(fails(maintain(model.table(), model.host()), ErrorCode::unsupported,
                      "a catalog owns '/t'"));
  }
  model.before_read = nullptr;
  EXPECT_EQ(ok(run()).snapshot_id, 2);
}

TEST_F(Catalog, NamesACommitThatWentPastIt) {
  catalog.pinned = 1;
  model.append(5);
  before = files.paths();
  EXPECT_TRUE(fails(run(), ErrorCode::conflict, "a snapshot 2 that its catalog does not know"));
  EXPECT_EQ(files.paths(), before);
}

}  // namespace
}  // namespace tarn::test
