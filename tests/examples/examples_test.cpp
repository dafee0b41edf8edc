// Runs the examples as programs. RUNNEL_EXAMPLES names another directory that holds them, and
// RUNNEL_SCREENSHOT a file for a picture of the relay's page, as PNG in base64.

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include <runnel/json/text.hpp>
#include <runnel/sim/server.hpp>
#include <support/catch.hpp>
#include <support/scratch.hpp>

namespace {

using runnel::json::quote;
using runnel::json::tree;
namespace sim = runnel::sim;

/// A shell command in a directory, with one socket for its standard input and output.
class child {
 public:
  child(const scratch_directory& home, const std::string& command) {
    const std::string directory = home / "";
    std::array<int, 2> ends{};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    id_ = fork();
    REQUIRE(id_ >= 0);
    if (id_ == 0) {
      if (dup2(ends[1], 0) == 0 && dup2(ends[1], 1) == 1 && chdir(directory.c_str()) == 0) {
        execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
      }
      _exit(127);
    }
    close(ends[1]);
    socket_ = ends[0];
  }
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child() {
    close(socket_);
    if (id_ != 0 && kill(id_, SIGTERM) == 0) wait();
  }

  void write(std::string_view bytes) const {
    REQUIRE(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
  }

  /// Up to `end`, or to the end of the output.
  [[nodiscard]] std::string read(char end = '\0') const {
    std::string text;
    for (char next = 0; ::read(socket_, &next, 1) == 1 && next != end;) text += next;
    return text;
  }

  int wait() {
    int status = 0;
    waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

/// With an empty environment, so that a developer's own key is never used.
std::string example(const std::string& words, const std::string& environment = "") {
  const char* const elsewhere = std::getenv("RUNNEL_EXAMPLES");
  return "exec env -i " + environment + " '" + (elsewhere != nullptr ? elsewhere : EXAMPLES) +
         "'/" + words;
}

struct workplace {
  std::string run(const std::string& command, int status = 0) const {
    child running{home, command};
    std::string output = running.read();
    CAPTURE(command, output);
    CHECK(running.wait() == W_EXITCODE(status, 0));
    return output;
  }

  scratch_directory home;
};

TEST_CASE_METHOD(workplace, "typed_extraction prints the struct") {
  CHECK(run(example("typed_extraction")) ==
        "\"Zoë Marsh\" orders\n  2 x \"oak shelf\"\n  4 x \"bracket\"\n");
}

TEST_CASE_METHOD(workplace, "early_routing pages before the summary streams") {
  const std::string output = run(example("early_routing"));
  CHECK_THAT(output, Catch::Matchers::StartsWith("Paging billing ."));
  CHECK_THAT(output, Catch::Matchers::EndsWith("one order in March.\"\n}\n"));
}

TEST_CASE_METHOD(workplace, "recover_truncation shows a partial and then the whole") {
  CHECK(run(example("recover_truncation")) == R"(truncated: {"rivers":["Volga","Danube"]}
starting over
complete: {"rivers":["Volga","Danube","Ural","Dnieper","Don","Pechora"]}
)");
}

TEST_CASE_METHOD(workplace, "saved_conversation goes on in another process") {
  CHECK_CONTAINS(run(example("saved_conversation chat.json Hello")), "number 1");
  CHECK_CONTAINS(run(example("saved_conversation chat.json Again")), "number 2");
  CHECK_CONTAINS(contents_of(home / "chat.json"), "thoughtSignature");
}

TEST_CASE_METHOD(workplace, "libcurl_decoder prints each field") {
  CHECK(run(example("libcurl_decoder")) ==
        "/name = \"Reykjavík\"\n/population = 139000\ncomplete \n");
}

TEST_CASE_METHOD(workplace, "review_decision records once and only when allowed") {
  const auto answer = [&](const std::string& word, int status) {
    return run("echo " + word + " | " + example("review_decision"), status);
  };
  CHECK_CONTAINS(answer("later", 1), "needs_review");
  CHECK(contents_of(home / "decisions.jsonl").empty());

  const bool allowed = GENERATE(true, false);
  const std::string report = allowed ? R"({"recorded":true})" : R"({"recorded":false})";
  CHECK_CONTAINS(answer(allowed ? "yes" : "no", 0), report);
  CHECK(answer("yes", 0) == "The model reports " + report + '\n');
  CHECK(std::ranges::count(contents_of(home / "decisions.jsonl"), '\n') == (allowed ? 1 : 0));
}

/// Headless Chromium with one tab, driven over its debugging pipe.
class browser {
 public:
  explicit browser(const scratch_directory& home)
      : chromium_(home, std::string{"exec chromium --headless --remote-debugging-pipe "
                                    "--user-data-dir=profile --window-size=900,720 --disable-gpu "
                                    "--disable-quic --no-first-run --no-proxy-server "
                                    "--disable-background-networking --disable-component-update "
                                    "--disable-sync --disable-dev-shm-usage "
                                    "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "} +
                            (geteuid() == 0 ? "--no-sandbox" : "") + " 3<&0 4>&1 >log 2>&1") {
    const tree tab = call("Target.createTarget", R"({"url":"about:blank"})");
    const tree attached = call("Target.attachToTarget",
                               R"({"flatten":true,"targetId":)" + tab["targetId"].dump() + '}');
    session_ = R"(,"sessionId":)" + attached["sessionId"].dump();
  }

  tree call(std::string_view method, const std::string& parameters) {
    const std::string id = std::to_string(++calls_);
    chromium_.write(R"({"id":)" + id + R"(,"method":)" + quote(method) + R"(,"params":)" +
                    parameters + session_ + '}' + '\0');
    for (;;) {
      const auto message = tree::parse(chromium_.read());
      if (!message) FAIL("Chromium did not answer; is it installed?");
      if ((*message)["id"].dump() == id) return (*message)["result"];
    }
  }

  std::string evaluate(std::string_view script) {
    const tree answer = call("Runtime.evaluate", R"({"expression":)" + quote(script) + '}');
    return std::string{answer["result"]["value"].as_string()};
  }

  /// The page's visible text, once that holds `wanted` or two minutes have passed.
  std::string text_with(std::string_view wanted) {
    std::string text;
    for (int tries = 0; tries < 2400 && !contains(text, wanted); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
      text = evaluate("document.body.innerText");
    }
    return text;
  }

  void submit_at(const std::string& url) {
    call("Page.navigate", R"({"url":)" + quote(url) + '}');
    CHECK_CONTAINS(text_with("Read it"), "Read it");
    evaluate("document.querySelector('button').click()");
  }

 private:
  child chromium_;
  std::string session_;
  int calls_ = 0;
};

TEST_CASE_METHOD(workplace, "web_relay fills in its page as fields come and keeps text as text") {
  const std::string markup = "<b>Zoë</b> &amp; <script>document.title='x'</script> <!-- wait";
  const std::string start = R"({"sentiment":"upset","urgency":4,"summary":")" + markup;
  sim::server model{sim::in_order({
      {.answer = {.text = start + R"(s for a shelf.","actions":["Send one"]})"},
       .piece_bytes = 2,
       .hold = sim::after_text(start.size())},
      {.answer = {.text = R"({"sentiment":"<i>furious"})"}},
  })};
  const child relay{
      home, example("web_relay", "GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL=" + model.url())};
  const std::string url = relay.read('\n');
  browser tab{home};

  tab.submit_at(url);
  CHECK_THAT(tab.text_with(markup),
             Catch::Matchers::EndsWith("/sentiment\nupset\n/urgency\n4\n/summary\n" + markup));
  CHECK(model.requests().at(0).prompt.ends_with("by Friday!"));
  if (const char* const file = std::getenv("RUNNEL_SCREENSHOT")) {
    std::ofstream{file} << tab.call("Page.captureScreenshot", "{}")["data"].as_string();
  }

  model.release();
  CHECK_CONTAINS(tab.text_with("complete"), "waits for a shelf.\n/actions/0\nSend one\ncomplete");
  CHECK(tab.evaluate("String(document.querySelectorAll('dd *, script').length)") == "0");

  tab.submit_at(url);
  CHECK_CONTAINS(tab.text_with("invalid"), "<i>furious");

  // The same page under another origin stands for another site.
  tab.call("Page.navigate",
           R"({"url":)" +
               quote("data:text/html,<form method=post enctype=text/plain action=" + url +
                     "><input name=text value=x><button>Send</button>") +
               '}');
  CHECK_CONTAINS(tab.text_with("Send"), "Send");
  tab.evaluate("document.querySelector('button').click()");
  CHECK_CONTAINS(tab.text_with("403"), "403");
  CHECK(model.seen().requests == 2);
}

TEST_CASE_METHOD(workplace, "web_relay answers from its own simulator when there is no key") {
  const child relay{home, example("web_relay")};
  browser tab{home};
  tab.submit_at(relay.read('\n'));
  CHECK_CONTAINS(tab.text_with("complete"), "Tell the carrier about the damage\ncomplete");
}

}  // namespace
