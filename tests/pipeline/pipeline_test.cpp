#include <array>
#include <string>
#include <thread>
#include <vector>

#include <runnel/pipeline/mailbox.hpp>
#include <runnel/pipeline/worker.hpp>
#include <support/catch.hpp>

using namespace runnel::pipeline;

namespace {

struct collector final : receiver {
  void on_bytes(std::string_view bytes) override {
    text += bytes;
    ++deliveries;
  }

  std::string text;
  int deliveries = 0;
};

/// Sends numbers as bytes, with a task after every seventh. Returns what should arrive.
std::string produce(outlet& through, collector& to) {
  std::string sent;
  for (int number = 0; number < 5000; ++number) {
    sent += std::to_string(number);
    through.put(to, std::to_string(number));
    if (number % 7 == 0) {
      sent += '|';
      through.put([&to] { to.text += '|'; });
    }
    if (number % 3 == 0) through.flush();
  }
  through.flush();
  return sent;
}

}  // namespace

TEST_CASE("nothing is delivered before the flush and neighbouring bytes join") {
  direct_outlet direct;
  flush_list touched;
  collector to;

  touched.touch(direct).put(to, "ab");
  touched.touch(direct).put(to, "cd");
  CHECK(to.text.empty());
  touched.flush();

  CHECK(to.text == "abcd");
  CHECK(to.deliveries == 1);
}

TEST_CASE("a worker keeps each producer's order and delivers everything before it stops") {
  worker shared;
  std::array<collector, 3> received;
  std::array<std::string, 3> sent;
  {
    std::vector<std::jthread> producers;
    producers.reserve(sent.size());
    for (std::size_t each = 0; each < sent.size(); ++each) {
      producers.emplace_back(
          [&, each] { sent[each] = produce(*shared.open_outlet(), received[each]); });
    }
  }
  shared.stop();

  for (std::size_t each = 0; each < sent.size(); ++each) CHECK(received[each].text == sent[each]);
}

TEST_CASE("a mailbox's reader misses no wake-up") {
  mailbox box;
  collector to;
  std::string sent;
  bool over = false;
  std::jthread producer{[&] {
    sent = produce(box, to);
    box.put([&] { over = true; });
    box.flush();
  }};

  while (!over) {
    if (!box.deliver_next()) box.wait();
  }

  CHECK(to.text == sent);
}
