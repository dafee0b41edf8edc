#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <initializer_list>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <unordered_map>

#include <runnel/tools/detail/digest.hpp>
#include <runnel/tools/ledger.hpp>

namespace runnel::tools {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int application_id = 0x726E6E6C;  // "rnnl"
constexpr int format_version = 1;
constexpr std::chrono::milliseconds database_patience = 60s;
constexpr mode_t owner_only = 0600;

constexpr std::string_view tables = R"(
  CREATE TABLE entries (
    position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, operation TEXT NOT NULL,
    principal TEXT NOT NULL, tool TEXT NOT NULL, call_id TEXT NOT NULL, arguments TEXT NOT NULL,
    digest TEXT NOT NULL, stage TEXT NOT NULL, reviewer TEXT NOT NULL, output TEXT NOT NULL,
    error TEXT NOT NULL, stored_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
  CREATE INDEX entries_by_operation ON entries (operation);
  CREATE INDEX entries_by_stage ON entries (stage);
  CREATE TABLE call_ids (
    operation TEXT NOT NULL, call_id TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (operation, call_id)) WITHOUT ROWID;)";

constexpr std::string_view columns =
    "key, operation, principal, tool, call_id, arguments, digest, stage, reviewer, output, error";

[[noreturn]] void throw_errno(const char* doing) {
  throw std::system_error{errno, std::generic_category(), doing};
}

/// A lock on the byte of a file that a key hashes to. It belongs to its own descriptor, so it
/// excludes other threads too, and the kernel lifts it when the process dies.
class byte_lock : public ledger::hold {
 public:
  byte_lock(const fs::path& file, std::string_view key)
      : byte_(std::stoll(detail::sha256(key).substr(0, 15), nullptr, 16)),
        descriptor_(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, owner_only)) {
    if (descriptor_ < 0) throw_errno("cannot open its file of locks");
  }
  byte_lock(const byte_lock&) = delete;
  byte_lock& operator=(const byte_lock&) = delete;
  ~byte_lock() override {
    set(F_UNLCK);  // Closing is not enough if a handler has forked.
    ::close(descriptor_);
  }

  [[nodiscard]] bool take(std::chrono::milliseconds patience) const {
    const auto began = std::chrono::steady_clock::now();
    for (auto pause = 1ms; !set(F_WRLCK); pause = std::min(2 * pause, 50ms)) {
      if (errno != EAGAIN && errno != EACCES) throw_errno("cannot lock");
      const auto waited = std::chrono::steady_clock::now() - began;
      if (std::chrono::floor<std::chrono::milliseconds>(waited) >= patience) return false;
      std::this_thread::sleep_for(pause);
    }
    return true;
  }

 private:
  bool set(short type) const {
    struct flock range{};
    range.l_type = type;
    range.l_start = byte_;
    range.l_len = 1;
    return ::fcntl(descriptor_, F_OFD_SETLK, &range) == 0;
  }

  off_t byte_;
  int descriptor_;
};

/// A connection whose values are all text. Its members throw.
class database {
 public:
  using row = std::vector<std::string>;

  explicit database(const fs::path& file) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
    connection_.reset(opened);
    require(status == SQLITE_OK);
    sqlite3_busy_timeout(opened, static_cast<int>(database_patience.count()));
  }

  void execute(const std::string& script) {
    require(sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr) ==
            SQLITE_OK);
  }

  std::vector<row> query(const std::string& sql,
                         std::initializer_list<std::string_view> values = {}) {
    const std::scoped_lock alone{mutex_};
    const std::unique_ptr<sqlite3_stmt, caller<sqlite3_reset>> in_use{prepared(sql)};
    sqlite3_stmt* const statement = in_use.get();
    int place = 0;
    for (const std::string_view value : values) {
      require(sqlite3_bind_text64(statement, ++place, value.empty() ? "" : value.data(),
                                  value.size(), SQLITE_STATIC, SQLITE_UTF8) == SQLITE_OK);
    }
    std::vector<row> rows;
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      row& cells = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement); ++column) {
        const unsigned char* const text = sqlite3_column_text(statement, column);
        cells.emplace_back(text, text + sqlite3_column_bytes(statement, column));
      }
    }
    require(status == SQLITE_DONE);
    return rows;
  }

  int number(const std::string& sql) { return std::stoi(query(sql).at(0).at(0)); }

 private:
  template <auto function>
  struct caller {
    void operator()(auto* handle) const { function(handle); }
  };

  sqlite3_stmt* prepared(const std::string& sql) {
    auto& known = statements_[sql];
    if (!known) {
      sqlite3_stmt* made = nullptr;
      require(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &made, nullptr) == SQLITE_OK);
      known.reset(made);
    }
    return known.get();
  }

  void require(bool succeeded) const {
    if (!succeeded) throw std::runtime_error{sqlite3_errmsg(connection_.get())};
  }

  std::mutex mutex_;
  std::unique_ptr<sqlite3, caller<sqlite3_close>> connection_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, caller<sqlite3_finalize>>>
      statements_;
};

