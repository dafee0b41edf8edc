#include <runnel/http2/connection.hpp>

#include <fmt/core.h>
#include <netinet/tcp.h>

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <charconv>
#include <utility>

namespace runnel::http2 {
namespace {

namespace asio = boost::asio;

constexpr std::size_t read_size = std::size_t{64} << 10;
// Small enough that a reset or a credit never waits long behind an upload.
constexpr std::size_t write_size = std::size_t{64} << 10;
constexpr std::size_t max_tunnel_reply = std::size_t{16} << 10;

/// The kernel's probes keep a NAT from forgetting a connection while the model thinks. Pings
/// would too, but servers hang up on clients that send many.
void keep_alive(asio::ip::tcp::socket& socket) {
  boost::system::error_code ignored;
  std::ignore = socket.set_option(asio::ip::tcp::no_delay{true}, ignored);
  std::ignore = socket.set_option(asio::socket_base::keep_alive{true}, ignored);
#ifdef TCP_KEEPIDLE
  const int seconds = 60;
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
#endif
}

/// Of a reply that starts like `HTTP/1.1 200`; 0 for any other.
int status_of(std::string_view reply) {
  int status = 0;
  if (reply.starts_with("HTTP/1.") && reply.size() >= 12) {
    std::from_chars(reply.data() + 9, reply.data() + 12, status);
  }
  return status;
}

}  // namespace

connection::connection(const asio::any_io_executor& executor, std::shared_ptr<const dial_plan> plan,
                       owner& told)
    : plan_(std::move(plan)),
      owner_(&told),
      socket_(executor),
      alarm_(executor),
      session_(plan_->stream_window),
      input_(std::make_unique_for_overwrite<char[]>(read_size)) {}

template <class Step>
auto connection::then(Step step) {
  return [self = shared_from_this(), step](const auto&... results) {
    if (self->phase_ == phase::closed) return;
    step(results...);
    self->owner_->on_settled();
  };
}

void connection::open() {
  deadline_ = after(clock::now(), plan_->patience);
  set_alarm(deadline_);
  asio::post(socket_.get_executor(), then([this] { resolve(); }));
}

const host_port& connection::first_hop() const {
  const auto& route = plan_->route;
  return route.proxy ? route.proxy->server : route.origin.server;
}

void connection::resolve() {
  const auto& route = plan_->route;
  if (!route.proxy && !route.addresses.empty()) return dial(route.addresses);
  if (is_address(first_hop().host)) return dial(std::vector{first_hop().host});

  // The lookup's thread must not own the connection, or it could be the one to destroy it.
  const auto on_answer = [weak = weak_from_this(),
                          executor = socket_.get_executor()](const auto& found) {
    asio::post(executor, [weak, found] {
      if (const auto self = weak.lock()) self->then([&] { self->dial(found); })();
    });
  };
  lookup_ = plan_->resolver.ask(first_hop().host, on_answer);
}

void connection::dial(const resolver::answer& addresses) {
  lookup_.reset();
  if (!addresses) {
    return close({mishap::kind::unreachable, fmt::format("cannot resolve {}: {}", first_hop().host,
                                                         addresses.error().message)});
  }
  for (const auto& each : *addresses)
    endpoints_.emplace_back(asio::ip::make_address(each), first_hop().port);
  dial_next();
}

// Each address gets its share of the time left, so that a silent one cannot use it all.
void connection::dial_next() {
  const auto now = clock::now();
  set_alarm(now + (deadline_ - now) / static_cast<int>(endpoints_.size() - tried_));
  error_code ignored;
  std::ignore = socket_.close(ignored);
  ++tried_;
  socket_.async_connect(endpoints_[tried_ - 1], then([this, which = tried_](error_code failure) {
                          if (which == tried_) on_dialled(failure);
                        }));
}

void connection::on_dialled(error_code failure) {
  const auto& route = plan_->route;
  if (failure) {
    if (tried_ < endpoints_.size()) return dial_next();
    return close({mishap::kind::unreachable,
                  fmt::format("cannot connect to {}{}: {}", route.proxy ? "the proxy at " : "",
                              peer(), failure.message())});
  }
  keep_alive(socket_);
  set_alarm(deadline_);
  if (route.proxy) {
    phase_ = phase::tunnel;
    output_ = route.proxy->connect_request(route.origin.server);
  } else {
    start_protocol();
  }
  write();
  read();
}

void connection::set_alarm(clock::time_point when) {
  alarm_.expires_at(when);
  alarm_.async_wait(then([this](error_code cancelled) {
    // An alarm that has rung cannot be called back, so look at the one that is set now.
    if (!cancelled && alarm_.expiry() <= clock::now()) on_alarm();
  }));
}

void connection::on_alarm() {
  if (is_established()) {
    if (probing_) close({mishap::kind::broken, "the server did not answer a ping"});
  } else if (phase_ == phase::dialling && tried_ < endpoints_.size()) {
    dial_next();
  } else {
    close({mishap::kind::timed_out,
           fmt::format("no connection to {} within the connect deadline of {} ms",
                       plan_->route.origin.server.to_string(), plan_->patience.count())});
  }
}

void connection::read() {
  if (phase_ == phase::closed) return;
  socket_.async_read_some(asio::buffer(input_.get(), read_size),
                          then([this](error_code failure, std::size_t size) {
                            if (failure == asio::error::eof)
                              return on_lost("the server closed the connection");
                            if (failure)
                              return on_lost("the connection broke: " + failure.message());
                            last_heard_ = clock::now();
                            probing_ = false;
                            on_bytes({input_.get(), size});
                            // Readers get their bytes before this thread spends time on system
                            // calls.
                            owner_->on_settled();
                            write();
                            read();
                          }));
}

void connection::on_bytes(std::string_view bytes) {
  if (phase_ == phase::tunnel) return on_tunnel_reply(bytes);
  if (!tls_) return on_plaintext(bytes);
  tls_->receive(bytes);
  decrypt();
}

void connection::on_tunnel_reply(std::string_view bytes) {
  constexpr std::string_view blank_line = "\r\n\r\n";
  tunnel_reply_ += bytes;
  const auto end = tunnel_reply_.find(blank_line);
  if (end == std::string::npos && tunnel_reply_.size() < max_tunnel_reply) return;

  const auto reply = std::exchange(tunnel_reply_, {});
  const int status = end == std::string::npos ? 0 : status_of(reply);
  if (status == 0) return close({mishap::kind::unusable, "the proxy does not speak HTTP"});
  if (status / 100 != 2) {
    return close({status >= 500 ? mishap::kind::unreachable : mishap::kind::unusable,
                  fmt::format("the proxy refused a tunnel to {} with status {}",
                              plan_->route.origin.server.to_string(), status)});
  }
  start_protocol();
  const auto rest = std::string_view{reply}.substr(end + blank_line.size());
  if (!rest.empty()) on_bytes(rest);
}

void connection::start_protocol() {
  if (!plan_->tls) {
    phase_ = phase::preface;
    return;
  }
  phase_ = phase::handshake;
  tls_.emplace(*plan_->tls);
  decrypt();
}

void connection::decrypt() {
  if (phase_ == phase::handshake) {
    const auto over = tls_->handshake();
    if (!over) return close(over.error());
    if (!*over) return;
    phase_ = phase::preface;
  }
  // The channel has its own copy of the input, so the buffer is free to take the plaintext.
  while (phase_ != phase::closed) {
    const auto record = tls_->read({input_.get(), read_size});
    if (!record) return on_lost(record.error().message);
    if (record->empty()) return;
    on_plaintext(*record);
  }
}

void connection::on_plaintext(std::string_view bytes) {
  heard_plaintext_ = true;
  session_.receive(bytes);
  if (phase_ == phase::preface && session_.is_established()) {
    phase_ = phase::established;
    owner_->on_established(*this);
  }
}

void connection::on_lost(std::string why) {
  if (is_established()) {
    if (!session_.farewell().empty()) why = session_.farewell();
    return close({mishap::kind::broken, std::move(why)});
  }
  if (heard_plaintext_) {
    return close({mishap::kind::unusable, tls_ ? "the server does not speak HTTP/2"
                                               : "the server does not speak HTTP/2 without TLS"});
  }
  if (phase_ == phase::preface) why += " before its first frame; it may not speak HTTP/2";
  close({mishap::kind::unreachable, std::move(why)});
}

void connection::gather_output() {
  if (phase_ >= phase::preface) session_.produce(tls_ ? plaintext_ : output_, write_size);
  if (!tls_) return;
  if (!plaintext_.empty()) tls_->write(plaintext_);
  plaintext_.clear();
  tls_->produce(output_);
}

void connection::write() {
  if (writing_ || phase_ == phase::closed) return;
  gather_output();
  if (output_.empty()) {
    if (phase_ >= phase::preface && session_.is_over()) return on_lost(session_.farewell());
    if (is_idle() && (retired_ || !session_.accepts_streams())) {
      close({mishap::kind::broken, "the connection can take no more streams"});
    }
    return;
  }
  writing_ = true;
  asio::async_write(socket_, asio::buffer(output_), then([this](error_code failure, std::size_t) {
                      // The read reports a failure, after any last words of the server's.
                      if (failure) {
                        retired_ = true;
                        return;
                      }
                      writing_ = false;
                      output_.clear();
                      write();
                    }));
}

// Posted, so that it is never inside one of nghttp2's callbacks, and so that one write carries
// all that a burst of calls asks for.
void connection::write_soon() {
  if (std::exchange(write_posted_, true)) return;
  asio::post(socket_.get_executor(), then([this] {
               write_posted_ = false;
               write();
             }));
}

void connection::close(const mishap& why) {
  if (phase_ == phase::closed) return;
  const auto alive = shared_from_this();
  const bool polite = is_established() && !writing_;
  phase_ = phase::closed;

  error_code ignored;
  if (polite) {
    session_.say_goodbye();
    gather_output();
    if (tls_) tls_->say_goodbye();
    gather_output();
    std::ignore = socket_.non_blocking(true, ignored);
    socket_.write_some(asio::buffer(output_), ignored);
  }
  std::ignore = socket_.close(ignored);
  lookup_.reset();
  alarm_.cancel();
  session_.abandon(why.message);
  owner_->on_closed(*this, why);
}

stream_id connection::submit(const request& outgoing, response_listener& listener) {
  used_ = true;
  write_soon();
  return session_.submit(outgoing, listener);
}

void connection::cancel(stream_id id) {
  session_.cancel(id);
  write_soon();
}

void connection::credit(stream_id id, std::size_t bytes) {
  session_.credit(id, bytes);
  write_soon();
}

void connection::retire() {
  retired_ = true;
  write_soon();
}

void connection::probe() {
  if (!is_established() || std::exchange(probing_, true)) return;
  session_.ping();
  set_alarm(after(clock::now(), plan_->patience));
  write_soon();
}

bool connection::is_usable() const {
  return is_established() && !retired_ && !probing_ && session_.accepts_streams();
}

std::string connection::peer() const {
  const auto& endpoint = endpoints_[tried_ - 1];
  return host_port{endpoint.address().to_string(), endpoint.port()}.to_string();
}

}  // namespace runnel::http2
