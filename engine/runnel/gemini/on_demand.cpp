#include <runnel/gemini/on_demand.hpp>

#include <charconv>

#include <runnel/json/characters.hpp>
#include <runnel/json/extent.hpp>

namespace runnel::gemini {
namespace {

od::parser& thread_parser() {
  thread_local od::parser parser;
  return parser;
}

}  // namespace

std::string_view raw_string::append_to(json::text_buffer& out, json::unescaper& continuing) const {
  const char* const quote = continuing.append(content, limit, out);
  if (quote == nullptr) throw unreadable{"a string has a malformed escape or a lone surrogate"};
  return {content, quote};
}

std::string_view raw_string::decode_present(json::text_buffer& scratch) const {
  scratch.clear();
  json::unescaper alone;
  append_to(scratch, alone);
  if (alone.holds_half_a_pair()) throw unreadable{"a string ends in half a surrogate pair"};
  return scratch.view();
}

message_walk::message_walk(std::string_view message) : end_(message.data() + message.size()) {
  const std::size_t readable = message.size() + simdjson::SIMDJSON_PADDING;
  const auto error =
      thread_parser().iterate(message.data(), message.size(), readable).get(document_);
  if (error != simdjson::SUCCESS) throw unreadable{simdjson::error_message(error)};
}

message_walk::~message_walk() {
  // One huge event must not cost its thread that memory for good.
  constexpr std::size_t kept_capacity = 1 << 20;
  if (thread_parser().capacity() > kept_capacity) thread_parser() = od::parser{};
}

std::string_view message_walk::text_from(std::string_view token) const {
  if (!token.starts_with('{') && !token.starts_with('[')) return json::trimmed(token);
  const std::string_view rest{&token.front(), end_};
  return rest.substr(0, json::extent_scanner{}.scan(rest));
}

json::tree parse_part(std::string_view text) {
  auto parsed = json::tree::parse(text);
  if (!parsed) throw unreadable{parsed.error().message};
  return std::move(*parsed);
}

api recognise_api(std::string_view message) {
  if (message.starts_with(R"({"candidates")")) return api::generate;
  bool is_interactions = false;
  bool is_generate = false;
  message_walk{message}.root([&](raw_string key, od::value& /*value*/) {
    is_interactions |= key.is("event_type") || key.is("steps") || key.is("object");
    is_generate |= key.is("candidates");
    return true;
  });
  return is_interactions && !is_generate ? api::interactions : api::generate;
}

}  // namespace runnel::gemini
