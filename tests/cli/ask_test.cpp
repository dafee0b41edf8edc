#include <cli/process.hpp>
#include <runnel/sim/server.hpp>
#include <support/catch.hpp>

using namespace runnel;
using namespace std::chrono_literals;
using sim::fault_kind;

namespace {

const std::string document = R"({"decision":"approve","reason":"Within policy."})";
const sim::reply healthy{.answer = {.text = document}};
const sim::reply held{.answer = {.text = document}, .hold = sim::after_text(38)};

cli::words against(const sim::server& server, const char* subcommand, cli::words options) {
  options.insert(options.begin(), {subcommand, "--base-url", server.url()});
  if (!server.ca_file().empty()) options.insert(options.end(), {"--ca-file", server.ca_file()});
  return options;
}

cli::ending ask(const sim::server& server, cli::words options, cli::launch how = {}) {
  return cli::run(against(server, "ask", std::move(options)), std::move(how));
}

}  // namespace

TEST_CASE("a field is printed while the rest of the reply is held back") {
  const std::string api = GENERATE("generate", "interactions");
  const std::string workers = GENERATE("0", "1");
  sim::server server{sim::always(held), {.tls = true, .credential = "dummy-key-0123"}};
  cli::process command{against(server, "ask", {"Hi", "--api", api, "--workers", workers})};
  CHECK_CONTAINS(command.await("Within"), R"("path":"/decision","value":"approve")");
  server.release();
  const auto ended = command.wait();
  CHECK(ended.status == 0);
  CHECK(ended.result()["value"].dump() == document);
}

TEST_CASE("Ctrl-C cancels and shows the partial") {
  const sim::server server{sim::always(held)};
  cli::process command{against(server, "ask", {"Hi"})};
  command.await("Within");
  command.interrupt();
  const auto ended = command.wait();
  CHECK(ended.status == 130);
  CHECK(ended.result()["partial"].dump() == R"({"decision":"approve"})");
}

TEST_CASE("the live view grows in place and leaves no status behind") {
  sim::server server{sim::always(held)};
  cli::process command{against(server, "ask", {"Hi"}), {.terminal_columns = 80}};
  CHECK_CONTAINS(cli::screen_after(command.await("first in")),
                 "  \"reason\": \"Within\n}\nstreaming");
  server.release();
  CHECK(cli::screen_after(command.wait().out)
            .starts_with("{\n  \"decision\": \"approve\",\n  \"reason\": \"Within policy.\"\n}\n"
                         "complete · 13 tokens · first field in "));
}

TEST_CASE("keys pressed during a reply do not disturb the live view") {
  sim::server server{sim::always(held)};
  cli::process command{against(server, "ask", {"Hi"}), {.terminal_columns = 80}};
  command.await("first in");
  CHECK_FALSE(command.echoes());
  command.type("\n\n");
  server.release();
  CHECK(cli::screen_after(command.await("in all"))
            .starts_with("{\n  \"decision\": \"approve\",\n  \"reason\": \"Within policy.\"\n}\n"));
  CHECK(command.echoes());
}

TEST_CASE("options reach the request") {
  const cli::scratch files;
  const sim::server server;
  const auto schema = files.write("s.json", R"({"type":"integer"})");
  const cli::words options{"--model",
                           "gemini-x",
                           "--system",
                           "Be brief",
                           "--file",
                           files.write("a.PNG", "png"),
                           "--file-uri",
                           "gs://b/c.pdf",
                           "--max-output-tokens",
                           "99",
                           "--thinking",
                           "low",
                           "--schema",
                           schema,
                           "--extra",
                           R"({"labels":{"a":"b"}})",
                           "-H",
                           "X-Team: blue",
                           "--vertex",
                           "--project",
                           "p",
                           "--location",
                           "eu",
                           "--token-file",
                           files.write("token", "\ufeffsecret-token\r\n")};
  const cli::launch piped{.input = "\ufeffCafé\r\nnoir\r\n"};
  CHECK(ask(server, options, piped).status == 0);

  const auto asked = server.requests().at(0);
  CHECK(asked.prompt == "Café\nnoir");
  CHECK(asked.max_output_tokens == 99);
  CHECK(asked.header("x-team") == "blue");
  CHECK(asked.credential() == "secret-token");
  CHECK_CONTAINS(asked.path, "/projects/p/locations/eu/publishers/google/models/gemini-x:");
  for (const auto* part : {"Be brief", "image/png", "cG5n", "application/pdf", "LOW", "labels",
                           "responseJsonSchema"}) {
    CHECK_CONTAINS(asked.body, part);
  }

  auto printing = options;
  printing.emplace_back("--print-request");
  CHECK(ask(server, printing, piped).result().dump() == asked.json.dump());
  CHECK(server.seen().requests == 1);
}

