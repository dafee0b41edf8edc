// A reply that runs out of tokens has no value, only a partial. With `recovery`, runnel asks again.

#include <runnel/client/client.hpp>
#include <runnel/typed/typed.hpp>

#include "service.hpp"

struct atlas {
  std::vector<std::string> rivers;
};
BOOST_DESCRIBE_STRUCT(atlas, (), (rivers))

void show(const runnel::result& result) {
  const auto document = result.value() ? result.value() : result.partial();
  std::cout << to_string(result.outcome) << ": "
            << runnel::json::tree::parse(document.value_or("null"))->dump() << '\n';
}

int main() {
  const service gemini{R"({"rivers":["Volga","Danube","Ural","Dnieper","Don","Pechora"]})"};
  runnel::client client{gemini.settings()};
  runnel::request request{.prompt = "Name the six longest rivers of Europe.",
                          .schema = runnel::schema_of<atlas>(),
                          .generation = {.max_output_tokens = 8}};

  show(client.generate(request));

  // Each restart doubles the budget, and spends tokens.
  request.recovery = {.restarts = 6, .after_truncated = true};
  const runnel::result result = client.generate(request, [](const runnel::event& event) {
    if (event.kind() == runnel::event_kind::restart) std::cout << "starting over\n";
  });
  show(result);
  return result.value() ? 0 : 1;
}
