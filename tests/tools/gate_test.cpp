#include <latch>
#include <stdexcept>

#include "shop.hpp"

namespace runnel::tools {
namespace {

using objection = std::optional<std::string>;

const auto throws = [](const auto&...) -> std::string { throw std::runtime_error{"password"}; };

std::string fate_of_schema(const std::string& text) {
  shop app;
  app.refunds().parameters = or_fail(schema::compile(text));
  app.options.ledger = app.books();
  return why_not(gate::create(app.options));
}

std::string holding(const std::string& member) {
  return R"({"type":"object","additionalProperties":false,"properties":{"m":)" + member + "}}";
}

TEST_CASE("a schema is closed if nothing in it admits keys that it does not describe") {
  const std::string member =
      GENERATE(as<std::string>{}, R"({"type":["string","null"]})", R"({"enum":[{"a":1},2]})",
               "false", R"({"type":"array","items":{"$ref":"#"}})",
               R"({"type":"array","prefixItems":[{"type":"string"}],"maxItems":1})",
               R"({"type":"object","additionalProperties":{"type":"integer"}})",
               R"({"anyOf":[{"$ref":"#"},{"type":"null"}]})",
               R"({"allOf":[{"type":"object"},{"$ref":"#"}]})");
  CAPTURE(member);
  CHECK(fate_of_schema(holding(member)) == "it succeeded");
}

TEST_CASE("an open schema is refused with the place that is open") {
  const auto [text, place] = GENERATE(table<std::string, std::string>({
      {R"({"type":"object","properties":{"a":{"type":"string"}}})", R"("#")"},
      {R"({"type":"object","additionalProperties":{"type":"string"}})", R"("#")"},
      {R"({"type":"string"})", R"("type": "object")"},
      {holding("true"), R"("#/properties/m")"},
      {holding(R"({"description":"anything"})"), R"("#/properties/m")"},
      {holding(R"({"type":"array"})"), R"("#/properties/m")"},
      {holding(R"({"type":"array","prefixItems":[false]})"), R"("#/properties/m")"},
      {holding(R"({"not":{"$ref":"#"}})"), R"("#/properties/m")"},
      {holding(R"({"type":"array","items":{"type":"object"}})"), R"("#/properties/m/items")"},
      {holding(R"({"oneOf":[{"$ref":"#"},{"type":"object"}]})"), R"("#/properties/m/oneOf/1")"},
      {holding(R"({"type":"object","additionalProperties":true})"), "m/additionalProperties"},
      {holding(R"({"type":"object","properties":{"a":false},
                   "additionalProperties":{"type":"string"}})"),
       R"("#/properties/m")"},
  }));
  CAPTURE(text);
  CHECK_CONTAINS(fate_of_schema(text), place);
}

TEST_CASE_METHOD(shop, "a gate that could not keep its promises is not created") {
  CHECK_CONTAINS(why_not(gate::create(options)), "needs a ledger");
  refunds().effect = effect::read;
  CHECK(gate::create(options));
  options.tools.push_back(refunds());
  CHECK_CONTAINS(why_not(gate::create(options)), "same name");
  refunds().key = throws;
  CHECK_CONTAINS(why_not(gate::create(options)), "a read has no key");
  refunds().run = nullptr;
  CHECK_CONTAINS(why_not(gate::create(options)), "no handler");
}

TEST_CASE_METHOD(shop, "calls are taken only from a turn that requires action") {
  result turn = turn_of({refund()});
  turn.outcome = GENERATE(outcome::complete, outcome::truncated, outcome::invalid, outcome::blocked,
                          outcome::interrupted, outcome::error, outcome::cancelled);
  CHECK(or_fail(open().present(turn, trusted)).empty());
  CHECK(runs == 0);
}

TEST_CASE_METHOD(shop, "the gate validates arguments that the decoder did not fault") {
  refunds().effect = GENERATE(effect::read, effect::mutation);
  options.max_argument_bytes = 100;
  const std::string arguments =
      GENERATE(as<std::string>{}, "", "[]", "null", R"({"order":"A")", R"({"order":"A"})",
               R"({"order":"A","amount":-1})", R"({"order":"A","amount":1,"admin":true})",
               R"({"order":"A","amount":1,"amount":2})", R"({"order":"A","amount":1} {})",
               "{\"order\":\"\xFF\",\"amount\":1}",
               R"({"amount":1,"order":")" + std::string(99, 'A') + "\"}");
  CAPTURE(arguments);
  CHECK(present({refund(arguments)}) == "refused at schema");
  CHECK(runs == 0);
}

TEST_CASE_METHOD(shop, "a call that the decoder faulted is refused however its text reads") {
  function_call call = refund();
  call.fault = fault{.message = "cut short"};
  CHECK(present({call}) == "refused at schema");
}

TEST_CASE_METHOD(shop, "a tool without a schema takes no arguments") {
  refunds().parameters.reset();
  CHECK(present({refund(seven), refund("{}")}) == "refused at schema, done");
}

TEST_CASE_METHOD(shop, "nothing runs without an operation or an authorizer or after a stop") {
  refunds().effect = GENERATE(effect::read, effect::mutation);
  CHECK_CONTAINS(why_not(open().present(turn_of({refund()}), {})), "operation id");
  options.authorizer = nullptr;
  CHECK(present() == "refused at authorization");
  CHECK_CONTAINS(last[0].detail, "no authorizer");
  const std::stop_source source;
  trusted.stop = source.get_token();
  source.request_stop();
  CHECK(present() == "deferred");
  trusted.offered = {"other"};
  CHECK(present() == "refused at name");
  CHECK(runs == 0);
}

TEST_CASE_METHOD(shop, "the hurdles come in order and are taken again after a person's answer") {
  std::string steps;
  refunds().effect = tool{}.effect;
  refunds().check = [&](const invocation&) { return steps += "check ", objection{}; };
  options.authorizer = [&](const auto&...) { return steps += "authorize ", true; };
  options.approver = [&](const entry&) { return steps += "ask ", review{true, "grace"}; };
  refunds().run = [&](const invocation&) { return steps += "run", "null"; };
  CHECK(present() == "done");
  CHECK(steps == "check authorize ask check authorize run");
}

TEST_CASE_METHOD(shop, "a callback that throws lets nothing through and tells the model nothing") {
  refunds().effect = effect::consequential;
  options.approver = [](const entry&) { return review{true, throws()}; };
  CHECK(present() == "pending at approval");
  options.authorizer = [](const auto&...) { return !throws().empty(); };
  CHECK(present() == "refused at authorization");
  refunds().key = throws;
  CHECK(present() == "refused at identity");
  refunds().check = throws;
  CHECK(present() == "refused at meaning");
  CHECK(last[0].detail == "password");
  CHECK_FALSE(contains(last[0].answer().json + log, "password"));
  CHECK(runs == 0);
}

TEST_CASE_METHOD(shop, "a regenerated turn gets the recorded results") {
  CHECK(present({refund(seven, "a"), refund(seven, "b")}) == "done, done");
  const std::string respelled = R"( {"amount": 70e-1, "order": "\u0041-7"})";
  CHECK(present({refund(respelled, "c"), refund(eight), refund(seven), refund(seven)}) ==
        "done again, done, done again, done");
  CHECK(last[0].answer().json == R"({"repeat":true,"result":1})");
  CHECK(last[2].output == "2");
  CHECK(runs == 4);
  trusted.operation = "ticket-2";
  CHECK(present({refund(seven, "a")}) == "done");
}

TEST_CASE_METHOD(shop, "numbers that only a double would confuse are different arguments") {
  CHECK(present({refund(R"({"order":"A","amount":9007199254740992})")}) == "done");
  CHECK(present({refund(R"({"order":"A","amount":9007199254740993})")}) == "done");
}

TEST_CASE_METHOD(shop, "one id is one call within a turn") {
  refunds().effect = GENERATE(effect::read, effect::mutation);
  refunds().parallel = GENERATE(false, true);
  CHECK(present({refund(seven, "a"), refund(seven, "a"), refund(eight, "a")}) ==
        "done, done again, refused at identity");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "a mutation's id keeps its meaning in later turns") {
  CHECK(present({refund(seven, "a")}) == "done");
  CHECK(present({refund(seven, "b"), refund(seven, "a")}) == "done again, done again");
  CHECK(present({refund(eight, "a")}) == "refused at identity");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "a derived key holds across operations for one set of arguments") {
  refunds().key = [](const invocation& call) { return call.arguments["order"].dump(); };
  CHECK(present({refund(), refund()}) == "done, done again");
  trusted.operation = "ticket-2";
  CHECK(present({refund(seven), refund(eight)}) == "done again, refused at identity");
  trusted.principal = "bob";
  CHECK(present() == "refused at identity");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "a check that objects to a call's own effect does not hide its result") {
  refunds().check = [&](const invocation&) { return runs == 0 ? objection{} : "refunded"; };
  CHECK(present({refund(), refund()}) == "done, refused at meaning");
  CHECK(present() == "done again");
  trusted.principal = "bob";
  CHECK(present() == "refused at meaning");
}

TEST_CASE_METHOD(shop, "a recorded result is only for those who are still authorized") {
  CHECK(present() == "done");
  options.authorizer = [](const auto&...) { return false; };
  CHECK(present() == "refused at authorization");
  CHECK(last[0].output.empty());
}

TEST_CASE_METHOD(shop, "a failure is recorded like a result") {
  refunds().run = [&](const invocation&) { return ++runs, fail("caf\xE9 closed"); };
  CHECK(present() == "failed");
  CHECK(last[0].answer().is_error);
  CHECK(last[0].answer().json == "\"caf\uFFFD closed\"");
  CHECK(present() == "failed again");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "an approval outlives a restart and holds for exactly its arguments") {
  refunds().effect = effect::consequential;
  CHECK(present() == "pending at approval");
  const entry waiting = or_fail(books()->at_stage(stage::pending)).at(0);
  CHECK(waiting.arguments == seven);
  CHECK(waiting.principal == "ada");
  CHECK_CONTAINS(why_not(open().decide(waiting.key, {.approved = true})), "reviewer");
  CHECK_CONTAINS(why_not(open().decide("other", {true, "grace"})), "no call with this key");
  or_fail(open().decide(waiting.key, {true, "grace"}));
  CHECK(runs == 0);
  CHECK(present({refund(eight), refund(seven), refund(seven)}) ==
        "pending at approval, done, pending at approval");
  CHECK_CONTAINS(why_not(open().decide(waiting.key, {false, "grace"})), "started already");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "a denial stands and can take the place of an approval") {
  refunds().effect = effect::consequential;
  present();
  or_fail(open().decide(last[0].key, {true, "grace"}));
  or_fail(open().decide(last[0].key, {false, "grace"}));
  options.approver = [](const entry&) { return review{true, "bob"}; };
  CHECK(present() == "refused at approval");
  refunds().effect = effect::mutation;
  CHECK(present() == "refused at approval");
  CHECK(runs == 0);
}

TEST_CASE_METHOD(shop, "a mutation with no usable answer is unknown until it is reconciled") {
  const auto healthy = refunds().run;
  const bool answers = GENERATE(false, true);
  refunds().run = [answers](const invocation&) { return answers ? "not JSON" : throws(); };
  CHECK(present() == "unknown");
  refunds().run = healthy;
  CHECK(present() == "unknown");
  for (const finding& useless : {finding{}, finding::happened("not JSON")}) {
    refunds().reconcile = [&](const invocation&) { return useless; };
    CHECK(present() == "unknown");
  }
  refunds().reconcile = [](const invocation&) { return finding::happened(throws()); };
  CHECK(present() == "unknown");
  CHECK(runs == 0);
  refunds().reconcile = [](const invocation&) { return finding::did_not_happen(); };
  CHECK(present() == "done");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(shop, "a person can settle an unknown call") {
  refunds().run = throws;
  present();
  or_fail(open().resolve(last[0].key, finding::happened("41")));
  CHECK_CONTAINS(why_not(open().resolve(last[0].key, finding::did_not_happen())), "but done");
  CHECK(present() == "done again");
  CHECK(last[0].output == "41");
}

TEST_CASE_METHOD(shop, "compensation undoes the latest first and each at most once") {
  present({refund(), refund(eight), refund()});
  CHECK(compensate() == "refused, refused, refused");
  std::string undone;
  refunds().compensate = [&](const invocation&, std::string_view output) -> expected<void> {
    undone += output;
    if (output == "1") throws();
    return output == "2" ? fail("too late") : expected<void>{};
  };
  CHECK(compensate() == "done, failed, unknown");
  CHECK(compensate() == "unknown again, failed again, done again");
  CHECK(undone == "321");
  CHECK(present() == "refused at ledger");
  CHECK(runs == 3);
}

TEST_CASE_METHOD(shop, "compensation first reconciles a call that is unknown") {
  refunds().run = throws;
  refunds().compensate = [&](const auto&...) { return ++runs, expected<void>{}; };
  present();
  CHECK(compensate() == "unknown");
  const bool happened = GENERATE(false, true);
  refunds().reconcile = [&](const invocation&) {
    return happened ? finding::happened("1") : finding::did_not_happen();
  };
  CHECK(compensate() == (happened ? "done" : ""));
  CHECK(runs == (happened ? 1 : 0));
}

TEST_CASE_METHOD(shop, "parallel neighbours overlap and other calls wait for them") {
  std::latch all_inside{3};
  refunds().parallel = true;
  refunds().run = [&](const invocation& call) {
    all_inside.arrive_and_wait();
    return ++runs, call.arguments["amount"].dump();
  };
  options.tools.push_back({.name = "count", .effect = effect::read, .run = [&](const invocation&) {
                             return std::to_string(runs);
                           }});
  const function_call count{.name = "count", .arguments = "{}"};
  present({count, refund(eight), refund("{}"), refund(), refund(eight), count});
  std::string outputs;
  for (const decision& each : last) outputs += each.output + ' ';
  CHECK(outputs == "0 8  7 8 3 ");
}

TEST_CASE_METHOD(shop, "the audit says what failed and where and holds no values") {
  refunds().effect = effect::consequential;
  options.approver = [](const entry&) { return review{true, "grace"}; };
  present({refund(R"({"order":"A-7","amount":-12})", "a"), refund(seven, "b")});
  const std::string who =
      R"(","operation":"ticket-1","principal":"ada","tool":"refund","call_id":)";
  CHECK(log == R"({"action":"call)" + who +
                   R"("a","verdict":"refused","stopped_at":"schema","path":"/amount",)" +
                   R"("keyword":"minimum"})" + '\n' + R"({"action":"review)" + who +
                   R"("b","verdict":"done","reviewer":"grace"})" + '\n' + R"({"action":"call)" +
                   who + R"("b","verdict":"done"})" + '\n');

  log.clear();
  present({{.name = "\x1B[2J\n" + std::string(5000, 'x')}});
  CHECK(log.size() < 500);
  CHECK_CONTAINS(log, R"(\u001b[2J\n)");

  options.audit_arguments = true;
  present();
  CHECK_CONTAINS(log, "A-7");
}

}  // namespace
}  // namespace runnel::tools
