#include <runnel/gemini/transcript.hpp>

namespace runnel::gemini {

transcript::call& transcript::add_call(std::string id, std::string name) {
  auto added = std::make_unique<call>();
  added->label = {calls.size(), std::move(id), std::move(name)};
  ++other_content;
  return *calls.emplace_back(std::move(added));
}

void transcript::finish_with(std::string_view reason) {
  finish_reason = reason;
  finished_at = now();
}

void transcript::offer_continuation(std::string_view token) {
  continuation_token = token;
  token_at = now();
}

void transcript::begin_leg() {
  usage = {};
  finish_reason.clear();
  finish_message.clear();
  block_reason.clear();
  error.reset();
  response_id.clear();
}

void transcript::clear() {
  begin_leg();
  text.clear();
  unescaper = {};
  other_content = 0;
  calls.clear();
  signatures.clear();
  model_version.clear();
  continuation_token.clear();
}

}  // namespace runnel::gemini
