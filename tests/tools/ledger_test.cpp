#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <set>

#include <runnel/tools/paused_run.hpp>

#include "shop.hpp"

namespace runnel::tools {
namespace {

namespace fs = std::filesystem;

/// Calls `step` before and after each use of a ledger. If it fails, so does the use.
class stepping_ledger : public ledger {
 public:
  stepping_ledger(std::shared_ptr<ledger> real, std::function<expected<void>()> step)
      : real_(std::move(real)), step_(std::move(step)) {}

  expected<std::unique_ptr<hold>> acquire(std::string_view key,
                                          std::chrono::milliseconds patience) override {
    return around(&ledger::acquire, key, patience);
  }
  expected<std::optional<entry>> find(std::string_view key) override {
    return around(&ledger::find, key);
  }
  expected<void> store(const entry& latest) override { return around(&ledger::store, latest); }
  expected<binding> bind(std::string_view operation, std::string_view id,
                         const binding& proposed) override {
    return around(&ledger::bind, operation, id, proposed);
  }
  expected<std::vector<entry>> of_operation(std::string_view operation) override {
    return around(&ledger::of_operation, operation);
  }
  expected<std::vector<entry>> at_stage(stage wanted) override {
    return around(&ledger::at_stage, wanted);
  }

 private:
  template <class Answer, class... Parameters>
  Answer around(Answer (ledger::*member)(Parameters...), const auto&... args) {
    if (!step_()) return fail("the disk is full");
    Answer answer = (*real_.*member)(args...);
    if (!step_()) return fail("the disk is full");
    return answer;
  }

