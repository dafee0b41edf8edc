#include <cli/process.hpp>
#include <runnel/json/text.hpp>
#include <runnel/sim/envelope.hpp>
#include <support/catch.hpp>

using namespace runnel;
using cli::run;

namespace {

const std::string document = "{\n  \"n\": 1.50,\n  \"tags\": [\"a b\", null],\n  \"none\": {}\n}";
const std::string compact = R"({"n":1.50,"tags":["a b",null],"none":{}})";

cli::ending replay(const sim::answer& said, cli::words options = {}, cli::launch how = {}) {
  options.insert(options.begin(), {"replay", "-"});
  how.input = sim::write_body(said);
  return run(options, how);
}

}  // namespace

TEST_CASE("events are one line each and so is the result of an indented document") {
  const auto ended = replay({.thoughts = {"Hm."}, .text = document});
  CHECK(ended.status == 0);
  CHECK(ended.out.substr(0, ended.out.find(R"(,"text":"{)")) ==
        R"({"event":"thought","text":"Hm."}
{"event":"begin","path":"","type":"object"}
{"event":"value","path":"/n","value":1.50}
{"event":"begin","path":"/tags","type":"array"}
{"event":"text","path":"/tags/0","text":"a b"}
{"event":"value","path":"/tags/0","value":"a b"}
{"event":"value","path":"/tags/1","value":null}
{"event":"end","path":"/tags"}
{"event":"begin","path":"/none","type":"object"}
{"event":"end","path":"/none"}
{"event":"end","path":""}
{"event":"result","outcome":"complete","finish_reason":"STOP","value":)" +
            compact);
  CHECK(ended.result()["text"].as_string() == document);
}

TEST_CASE("each outcome has its exit status and only complete has a value") {
  const auto [said, name, status] = GENERATE(table<sim::answer, std::string, int>({
      {{.text = document}, "complete", 0},
      {{.text = document, .finish_reason = "MAX_TOKENS"}, "truncated", 3},
      {{.text = "[1,]"}, "invalid", 4},
      {{.block_reason = "SAFETY"}, "blocked", 5},
      {{.text = document, .finish_reason = ""}, "interrupted", 6},
      {{.finish_reason = "OTHER"}, "error", 7},
      {{.calls = {{"f"}}}, "requires_action", 8},
  }));
  CAPTURE(name);
  const auto ended = replay(said, {"--output", "result"});
  CHECK(ended.status == status);
  CHECK(ended.result()["outcome"].as_string() == name);
  CHECK((ended.result().find("partial") == nullptr) == (status == 0));

  const auto value = replay(said, {"--output", "value"});
  CHECK(value.out == (status == 0 ? compact + "\n" : ""));
  CHECK(contains(value.err, name == "invalid" ? "Invalid" : name) == (status != 0));
  CHECK(replay(said, {"--output", "stats"}).result()["outcome"].as_string() == name);
}

TEST_CASE("stats counts the events") {
  CHECK(replay({.text = document}, {"-o", "stats"}).result()["events"].dump() == "10");
}

TEST_CASE("until prints the named values in the order of their names") {
  const auto ended =
      replay({.text = document}, {"-o", "value", "--until", "/tags", "--until", "/n"});
  CHECK(ended.status == 0);
  CHECK(ended.out == "[\"a b\",null]\n1.50\n");
}

TEST_CASE("until prints no value for an XML element") {
  const auto ended =
      replay({.text = "<a><b>x</b></a>"},
             {"--format", "xml", "-o", "value", "--until", "/a/b/#text", "--until", "/a/b"});
  CHECK(ended.out == "\"x\"\n\n");
  CHECK_CONTAINS(ended.err, "no value at /a/b");
}

TEST_CASE("every format has its value") {
  const cli::scratch files;
  const auto value = [](const char* text, cli::words options) {
    options.insert(options.begin(), "--format");
    return replay({.text = text}, options).result()["value"].dump();
  };
  CHECK(value("Hi", {"text"}) == "\"Hi\"");
  CHECK(value("no", {"enum", "--schema", files.write("s", R"({"enum":["no"]})")}) == "\"no\"");
  CHECK(value("<a>1</a>", {"xml"}) == "\"<a>1</a>\"");
  CHECK(value("a: [1]\n", {"yaml"}) == R"({"a":[1]})");
}

TEST_CASE("tools are taken in each shape that people keep them in") {
  const std::string function = R"({"name":"f","parameters":{"type":"object","required":["a"]}})";
  const std::string tools = GENERATE_COPY(
      std::string{function}, "\ufeff[" + function + "]\r\n",
      R"({"tools":[{"googleSearch":{}},{"functionDeclarations":[)" + function + "]}]}",
      R"([{"type":"google_search"},{"type":"function",)" + function.substr(1) + "]");
  const cli::scratch files;
  const auto ended =
      replay({.calls = {{"f", R"({"b": 1})", "c1"}}}, {"--tools", files.write("t", tools)});
  CHECK_CONTAINS(ended.out, R"("value":1,"call":{"index":0,"id":"c1","name":"f"}})");
  const auto call = ended.result()["calls"].items().at(0);
  CHECK(call["args"].dump() == R"({"b":1})");
  CHECK(call["fault"]["keyword"].as_string() == "required");
}

TEST_CASE("each file gets its result and the first failure is the exit status") {
  const cli::scratch files;
  const auto good = files.write("good", "\ufeff[1]\r\n");
  const auto ended = run(
      {"parse", "-o", "value", good, files.write("bad", "[\xff]"), files.path("missing"), good});
  CHECK(ended.status == 4);
  CHECK(ended.out == "[1]\n[1]\n");
  CHECK_CONTAINS(ended.err, "missing: No such file");
  CHECK(json::is_valid(run({"parse", "-o", "result", files.path("bad")}).out));
}

TEST_CASE("bad usage exits with 2 and names the cause") {
  const auto [arguments, cause] = GENERATE(table<cli::words, std::string>({
      {cli::words{}, "Subcommands"},
      {{"replay"}, "FILE"},
      {{"replay", "-", "--nope"}, "runnel replay --help"},
      {{"replay", "-", "--chunk", "0"}, "above 0"},
      {{"replay", "-", "--chunk", "-1"}, "whole number"},
      {{"replay", "-", "--output", "pretty"}, "one of live, events"},
      {{"replay", "-", "--until", "field"}, "field"},
      {{"parse", "-", "--until", "field"}, "field"},
      {{"replay", "/"}, "directory"},
      {{"schema"}, "schema file"},
      {{"sim", "--port", "65536"}, "smaller"},
      {{"sim", "--pace", "nan"}, "a number"},
      {{"sim", "--fault-rate", "2"}, "from 0 to 1"},
  }));
  const auto ended = run(arguments);
  CHECK(ended.status == 2);
  CHECK(ended.out.empty());
  CHECK_CONTAINS(ended.err, cause);
}

TEST_CASE("every subcommand's help has an example") {
  const std::string name = GENERATE("ask", "replay", "parse", "schema", "bench", "sim", "demo");
  const auto ended = run({name, "--help"});
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.out.substr(ended.out.find("Example:")), "runnel " + name);
}

TEST_CASE("schema prints what Gemini gets and lists the rest apart") {
  const cli::scratch files;
  const auto ended = run({"schema", "--schema-form", "openapi",
                          files.write("s", R"({"type":"integer","multipleOf":2})")});
  CHECK(json::tree::parse(ended.out).value()["type"].as_string() == "INTEGER");
  CHECK_CONTAINS(ended.err, "Only runnel enforces:\n  /multipleOf");

  const auto refused = run({"schema", files.write("s", "{\n// note\n}")});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "line 2");
}

