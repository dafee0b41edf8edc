#include <runnel/client/credentials.hpp>

#include <algorithm>
#include <utility>

#include <runnel/client/shielded.hpp>
#include <runnel/http2/ascii.hpp>

namespace runnel::detail {

using namespace std::chrono_literals;

credentials::credentials(std::vector<http2::header> all) : headers(std::move(all)) {
  for (const auto& each : headers) {
    if (!each.secret) continue;
    // An error repeats the token without the scheme before it, such as `Bearer`.
    secrets.add(std::string_view{each.value}.substr(each.value.find(' ') + 1));
    // In other headers the first word may be the secret, as in a list of cookies.
    if (!each.name.ends_with("authorization")) secrets.add(each.value);
  }
}

keyring::keyring(std::vector<http2::header> headers, token_provider provider)
    : headers_(std::move(headers)), provider_(std::move(provider)) {
  if (provider_) {
    thread_ = std::jthread{[this](const std::stop_token& stopping) { serve(stopping); }};
  } else {
    current_ = std::make_shared<const credentials>(headers_);
  }
}

std::shared_ptr<const credentials> keyring::current() {
  const auto now = http2::clock::now();
  const std::lock_guard lock{mutex_};
  if (now >= expires_at_) return nullptr;
  if (now >= renew_at_) {
    renew_at_ = now + 1s;  // In case that fetch fails.
    wanted_ = true;
    wanted_changed_.notify_one();
  }
  return current_;
}

std::shared_ptr<void> keyring::fetch(listener on_done) {
  auto ticket = std::make_shared<listener>(std::move(on_done));
  const std::lock_guard lock{mutex_};
  // While the provider hangs, those who gave up must not pile up.
  while (!waiting_.empty() && waiting_.front().expired()) waiting_.pop_front();
  waiting_.push_back(ticket);
  wanted_ = true;
  wanted_changed_.notify_one();
  return ticket;
}

void keyring::discard(const credentials& refused) {
  const std::lock_guard lock{mutex_};
  if (provider_ && current_.get() == &refused) current_.reset();
}

void keyring::stop() { thread_ = {}; }

void keyring::serve(const std::stop_token& stopping) {
  std::unique_lock lock{mutex_};
  while (wanted_changed_.wait(lock, stopping, [this] { return wanted_; }) &&
         !stopping.stop_requested()) {
    lock.unlock();
    const auto asked_at = http2::clock::now();
    const auto token = ask_provider();
    const auto granted = token.map([this](const bearer_token& fresh) {
      auto all = headers_;
      all.push_back({"authorization", "Bearer " + fresh.value, true});
      return std::make_shared<const credentials>(std::move(all));
    });

    lock.lock();
    if (token) {
      const std::chrono::milliseconds lifetime =
          std::clamp<std::chrono::seconds>(token->lifetime, 0s, std::chrono::years{1});
      const auto margin = std::min<std::chrono::milliseconds>(lifetime / 2, 2min);
      current_ = *granted;
      renew_at_ = asked_at + lifetime - margin;
      expires_at_ = asked_at + lifetime - margin / 4;  // A request takes time to arrive.
    }
    wanted_ = false;
    const auto served = std::exchange(waiting_, {});
    lock.unlock();
    for (const auto& each : served) {
      if (const auto on_done = each.lock()) (*on_done)(granted);
    }
    lock.lock();
  }
}

expected<bearer_token> keyring::ask_provider() const {
  expected<bearer_token> token;
  if (const auto thrown = shielded([&] { token = provider_(); })) return fail(*thrown);
  if (token && (token->value.empty() || !http2::is_header_value(token->value))) {
    return fail("its token is empty, has a blank at one end, or is not printable ASCII");
  }
  return token;
}

}  // namespace runnel::detail
