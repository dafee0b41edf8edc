#include <cmath>

#include <runnel/exchange/wire_request.hpp>
#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

namespace {

std::string body_of(const request& asked, const endpoint& where = {}) {
  return *to_wire(asked, where).value().body;
}

std::string config_of(const request& asked, const endpoint& where = {}) {
  return json::tree::parse(body_of(asked, where)).value()["generationConfig"].dump();
}

std::string refusal_of(const request& asked, const endpoint& where = {}) {
  const auto wire = to_wire(asked, where);
  return wire ? "accepted" : wire.error().message;
}

const std::string signed_reply =
    piece("{}") +
    chunk(R"({"text": "","thoughtSignature": "Ev+/_-=="})", R"("finishReason": "STOP",)");

}  // namespace

TEST_CASE("a request carries text and files and settings") {
  const request asked{
      .prompt = "Say \"hi\"",
      .files = {inline_file{"image/png", {"\0\xFF\x10\x80", 4}},
                file_uri{"application/pdf", "gs://b/o"}},
      .system = "Be brief.",
      .format = formats::text,
      .generation = {.max_output_tokens = 64, .temperature = 0.1, .stop_sequences = {"END"}},
      .thinking = {.level = thinking_level::low, .summaries = true}};

  CHECK(to_wire(asked).value().path ==
        "/v1beta/models/gemini-3.5-flash-lite:streamGenerateContent?alt=sse");
  CHECK(
      body_of(asked) ==
      R"({"systemInstruction":{"parts":[{"text":"Be brief."}]},"generationConfig":{"maxOutputTokens":64,"temperature":0.1,)"
      R"("stopSequences":["END"],"thinkingConfig":{"thinkingLevel":"LOW","includeThoughts":true}},"contents":[{"role":"user",)"
      R"("parts":[{"inlineData":{"mimeType":"image/png","data":"AP8QgA=="}},)"
      R"({"fileData":{"mimeType":"application/pdf","fileUri":"gs://b/o"}},{"text":"Say \"hi\""}]}]})");
}

TEST_CASE("each way of asking for structure has its form") {
  request asked{.prompt = "?"};
  CHECK(config_of(asked) == R"({"responseMimeType":"application/json"})");

  asked.schema = compiled(R"({"type":"string"})");
  const std::string older =
      R"({"responseMimeType":"application/json","responseJsonSchema":{"type":"string"}})";
  CHECK(
      config_of(asked) ==
      R"({"responseFormat":{"text":{"mimeType":"APPLICATION_JSON","schema":{"type":"string"}}}})");
  CHECK(config_of(asked, {.backend = backend::vertex}) == older);
  asked.schema_form = schema_form::json_schema;
  CHECK(config_of(asked) == older);
  asked.schema_form = schema_form::openapi;
  CHECK(config_of(asked) ==
        R"({"responseMimeType":"application/json","responseSchema":{"type":"STRING"}})");

  asked = {
      .prompt = "?", .format = formats::enumeration, .schema = compiled(R"({"enum":["b","a"]})")};
  CHECK(
      config_of(asked) ==
      R"({"responseMimeType":"text/x.enum","responseSchema":{"type":"STRING","enum":["b","a"]}})");
}

TEST_CASE("extra fields merge in either spelling and leave the caller's own keys alone") {
  const request asked{
      .prompt = "?",
      .generation = {.seed = 1},
      .extra =
          R"({"generation_config":{"presence_penalty":0.50,"seed":null},"labels":{"cost_centre":"7"}})"};
  CHECK_CONTAINS(
      body_of(asked),
      R"({"generationConfig":{"responseMimeType":"application/json","presencePenalty":0.50},"labels":{"cost_centre":"7"},)");
}

TEST_CASE("what Gemini mishandles is refused also when it comes through extra fields") {
  using row = std::pair<std::string, std::string>;
  const auto [config, cause] = GENERATE(
      row{R"("candidateCount":2)", "one candidate"},
      row{R"("candidate_count":"2")", "one candidate"},
      row{R"("responseSchema":{},"response_json_schema":{})", "prose"},
      row{R"("response_schema":{},"responseMimeType":null)", "ignores responseSchema"},
      row{R"("responseMimeType":"text/csv")", "text/csv"},
      row{R"("responseFormat":[{}])", "is an object"},
      row{R"("response_format":{"text":{"mime_type":"application/json"}})", "APPLICATION_JSON"},
      row{R"("responseFormat":{},"responseSchema":{})", "send one"},
      row{R"("thinkingConfig":{"thinkingLevel":"LOW","thinking_budget":5})", "not both"},
      row{R"("a":1,)", "trailing comma"});
  CHECK_CONTAINS(refusal_of({.prompt = "?", .extra = R"({"generation_config":{)" + config + "}}"}),
                 cause);
}

TEST_CASE("unusable requests are refused with their cause") {
  CHECK_CONTAINS(refusal_of({}), "give it a prompt");
  CHECK_CONTAINS(refusal_of({.prompt = "caf\xE9"}), "not UTF-8");
  CHECK_CONTAINS(refusal_of({.prompt = "?", .generation = {.temperature = NAN}}), "finite");
  CHECK_CONTAINS(refusal_of({.results = {{"", "f", "not json"}}}), "not JSON");
  CHECK_CONTAINS(refusal_of({.prompt = "?", .tools = {.functions = {{"a b"}}}}), "needs a name");
  CHECK_CONTAINS(refusal_of({.prompt = "?", .tools = {.functions = {{"f"}, {"f"}}}}), "twice");
  CHECK_CONTAINS(refusal_of({.prompt = "?", .tools = {.stream_arguments = true}}), "Vertex");
}

TEST_CASE("no name can alter the path") {
  const std::string name =
      GENERATE("../files", "m?key=1", "m#", "a/b", "m\r\nx: y", "%2e", "", ".");
  CHECK_CONTAINS(refusal_of({.prompt = "?", .model = name}), "cannot stand in a URL");
  CHECK_CONTAINS(refusal_of({.prompt = "?"}, {backend::vertex, "", "p", name}),
                 "cannot stand in a URL");
}

TEST_CASE("paths follow the backend") {
  const auto path_of = [](const std::string& model, const endpoint& where) {
    return to_wire({.prompt = "?", .model = model}, where).value().path;
  };

  CHECK(path_of("tunedModels/t", {.api_version = "v1"}) ==
        "/v1/tunedModels/t:streamGenerateContent?alt=sse");
  CHECK(
      path_of("models/m", {backend::vertex, "", "p", "eu"}) ==
      "/v1beta1/projects/p/locations/eu/publishers/google/models/m:streamGenerateContent?alt=sse");
  CHECK(path_of("m", {backend::vertex}) ==
        "/v1beta1/publishers/google/models/m:streamGenerateContent?alt=sse");
}

TEST_CASE("only a model known not to take a schema with tools draws a warning") {
  const auto warnings = [](const std::string& model) {
    return to_wire({.prompt = "?",
                    .model = model,
                    .schema = compiled("{}"),
                    .tools = {.builtin = {"google_search"}}})
        .value()
        .warnings.size();
  };
  CHECK(warnings("gemini-2.5-flash") == 1);
  CHECK(warnings("gemini-9") == 0);
}

TEST_CASE("function results take the shape that each API needs") {
  request asked{
      .results = {{"c1", "f", "4"}, {"c2", "f", R"({"a": 1})"}, {"c3", "f", R"("no")", true}},
      .format = formats::text};
  CHECK(
      body_of(asked) ==
      R"({"contents":[{"role":"user","parts":[{"functionResponse":{"id":"c1","name":"f","response":{"output":4}}},)"
      R"({"functionResponse":{"id":"c2","name":"f","response":{"a":1}}},)"
      R"({"functionResponse":{"id":"c3","name":"f","response":{"error":"no"}}}]}]})");
  asked.api = api::interactions;
  CHECK_CONTAINS(
      body_of(asked),
      R"({"type":"function_result","call_id":"c3","name":"f","is_error":true,"result":"no"}])");
}

TEST_CASE("an interaction is not stored unless the caller asks") {
  const request asked{
      .prompt = "?",
      .api = api::interactions,
      .schema = compiled(R"({"type":"string"})"),
      .tools = {.functions = {{"f", "Does."}}, .builtin = {"url_context"}, .mode = tool_mode::any}};

  CHECK(to_wire(asked).value().path == "/v1beta/interactions");
  CHECK(
      body_of(asked) ==
      R"({"tools":[{"type":"function","name":"f","description":"Does."},{"type":"url_context"}],"model":"gemini-3.5-flash-lite",)"
      R"("stream":true,"store":false,"response_format":{"type":"text","mime_type":"application/json","schema":{"type":"string"}},)"
      R"("generation_config":{"tool_choice":"any"},"input":[{"type":"user_input","content":[{"type":"text","text":"?"}]}]})");
}

TEST_CASE("a signature goes back intact after save and load") {
  const history saved = remember({.prompt = "One"}, decode(signed_reply).result).value();
  const request next{
      .prompt = "Two", .history = history::parse(saved.to_json()).value(), .format = formats::text};

  CHECK(body_of(next) ==
        R"({"contents":[{"role":"user","parts":[{"text":"One"}]},)"
        R"({"role":"model","parts":[{"text":"{}"},{"text":"","thoughtSignature":"Ev+/_-=="}]},)"
        R"({"role":"user","parts":[{"text":"Two"}]}]})");
}

TEST_CASE("only a normal finish enters a history") {
  CHECK_FALSE(remember({.prompt = "?"},
                       decode(reply_of({"{}"}, GENERATE("MAX_TOKENS", "SAFETY", "OTHER"))).result));
}

TEST_CASE("a step enters a history even with the members of a content") {
  const std::string step = GENERATE(R"({"type":"new","role":"model","parts":[]})",
                                    R"({"role":"model","parts":[],"type":"new"})");
  const result reply = decode(step_start(0, step) + text_delta(1, "{}") + completed()).result;

  const history saved = remember({.prompt = "?", .api = api::interactions}, reply).value();
  const history opened = history::parse(saved.to_json()).value();
  CHECK(opened.api() == api::interactions);
  REQUIRE(opened.size() == 3);
  CHECK(opened[1] == step);
}

TEST_CASE("a part or step as deep as a reply can hold enters a history") {
  const auto nested = [](std::size_t depth) {
    return R"({"type":"new","x":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') +
           '}';
  };
  const std::size_t deepest = limits{}.depth;
  const result parts = decode(chunk(nested(deepest)) + reply_of({"{}"})).result;
  const result steps =
      decode(step_start(0, nested(deepest - 1)) + text_delta(1, "{}") + completed()).result;

  CHECK_CONTAINS(remember({.prompt = "?"}, parts).value().to_json(), nested(deepest));
  CHECK(remember({.prompt = "?", .api = api::interactions}, steps).value()[1] ==
        nested(deepest - 1));
}

TEST_CASE("a history file opens as people save it") {
  const history opened = history::parse(
                             "\xEF\xBB\xBF[\r\n  {\r\n    \"role\": \"user\",\r\n    \"parts\": "
                             "[{\"text\": \"é a\", \"x\": 1.10}]\r\n  }\r\n]")
                             .value();
  CHECK(opened.to_json() ==
        "[\n{\"role\":\"user\",\"parts\":[{\"text\":\"é a\",\"x\":1.10}]}\n]\n");
  CHECK(history::parse(" \n").value().empty());
}

TEST_CASE("a history that is wrong says how") {
  CHECK_CONTAINS(history::parse("[\n{\"parts\":[]},\n]").error().message, "line 3");
  CHECK_CONTAINS(history::parse(R"({"parts":[]})").error().message, "JSON array");
  CHECK_CONTAINS(history::parse(R"(["hi"])").error().message, "JSON array of objects");
  CHECK_CONTAINS(history::parse(R"([{"role":"user","content":"hi"}])").error().message, "entry /0");
  CHECK_CONTAINS(history::parse(R"([{"parts":[]},{"type":"thought"}])").error().message,
                 "other API");
  CHECK_CONTAINS(
      refusal_of({.prompt = "?", .history = history::parse(R"([{"type":"thought"}])").value()}),
      "Interactions");
}
