#include <runnel/json/tree.hpp>

#include <fmt/core.h>

#include <algorithm>

#include <runnel/json/characters.hpp>
#include <runnel/json/document.hpp>
#include <runnel/json/text.hpp>
#include <runnel/json/tree_builder.hpp>

namespace runnel::json {
namespace {

struct building_handler : default_handler {
  verdict on_begin(const location& at, type kind) {
    return add(at, kind == type::array ? tree::array() : tree::object());
  }
  verdict on_string(const location& at, std::string_view text) {
    return add(at, tree::string(std::string{text}));
  }
  verdict on_number(const location& at, const number& value) {
    return add(at, tree::number(value));
  }
  verdict on_boolean(const location& at, bool value) { return add(at, tree::boolean(value)); }
  verdict on_null(const location& at) { return add(at, {}); }

  verdict add(const location& at, tree value) {
    builder.add(at.path, std::move(value));
    return verdict::proceed;
  }

  tree_builder builder;
};

tl::unexpected<failure> fail_at(std::string_view text, std::size_t offset, std::string_view why) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return fail(fmt::format("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                          std::ranges::count_if(line, starts_character) + 1, why));
}

}  // namespace

tree::tree(json::type type, std::string text) : type_(type), text_(std::move(text)) {}

tree tree::boolean(bool value) { return {type::boolean, value ? "true" : "false"}; }
tree tree::number(const json::number& value) { return {type::number, std::string{value.digits()}}; }
tree tree::string(std::string value) { return {type::string, std::move(value)}; }
tree tree::array() { return {type::array, {}}; }
tree tree::object() { return {type::object, {}}; }
tree tree::verbatim(std::string json) { return {type::null, std::move(json)}; }

expected<tree> tree::parse(std::string_view text) {
  text = without_byte_order_mark(text);
  if (looks_like_utf16(text)) return fail_at(text, 0, "the text is UTF-16; save it as UTF-8");
  if (const std::size_t valid = utf8_prefix(text); valid != text.size()) {
    return fail_at(text, valid, "the text is not UTF-8; save it as UTF-8");
  }
  assembler reader{{}, no_guards};
  building_handler handler;
  if (assemble(reader, text, handler)) return std::move(handler.builder.root());
  const syntax_error error = *reader.error();
  std::string why = describe(error, text);
  if (error.what == syntax_error::kind::repeated_key) why += ": " + quote(reader.halted_at());
  return fail_at(text, error.offset, why);
}

json::number tree::as_number() const {
  return is(type::number) ? *number::parse(text_) : json::number{};
}

const tree* tree::find(std::string_view key) const {
  const auto found = std::ranges::find(members_, key, &member::key);
  return found != members_.end() ? &found->value : nullptr;
}

tree* tree::find(std::string_view key) { return const_cast<tree*>(std::as_const(*this).find(key)); }

const tree& tree::operator[](std::string_view key) const {
  static const tree absent;
  const tree* const found = find(key);
  return found != nullptr ? *found : absent;
}

tree& tree::set(std::string_view key, tree value) {
  if (tree* const found = find(key)) return *found = std::move(value);
  members_.push_back({std::string{key}, std::move(value)});
  return members_.back().value;
}

void tree::erase(std::string_view key) {
  const auto found = std::ranges::find(members_, key, &member::key);
  if (found != members_.end()) members_.erase(found);
}

std::string tree::dump(int indent) const {
  std::string out;
  write(out, indent, 0);
  return out;
}

void tree::write(std::string& out, int indent, int level) const {
  if (is(type::string)) return append_quoted(out, text_);
  if (!is(type::array) && !is(type::object)) {
    out += text_.empty() ? std::string_view{"null"} : text_;
    return;
  }
  const auto break_line = [&](int to_level) {
    if (indent > 0) out.append(1, '\n').append(static_cast<std::size_t>(indent) * to_level, ' ');
  };
  const bool is_array = is(type::array);
  const std::size_t count = is_array ? items_.size() : members_.size();
  out += is_array ? '[' : '{';
  for (std::size_t i = 0; i < count; ++i) {
    if (i != 0) out += ',';
    break_line(level + 1);
    if (!is_array) {
      append_quoted(out, members_[i].key);
      out += indent > 0 ? ": " : ":";
    }
    (is_array ? items_[i] : members_[i].value).write(out, indent, level + 1);
  }
  if (count != 0) break_line(level);
  out += is_array ? ']' : '}';
}

}  // namespace runnel::json
