#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/http2/clock.hpp>
#include <runnel/http2/dial_plan.hpp>
#include <runnel/http2/session.hpp>
#include <runnel/http2/tls.hpp>

namespace runnel::http2 {

/// Moves bytes between a socket and a session, through a proxy's tunnel and TLS where the route
/// has them. Everything runs on its executor, which must run one handler at a time.
class connection : public std::enable_shared_from_this<connection> {
 public:
  class owner {
   public:
    virtual void on_established(connection& which) = 0;
    /// Its streams have been told.
    virtual void on_closed(connection& which, const mishap& why) = 0;
    /// It has done all that one read, write or timer brought.
    virtual void on_settled() = 0;

   protected:
    ~owner() = default;
  };

  /// The owner must last until the end of the handler in which the connection closes.
  connection(const boost::asio::any_io_executor& executor, std::shared_ptr<const dial_plan> plan,
             owner& told);

  void open();
  /// Says goodbye if that takes no waiting.
  void close(const mishap& why);

  [[nodiscard]] stream_id submit(const request& outgoing, response_listener& listener);
  void cancel(stream_id id);
  void credit(stream_id id, std::size_t bytes);

  /// Takes no more streams, and closes after the last.
  void retire();
  /// Pings the server. Takes no streams until it answers, and closes if it does not.
  void probe();

  [[nodiscard]] bool is_established() const { return phase_ == phase::established; }
  [[nodiscard]] bool is_usable() const;
  [[nodiscard]] bool is_idle() const { return is_established() && session_.open_streams() == 0; }
  [[nodiscard]] bool was_used() const { return used_; }
  [[nodiscard]] bool was_resumed() const { return tls_ && tls_->was_resumed(); }
  [[nodiscard]] std::size_t room() const { return is_usable() ? session_.room() : 0; }
  [[nodiscard]] std::size_t stream_limit() const { return session_.stream_limit(); }
  [[nodiscard]] clock::time_point last_heard() const { return last_heard_; }
  [[nodiscard]] std::string peer() const;

 private:
  enum class phase : std::uint8_t { dialling, tunnel, handshake, preface, established, closed };
  using tcp = boost::asio::ip::tcp;
  using error_code = boost::system::error_code;

  /// Makes a completion handler that keeps the connection alive, and is skipped once it is closed.
  template <class Step>
  auto then(Step step);

  void resolve();
  void dial(const resolver::answer& addresses);
  [[nodiscard]] const host_port& first_hop() const;
  void dial_next();
  void on_dialled(error_code failure);
  void set_alarm(clock::time_point when);
  void on_alarm();

  void read();
  void on_bytes(std::string_view bytes);
  void on_tunnel_reply(std::string_view bytes);
  void on_plaintext(std::string_view bytes);
  void start_protocol();
  void decrypt();
  void on_lost(std::string why);

  void gather_output();
  void write();
  void write_soon();

  std::shared_ptr<const dial_plan> plan_;
  owner* owner_;
  resolver::ticket lookup_;
  tcp::socket socket_;
  boost::asio::steady_timer alarm_;
  std::optional<tls_channel> tls_;
  session session_;

  std::vector<tcp::endpoint> endpoints_;
  std::size_t tried_ = 0;
  clock::time_point deadline_;
  clock::time_point last_heard_;

  std::unique_ptr<char[]> input_;
  std::string tunnel_reply_;
  std::string plaintext_;
  std::string output_;  ///< Belongs to the socket while `writing_`.

  phase phase_ = phase::dialling;
  bool writing_ = false;
  bool write_posted_ = false;
  bool heard_plaintext_ = false;
  bool used_ = false;
  bool retired_ = false;
  bool probing_ = false;
};

}  // namespace runnel::http2