  std::shared_ptr<ledger> real_;
  std::function<expected<void>()> step_;
};

/// The parent must have no ledger open, since SQLite's connections do not survive a fork.
pid_t spawn(const std::function<void()>& work) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

/// 0 for success, or the signal, negated.
int fate_of(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

/// A shop whose effects are lines in a file, so that they outlive a process.
struct durable_shop : shop {
  durable_shop() {
    refunds().effect = effect::consequential;
    options.approver = [](const entry&) { return review{true, "grace"}; };
    refunds().run = [this](const invocation& call) {
      take_effect("+" + std::string{call.key});
      return R"("from the handler")";
    };
    refunds().compensate = [this](const invocation& call, std::string_view) {
      take_effect("-" + std::string{call.key});
      return expected<void>{};
    };
  }

  void take_effect(const std::string& line) {
    std::ignore = step();
    std::ofstream{directory / "effects", std::ios::app} << line + '\n';
    std::ignore = step();
  }

  void learn_to_reconcile() {
    refunds().reconcile = [this](const invocation& call) {
      return contains(contents_of(directory / "effects"), call.key)
                 ? finding::happened(R"("from reconciliation")")
                 : finding::did_not_happen();
    };
  }

  [[nodiscard]] std::ptrdiff_t effects(char sign) const {
    return std::ranges::count(contents_of(directory / "effects"), sign);
  }

  /// Returns false if the work had fewer steps than that.
  bool killed_at(int fatal_step, const std::function<void()>& work) {
    const int fate = fate_of(spawn([&] {
      step = [&] {
        if (fatal_step-- == 0) std::ignore = std::raise(SIGKILL);
        return expected<void>{};
      };
      options.ledger = std::make_shared<stepping_ledger>(books(), step);
      work();
    }));
    REQUIRE((fate == 0 || fate == -SIGKILL));
    return fate != 0;
  }

  std::function<expected<void>()> step = [] { return expected<void>{}; };
};

TEST_CASE("killing the process at each step of a mutation never runs it twice") {
  std::vector<std::string> stories;
  for (int step = 0;; ++step) {
    CAPTURE(step);
    durable_shop app;
    if (!app.killed_at(step, [&] { app.present({refund(seven, "a")}); })) break;

    std::string story = std::to_string(app.effects('+')) + " effects, ";
    story += app.present({refund(seven, "b")});
    CHECK(app.effects('+') <= 1);
    app.learn_to_reconcile();
    story += ", " + app.present({refund(seven, "c")});
    story += ' ' + app.last[0].output;
    CHECK(app.effects('+') == 1);
    if (stories.empty() || stories.back() != story) stories.push_back(story);
  }
  CHECK(stories == std::vector<std::string>{
                       R"(0 effects, done, done again "from the handler")",
                       R"(0 effects, unknown, done "from the handler")",
                       R"(1 effects, unknown, done again "from reconciliation")",
                       R"(1 effects, done again, done again "from the handler")",
                   });
}

TEST_CASE("killing the process at each step of a compensation never runs it twice") {
  std::set<std::string> stories;
  for (int step = 0;; ++step) {
    durable_shop app;
    app.present();
    if (!app.killed_at(step, [&] { app.compensate(); })) break;
    const std::string afterwards = app.compensate();
    stories.insert(afterwards + ' ' + std::to_string(app.effects('-')));
  }
  CHECK(stories ==
        std::set<std::string>{"done 1", "unknown again 0", "unknown again 1", "done again 1"});
}

TEST_CASE("a ledger that fails at any step never lets a mutation run unrecorded or twice") {
  std::set<std::string> stories;
  for (int failing = 0; !stories.contains("done 1"); ++failing) {
    durable_shop app;
    app.options.ledger = std::make_shared<stepping_ledger>(app.books(), [left = failing]() mutable {
      return left-- == 0 ? fail("") : expected<void>{};
    });
    const std::string first = app.present({refund(seven, "a")});
    stories.insert(first + ' ' + std::to_string(app.effects('+')));
    app.options.ledger = nullptr;
    app.learn_to_reconcile();
    CHECK(app.present().starts_with("done"));
    CHECK(app.effects('+') == 1);
  }
  CHECK(stories == std::set<std::string>{"deferred at ledger 0", "done at ledger 1", "done 1"});
}

TEST_CASE_METHOD(durable_shop, "processes that race on a new ledger run each mutation once") {
  constexpr int mutations = 40;
  learn_to_reconcile();
  options.patience = std::chrono::minutes{4};
  const auto racer = [&] {
    options.ledger = books();
    for (int i = 0; i < mutations; ++i) {
      trusted.operation = "ticket-" + std::to_string(i);
      present({refund(seven, "id-" + std::to_string(getpid()))});
      if (last.at(0).output != R"("from the handler")") _exit(2);
    }
  };
  for (const pid_t child : {spawn(racer), spawn(racer), spawn(racer)}) CHECK(fate_of(child) == 0);
  CHECK(effects('+') == mutations);
  CHECK(or_fail(books()->at_stage(stage::done)).size() == mutations);
}

TEST_CASE_METHOD(durable_shop, "a call that another process is running is not taken for a crash") {
  learn_to_reconcile();
  options.patience = {};
  const pid_t slow = spawn([&] {
    step = [] { return std::raise(SIGSTOP) == 0 ? expected<void>{} : fail(""); };
    present();
  });
  REQUIRE(waitpid(slow, nullptr, WUNTRACED) == slow);

  fs::create_symlink(file, directory / "other name");
  file = directory / "other name";
  CHECK(present() == "deferred at ledger");
  CHECK(effects('+') == 0);

  kill(slow, SIGKILL);
  CHECK(fate_of(slow) == -SIGKILL);
  CHECK(present() == "done");
  CHECK(effects('+') == 1);
}

TEST_CASE_METHOD(shop, "threads that share a gate run each mutation once") {
  options.patience = std::chrono::minutes{4};
  const gate shared = open();
  const auto racer = [&] {
    std::string outputs;
    for (int i = 0; i < 20; ++i) {
      outputs += shared.present(turn_of({refund()}), {std::to_string(i)})->at(0).output + ' ';
    }
    return outputs;
  };
  auto other = std::async(std::launch::async, racer);
  const std::string mine = racer();
  CHECK(other.get() == mine);
  CHECK(runs == 20);
}

TEST_CASE_METHOD(shop, "a ledger keeps any text and is private to its owner") {
  const std::string odd{"'); DROP TABLE entries; --\0\xFF", 28};
  const entry written{odd, odd, odd, odd, odd, odd, odd, stage::failed, odd, "", odd};
  const auto opened = books();
  or_fail(opened->store(written));
  CHECK(or_fail(books()->find(odd)) == written);
  CHECK(or_fail(books()->of_operation(odd)) == std::vector{written});
  for (const auto& made : fs::directory_iterator{file.parent_path()}) {
    CHECK(made.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
}

void execute(const fs::path& file, const char* sql) {
  sqlite3* connection = nullptr;
  REQUIRE(sqlite3_open(file.c_str(), &connection) == SQLITE_OK);
  REQUIRE(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(connection);
}

TEST_CASE_METHOD(shop, "a file that is no ledger of this format is refused and left alone") {
  const auto check_refused = [&](std::string_view cause) {
    const std::string before = contents_of(file);
    CHECK_CONTAINS(why_not(open_ledger(file)), cause);
    CHECK(contents_of(file) == before);
    fs::remove(file);
  };
  std::ofstream{file} << "Dear diary, this is no database at all.";
  check_refused("not a database");
  execute(file, "CREATE TABLE entries (x)");
  check_refused("some other SQLite database");
  present();
  execute(file, "PRAGMA user_version = 2");
  check_refused("format version 2");
  CHECK_CONTAINS(why_not(open_ledger(directory / "missing/ledger")), "No such file");
}

TEST_CASE_METHOD(shop, "a damaged entry stops its call") {
  present();
  execute(file, "UPDATE entries SET stage = 'dome'");
  CHECK(present() == "deferred at ledger");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "a ledger and a paused run of version 1 still mean what they meant") {
  fs::copy_file(STORED "/ledger-1.sqlite", file);
  const std::string text = contents_of(STORED "/paused-run-1.json");
  const paused_run paused = or_fail(paused_run::parse(text));
  CHECK(paused.operation == trusted.operation);
  CHECK(paused.history.size() == 2);
  CHECK(or_fail(paused_run::parse(paused.to_json())).to_json() == paused.to_json());

  refunds().effect = effect::consequential;
  options.tools.push_back(
      {.name = "file",
       .parameters = or_fail(schema::compile(R"({"type":"object","additionalProperties":false,
           "properties":{"all":{"const":[null,true,false,-1.5,0,"é",{"b":1,"a":2}]}}})")),
       .effect = effect::mutation,
       .key = [](const invocation&) { return "case-9"; },
       .run = refunds().run});
  CHECK(present(paused.calls) ==
        "done again, done, refused at approval, unknown, refused at schema, done again");
  CHECK(last[0].output == R"({"receipt":"R-1"})");
  CHECK(present({refund(eight, paused.calls[0].id)}) == "refused at identity");

  // Without their ids, the calls are found by the keys that they hash to.
  std::vector<function_call> regenerated = paused.calls;
  for (function_call& call : regenerated) call.id.clear();
  CHECK(present(regenerated) ==
        "done again, done again, refused at approval, unknown, refused at schema, done again");
  CHECK(runs == 1);
}

TEST_CASE("a paused run is read whole or not at all") {
  const std::string text = contents_of(STORED "/paused-run-1.json");
  const auto changed = [&](std::string_view from, std::string_view to) {
    return why_not(paused_run::parse(std::string{text}.replace(text.find(from), from.size(), to)));
  };
  CHECK(paused_run::parse("\xEF\xBB\xBF" + text + "\r\n"));
  CHECK_CONTAINS(changed(R"("version": 1)", R"("version": 2)"), "format version 2");
  CHECK_CONTAINS(changed("runnel.paused_run", "other"), "some other JSON");
  CHECK_CONTAINS(changed(R"("history")", R"("story")"), R"(lacks the string "history")");
  CHECK_CONTAINS(changed(R"("calls")", R"("cells")"), "no calls");
  CHECK_CONTAINS(why_not(paused_run::parse(text.substr(0, text.size() / 2))), "line");
}

}  // namespace
}  // namespace runnel::tools
