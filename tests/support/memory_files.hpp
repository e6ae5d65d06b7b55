#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/file_system.hpp>

namespace tarn::test {

/// A store in memory. A copy is a fork of its files.
class MemoryFiles final : public FileSystem {
 public:
  MemoryFiles() = default;
  MemoryFiles(const MemoryFiles& other) : files_(other.files_) {}
  MemoryFiles& operator=(const MemoryFiles&) = delete;
  ~MemoryFiles() override = default;

  Result<AnySource> open(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(path);
    if (found == files_.end()) return Error(ErrorCode::not_found, "no file " + path);
    return AnySource(MemorySource(found->second));
  }

  Result<std::unique_ptr<OutputFile>> create(const std::string& path, IfExists if_exists) override {
    return std::make_unique<File>(*this, path, if_exists);
  }

  Status remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    files_.erase(path);
    return {};
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    const std::string prefix = path + "/";
    std::vector<std::string> names;
    for (auto at = files_.lower_bound(prefix); at != files_.end() && at->first.starts_with(prefix);
         ++at) {
      std::string name =
          at->first.substr(prefix.size(), at->first.find('/', prefix.size()) - prefix.size());
      if (names.empty() || names.back() != name) names.push_back(std::move(name));
    }
    return names;
  }

  bool has_atomic_create() const override { return atomic_create; }

  std::set<std::string> paths() const {
    std::set<std::string> all;
    for (const auto& [path, bytes] : files_) all.insert(path);
    return all;
  }

  bool atomic_create = true;

 private:
  class File final : public OutputFile {
   public:
    File(MemoryFiles& store, std::string path, IfExists if_exists)
        : store_(store), path_(std::move(path)), if_exists_(if_exists) {}

    Status write(Bytes bytes) override { return sink_.write(bytes); }
    Status flush() override { return {}; }
    Status commit() override {
      const std::lock_guard lock(store_.mutex_);
      if (if_exists_ == IfExists::fail && store_.files_.contains(path_)) {
        return Error(ErrorCode::conflict, path_ + " exists");
      }
      store_.files_[path_] = Buffer::adopt(sink_.take());
      return {};
    }

   private:
    MemoryFiles& store_;
    std::string path_;
    IfExists if_exists_;
    MemorySink sink_;
  };

  std::mutex mutex_;
  std::map<std::string, Buffer> files_;
};

/// Passes every call to another store, and calls a hook before and after its effect. An error from
/// the hook is what the call returns.
class HookedFiles final : public FileSystem {
 public:
  struct Call {
    std::string_view name;  ///< open, read, create, write, flush, commit, remove or list.
    const std::string& path;
    bool done;
  };
  using Hook = std::function<Status(const Call&)>;

  HookedFiles(FileSystem& inner, Hook hook) : inner_(inner), hook_(std::move(hook)) {}

  Result<AnySource> open(const std::string& path) override {
    TARN_TRY(AnySource source, around("open", path, [&] { return inner_.open(path); }));
    return AnySource(Reader{this, path, std::move(source)});
  }
  Result<std::unique_ptr<OutputFile>> create(const std::string& path, IfExists if_exists) override {
    TARN_TRY(auto file, around("create", path, [&] { return inner_.create(path, if_exists); }));
    return std::make_unique<Writer>(*this, path, std::move(file));
  }
  Status remove(const std::string& path) override {
    return around("remove", path, [&] { return inner_.remove(path); });
  }
  Result<std::vector<std::string>> list(const std::string& path) override {
    return around("list", path, [&] { return inner_.list(path); });
  }
  bool has_atomic_create() const override { return inner_.has_atomic_create(); }

 private:
  template <class Effect>
  std::invoke_result_t<Effect> around(std::string_view name, const std::string& path,
                                      const Effect& effect) const {
    TARN_CHECK(hook_({name, path, false}));
    auto result = effect();
    TARN_CHECK(hook_({name, path, true}));
    return result;
  }

  struct Reader {
    const HookedFiles* store;
    std::string path;
    AnySource source;

    std::uint64_t size() const { return source.size(); }
    Result<Buffer> read(Extent extent, const Context& context) const {
      return store->around("read", path, [&] { return source.read(extent, context); });
    }
  };

  class Writer final : public OutputFile {
   public:
    Writer(const HookedFiles& store, std::string path, std::unique_ptr<OutputFile> file)
        : store_(store), path_(std::move(path)), file_(std::move(file)) {}

    Status write(Bytes bytes) override {
      return store_.around("write", path_, [&] { return file_->write(bytes); });
    }
    Status flush() override {
      return store_.around("flush", path_, [&] { return file_->flush(); });
    }
    Status commit() override {
      return store_.around("commit", path_, [&] { return file_->commit(); });
    }

   private:
    const HookedFiles& store_;
    std::string path_;
    std::unique_ptr<OutputFile> file_;
  };

  FileSystem& inner_;
  Hook hook_;
};

}  // namespace tarn::test
