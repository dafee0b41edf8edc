#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sim/http.hpp>
#include <support/catch.hpp>

using namespace runnel;
using sim::fault_kind;

namespace {

enum frame_type : char { data = 0, headers = 1, rst_stream = 3, settings = 4, goaway = 7 };
constexpr char end_stream = 1;
constexpr char end_headers = 4;

std::string big_endian(std::uint32_t number) {
  number = htonl(number);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

struct frame {
  char type = -1;  ///< This at the end of the connection.
  char flags = 0;
  std::uint32_t stream = 0;
  std::string payload{};
};

/// HTTP/2 by hand, since a library hides the frames that these tests are about.
class peer {
 public:
  explicit peer(const sim::server& server) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(server.port());
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    REQUIRE(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    send_bytes("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    send({settings});
  }
  peer(const peer&) = delete;
  peer& operator=(const peer&) = delete;
  ~peer() { close(socket_); }

  void send(const frame& next) const {
    send_bytes(big_endian(static_cast<std::uint32_t>(next.payload.size())).substr(1) + next.type +
               next.flags + big_endian(next.stream) + next.payload);
  }

  void ask(std::uint32_t stream) const {
    // HPACK: POST and http from the static table, then the authority and the path as literals.
    const std::string fields = std::string{"\x83\x86\x01\x01x\x04"} +
                               static_cast<char>(http::stream_path.size()) + http::stream_path;
    send({headers, end_headers, stream, fields});
    send({data, end_stream, stream, http::hello});
  }

  /// The next frame of this type. The DATA that it passes goes into `body`.
  frame await(char type) {
    for (std::string head; (head = receive(9)).size() == 9;) {
      frame next{head[3], head[4], number(head.substr(5)), receive(number(head.substr(0, 3)))};
      if (next.type == data) body += next.payload;
      if (next.type == type) return next;
    }
    return {};
  }

  void await_close() { await(-1); }

  std::string body;

 private:
  static std::uint32_t number(const std::string& bytes) {
    std::uint32_t value = 0;
    for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  void send_bytes(const std::string& bytes) const {
    REQUIRE(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
  }

  [[nodiscard]] std::string receive(std::size_t size) const {
    std::string bytes(size, '\0');
    if (size > 0)
      bytes.resize(std::max<ssize_t>(recv(socket_, bytes.data(), size, MSG_WAITALL), 0));
    return bytes;
  }

  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

sim::reply faulty(fault_kind kind) {
  return {.answer = {.text = "0123456789"}, .fault = {.kind = kind, .at = sim::after_text(6)}};
}

const sim::reply held{.answer = {.text = "0123456789"}, .hold = sim::after_text(4)};

}  // namespace

TEST_CASE("RST_STREAM comes after all that was written and with its code") {
  const sim::server server{sim::in_order({faulty(fault_kind::refuse), faulty(fault_kind::reset)})};
  peer client{server};
  client.ask(1);
  CHECK(client.await(rst_stream).payload == big_endian(7));
  CHECK(client.body.empty());
  client.ask(3);
  CHECK(client.await(rst_stream).payload == big_endian(2));
  CHECK(http::text_of(client.body) == "012345");
}

TEST_CASE("a dropped connection ends after all that was written and with no GOAWAY") {
  const sim::server server{sim::always(faulty(fault_kind::drop))};
  peer client{server};
  client.ask(1);
  CHECK(client.await(goaway).type != goaway);
  CHECK(http::text_of(client.body) == "012345");
}

TEST_CASE("GOAWAY names the last stream that finishes and later ones never reach the script") {
  sim::server server{sim::in_order({held, faulty(fault_kind::goaway_refuse)})};
  peer client{server};
  for (const std::uint32_t stream : {1, 3, 5}) client.ask(stream);
  CHECK(client.await(goaway).payload == big_endian(1) + big_endian(0));
  server.release(0);
  client.await_close();
  CHECK(http::text_of(client.body) == "0123456789");
  CHECK(server.seen().requests == 2);
}

TEST_CASE("one-byte frames are one byte each") {
  const sim::server server{sim::always(faulty(fault_kind::one_byte_frames))};
  peer client{server};
  client.ask(1);
  std::size_t frames = 1;
  while (client.await(data).flags != end_stream) ++frames;
  CHECK(frames == client.body.size());
  CHECK(http::text_of(client.body) == "0123456789");
}

TEST_CASE("a client's RST_STREAM is seen with how far the answer had come") {
  const sim::server server{sim::always(held)};
  peer client{server};
  client.ask(1);
  client.await(data);
  client.send({rst_stream, 0, 1, big_endian(8)});
  REQUIRE(server.wait_until([](const auto& seen) { return seen.open_streams == 0; }));
  CHECK(server.seen().resets == 1);
  CHECK(server.seen().held == 0);
  CHECK(server.resets().at(0).error_code == 8);
  CHECK(server.resets().at(0).text_written == 4);
}

TEST_CASE("the stream limit is announced and kept and can change") {
  sim::server server{sim::always(held), {.max_streams = 1}};
  peer client{server};
  const auto limit_of = [](const frame& announced) { return announced.payload.substr(2, 4); };
  CHECK(limit_of(client.await(settings)) == big_endian(1));
  client.ask(1);
  client.ask(3);
  CHECK(client.await(rst_stream).stream == 3);
  server.set_max_streams(7);
  CHECK(limit_of(client.await(settings)) == big_endian(7));
}

TEST_CASE("a client that gives no window holds the writing back") {
  const sim::server server{sim::always({.answer = {.text = std::string(1 << 20, 'x')}})};
  peer client{server};
  client.ask(1);
  constexpr std::size_t window = 65'535;
  while (client.body.size() < window) client.await(data);
  CHECK(server.seen().body_bytes == window);
  CHECK(server.seen().events < window / 300);
}
