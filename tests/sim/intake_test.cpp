#include <sim/http.hpp>
#include <support/catch.hpp>

using namespace runnel;

namespace {

std::string with_config(const std::string& members) {
  return R"({"generationConfig":{)" + members + "}," + http::hello.substr(1);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

const sim::script two_calls = [](const sim::request& asked) {
  if (!asked.results.empty()) return sim::reply{.answer = {.text = "done"}};
  return sim::reply{.answer = {.calls = {{.name = "f", .id = "a"}, {.name = "g", .id = "b"}}}};
};

}  // namespace

TEST_CASE("each way to ask for structure is heeded or ignored as the service does") {
  const std::string json = R"("responseMimeType":"application/json",)";
  const std::string schema = R"({"type":"STRING","enum":["yes"]})";
  const auto [config, start] = GENERATE_COPY(table<std::string, std::string>({
      {R"("responseFormat":{"text":{"mimeType":"APPLICATION_JSON","schema":)" + schema + "}}",
       "\"yes\""},
      {json + R"("responseJsonSchema":)" + schema, "\"yes\""},
      {R"("response_json_schema":)" + schema, "\"yes\""},
      {json + R"("responseSchema":)" + schema, "\"yes\""},
      {R"("responseMimeType":"text/x.enum","responseSchema":)" + schema, "yes"},
      {R"("responseMimeType":"application/json")", "{\"title\":"},
      {R"("responseMimeType":"application/xml")", "<reply "},
      {R"("responseMimeType":"application/yaml")", "\"title\": "},
      {R"("responseSchema":)" + schema, "This is"},
      {json + R"("responseSchema":)" + schema + R"(,"responseJsonSchema":)" + schema, "This is"},
  }));
  CAPTURE(config);
  const sim::server server;
  const auto text = http::text_of(http::post(server, {.body = with_config(config)}).body);
  CHECK(text.substr(0, start.size()) == start);
}

TEST_CASE("what the service refuses gets a 400 unless the server is lenient") {
  const auto [body, cause] = GENERATE(table<std::string, std::string>({
      {with_config(R"("responseFormat":{"text":{"mimeType":"application/json"}})"), "mime_type"},
      {with_config(R"("responseMimeType":"text/csv")"), "allowed mimetypes"},
      {with_config(R"("responseSchema":{"items":{"additionalProperties":false}})"),
       "additionalProperties"},
      {with_config(R"("responseJsonSchema":{"maxItems":999,"items":{"maxItems":999}})"),
       "too many states"},
      {with_config(R"("thinkingConfig":{"thinkingLevel":"LOW","thinkingBudget":1})"), "only one"},
      {with_config(R"("colour":1)"), "Unknown name"},
      {R"({"continuationToken":"x",)" + http::hello.substr(1), "continuation token"},
      {"{}", "contents"},
      {"{", "Invalid JSON"},
  }));
  CAPTURE(body);
  const sim::server strict;
  const auto got = http::post(strict, {.body = body});
  CHECK(got.status == 400);
  CHECK_CONTAINS(got.body, cause);
  CHECK(strict.seen().rejected == 1);
  CHECK(http::post(sim::server{{}, {.strict = false}}, {.body = body}).status == 200);
}

TEST_CASE("a credential is checked if the server has one") {
  const sim::server server{{}, {.credential = "right"}};
  CHECK(http::post(server, {.header = "x-goog-api-key: right"}).status == 200);
  CHECK(http::post(server, {.header = "authorization: Bearer right"}).status == 200);
  CHECK(http::post(server, {.header = "x-goog-api-key: wrong"}).status == 400);
  CHECK(http::post(server, {.header = "authorization: Bearer wrong"}).status == 401);
  CHECK(http::post(server, {.header = "x-other: 1"}).status == 403);
}

TEST_CASE("the path chooses the framing and the backend") {
  const sim::server server;
  CHECK(http::post(server, {.path = "/v1beta/files"}).status == 404);
  CHECK(http::post(server, {.path = "/v1/models/m:streamGenerateContent"}).json().items().size() ==
        2);
  CHECK_CONTAINS(http::post(server, {.path = "/v1/projects/p/locations/l/publishers/google/models/"
                                             "m:streamGenerateContent?alt=sse"})
                     .body,
                 "ON_DEMAND");
}

TEST_CASE("generateContent wants its signatures back and one result for each call in order") {
  const sim::server server{two_calls};
  const auto turn =
      http::candidate(http::post(server, {.path = http::whole_path}).json())["content"];
  const std::string signature{turn["parts"].items().at(0)["thoughtSignature"].as_string()};
  const std::string f = R"({"functionResponse":{"id":"a","name":"f","response":{"output":1}}})";
  const std::string g = R"({"functionResponse":{"id":"b","name":"g","response":{"error":2}}})";
  const auto reply_to = [&](const std::string& model, const std::string& results) {
    // A new server, since a signature outlives the one that made it.
    const std::string body = R"({"contents":[{"parts":[{"text":"Hi"}]},)" + model +
                             R"(,{"role":"user","parts":[)" + results + "]}]}";
    return http::post(sim::server{two_calls}, {.body = body}).body;
  };
  const std::string model = turn.dump();
  const std::string both = f + "," + g;

  CHECK(http::text_of(reply_to(model, both)) == "done");
  CHECK(http::text_of(reply_to(replaced(model, signature, "skip_thought_signature_validator"),
                               both)) == "done");
  CHECK_CONTAINS(reply_to(replaced(model, signature, ""), both), "missing a thought_signature");
  CHECK_CONTAINS(reply_to(replaced(model, signature, "+" + signature.substr(1)), both),
                 "Corrupted");
  CHECK_CONTAINS(reply_to(model, g + "," + f), "in order");
  CHECK_CONTAINS(reply_to(model, f), "in order");
  CHECK_CONTAINS(reply_to(model, replaced(both, R"({"output":1})", "1")), "not an object");
}

TEST_CASE("Interactions wants the same of steps and can chain by id") {
  const sim::server server{two_calls};
  const auto send = [&](const std::string& members) {
    return http::post(
        server, {.path = http::interactions_path, .body = R"({"model":"m",)" + members + "}"});
  };
  const auto first = send(R"("input":"Hi")").json();
  CHECK(first["status"].as_string() == "requires_action");
  const auto& steps = first["steps"].items();
  const std::string thought = steps.at(0).dump() + ",";
  const std::string calls = steps.at(1).dump() + "," + steps.at(2).dump() + ",";
  const std::string f = R"({"type":"function_result","call_id":"a","name":"f","result":1})";
  const std::string g = R"({"type":"function_result","call_id":"b","name":"g","result":2})";
  const auto reply_to = [&](const std::string& rest) {
    return send(R"("stream":true,"input":[{"type":"user_input","content":"Hi"},)" + rest + "]")
        .body;
  };

  CHECK(http::text_of(reply_to(thought + calls + f + "," + g)) == "done");
  CHECK(server.requests().back().signatures == 1);
  CHECK_CONTAINS(reply_to(calls + f + "," + g), "missing its thought signature");
  CHECK_CONTAINS(reply_to(replaced(thought, ":\"", ":\"+") + calls + f + "," + g), "Corrupted");
  CHECK_CONTAINS(reply_to(thought + calls + g + "," + f), "in order");

  const std::string results = R"(,"input":[)" + f + "," + g + "]";
  CHECK_CONTAINS(send(R"("previous_interaction_id":)" + first["id"].dump() + results).body, "done");
  CHECK(server.requests().back().model_turns == 1);
  CHECK(send(R"("previous_interaction_id":"v1_other")" + results).status == 404);
}
