#include <runnel/sim/detail/tokens.hpp>

#include <fmt/core.h>
#include <charconv>
#include <utility>

#include <runnel/sim/detail/random.hpp>

namespace runnel::sim::detail {
namespace {

constexpr std::size_t nonce_size = 16;
constexpr std::size_t seal_size = 48;  // With the nonce a multiple of four, so it is valid base64.

std::string seal(std::string_view nonce, std::string_view subject) {
  std::uint64_t digest = 0;
  for (const std::string_view part : {nonce, subject}) {
    for (const char byte : part) digest = random{digest, static_cast<unsigned char>(byte)}.next();
  }
  return make_id(digest, 0, seal_size);
}

std::string write_pair(std::string_view prefix, std::size_t first, std::size_t second) {
  return fmt::format("{}{:012}{:012}", prefix, first, second);
}

std::optional<std::pair<std::size_t, std::size_t>> read_pair(std::string_view prefix,
                                                             std::string_view text) {
  constexpr std::size_t width = 12;
  if (text.size() != prefix.size() + 2 * width) return std::nullopt;
  std::pair<std::size_t, std::size_t> pair;
  const char* digits = text.data() + prefix.size();
  std::from_chars(digits, digits + width, pair.first);
  std::from_chars(digits + width, digits + 2 * width, pair.second);
  if (write_pair(prefix, pair.first, pair.second) != text) return std::nullopt;
  return pair;
}

}  // namespace

std::string make_id(std::uint64_t seed, std::uint64_t sequence, std::size_t size) {
  constexpr std::string_view alphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  random source{seed, sequence};
  std::string id(size, ' ');
  for (char& letter : id) letter = source.pick(alphabet);
  return id;
}

std::string make_signature(std::uint64_t seed, std::string_view subject) {
  const std::string nonce = make_id(~seed, 0, nonce_size);
  return nonce + seal(nonce, subject);
}

bool is_signed(std::string_view signature, std::string_view subject) {
  return signature.size() == nonce_size + seal_size &&
         signature.substr(nonce_size) == seal(signature.substr(0, nonce_size), subject);
}

std::string make_token(resumption from) { return write_pair("Cont", from.leg, from.offset); }

std::optional<resumption> read_token(std::string_view token) {
  const auto pair = read_pair("Cont", token);
  if (!pair) return std::nullopt;
  return resumption{pair->first, pair->second};
}

std::string make_interaction_id(std::size_t model_turns, std::size_t request_number) {
  return write_pair("v1_", model_turns, request_number);
}

std::optional<std::size_t> read_interaction_id(std::string_view id) {
  const auto pair = read_pair("v1_", id);
  if (!pair) return std::nullopt;
  return pair->first;
}

}  // namespace runnel::sim::detail
