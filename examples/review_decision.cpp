// The model decides on an expense claim, and may record that only once you approve at the
// terminal. Answer "later" and run it again to resume. However often it runs, one line is added
// to decisions.jsonl in the current directory.

#include <filesystem>
#include <fstream>
#include <sstream>

#include <runnel/tools/loop.hpp>
#include <runnel/tools/typed_tool.hpp>

#include "service.hpp"

namespace tools = runnel::tools;

BOOST_DEFINE_ENUM_CLASS(verdict, approve, review, reject)

struct ruling {
  verdict decision{};
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(ruling, (), (decision, reason))

struct report {
  bool recorded = false;
};
BOOST_DESCRIBE_STRUCT(report, (), (recorded))

std::string record(const ruling& made, const tools::invocation& /*call*/) {
  std::ofstream file{"decisions.jsonl", std::ios::app};
  // Part of the line may be written, so this is no clean failure: the call becomes `unknown`.
  if (!(file << runnel::to_json(made) << '\n' << std::flush)) {
    throw std::runtime_error{"cannot write decisions.jsonl"};
  }
  return "recorded";
}

std::optional<tools::review> ask_at_terminal(const tools::entry& call) {
  std::cout << call.tool << ' ' << call.arguments << "\nAllow it? [yes/no/later] ";
  std::string answer;
  std::cin >> answer;
  if (answer != "yes" && answer != "no") return std::nullopt;
  return tools::review{.approved = answer == "yes", .reviewer = "terminal"};
}

runnel::sim::reply simulated_model(const runnel::sim::request& asked) {
  if (!asked.results.empty()) {
    return {.answer = {.text = runnel::to_json(report{!asked.results[0].is_error})}};
  }
  const ruling made{verdict::review, "The dinner is over the limit, but a client was present."};
  return {.answer = {.calls = {{"record_decision", runnel::to_json(made)}}}};
}

template <class T>
T or_throw(runnel::expected<T> answer) {
  if (!answer) throw std::runtime_error{answer.error().message};
  return std::move(*answer);
}

int main() try {
  const service gemini{simulated_model};
  runnel::client client{gemini.settings()};

  const tools::gate gate = or_throw(tools::gate::create({
      .tools = {tools::typed_tool<ruling, std::string>{
          .name = "record_decision",
          .description = "Records the decision on the claim",
          // One decision for a claim, however the model words it.
          .key = [](const ruling&,
                    const tools::invocation& call) { return call.context.operation; },
          .run = record}},
      .authorizer = [](const tools::context& from,
                       const tools::tool&) { return from.principal == "finance"; },
      .approver = ask_at_terminal,
      .ledger = or_throw(tools::open_ledger("decisions.ledger")),
      .audit = [](const tools::audit_record& entry) { std::clog << entry.to_json() << '\n'; },
  }));

  const tools::context context{.operation = "claim-1042", .principal = "finance"};
  const runnel::request request{
      .prompt = "Claim 1042: dinner with a client, 140 euros. The limit for a meal is 100.",
      .system = "Decide on the claim, record your decision, and report whether that worked.",
      .schema = runnel::schema_of<report>()};

  const char* const paused_file = "claim-1042.paused.json";
  std::ostringstream paused;
  paused << std::ifstream{paused_file}.rdbuf();
  const tools::run_result run =
      !paused.view().empty()
          ? tools::resume(client, gate, request, or_throw(tools::paused_run::parse(paused.str())),
                          context)
          : tools::run(client, gate, request, context);

  if (run.ending != tools::ending::complete) {
    if (run.paused) std::ofstream{paused_file} << run.paused->to_json();
    std::cout << to_string(run.ending) << ": " << run.message << '\n';
    return 1;
  }
  std::filesystem::remove(paused_file);
  std::cout << "The model reports " << *run.reply->value() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
