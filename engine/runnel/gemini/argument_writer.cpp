#include <runnel/gemini/argument_writer.hpp>

#include <algorithm>
#include <charconv>

#include <runnel/gemini/envelope_reader.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::gemini {
namespace {

using step = argument_writer::step;

[[noreturn]] void refuse_path() {
  throw unreadable{"a streamed argument has a malformed jsonPath"};
}

/// Consumes a name in either kind of quotes. RFC 9535's escapes are JSON's, and `\'`.
std::string take_quoted_name(std::string_view& rest) {
  const char quote = rest.front();
  std::string as_json = "\"";
  std::size_t at = 1;
  for (; at < rest.size() && rest[at] != quote; ++at) {
    const bool is_escape = rest[at] == '\\' && at + 1 < rest.size();
    if (is_escape) ++at;
    if (rest[at] == '"' || (is_escape && rest[at] != '\'')) as_json += '\\';
    as_json += rest[at];
  }
  const auto name = json::tree::parse(as_json + '"');
  if (at == rest.size() || !name) refuse_path();
  rest.remove_prefix(at + 1);
  return std::string{name->as_string()};
}

step take_step(std::string_view& rest) {
  step next;
  if (rest.starts_with('.')) {
    next.key = rest.substr(1, rest.find_first_of(".[", 1) - 1);
    rest.remove_prefix(next.key.size() + 1);
    return next;
  }
  if (!rest.starts_with('[')) refuse_path();
  rest.remove_prefix(1);
  if (rest.starts_with('\'') || rest.starts_with('"')) {
    next.key = take_quoted_name(rest);
  } else {
    const auto parsed = std::from_chars(rest.data(), rest.data() + rest.size(), next.index);
    if (parsed.ec != std::errc{}) refuse_path();
    next.is_index = true;
    rest.remove_prefix(parsed.ptr - rest.data());
  }
  if (!rest.starts_with(']')) refuse_path();
  rest.remove_prefix(1);
  return next;
}

std::vector<step> parse_path(std::string_view path) {
  if (!path.starts_with('$')) refuse_path();
  std::vector<step> steps;
  for (path.remove_prefix(1); !path.empty();) steps.push_back(take_step(path));
  return steps;
}

std::size_t shared_steps(const std::vector<step>& a, const std::vector<step>& b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

/// The JSON of an entry's value, if that is no string.
std::string other_value(const json::tree& entry) {
  // Protobuf writes a double that is not finite as a string.
  if (const auto* number = entry.find("numberValue")) return number->dump();
  if (const auto* boolean = entry.find("boolValue")) return boolean->dump();
  return entry.find("nullValue") != nullptr ? "null" : "";
}

}  // namespace

void argument_writer::add(const json::tree& entry, json::text_buffer& out) {
  std::string_view path = entry["jsonPath"].as_string();
  const json::tree* const string = entry.find("stringValue");
  std::string value = other_value(entry);

  const bool has_no_value = string == nullptr && value.empty();
  if (has_no_value && (path.ends_with("[]") || path.ends_with("{}"))) {
    value = path.substr(path.size() - 2);
    path.remove_suffix(2);
  }
  const std::vector<step> target = parse_path(path);
  const bool continues_string = in_string_ && target == last_ && value.empty();

  if (has_no_value && !continues_string) {
    // The end of a container that has members needs no text yet: the next path implies it.
    if (value.empty() || shared_steps(target, last_) == target.size()) return;
  }
  if (!continues_string) move_to(target, out);
  if (!value.empty()) return out.append(value + ' ');  // The blank ends a number at once.

  const std::string quoted = json::quote(entry["stringValue"].as_string());
  in_string_ = entry["willContinue"].as_boolean();
  const std::size_t skipped = continues_string ? 1 : 0;
  out.append(
      std::string_view{quoted}.substr(skipped, quoted.size() - skipped - (in_string_ ? 1 : 0)));
}

void argument_writer::move_to(const std::vector<step>& target, json::text_buffer& out) {
  const std::size_t shared = shared_steps(target, last_);
  const bool has_sibling = !last_.empty();
  bool in_order = shared < target.size() && !target.front().is_index;
  if (in_order && has_sibling) {
    in_order = shared < last_.size() && last_[shared].is_index == target[shared].is_index &&
               (!last_[shared].is_index || target[shared].index == last_[shared].index + 1);
  }
  for (std::size_t level = shared + 1; in_order && level < target.size(); ++level) {
    in_order = target[level].index == 0;
  }
  if (!in_order) throw unreadable{"a call's streamed arguments are not in document order"};

  close_to(shared + 1, out);
  for (std::size_t level = shared; level < target.size(); ++level) {
    const step& next = target[level];
    const std::string_view opening = next.is_index ? "[" : "{";
    out.append(level == shared && has_sibling ? "," : opening);
    if (!next.is_index) out.append(json::quote(next.key) + ':');
  }
  last_ = target;
}

void argument_writer::close_to(std::size_t depth, json::text_buffer& out) {
  if (std::exchange(in_string_, false)) out.append("\"");
  for (; last_.size() > depth; last_.pop_back()) out.append(last_.back().is_index ? "]" : "}");
}

void argument_writer::finish(json::text_buffer& out) {
  if (out.empty()) out.append("{}");
  // A string that promised more stays open, so the call is malformed rather than shortened.
  if (!in_string_) close_to(0, out);
}

std::string_view sendable_arguments(std::string_view written) {
  return json::trimmed(written).starts_with('{') && json::is_valid(written) ? written : "{}";
}

}  // namespace runnel::gemini
