#pragma once

#include <utility>

#include <runnel/client/credentials.hpp>
#include <runnel/client/destination.hpp>
#include <runnel/client/meter.hpp>
#include <runnel/client/settings.hpp>

namespace runnel::detail {

/// What a client's lanes and calls share. It lasts as long as any of them.
struct context {
  explicit context(runnel::settings chosen)
      : settings(std::move(chosen)),
        destination(destination::of(settings)),
        keyring(destination ? destination->headers : std::vector<http2::header>{},
                settings.token_provider),
        budget(settings.retry_burst, settings.retry_refund),
        meter(settings.observer) {}

  const runnel::settings settings;  ///< Without its executor, which only the lanes may hold.
  const expected<detail::destination> destination;
  detail::keyring keyring;
  retry_budget budget;
  detail::meter meter;
};

}  // namespace runnel::detail
