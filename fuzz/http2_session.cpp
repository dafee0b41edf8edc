// The HTTP/2 session: whatever a server sends, each stream's listener hears a head, then data,
// then exactly one ending, and nothing after it or after a cancellation.

#include <array>
#include <memory>
#include <string>
#include <vector>

#include <runnel/http2/session.hpp>

#include "support/input.hpp"

namespace {

using namespace runnel::http2;

constexpr std::size_t window = 1024;

class checked_listener final : public response_listener {
 public:
  enum class habit : std::uint8_t { credits, never_reads, cancels_at_head, cancels_at_data };

  void ask(session& through, const request& outgoing, habit acting) {
    if (state_ != state::unused || through.room() == 0) return;
    session_ = &through;
    habit_ = acting;
    state_ = state::asking;
    id_ = through.submit(outgoing, *this);
  }

  [[nodiscard]] bool is_open() const { return state_ == state::asking || state_ == state::reading; }

 private:
  enum class state : std::uint8_t { unused, asking, reading, over };

  void on_head(const response_head& head) override {
    FUZZ_REQUIRE(state_ == state::asking && head.status >= 200);
    state_ = state::reading;
    if (habit_ == habit::cancels_at_head) cancel();
  }

  void on_data(std::string_view bytes) override {
    FUZZ_REQUIRE(state_ == state::reading);
    if (habit_ == habit::credits) session_->credit(id_, bytes.size());
    if (habit_ == habit::cancels_at_data) cancel();
  }

  void on_end() override {
    FUZZ_REQUIRE(state_ == state::reading);
    state_ = state::over;
  }

  void on_mishap(const mishap& why) override {
    FUZZ_REQUIRE(is_open() && !why.message.empty());
    FUZZ_REQUIRE(why.what == mishap::kind::broken || state_ == state::asking);
    state_ = state::over;
  }

  void cancel() {
    session_->cancel(id_);
    state_ = state::over;
  }

  session* session_ = nullptr;
  stream_id id_ = 0;
  habit habit_ = habit::credits;
  state state_ = state::unused;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t chunk = 1 + input.choose(64);
  const std::size_t habits = input.choose(256);
  // The larger body is still being sent when the answer comes.
  const request outgoing{"/",
                         std::make_shared<const std::vector<header>>(
                             std::vector<header>{{":scheme", "http"}, {":authority", "localhost"}}),
                         std::make_shared<const std::string>(input.flip() ? 70'000 : 2, 'x')};

  std::array<checked_listener, 4> listeners;
  session wire{window};
  const std::string_view bytes = input.rest();
  for (std::size_t at = 0; at < bytes.size() && !wire.is_over(); at += chunk) {
    for (std::size_t each = 0; each < listeners.size(); ++each) {
      listeners[each].ask(wire, outgoing,
                          static_cast<checked_listener::habit>(habits >> 2 * each & 3));
    }
    std::string sent;
    wire.produce(sent, SIZE_MAX);
    wire.receive(bytes.substr(at, chunk));
  }
  wire.abandon("the input has ended");
  for (const auto& each : listeners) FUZZ_REQUIRE(!each.is_open());
  return 0;
}