TEST_CASE("what cannot work exits with 2 before anything is sent") {
  const cli::scratch files;
  const sim::server server;
  const auto refused = [&](cli::words options, const char* cause, cli::launch how = {}) {
    const auto ended = ask(server, std::move(options), std::move(how));
    CHECK(ended.status == 2);
    CHECK_CONTAINS(ended.err, cause);
  };
  refused({}, "no prompt");
  refused({}, "UTF-8", {.input = "caf\xe9"});
  refused({"Hi", "--schema", files.write("s", R"({"unevaluatedItems":false})")},
          "unevaluatedItems");
  refused({"Hi", "--file", files.write("blob", "")}, "--mime-type");
  refused({"Hi", "--history", files.path("none/h")}, "cannot write");
  refused({"Hi", "--history", files.write("h", "{")}, files.path("h").c_str());
  refused({"Hi", "--record", files.path("none/r")}, "cannot write");
  refused({"Hi", "--timeout", "-1"}, "seconds");
  refused({"Hi", "--restarts", "1"}, "--recover");
  refused({"Hi", "--base-url", server.url() + "/?key=x"}, "goes in GEMINI_API_KEY");
  CHECK(server.seen().requests == 0);
}

TEST_CASE("a refusal names the flag and not the library's setting") {
  const auto [options, advice] = GENERATE(table<cli::words, std::string>({
      {{"--timeout", "0"}, "each timeout must"},
      {{"--hedge-after", "0"}, "--hedge-after must"},
      {{"--workers", "2000"}, "--io-threads must be from 1 to 1024, and --workers from"},
      {{"--max-output-tokens", "0"}, "--max-output-tokens must"},
      {{"--store"}, "need --api interactions"},
      {{"--api", "interactions", "--schema-form", "openapi"}, "leave --schema-form out"},
      {{"--api", "interactions", "--format", "xml"}, "use --api generate"},
      {{"--extra", "[]"}, "--extra must be"},
  }));
  const sim::server server;
  auto arguments = options;
  arguments.emplace_back("Hi");
  const auto ended = cli::run(against(server, GENERATE("ask", "bench"), arguments));
  CHECK(ended.status == 2);
  CHECK_CONTAINS(ended.err, advice);
}

TEST_CASE("a reply that a flag could have saved names that flag") {
  const sim::server server{
      sim::always({.answer = {.text = R"({"a":[[123456]],"b":"long enough"})"}})};
  const auto [flag, value] = GENERATE(table<std::string, std::string>({
      {"--max-output-tokens", "4"},
      {"--max-depth", "2"},
      {"--max-number-bytes", "3"},
      {"--max-document-bytes", "9"},
      {"--max-event-bytes", "9"},
      {"--max-reply-bytes", "9"},
  }));
  CHECK_CONTAINS(ask(server, {"Hi", "-o", "value", flag, value}).err, flag);
}

TEST_CASE("a recording never overwrites the history") {
  const cli::scratch files;
  const sim::server server{sim::always(healthy)};
  const auto ended = ask(server, {"Hi", "--history", files.write("history", "[]"), "--record",
                                  files.path("./history")});
  CHECK(ended.status == 2);
  CHECK_CONTAINS(ended.err, "would overwrite the history");
  CHECK(files.read("history") == "[]");
}

TEST_CASE("a turn that another run saved meanwhile is not overwritten") {
  const cli::scratch files;
  const std::string theirs = R"([{"role":"user","parts":[{"text":"First"}]}])";
  const sim::server server{[&](const sim::request&) {
    std::ignore = files.write("history", theirs);
    return healthy;
  }};
  const auto ended = ask(server, {"Hi", "--history", files.path("history")});
  CHECK(ended.status == 2);
  CHECK(ended.result()["outcome"].as_string() == "complete");
  CHECK_CONTAINS(ended.err, "changed during this reply");
  CHECK(files.read("history") == theirs);
}

TEST_CASE("only a good turn changes the history and calls are answered from a file") {
  const std::string api = GENERATE("generate", "interactions");
  const cli::scratch files;
  const sim::server server{
      sim::in_order({{.answer = {.calls = {{"fare", "{}", "c1"}}}},
                     {.answer = {.text = document, .finish_reason = "MAX_TOKENS"}},
                     healthy})};
  const auto turn = [&](cli::words options) {
    options.insert(options.end(), {"--api", api, "--history", files.path("history"), "--tools",
                                   files.write("tools", R"([{"name":"fare"}])")});
    return ask(server, options).status;
  };
  const cli::words answer{"--results",
                          files.write("results", R"([{"id":"c1","name":"fare","result":4}])")};

  CHECK(turn({"How much?"}) == 8);
  const std::string after_call = files.read("history");
  CHECK(turn(answer) == 3);
  CHECK(files.read("history") == after_call);
  CHECK(turn(answer) == 0);
  CHECK(turn({"Thanks"}) == 0);
  CHECK(server.requests().back().signatures == 2);
}

TEST_CASE("a recording replays to the same reply after a retry") {
  const cli::scratch files;
  const sim::server server{
      sim::in_order({{.fault = {.kind = fault_kind::bare_error, .retry_delay = 1ms}}, healthy})};
  const auto live = ask(server, {"Hi", "--record", files.path("r")}).result();
  const auto replayed = cli::run({"replay", files.path("r")}).result();
  CHECK(live["attempts"].dump() == "2");
  for (const auto* key : {"value", "signatures", "usage"})
    CHECK(replayed[key].dump() == live[key].dump());
}

