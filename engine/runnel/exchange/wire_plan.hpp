#pragma once

#include <string_view>

#include <runnel/exchange/wire_request.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/reply/decoder.hpp>

namespace runnel::detail {

/// A request that has passed every check, from which each of its legs is written.
class wire_plan {
 public:
  /// `asked` must outlive the plan, unchanged.
  [[nodiscard]] static expected<wire_plan> make(const request& asked, const endpoint& where);

  [[nodiscard]] expected<wire_request> first_leg() const;

  /// `issued_by` is the id of the response that gave the token.
  [[nodiscard]] wire_request next_leg(std::string_view token, std::string_view issued_by) const;

  [[nodiscard]] decoder_options reading() const;

  /// As it is sent, which the extra fields may decide; 0 if it is unset.
  [[nodiscard]] double max_output_tokens() const;

 private:
  wire_plan(const request& asked, std::string path, json::tree settings)
      : asked_(&asked), path_(std::move(path)), settings_(std::move(settings)) {}

  [[nodiscard]] wire_request write(const json::tree& settings, bool with_conversation) const;

  const request* asked_;
  std::string path_;
  json::tree settings_;
};

}  // namespace runnel::detail
