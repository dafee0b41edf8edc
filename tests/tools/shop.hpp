#pragma once

#include <atomic>
#include <string>
#include <vector>

#include <runnel/tools/gate.hpp>
#include <support/catch.hpp>
#include <support/scratch.hpp>

namespace runnel::tools {

template <class T>
T or_fail(expected<T> answer) {
  if (!answer) throw std::runtime_error{answer.error().message};
  if constexpr (!std::is_void_v<T>) return std::move(*answer);
}

template <class T>
std::string why_not(const expected<T>& answer) {
  return answer ? "it succeeded" : answer.error().message;
}

inline const std::string seven = R"({"order":"A-7","amount":7})";
inline const std::string eight = R"({"order":"A-7","amount":8})";

inline function_call refund(std::string arguments = seven, std::string id = "") {
  return {.id = std::move(id), .name = "refund", .arguments = std::move(arguments)};
}

inline result turn_of(std::vector<function_call> calls) {
  result turn;
  turn.outcome = outcome::requires_action;
  turn.calls = std::move(calls);
  return turn;
}

/// Such as "done, done again, refused at schema".
inline std::string summary(const std::vector<decision>& decisions) {
  std::string text;
  for (const decision& each : decisions) {
    text.append(text.empty() ? "" : ", ").append(to_string(each.verdict));
    if (each.repeat) text += " again";
    if (each.stopped_at != hurdle::none) text.append(" at ").append(to_string(each.stopped_at));
  }
  return text;
}

/// An application with one tool, whose runs it counts. Each `open` is a restart.
struct shop {
  shop() {
    options.tools.push_back({.name = "refund",
                             .parameters = or_fail(schema::compile(R"({
           "type": "object", "additionalProperties": false, "required": ["order", "amount"],
           "properties": {"order": {"type": "string"}, "amount": {"type": "number", "minimum": 0}}
         })")),
                             .effect = effect::mutation,
                             .run = [this](const invocation&) { return std::to_string(++runs); }});
    options.authorizer = [](const context& from, const tool&) { return from.principal != "guest"; };
    options.audit = [this](const audit_record& record) { log += record.to_json() + '\n'; };
  }

  tool& refunds() { return options.tools.front(); }

  [[nodiscard]] std::shared_ptr<ledger> books() const { return or_fail(open_ledger(file)); }

  [[nodiscard]] gate open() const {
    gate_options chosen = options;
    if (!chosen.ledger) chosen.ledger = books();
    return or_fail(gate::create(std::move(chosen)));
  }

  std::string present(std::vector<function_call> calls = {refund()}) {
    last = or_fail(open().present(turn_of(std::move(calls)), trusted));
    return summary(last);
  }

  std::string compensate() const { return summary(or_fail(open().compensate(trusted))); }

  scratch_directory directory;
  std::filesystem::path file = directory / "ledger";
  gate_options options;
  context trusted{.operation = "ticket-1", .principal = "ada"};
  std::atomic<int> runs = 0;
  std::vector<decision> last;
  std::string log;
};

}  // namespace runnel::tools