TEST_CASE("no output mode lets a model steer a terminal") {
  const std::string raw = "\x1b]0;x\x07\xc2\x9b\x7f";
  const std::string inside_json = "\\u001b]0;x\\u0007\xc2\x9b\x7f";
  const std::string member = '"' + inside_json + "\":\"" + inside_json + '"';
  const std::string mode = GENERATE("live", "events", "result", "value", "stats");
  const auto [said, format] = GENERATE_COPY(table<sim::answer, std::string>({
      {{.thoughts = {raw}, .text = '{' + member + '}'}, "json"},
      {{.text = '{' + member + ',' + member}, "json"},
      {{.text = raw}, "text"},
      {{.text = "1", .finish_reason = raw}, "json"},
      {{.calls = {{raw, '{' + member + '}', raw}}}, "json"},
  }));
  const auto ended = replay(said, {"-o", mode, "--format", format}, {.terminal_columns = 80});
  const std::string shown = cli::screen_after(ended.out + ended.err);
  CAPTURE(mode, shown);
  CHECK_FALSE(shown.empty());
  CHECK(shown.find_first_of("\x1b\x07\x9b\x7f") == std::string::npos);
}

TEST_CASE("text goes to a pipe as it is") {
  CHECK(replay({.text = "a\r\n\x1b"}, {"-o", "value", "--format", "text"}).out == "a\r\n\x1b\n");
}

