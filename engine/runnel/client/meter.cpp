#include <runnel/client/meter.hpp>

#include <runnel/client/shielded.hpp>

namespace runnel::detail {
namespace {

void count(const notice& happened, counters& totals) {
  switch (happened.what) {
    case notice::kind::connected:
      ++totals.connections_opened;
      ++totals.connections_open;
      break;
    case notice::kind::connect_failed: ++totals.connect_failures; break;
    case notice::kind::disconnected: --totals.connections_open; break;
    case notice::kind::moved: ++totals.moved; break;
    case notice::kind::hedged: ++totals.hedged; break;
    case notice::kind::resent: ++totals.resent; break;
    case notice::kind::finished:
      --totals.in_flight;
      ++totals.outcomes[static_cast<std::size_t>(happened.outcome)];
      if (happened.cause == cause::overloaded) ++totals.overloaded;
      totals.usage += happened.usage;
      break;
  }
}

}  // namespace

void meter::report(const notice& happened) {
  adjust([&](counters& totals) { count(happened, totals); });
  if (observer_) shielded([&] { observer_(happened); });
}

}  // namespace runnel::detail
