#include <runnel/gemini/envelope_template.hpp>

#include <algorithm>
#include <charconv>

#include <runnel/json/simd.hpp>

namespace runnel::gemini {

void envelope_template::learn(std::string_view wire, const envelope_layout& layout) {
  prefix_size_ = 0;
  // An event cut between its last CR and LF would teach an ending that leaves each LF behind.
  if (wire.empty() || layout.text.data() == nullptr || wire.ends_with("\n\r")) return;

  // While envelopes keep changing, try only now and then.
  constexpr unsigned patience = 4;
  constexpr unsigned retry_interval = 32;
  ++misses_;
  if (misses_ > patience && misses_ % retry_interval != 0) return;

  const std::string_view prefix = wire.substr(0, layout.text.data() - wire.data());
  const std::string_view suffix = wire.substr(prefix.size() + layout.text.size());
  lowest_.assign(prefix).append(suffix);
  spread_.assign(lowest_.size(), 0);
  holes_.clear();
  for (const auto& [digits, field] : layout.counts) {
    if (digits.data() < suffix.data()) continue;
    const auto offset = static_cast<std::size_t>(digits.data() - suffix.data());
    for (std::size_t i = 0; i < digits.size(); ++i) {
      const bool leads = i == 0 && digits.size() > 1;  // JSON allows no leading zero.
      lowest_[prefix.size() + offset + i] = leads ? '1' : '0';
      spread_[prefix.size() + offset + i] = leads ? 8 : 9;
    }
    if (field != nullptr) holes_.push_back({offset, digits.size(), field});
  }
  prefix_size_ = prefix.size();
}

std::size_t envelope_template::match(std::string_view input, transcript& into) {
  if (prefix_size_ == 0 || input.size() < lowest_.size()) return 0;
  const char* const begin = input.data();
  if (!json::simd::within(begin, lowest_.data(), spread_.data(), prefix_size_)) return 0;

  const char* const end = begin + input.size();
  const std::size_t suffix_size = lowest_.size() - prefix_size_;
  const std::size_t size_before = into.text.size();
  json::unescaper unescaper = into.unescaper;
  const char* const suffix = unescaper.append(begin + prefix_size_, end, into.text);
  if (suffix == nullptr || static_cast<std::size_t>(end - suffix) < suffix_size ||
      !json::simd::within(suffix, &lowest_[prefix_size_], &spread_[prefix_size_], suffix_size)) {
    into.text.resize(size_before);
    return 0;
  }
  into.unescaper = unescaper;
  unsettled_suffix_ = suffix;
  misses_ = 0;
  return suffix + suffix_size - begin;
}

void envelope_template::settle(usage& into) {
  if (unsettled_suffix_ == nullptr) return;
  for (const hole& count : holes_) {
    const char* const digits = unsettled_suffix_ + count.offset;
    std::from_chars(digits, digits + count.size, into.*count.field);
  }
  unsettled_suffix_ = nullptr;
}

void envelope_template::reset() {
  prefix_size_ = misses_ = 0;
  unsettled_suffix_ = nullptr;
}

}  // namespace runnel::gemini
