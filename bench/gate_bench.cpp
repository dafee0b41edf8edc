// The gate, from a turn's calls to their answers. The table shows CPU time, so it leaves out the
// wait for the disk, which is three syncs for a new mutation that has an id.

#include <fmt/core.h>

#include <runnel/tools/gate.hpp>
#include <support/scratch.hpp>

#include "table.hpp"

namespace bench {
namespace {

namespace tools = runnel::tools;

class counter {
 public:
  explicit counter(tools::effect effect)
      : gate_(tools::gate::create(
                  {.tools = {{.name = "refund",
                              .parameters = runnel::schema::compile(parameters).value(),
                              .effect = effect,
                              .run = [](const tools::invocation&) { return "true"; }}},
                   .authorizer = [](const auto&...) { return true; },
                   .ledger = tools::open_ledger(directory_ / "ledger").value()})
                  .value()) {
    turn_.outcome = runnel::outcome::requires_action;
    turn_.calls = {{"c1", "refund", R"({"order":"A-1042","cents":1999,"reason":"It was late."})"}};
  }

  tools::decision present(int operation) {
    return gate_.present(turn_, {.operation = fmt::format("ticket-{}", operation)}).value().at(0);
  }

 private:
  static constexpr std::string_view parameters = R"({
    "type": "object", "additionalProperties": false, "required": ["order", "cents", "reason"],
    "properties": {"order": {"type": "string"}, "cents": {"type": "integer", "minimum": 1},
                   "reason": {"type": "string"}}})";

  scratch_directory directory_;
  tools::gate gate_;
  runnel::result turn_;
};

void add_row(const std::string& name, tools::effect effect, bool repeats) {
  measure("gate: " + name, "call", [=] {
    const auto desk = std::make_shared<counter>(effect);
    desk->present(0);
    return subject{1, [=, operation = 0]() mutable {
                     const tools::decision made = desk->present(repeats ? 0 : ++operation);
                     return !made.answer().is_error && made.repeat == repeats;
                   }};
  });
}

const bool registered = [] {
  add_row("a read", tools::effect::read, false);
  add_row("a new mutation, with the SQLite ledger", tools::effect::mutation, false);
  add_row("a repeat, with the SQLite ledger", tools::effect::mutation, true);
  return true;
}();

}  // namespace
}  // namespace bench
