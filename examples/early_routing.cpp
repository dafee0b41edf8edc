// Routes a ticket on the reply's first field, while the model is still writing the rest.

#include <runnel/runnel.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>

#include <runnel/typed/typed.hpp>

#include "service.hpp"

namespace asio = boost::asio;

BOOST_DEFINE_ENUM_CLASS(team, billing, shipping, security)

struct triage {
  team route{};  // The model writes members in this order.
  std::string summary;
};
BOOST_DESCRIBE_STRUCT(triage, (), (route, summary))

asio::awaitable<int> handle(runnel::client& client, std::string ticket) {
  runnel::reply reply = client.stream(
      {.prompt = "Triage this ticket: " + ticket, .schema = runnel::schema_of<triage>()});

  while (const auto event = co_await reply.next()) {
    // The value has passed the schema and will not change.
    if (event->is_value_at("/route")) std::cout << "Paging " << event->string() << ' ';
    if (event->kind() == runnel::event_kind::text) std::cout << '.';
    std::cout.flush();
  }

  // Only the result says that the reply as a whole is good.
  const runnel::result& result = reply.result();
  if (!result.value()) {
    std::cerr << "\nCall off the page: " << result.message << '\n';
    co_return 1;
  }
  std::cout << '\n' << runnel::json::tree::parse(*result.value())->dump(2) << '\n';
  co_return 0;
}

int main() {
  const service gemini{
      R"({"route":"billing","summary":"The customer was charged twice for one order in March."})"};
  runnel::client client{gemini.settings()};

  asio::io_context io;
  auto status = asio::co_spawn(io, handle(client, "You took my money twice!"), asio::use_future);
  io.run();
  return status.get();
}