template <class Work>
auto attempt(const fs::path& file, const Work& work) -> expected<decltype(work())> {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (const std::runtime_error& error) {
    return fail(fmt::format("the ledger {}: {}", file.string(), error.what()));
  }
}

class sqlite_ledger : public ledger {
 public:
  explicit sqlite_ledger(const fs::path& file)
      : file_(file), locks_(file.string() + "-locks"), database_(file) {
    // SQLite does not wait for another process that is changing the journal mode.
    const byte_lock setting_up{locks_, ""};
    if (!setting_up.take(database_patience)) throw std::runtime_error{"it is locked"};
    const bool is_new = database_.number("SELECT count(*) FROM sqlite_master") == 0;
    if (!is_new) require_our_format();
    database_.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (is_new) {
      database_.execute(
          fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                      tables, application_id, format_version));
    }
  }

  expected<std::unique_ptr<hold>> acquire(std::string_view key,
                                          std::chrono::milliseconds patience) override {
    return attempt(file_, [&]() -> std::unique_ptr<hold> {
      auto lock = std::make_unique<byte_lock>(locks_, key);
      return lock->take(patience) ? std::move(lock) : nullptr;
    });
  }

  expected<std::optional<entry>> find(std::string_view key) override {
    return select("key", key).map([](std::vector<entry> found) {
      return found.empty() ? std::nullopt : std::optional{std::move(found.front())};
    });
  }

  expected<void> store(const entry& latest) override {
    return attempt(file_, [&] {
      // Replacing the row also moves it to the last position.
      database_.query(
          fmt::format("REPLACE INTO entries ({}) VALUES (?,?,?,?,?,?,?,?,?,?,?)", columns),
          {latest.key, latest.operation, latest.principal, latest.tool, latest.call_id,
           latest.arguments, latest.digest, to_string(latest.stage), latest.reviewer, latest.output,
           latest.error});
    });
  }

  expected<binding> bind(std::string_view operation, std::string_view call_id,
                         const binding& proposed) override {
    return attempt(file_, [&] {
      database_.query("INSERT OR IGNORE INTO call_ids VALUES (?,?,?,?)",
                      {operation, call_id, proposed.key, proposed.digest});
      const auto rows =
          database_.query("SELECT key, digest FROM call_ids WHERE operation = ? AND call_id = ?",
                          {operation, call_id});
      if (rows.empty()) throw std::runtime_error{"a call id was deleted while in use"};
      return binding{rows[0][0], rows[0][1]};
    });
  }

  expected<std::vector<entry>> of_operation(std::string_view operation) override {
    return select("operation", operation);
  }

  expected<std::vector<entry>> at_stage(stage wanted) override {
    return select("stage", to_string(wanted));
  }

 private:
  void require_our_format() {
    if (database_.number("PRAGMA application_id") != application_id) {
      throw std::runtime_error{"it is some other SQLite database"};
    }
    if (const int version = database_.number("PRAGMA user_version"); version != format_version) {
      throw std::runtime_error{fmt::format(
          "it has format version {}, and this runnel reads version {}", version, format_version)};
    }
  }

  static stage stage_named(const std::string& name) {
    const auto* const found = std::ranges::find(stage_names, name);
    if (found == stage_names.end()) throw std::runtime_error{"an entry has an unknown stage"};
    return static_cast<stage>(found - stage_names.begin());
  }

  expected<std::vector<entry>> select(std::string_view column, std::string_view value) {
    return attempt(file_, [&] {
      std::vector<entry> found;
      for (const auto& cell :
           database_.query(fmt::format("SELECT {} FROM entries WHERE {} = ? ORDER BY position",
                                       columns, column),
                           {value})) {
        found.push_back({cell[0], cell[1], cell[2], cell[3], cell[4], cell[5], cell[6],
                         stage_named(cell[7]), cell[8], cell[9], cell[10]});
      }
      return found;
    });
  }

  fs::path file_;
  fs::path locks_;
  database database_;
};

/// Closing a descriptor drops SQLite's locks on that file, so this never opens one that exists.
void create_private(const fs::path& file) {
  static std::mutex creating;
  const std::scoped_lock alone{creating};
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, owner_only);
  if (descriptor >= 0) {
    ::close(descriptor);
  } else if (errno != EEXIST) {
    throw_errno("cannot create it");
  }
}

}  // namespace

expected<std::shared_ptr<ledger>> open_ledger(const fs::path& file) {
  return attempt(file, [&]() -> std::shared_ptr<ledger> {
    create_private(file);
    // Every name of the file must lead to the same locks.
    return std::make_shared<sqlite_ledger>(fs::canonical(file));
  });
}

}  // namespace runnel::tools
