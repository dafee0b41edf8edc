#include <runnel/client/masker.hpp>

#include <algorithm>
#include <utility>

namespace runnel::detail {
namespace {

constexpr std::size_t shortest_secret = 8;

/// Where the secret first shows in the text, whole or cut off by its end; the text's size if
/// nowhere.
std::size_t first_sign(std::string_view text, std::string_view secret) {
  for (auto at = text.find(secret[0]); at != text.npos; at = text.find(secret[0], at + 1)) {
    if (at + 1 == text.size()) return at;
    if (text[at + 1] == secret[1] && secret.starts_with(text.substr(at, secret.size()))) return at;
  }
  return text.size();
}

std::string respelled(std::string_view text, char special, std::string_view escape) {
  std::string spelling;
  for (const char each : text) spelling += each == special ? escape : std::string_view{&each, 1};
  return spelling;
}

}  // namespace

void secrets::add(std::string_view secret) {
  if (secret.size() < shortest_secret) return;
  for (auto spelling : {std::string{secret}, respelled(secret, '/', "\\/"),
                        respelled(secret, '=', "\\u003d"), respelled(secret, '+', "\\u002B")}) {
    if (std::ranges::find(spellings_, spelling) == spellings_.end()) {
      spellings_.push_back(std::move(spelling));
    }
  }
  // One that holds another goes first, or the rest of it would show.
  std::ranges::sort(spellings_, std::ranges::greater{}, &std::string::size);
}

void secrets::mask(std::string& text) const {
  for (const auto& secret : spellings_) {
    for (auto at = text.find(secret); at != text.npos; at = text.find(secret, at + secret.size())) {
      text.replace(at, secret.size(), secret.size(), '*');
    }
  }
}

// The bytes were masked on their way in, but decoding joins pieces and undoes escapes.
void secrets::mask(result& ended) const {
  ended.overwrite([this](std::string& text) { mask(text); });
}

std::string_view masker::pass(std::string_view bytes, const secrets& hidden) {
  const auto clean_size = [&](std::string_view text) {
    std::size_t size = text.size();
    for (const auto& secret : hidden.spellings_) size = std::min(size, first_sign(text, secret));
    return size;
  };
  if (held_ == 0 && clean_size(bytes) == bytes.size()) return bytes;

  buffer_.erase(0, buffer_.size() - held_);
  buffer_ += bytes;
  hidden.mask(buffer_);
  held_ = buffer_.size() - clean_size(buffer_);
  return std::string_view{buffer_}.substr(0, buffer_.size() - held_);
}

std::string masker::take_rest() {
  buffer_.erase(0, buffer_.size() - std::exchange(held_, 0));
  return std::exchange(buffer_, {});
}

}  // namespace runnel::detail
