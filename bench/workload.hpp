#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/formats/event.hpp>
#include <runnel/schema/schema.hpp>
#include <runnel/sim/envelope.hpp>

#include "tally.hpp"

namespace bench {

inline constexpr std::size_t megabyte = 1 << 20;

enum class shape : std::uint8_t { records, pretty_records, prose, numbers };

[[nodiscard]] std::string_view to_string(shape of);

/// Fresh in each run, unless RUNNEL_BENCH_SEED names one.
[[nodiscard]] std::uint64_t run_seed();

/// A document of about `bytes`, and a closed schema that it satisfies.
[[nodiscard]] std::string make_document(shape of, std::size_t bytes, std::uint64_t variant = 0);
[[nodiscard]] runnel::schema make_schema(shape of);

/// Pieces of half to one and a half times `mean` bytes, cut between characters.
[[nodiscard]] std::vector<std::string_view> cut(std::string_view text, std::size_t mean);

/// The SSE events that carry `document` in such pieces.
[[nodiscard]] std::vector<std::string> make_events(const std::string& document, std::size_t mean,
                                                   runnel::sim::envelope_options options = {});

/// A response body as a socket delivers it: in reads of 16 KiB, the most that a TLS record holds.
class body {
 public:
  explicit body(const std::vector<std::string>& events);

  /// Makes each event a read of its own.
  void read_event_by_event();

  [[nodiscard]] const std::vector<std::string_view>& reads() const { return reads_; }
  [[nodiscard]] std::size_t events() const { return event_sizes_.size(); }

 private:
  std::vector<char> bytes_;
  std::vector<std::string_view> reads_;
  std::vector<std::size_t> event_sizes_;
};

/// runnel's side of a tally.
struct tallying_handler {
  void operator()(const runnel::event& next) {
    if (!next.is_finished()) return;
    ++seen.values;
    if (next.type() == runnel::json::type::string) seen.string_bytes += next.string().size();
    if (next.type() == runnel::json::type::number) seen.sum += next.number().to_double();
  }

  tally seen;
};

}  // namespace bench
