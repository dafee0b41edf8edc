// The clients that are measured, each in a process of its own.

#include "readers.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <functional>
#include <latch>
#include <random>
#include <thread>

#include <runnel/client/async.hpp>
#include <runnel/client/destination.hpp>
#include <runnel/http2/session.hpp>
#include <runnel/sim/script.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "gauges.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;
namespace http2 = runnel::http2;

/// Keeps one request after another going, and notes the age of each stamp.
struct reader {
  void operator()(const runnel::event& next) {
    if (next.kind() != runnel::event_kind::value || next.type() != runnel::json::type::string ||
        !next.string().starts_with('@')) {
      return;
    }
    ++stamps;
    if (keeps_ages) ages.push_back(age_of(next.string().substr(1)));
    spin_for(work);
  }

  void finish(const runnel::result& ended) {
    if (ended.outcome != runnel::outcome::complete) stamps = 0;
    --left;
  }

  std::size_t left;
  std::chrono::microseconds work;
  bool keeps_ages;
  std::size_t stamps = 0;
  durations ages{};
};

runnel::request question() { return {.prompt = "go", .schema = records_schema()}; }

void call_back(runnel::client& gemini, reader& reading, std::latch& done) {
  if (reading.left == 0) return done.count_down();
  gemini.start(question(), std::ref(reading), [&](const runnel::result& ended) {
    reading.finish(ended);
    call_back(gemini, reading, done);
  });
}

asio::awaitable<void> pull(runnel::client* gemini, reader* reading) {
  while (reading->left > 0) {
    auto reply = gemini->stream(question());
    while (auto next = co_await reply.next()) (*reading)(*next);
    reading->finish(reply.result());
  }
}

void read_with_runnel(const job& wanted, const runnel::settings& chosen, std::vector<reader>& all) {
  asio::io_context io{1};
  std::latch done{std::ssize(all)};
  runnel::client gemini{chosen};
  require(gemini.warm_up().has_value(), "cannot connect");

  std::vector<std::jthread> threads;
  for (auto& each : all) {
    if (wanted.style == "callback") {
      call_back(gemini, each, done);
    } else if (wanted.style == "coroutine") {
      asio::co_spawn(io, pull(&gemini, &each), [](const std::exception_ptr& thrown) {
        if (thrown) std::rethrow_exception(thrown);
      });
    } else {
      threads.emplace_back([&] {
        while (each.left > 0) each.finish(gemini.generate(question(), each));
      });
    }
  }
  io.run();
  if (wanted.style == "callback") done.wait();
}

/// The floor for latency: one blocking socket, TLS and nghttp2, and a search for the stamp.
void read_bare(const runnel::settings& chosen, std::vector<reader>& all) {
  struct stamp_finder final : http2::response_listener {
    void on_head(const http2::response_head&) override {}
    void on_data(std::string_view bytes) override {
      for (auto at = bytes.find('@'); at != bytes.npos; at = bytes.find('@', at + 1)) {
        const bool is_whole = bytes.find('"', at) != bytes.npos;
        ++into->stamps;
        into->ages.push_back(is_whole ? age_of(bytes.substr(at + 1)) : std::chrono::nanoseconds{});
      }
    }
    void on_end() override {}
    void on_mishap(const http2::mishap&) override {}
    reader* into = nullptr;
  } finder;
  finder.into = &all.front();

  const auto to = runnel::detail::destination::of(chosen).value();
  const auto wire = runnel::to_wire(question()).value();
  const http2::request outgoing{
      wire.path, std::make_shared<const std::vector<http2::header>>(to.headers), wire.body};
  const auto& server = to.plan->route.origin.server;
  asio::io_context io;
  asio::ip::tcp::socket socket{io};
  socket.connect({asio::ip::make_address(server.host), server.port});
  socket.set_option(asio::ip::tcp::no_delay{true});
  http2::tls_channel tls{*to.plan->tls};
  http2::session session{chosen.pool.stream_window << 10};

  std::array<char, 65536> buffer{};
  std::string plaintext;
  std::string ciphertext;
  bool secure = false;
  for (std::size_t sent = 0;;
       tls.receive({buffer.data(), socket.read_some(asio::buffer(buffer))})) {
    secure = secure || tls.handshake().value();
    while (secure) {
      const auto record = tls.read(buffer).value();
      if (record.empty()) break;
      session.receive(record);
    }
    for (; sent < all.size() && session.room() > 0; ++sent)
      std::ignore = session.submit(outgoing, finder);
    if (sent == all.size() && session.open_streams() == 0) return;
    if (secure) session.produce(plaintext, SIZE_MAX);
    if (!plaintext.empty()) tls.write(std::exchange(plaintext, {}));
    tls.produce(ciphertext);
    if (!ciphertext.empty()) asio::write(socket, asio::buffer(std::exchange(ciphertext, {})));
  }
}

}  // namespace

std::string make_records(std::size_t count) {
  std::minstd_rand random{std::random_device{}()};
  std::string text;
  for (std::size_t index = 0; index < count; ++index) {
    text += fmt::format(R"({}{{"at":"@{}","id":{},"paid":{},"note":")", index == 0 ? '[' : ',',
                        runnel::sim::time_mark, random() % 1'000'000, random() % 2 == 0);
    const std::string_view closing = index + 1 == count ? "\"}]" : "\"}";
    while ((text.size() + closing.size()) % record_bytes != 0) {
      text += random() % 6 == 0 ? ' ' : static_cast<char>('a' + random() % 26);
    }
    text += closing;
  }
  return text;
}

const runnel::schema& records_schema() {
  static const auto compiled = runnel::schema::compile(R"({"type":"array","items":{
    "type":"object","additionalProperties":false,"required":["at","id","paid","note"],
    "properties":{"at":{"type":"string"},"id":{"type":"integer","minimum":0},
                  "paid":{"type":"boolean"},"note":{"type":"string"}}}})");
  return compiled.value();
}

void read_replies(const job& wanted) {
  // The search for an echoed key stops at its first letter, which in Google's keys is an A.
  const runnel::settings chosen{.api_key = "A-dummy-key-0123456789",
                                .base_url = wanted.url,
                                .ca_file = wanted.ca_file,
                                .workers = wanted.workers};
  std::vector all(wanted.streams, reader{wanted.requests / wanted.streams, wanted.handler_work,
                                         wanted.keeps_latencies});
  // Untouched pages cost nothing.
  for (auto& each : all) each.ages.reserve(each.keeps_ages ? each.left * 1000 : 0);
  const double before = cpu_microseconds();
  wanted.style == "bare" ? read_bare(chosen, all) : read_with_runnel(wanted, chosen, all);
  const double cpu = cpu_microseconds() - before;
  const double peak = memory_kib("VmHWM:");

  durations ages;
  std::size_t stamps = 0;
  for (const auto& each : all) {
    ages.insert(ages.end(), each.ages.begin(), each.ages.end());
    stamps += each.stamps;
  }
  fmt::print("{} {} {} {}\n", stamps, cpu, p99_microseconds(ages), peak);
}

}  // namespace bench