TEST_CASE("the live view wraps to a narrow window and honours NO_COLOR") {
  const sim::answer said{.text =
                             R"({"a":[{"long":"one two three four 日本語日本語日本語"}],"b":{}})"};
  const auto plain = replay(said, {}, {.terminal_columns = 24, .environment = {"NO_COLOR=1"}});
  CHECK(cli::screen_after(plain.out) ==
        "{\n"
        "  \"a\": [\n"
        "    {\n"
        "      \"long\": \"one two \n"
        "        three four \n"
        "        日本語日本語日\n"
        "        本語\"\n"
        "    }\n"
        "  ],\n"
        "  \"b\": {}\n"
        "}\n"
        "complete · 29 tokens\n");
  CHECK_FALSE(contains(plain.out, "\x1b[0"));

  const auto coloured = replay(said, {}, {.terminal_columns = 24});
  CHECK(contains(coloured.out, "\x1b[0"));
  CHECK(cli::screen_after(coloured.out) == cli::screen_after(plain.out));
}

TEST_CASE("a closed pipe ends the command without a word") {
  cli::process command{{"replay", "-", "--format", "text"},
                       {.input = sim::write_body({.text = std::string(1 << 20, 'x')})}};
  command.close_output();
  const auto ended = command.wait();
  CHECK(ended.status == 141);
  CHECK(ended.err.empty());
}

TEST_CASE("a path is escaped both as a pointer and as JSON at any depth") {
  const auto ended = replay({.text = R"({"a/\"":{"~\n":["x"],"b":[]},"c":1})"});
  CHECK(ended.out.substr(0, ended.out.find(R"({"event":"result")")) ==
        R"({"event":"begin","path":"","type":"object"}
{"event":"begin","path":"/a~1\"","type":"object"}
{"event":"begin","path":"/a~1\"/~0\n","type":"array"}
{"event":"text","path":"/a~1\"/~0\n/0","text":"x"}
{"event":"value","path":"/a~1\"/~0\n/0","value":"x"}
{"event":"end","path":"/a~1\"/~0\n"}
{"event":"begin","path":"/a~1\"/b","type":"array"}
{"event":"end","path":"/a~1\"/b"}
{"event":"end","path":"/a~1\""}
{"event":"value","path":"/c","value":1}
{"event":"end","path":""}
)");
}

TEST_CASE("a file that holds no reply or is UTF-16 gets a message that says so") {
  const auto widened = [](std::string_view text) {
    std::string wide;
    for (const char c : text) wide += {c, '\0'};
    return wide;
  };
  const auto [command, input, words] = GENERATE_REF(table<std::string, std::string, std::string>({
      {"replay", "", "holds no reply"},
      {"replay", R"({"a":1})", "holds no reply"},
      {"replay", widened(sim::write_body({.text = "{}"})), "UTF-8"},
      {"parse", widened("{}"), "UTF-16"},
  }));
  const std::string chunk = GENERATE("1", "4096");
  CHECK(
      contains(run({command, "-", "-o", "value", "--chunk", chunk}, {.input = input}).err, words));
}

TEST_CASE("a limit that a file passes is named by its flag") {
  const auto ended = run({"parse", "-", "-o", "value", "--max-depth", "1"}, {.input = "[[1]]"});
  CHECK(contains(ended.err, "(--max-depth)"));
}