TEST_CASE("an error that repeats the key does not show it") {
  const sim::server server{
      sim::always({.fault = {.kind = fault_kind::status, .repeats_key = true}})};
  const std::string mode = GENERATE("live", "events", "value");
  const auto ended = ask(server, {"Hi", "--retries", "0", "-o", mode});
  CHECK(ended.status == 7);
  CHECK_CONTAINS(ended.out + ended.err, "overloaded");
  CHECK_FALSE(contains(ended.out + ended.err, "key-0123"));
  CHECK(server.seen().requests == 1);
}

TEST_CASE("each timeout names its deadline") {
  const sim::server server{sim::always({.fault = {.kind = fault_kind::slow_start}})};
  const auto cause = [&](const std::string& option) {
    const auto result = ask(server, {"Hi", "--retries", "0", option, "0.05"}).result();
    CHECK_CONTAINS(result["message"].dump(), ". " + option + " sets that deadline.");
    return result["cause"].dump();
  };
  CHECK(cause("--timeout") == "\"reply_deadline\"");
  CHECK(cause("--idle-timeout") == "\"first_event_deadline\"");
}

TEST_CASE("recovery is announced and hedging passes a silent request") {
  const sim::server short_budget{sim::always(healthy)};
  const auto recovered =
      ask(short_budget, {"Hi", "--max-output-tokens", "8", "--recover", "truncated"});
  CHECK(recovered.status == 0);
  CHECK_CONTAINS(recovered.out, R"({"event":"restart")");

  const sim::server slow{sim::in_order({{.fault = {.kind = fault_kind::slow_start}}, healthy})};
  CHECK(ask(slow, {"Hi", "--hedge-after", "0.01"}).status == 0);
}

TEST_CASE("bench keeps its concurrency and counts outcomes") {
  const sim::server server{[](const sim::request& asked) {
    return sim::reply{
        .answer = {.text = "[1]", .finish_reason = asked.number == 7 ? "SAFETY" : "STOP"},
        .delay = 1ms};
  }};
  const auto ended = cli::run(against(server, "bench", {"Hi", "-n", "40", "-c", "4", "--json"}));
  CHECK(ended.status == 5);
  CHECK(ended.result()["outcomes"].dump() == R"({"complete":39,"blocked":1})");
  CHECK(ended.result()["events"].dump() == "120");
  CHECK(server.seen().peak_streams <= 4);
}

TEST_CASE("bench leaves refusals out of the times") {
  const sim::server server{
      sim::in_order({{.answer = {.text = "1"}, .delay = 50ms},
                     {.fault = {.kind = sim::fault_kind::status, .status = 400}}})};
  const auto ended = cli::run(against(server, "bench", {"Hi", "-n", "5", "-c", "1", "--json"}));
  CHECK(ended.result()["outcomes"].dump() == R"({"complete":1,"error":4})");
  CHECK(ended.result()["end_ms"]["p50"].dump() == ended.result()["end_ms"]["max"].dump());
}

TEST_CASE("bench at a fixed rate counts the wait of requests that a slow one delays") {
  const sim::server server{sim::in_order({{.answer = {.text = "1"}, .delay = 300ms}, healthy})};
  const auto ended =
      cli::run(against(server, "bench", {"Hi", "-n", "10", "-c", "1", "--rate", "100", "--json"}));
  CHECK(ended.status == 0);
  CHECK(ended.result()["end_ms"]["p50"].as_number().to_double() >= 200);
}

TEST_CASE("sim serves its document and faults by flag") {
  const cli::scratch files;
  cli::process server{{"sim", "--ca-file", files.path("ca"), "--document",
                       files.write("d", document), "--fault", "reset", "--fault-at", "22",
                       "--fault-first", "1"}};
  const std::string url{json::tree::parse(server.await("\n")).value()["url"].as_string()};
  const cli::words asking{"ask", "Hi", "--base-url", url, "--ca-file", files.path("ca")};

  const auto broken = cli::run(asking);
  CHECK(broken.status == 6);
  CHECK(broken.result()["text"].as_string() == document.substr(0, 22));
  CHECK(cli::run(asking).result()["value"].dump() == document);

  server.interrupt();
  const auto ended = server.wait();
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "2 requests");
}

TEST_CASE("sim says in plain words that its port is taken") {
  const sim::server first;
  const std::string port = std::to_string(first.port());
  CHECK(cli::run({"sim", "--port", port}).err ==
        "runnel: cannot listen on port " + port +
            ": Address already in use. Try another --port, or none.\n");
}

TEST_CASE("the demo needs no key and says that the model is simulated") {
  const auto ended = cli::run({"demo"}, {.environment = {}});
  CHECK(ended.status == 0);
  for (const auto* part :
       {"simulated", "complete · ", "got back 1 signature", "truncated · ", "invalid · "}) {
    CHECK_CONTAINS(ended.out, part);
  }
}
