#include <runnel/sim/detail/intake.hpp>

#include <fmt/core.h>
#include <algorithm>

#include <runnel/json/text.hpp>
#include <runnel/sim/detail/fields.hpp>
#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim {

std::string_view request::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

std::string_view request::credential() const {
  constexpr std::string_view scheme = "Bearer ";
  const auto authorization = header("authorization");
  return authorization.starts_with(scheme) ? authorization.substr(scheme.size())
                                           : header("x-goog-api-key");
}

namespace detail {
namespace {

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Any prefix may stand before the method, as behind a gateway.
bool read_route(request& asked) {
  const std::string_view target = asked.path;
  const auto path = target.substr(0, target.find('?'));
  asked.vertex =
      holds(path, "/publishers/") || holds(path, "/locations/") || holds(path, "/v1beta1/");
  if (path.ends_with("/interactions")) {
    asked.api = api::interactions;
    return true;
  }
  const auto leaf = path.substr(path.rfind('/') + 1);
  asked.model = leaf.substr(0, leaf.rfind(':'));
  if (leaf.ends_with(":streamGenerateContent")) {
    asked.framing = holds(target.substr(path.size()), "alt=sse") ? framing::sse : framing::array;
    return true;
  }
  asked.framing = framing::whole;
  return leaf.ends_with(":generateContent");
}

void check_credential(const request& asked, std::string_view wanted, verdict& found) {
  if (wanted.empty() || asked.credential() == wanted) return;
  if (!asked.header("authorization").empty()) {
    found.refuse(401, "Request had invalid authentication credentials.");
  } else if (asked.credential().empty()) {
    found.refuse(403, "Method doesn't allow unregistered callers. Please use an API key.");
  } else {
    found.refuse(400, "API key not valid. Please pass a valid API key.");
  }
}

/// The most items that bounded arrays, one inside another, can hold together.
double most_items(const json::tree& schema) {
  double inside = 1;
  for (const auto& member : schema.members()) inside = std::max(inside, most_items(member.value));
  for (const auto& item : schema.items()) inside = std::max(inside, most_items(item));
  const auto bound = integer(field(schema, "maxItems")).value_or(1);
  return inside * static_cast<double>(std::max<std::int64_t>(bound, 1));
}

void check_cost(const json::tree& schema, verdict& found) {
  if (most_items(schema) > 100'000) {
    found.object(
        "The specified schema produces a constraint that has too many states for serving.");
  }
}

}  // namespace

void verdict::allow_only(const json::tree& value, std::string_view place,
                         std::initializer_list<std::string_view> names) {
  for (const auto& member : value.members()) {
    const auto is_snake_case_of = [&](auto name) { return snake_case(name) == member.key; };
    if (std::ranges::count(names, member.key) == 0 &&
        std::ranges::none_of(names, is_snake_case_of)) {
      object(fmt::format("Invalid JSON payload received. Unknown name {}{}: Cannot find field.",
                         json::quote(member.key),
                         place.empty() ? "" : fmt::format(" at '{}'", place)));
    }
  }
}

void match_results(const std::vector<const json::tree*>& calls,
                   const std::vector<function_result>& results, verdict& found) {
  const auto answers = [](const json::tree* made, const function_result& result) {
    return (*made)["name"].as_string() == result.name &&
           (*made)["id"].as_string() == result.call_id;
  };
  if (!std::ranges::equal(calls, results, answers)) {
    found.object(
        "Please ensure that a function call turn is followed by one function response for each "
        "call, in order, with the call's name and id.");
  }
}

std::optional<fault> take_in(request& asked, const server_options& options) {
  verdict found{options.strict};
  if (!read_route(asked) || asked.header(":method") != "POST") {
    found.refuse(
        404,
        "The simulator serves POST to generateContent, streamGenerateContent and interactions.");
  }
  check_credential(asked, options.credential, found);

  auto parsed = json::tree::parse(asked.body);
  if (!parsed) {
    found.object("Invalid JSON payload received. " + parsed.error().message);
    return found.error();
  }
  asked.json = std::move(*parsed);
  if (asked.api == api::generate) {
    read_generate(asked, found);
  } else {
    read_interaction(asked, found);
  }
  if (asked.schema) check_cost(*asked.schema, found);
  if (!asked.continuation_token.empty() && !read_token(asked.continuation_token)) {
    found.object("The continuation token is not valid.");
  }
  return found.error();
}

}  // namespace detail
}  // namespace runnel::sim
