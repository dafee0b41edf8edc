#include <runnel/sim/server.hpp>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <future>
#include <list>
#include <stdexcept>
#include <thread>
#include <utility>

#include <runnel/sim/detail/certificate.hpp>
#include <runnel/sim/detail/session.hpp>

namespace runnel::sim {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using detail::session;

/// Moves bytes between a socket and its session. It lives while an operation is pending.
class connection : public std::enable_shared_from_this<connection> {
 public:
  connection(tcp::socket socket, asio::ssl::context* tls, detail::service& shared,
             std::size_t number, std::uint32_t max_streams)
      : socket_(std::move(socket)),
        alarm_(socket_.get_executor()),
        service_(shared),
        session_(std::in_place, shared, number, max_streams) {
    if (tls != nullptr) tls_.emplace(socket_, *tls);
    service_.note([](counters& seen) {
      ++seen.connections;
      ++seen.open_connections;
    });
  }

  void start() {
    error_code ignored;
    std::ignore = socket_.set_option(tcp::no_delay{true}, ignored);
    if (!tls_) return begin();
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this()](error_code error) {
                            if (error) return self->close();
                            if (SSL_session_reused(self->tls_->native_handle()) == 1) {
                              self->service_.note([](counters& seen) { ++seen.resumed_sessions; });
                            }
                            self->begin();
                          });
  }

  void apply(const std::function<void(session&)>& change) {
    if (!session_) return;
    change(*session_);
    write();
  }

 private:
  void begin() {
    writing_ = false;
    write();
    read();
  }

  void with_stream(auto operation) { tls_ ? operation(*tls_) : operation(socket_); }

  void read() {
    with_stream([this](auto& stream) {
      stream.async_read_some(asio::buffer(input_),
                             [self = shared_from_this()](error_code error, std::size_t size) {
                               if (error) return self->close();
                               if (self->session_)
                                 self->session_->receive({self->input_.data(), size});
                               self->write();
                               self->read();
                             });
    });
  }

  void write() {
    if (writing_ || !session_) return;
    output_.clear();
    session_->produce(output_);
    if (output_.empty()) return idle();
    writing_ = true;
    with_stream([this](auto& stream) {
      asio::async_write(stream, asio::buffer(output_),
                        [self = shared_from_this()](error_code error, std::size_t) {
                          self->writing_ = false;
                          error ? self->close() : self->write();
                        });
    });
  }

  void idle() {
    const auto state = session_->state();
    if (state == session::condition::finished || state == session::condition::dropped) {
      return hang_up(state == session::condition::finished);
    }
    const auto due = session_->next_alarm();
    if (!due || due == armed_for_) return;
    armed_for_ = due;
    alarm_.expires_at(*due);
    alarm_.async_wait([self = shared_from_this()](error_code error) {
      if (error) return;
      self->armed_for_.reset();
      self->write();
    });
  }

  /// Reading goes on until the client closes: to close with input unread would send a TCP reset,
  /// which can destroy what was written last.
  void hang_up(bool politely) {
    end_session();
    if (politely && tls_) {
      tls_->async_shutdown([self = shared_from_this()](error_code) { self->close(); });
    } else {
      error_code ignored;
      std::ignore = socket_.shutdown(tcp::socket::shutdown_send, ignored);
    }
  }

  void close() {
    end_session();
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  void end_session() {
    if (!session_) return;
    session_.reset();
    alarm_.cancel();
    service_.note([](counters& seen) { --seen.open_connections; });
  }

  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer alarm_;
  std::optional<session::clock::time_point> armed_for_;
  detail::service& service_;
  std::optional<session> session_;
  std::array<char, std::size_t{64} << 10> input_{};
  std::string output_;
  bool writing_ = true;  // Nothing may be written before the handshake is over.
};

}  // namespace

class server::state {
 public:
  state(script replies, server_options options)
      : service(std::move(replies), std::move(options)),
        max_streams_(service.options().max_streams),
        acceptor_(io_, {asio::ip::address_v4::loopback(), service.options().port}),
        port_(acceptor_.local_endpoint().port()) {
    if (service.options().tls) {
      tls_.emplace(asio::ssl::context::tls_server);
      certificate.emplace(tls_->native_handle(), service.options().certificate_names);
    }
    accept();
    thread_ = std::thread{[this] { io_.run(); }};
  }

  state(const state&) = delete;
  state& operator=(const state&) = delete;

  ~state() {
    io_.stop();
    thread_.join();
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

  /// Waits until it is done, unless a script asks for it: that runs inside a session.
  void for_each_session(std::function<void(session&)> change) {
    std::packaged_task<void()> task{[this, change = std::move(change)] {
      for (const auto& known : connections_) {
        if (const auto open = known.lock()) open->apply(change);
      }
    }};
    const auto done = task.get_future();
    asio::post(io_, [task = std::move(task)]() mutable { task(); });
    if (!io_.get_executor().running_in_this_thread()) done.wait();
  }

  void set_max_streams(std::uint32_t limit) {
    max_streams_ = limit;
    for_each_session([limit](session& open) { open.set_max_streams(limit); });
  }

  detail::service service;
  std::optional<detail::certificate> certificate;

 private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) {  // Such as too many open files, which only time can mend.
        pause_.expires_after(std::chrono::milliseconds{10});
        return pause_.async_wait([this](error_code) { accept(); });
      }
      connections_.remove_if([](const auto& known) { return known.expired(); });
      const auto opened = std::make_shared<connection>(std::move(socket), tls_ ? &*tls_ : nullptr,
                                                       service, accepted_++, max_streams_);
      connections_.push_back(opened);
      opened->start();
      accept();
    });
  }

  std::atomic<std::uint32_t> max_streams_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::uint16_t port_;
  std::list<std::weak_ptr<connection>> connections_;
  std::size_t accepted_ = 0;
  std::thread thread_;
};

server::server(script replies, server_options options) {
  const std::string port = std::to_string(options.port);
  try {
    state_ = std::make_unique<state>(std::move(replies), std::move(options));
  } catch (const boost::system::system_error& error) {
    // Its `what()` holds a place in Asio's source.
    throw std::runtime_error{"cannot listen on port " + port + ": " + error.code().message()};
  }
}

server::~server() = default;

std::uint16_t server::port() const { return state_->port(); }

std::string server::url() const {
  return (state_->certificate ? "https" : "http") + ("://127.0.0.1:" + std::to_string(port()));
}

std::string server::ca_pem() const { return state_->certificate ? state_->certificate->pem() : ""; }

std::string server::ca_file() const {
  return state_->certificate ? state_->certificate->file() : "";
}

void server::release() {
  state_->for_each_session([](session& open) { open.release(std::nullopt); });
}

void server::release(std::size_t request_number) {
  state_->for_each_session([=](session& open) { open.release(request_number); });
}

void server::send_goaway() { state_->for_each_session(&session::send_goaway); }

void server::drop_connections() {
  state_->for_each_session([](session& open) { open.end_as(session::condition::dropped); });
}

void server::freeze_connections() {
  state_->for_each_session([](session& open) { open.end_as(session::condition::frozen); });
}

void server::set_max_streams(std::uint32_t limit) { state_->set_max_streams(limit); }

counters server::seen() const { return state_->service.seen(); }
std::vector<request> server::requests() const { return state_->service.requests(); }
std::vector<stream_reset> server::resets() const { return state_->service.resets(); }

bool server::wait_until(const std::function<bool(const counters&)>& reached,
                        std::chrono::milliseconds limit) const {
  return state_->service.wait_until(reached, limit);
}

}  // namespace runnel::sim
