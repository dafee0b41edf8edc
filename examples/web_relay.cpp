// A Beast service whose page fills in as the model writes. The page is itself the stream: each
// event becomes a little more HTML, so it needs no script. Run it and open the address it prints.

#include <runnel/runnel.hpp>

#include <boost/algorithm/string/trim.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include <runnel/typed/typed.hpp>

#include "service.hpp"

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::use_awaitable;
using asio::ip::tcp;

BOOST_DEFINE_ENUM_CLASS(mood, pleased, neutral, upset)

struct reading {
  mood sentiment{};
  int urgency = 0;
  std::string summary;
  std::vector<std::string> actions;
};
BOOST_DESCRIBE_STRUCT(reading, (), (sentiment, urgency, summary, actions))

constexpr std::string_view page_top = R"(<!doctype html><html lang="en"><title>runnel relay</title>
<meta name="viewport" content="width=device-width"><style>
  :root { color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif }
  body { max-width: 42rem; margin: 2rem auto; padding: 0 1rem }
  textarea, button { font: inherit; padding: .4rem .8rem; box-sizing: border-box }
  textarea { display: block; width: 100%; margin: .4rem 0 }
  dl { display: grid; grid-template-columns: 8rem 1fr; gap: .5rem 1rem; margin: 2rem 0 }
  dt { font-family: monospace; opacity: .7 }
  dd { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere }
  dl:not(:has(+ output)) dd:not(:has(+ dt))::after { content: "▌" }
  output { display: block; padding: .4rem .8rem; border-left: 4px solid crimson }
  output.complete { border-color: seagreen }
</style><h1>Read a customer's message</h1><form method="post" enctype="text/plain">
<label>Message<textarea name="text" rows="3" required>
)";

/// Whatever the model or the user wrote stays text.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    html += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string_view{&c, 1};
  }
  return html;
}

/// Turns events into the rows of a description list.
class rows {
 public:
  std::string html_for(const runnel::event& event) {
    const bool is_piece = event.kind() == runnel::event_kind::text;
    if (!is_piece && event.kind() != runnel::event_kind::value) return {};
    const bool has_begun = std::exchange(in_string_, is_piece);
    if (has_begun) return is_piece ? escaped(event.string()) : "";
    const bool is_string = is_piece || event.type() == runnel::json::type::string;
    return "<dt>" + escaped(event.path().to_string()) + "<dd>" +
           escaped(is_string ? event.string() : event.json());
  }

 private:
  bool in_string_ = false;
};

asio::awaitable<void> send(tcp::socket& socket, std::string html) {
  if (html.empty()) co_return;
  co_await asio::async_write(socket, http::make_chunk(asio::buffer(html)), use_awaitable);
}

/// If the browser leaves, a write throws and the reply is dropped, which cancels it.
asio::awaitable<void> relay(tcp::socket& socket, runnel::client& client, std::string message) {
  runnel::reply reply = client.stream(
      {.prompt = "Read this message: " + message, .schema = runnel::schema_of<reading>()});
  co_await send(socket, "<dl>");
  rows list;
  while (const auto event = co_await reply.next()) co_await send(socket, list.html_for(*event));

  const std::string outcome{to_string(reply.result().outcome)};
  std::string ending = "</dl><output class=" + outcome + "><b>" + outcome + "</b> ";
  ending += escaped(reply.result().message) + "</output>";
  co_await send(socket, std::move(ending));
}

asio::awaitable<void> serve(tcp::socket socket, runnel::client& client, std::string origin) {
  socket.set_option(tcp::no_delay{true});
  boost::beast::flat_buffer buffer;
  http::request<http::string_body> request;
  co_await http::async_read(socket, buffer, request, use_awaitable);

  // Another site's page must not spend our tokens.
  const bool asks = request.method() == http::verb::post && request.body().starts_with("text=");
  const bool allowed = !asks || request[http::field::origin] == origin;
  http::response<http::empty_body> head{allowed ? http::status::ok : http::status::forbidden, 11};
  head.set(http::field::content_type, "text/html; charset=utf-8");
  head.set("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'");
  head.keep_alive(false);
  head.chunked(true);
  http::response_serializer<http::empty_body> serializer{head};
  co_await http::async_write_header(socket, serializer, use_awaitable);

  if (allowed) {
    std::string message = "My shelf came cracked, and I need it by Friday!";
    if (asks) message = boost::trim_copy(request.body().substr(5));
    std::string form = std::string{page_top} + escaped(message);
    form += "</textarea></label><button>Read it</button></form>";
    co_await send(socket, std::move(form));
    if (asks) co_await relay(socket, client, std::move(message));
  }
  co_await asio::async_write(socket, http::make_chunk_last(), use_awaitable);
}

void report(const std::exception_ptr& error) try {
  if (error) std::rethrow_exception(error);
} catch (const boost::system::system_error& broken) {
  if (broken.code() != http::error::end_of_stream) std::cerr << broken.code().message() << '\n';
}

asio::awaitable<void> accept_all(tcp::acceptor acceptor, runnel::client& client) {
  const std::string origin = "http://127.0.0.1:" + std::to_string(acceptor.local_endpoint().port());
  std::cout << origin << '\n' << std::flush;
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
    asio::co_spawn(acceptor.get_executor(), serve(std::move(socket), client, origin), report);
  }
}

int main() {
  const service gemini{
      R"({"sentiment":"upset","urgency":4,"summary":"The shelf arrived cracked, and the customer )"
      R"(needs a sound one by Friday.","actions":["Send a replacement by express delivery",)"
      R"("Arrange to collect the cracked shelf","Tell the carrier about the damage"]})"};
  runnel::client client{gemini.settings()};

  asio::io_context io;
  tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
  asio::co_spawn(io, accept_all(std::move(acceptor), client), report);
  io.run();
  return 1;
}
