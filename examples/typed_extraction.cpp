// Extracts a struct from prose. The struct is the schema.

#include <runnel/client/typed.hpp>
#include <runnel/json/text.hpp>

#include "service.hpp"

struct line {
  std::string item;
  int quantity = 0;
};
BOOST_DESCRIBE_STRUCT(line, (), (item, quantity))

struct order {
  std::string customer;
  std::vector<line> lines;
  std::optional<std::string> note;
};
BOOST_DESCRIBE_STRUCT(order, (), (customer, lines, note))

int main() {
  const service gemini{R"({"customer":"Zoë Marsh","lines":[{"item":"oak shelf","quantity":2},)"
                       R"({"item":"bracket","quantity":4}]})"};
  runnel::client client{gemini.settings()};

  const auto placed = client.generate<order>(
      "Extract the order: Zoë Marsh would like two oak shelves, and four brackets for them.");
  if (!placed) {
    std::cerr << placed.error().message() << '\n';
    return 1;
  }
  // Quoted, because a model's text could hold a terminal's control codes.
  std::cout << runnel::json::quote(placed->customer) << " orders\n";
  for (const auto& [item, quantity] : placed->lines) {
    std::cout << "  " << quantity << " x " << runnel::json::quote(item) << '\n';
  }
}
