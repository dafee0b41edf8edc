#include <runnel/tools/detail/digest.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include <runnel/json/decimal.hpp>

namespace runnel::tools::detail {
namespace {

/// With its length, so that no text can pass for the end of one and the start of another.
std::string counted(std::string_view text) { return fmt::format("s{}:{}", text.size(), text); }

void spell(const json::tree& value, std::string& out) {
  switch (value.type()) {
    case json::type::null: out += 'n'; break;
    case json::type::boolean: out += value.as_boolean() ? 't' : 'f'; break;
    case json::type::string: out += counted(value.as_string()); break;
    case json::type::number: {
      const json::decimal exact{value.as_number().digits()};
      out += fmt::format("{}{}e{};", exact.negative ? '-' : '+', exact.digits, exact.exponent);
      break;
    }
    case json::type::array:
      out += '[';
      for (const json::tree& item : value.items()) spell(item, out);
      out += ']';
      break;
    case json::type::object: {
      std::vector<const json::tree::member*> sorted;
      sorted.reserve(value.members().size());
      for (const auto& member : value.members()) sorted.push_back(&member);
      std::ranges::sort(sorted, {}, &json::tree::member::key);
      out += '{';
      for (const auto* member : sorted) {
        out += counted(member->key);
        spell(member->value, out);
      }
      out += '}';
      break;
    }
  }
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), hash.data()) ==
      nullptr) {
    throw std::runtime_error{"OpenSSL cannot compute SHA-256"};
  }
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

std::string digest_of(std::string_view tool, const json::tree& arguments) {
  std::string spelling = counted(tool);
  spell(arguments, spelling);
  return sha256(spelling);
}

std::string default_key(std::string_view operation, std::string_view digest, std::size_t rank) {
  return sha256(fmt::format("call{}{}{}", counted(operation), counted(digest), rank));
}

std::string derived_key(std::string_view tool, std::string_view derived) {
  return sha256(fmt::format("derived{}{}", counted(tool), counted(derived)));
}

}  // namespace runnel::tools::detail
