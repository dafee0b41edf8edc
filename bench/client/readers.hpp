#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include <runnel/schema/schema.hpp>

namespace bench {

/// What a client's process is asked to do.
struct job {
  std::string style;  ///< `callback`, `coroutine`, `blocking`, or `bare` for nghttp2 alone.
  std::string url;
  std::string ca_file;
  std::size_t requests;
  std::size_t streams;
  std::size_t workers;
  std::chrono::microseconds handler_work;  ///< For each record.
  bool keeps_latencies;  ///< They take megabytes in a long run, which would count as the client's.
};

/// Prints the stamps seen, CPU in microseconds, p99 latency in microseconds, and peak KiB.
void read_replies(const job& wanted);

/// An array of records of this size, each with a stamp: `@` and the time at which it is sent.
inline constexpr std::size_t record_bytes = 96;
[[nodiscard]] std::string make_records(std::size_t count);
[[nodiscard]] const runnel::schema& records_schema();

/// Prints the table that compares ways to hand bytes to a decoder, with no socket.
void compare_handovers();

}  // namespace bench
