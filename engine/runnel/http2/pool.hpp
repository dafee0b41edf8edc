#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/http2/clock.hpp>
#include <runnel/http2/connection.hpp>
#include <runnel/http2/dial_plan.hpp>
#include <runnel/http2/message.hpp>

namespace runnel::http2 {

class stream;

/// The connections to one server, and the streams that wait for room on them. Everything runs on
/// its executor, which must run one handler at a time.
class pool final : public std::enable_shared_from_this<pool>, connection::owner {
 public:
  struct limits {
    std::size_t max_connections;
    std::size_t max_waiting;
    std::chrono::milliseconds idle_check;
  };

  class watcher {
   public:
    virtual void on_connected(std::string_view address, bool resumed) = 0;
    virtual void on_connect_failed(std::string_view why) = 0;
    virtual void on_disconnected(std::string_view why) = 0;
    /// The listeners have had all that one read, write or timer brought.
    virtual void on_settled() = 0;

   protected:
    ~watcher() = default;
  };

  pool(const boost::asio::any_io_executor& executor, std::shared_ptr<const dial_plan> plan,
       const limits& bounds, watcher& told);

  /// Opens a connection, and replaces it from now on when it is lost.
  void warm_up(std::function<void(expected<void>)> on_done);

  /// Once its streams are gone, and not from a listener. The watcher is not called afterwards.
  void close();

 private:
  friend class stream;

  void on_established(connection& which) override;
  void on_closed(connection& which, const mishap& why) override;
  void on_settled() override;

  [[nodiscard]] bool place(stream& waiting);
  [[nodiscard]] bool has_usable_connection() const;
  void dial_as_needed();
  void on_dial_failed(const mishap& why);
  void finish_warm_up(const expected<void>& how);
  void check_later();
  void check_idle();

  std::shared_ptr<const dial_plan> plan_;
  limits limits_;
  watcher* watcher_;
  boost::asio::steady_timer check_timer_;
  boost::asio::steady_timer pause_timer_;

  std::vector<std::shared_ptr<connection>> open_;
  std::vector<std::shared_ptr<connection>> dialling_;
  std::list<stream*> waiting_;
  std::vector<std::function<void(expected<void>)>> warming_;

  std::optional<std::size_t> stream_limit_;  ///< The latest that the server announced.
  bool keep_warm_ = false;
  bool may_replace_ = true;  ///< Once for each check, or a server that hangs up would be hammered.
  bool checking_ = false;
  bool paused_ = false;
  bool closed_ = false;
};

/// One request, on whichever connection of a pool has room. If the server does not process it, it
/// moves to another unseen. Destroying it cancels it, which its listener may do at any time.
class stream final : response_listener {
 public:
  class listener : public response_listener {
   public:
    /// Must not destroy the stream.
    virtual void on_moved() = 0;
  };

  stream(pool& through, request outgoing, listener& told);
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() override;

  /// False if too many are waiting already. Calls no listener before it returns.
  [[nodiscard]] bool start();

  void credit(std::size_t bytes);

  /// Has its connection checked, if the whole of that has been silent for so long.
  void doubt_connection(clock::duration silence);

  /// When a connection took it; nothing while it waits for one.
  [[nodiscard]] std::optional<clock::time_point> placed_at() const { return placed_at_; }
  /// The time of the read that brought the latest head or data.
  [[nodiscard]] clock::time_point heard_at() const { return heard_at_; }

 private:
  friend class pool;

  void on_head(const response_head& head) override;
  void on_data(std::string_view bytes) override;
  void on_end() override;
  void on_mishap(const mishap& why) override;

  listener* listener_;
  connection* connection_ = nullptr;
  clock::time_point heard_at_;
  pool* pool_;
  request request_;
  stream_id id_ = 0;
  int moves_ = 0;
  std::optional<std::list<stream*>::iterator> place_in_line_;
  std::optional<clock::time_point> placed_at_;
};

}  // namespace runnel::http2
