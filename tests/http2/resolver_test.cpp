#include <atomic>
#include <boost/asio/io_context.hpp>
#include <future>
#include <support/catch.hpp>

#include <runnel/http2/connection.hpp>
#include <runnel/http2/resolver.hpp>

using namespace runnel::http2;
using namespace std::chrono_literals;

namespace {

/// Finds nothing, and that only once it is released.
struct slow_lookup {
  std::promise<void> release;
  std::shared_ptr<std::atomic<int>> calls = std::make_shared<std::atomic<int>>(0);
  resolver names{[released = release.get_future().share(), calls = calls](const std::string&) {
    ++*calls;
    released.wait();
    return runnel::fail("no such name");
  }};
};

struct dialler final : connection::owner {
  /// Returns once the connection has left its executor no work.
  mishap dial(const resolver& names, std::chrono::milliseconds patience) {
    boost::asio::io_context io;
    const auto plan = std::make_shared<const dial_plan>(
        dial_plan{.route = {.origin = origin::parse("http://localhost:1").value()},
                  .patience = patience,
                  .stream_window = 1024,
                  .resolver = names});
    std::make_shared<connection>(io.get_executor(), plan, *this)->open();
    io.run();
    CHECK(plan.use_count() == 1);
    return ending;
  }

  void on_established(connection&) override {}
  void on_closed(connection&, const mishap& why) override { ending = why; }
  void on_settled() override {}

  mishap ending;
};

}  // namespace

TEST_CASE("those who ask during a lookup share it and may withdraw") {
  slow_lookup slow;
  const auto told = std::make_shared<int>(0);
  for (int i = 0; i < 100; ++i) {
    const auto dropped = slow.names.ask("localhost", [told](const auto&) { ++*told; });
  }
  CHECK(told.use_count() == 1);

  std::promise<std::string> heard;
  auto message = heard.get_future();
  const auto kept = slow.names.ask(
      "localhost", [&](const resolver::answer& found) { heard.set_value(found.error().message); });
  slow.release.set_value();

  CHECK(message.get() == "no such name");
  CHECK(*told == 0);
  CHECK(*slow.calls == 1);
}

TEST_CASE("a connection that gives up leaves nothing waiting for its lookup") {
  slow_lookup slow;
  CHECK(dialler{}.dial(slow.names, 1ms).what == mishap::kind::timed_out);

  slow.release.set_value();
  CHECK(dialler{}.dial(slow.names, 1h).message == "cannot resolve localhost: no such name");
}
