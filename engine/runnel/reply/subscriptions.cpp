#include <runnel/reply/subscriptions.hpp>

#include <stdexcept>

namespace runnel {

flow subscriptions::operator()(const event& next) const {
  const routes* const candidates = next.is_finished()                   ? &finished_
                                   : next.kind() == event_kind::text    ? &pieces_
                                   : next.kind() == event_kind::restart ? &restarts_
                                                                        : nullptr;
  if (candidates == nullptr || next.call() != nullptr) return flow::proceed;
  for (const auto& [pattern, handler] : *candidates) {
    if (pattern.matches(next.path()) && handler(next) == flow::stop) return flow::stop;
  }
  return flow::proceed;
}

subscriptions& subscriptions::add(routes& to, std::string_view pointer, callback handler) {
  auto pattern = json::path_pattern::parse(pointer);
  if (!pattern) throw std::invalid_argument{pattern.error().message};
  to.emplace_back(std::move(*pattern), std::move(handler));
  return *this;
}

}  // namespace runnel
