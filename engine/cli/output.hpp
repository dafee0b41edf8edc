#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <cli/reading.hpp>
#include <runnel/formats/event.hpp>
#include <runnel/formats/format.hpp>
#include <runnel/reply/result.hpp>

namespace runnel::cli {

/// Shows one reply on standard output.
class output {
 public:
  virtual ~output() = default;

  /// Takes the events. What they add may wait for `flush`.
  [[nodiscard]] virtual event_handler handler() { return ignore_events; }

  /// No more events are at hand. Call it after each read, and now and then while waiting.
  virtual void flush() {}

  virtual void finish(const result& reply) = 0;
};

enum class output_mode : std::uint8_t { live, events, result, value, stats };

struct output_options {
  std::optional<output_mode> mode;

  void declare(options& takes);

  /// The arguments of calls are shown as events only where functions were declared.
  [[nodiscard]] std::unique_ptr<output> open(const reading_options& reading) const;
};

}  // namespace runnel::cli
