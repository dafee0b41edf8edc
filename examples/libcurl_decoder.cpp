// Brings its own HTTP stack: libcurl moves the bytes, and runnel::core makes the request and
// reads the reply. `runnel::exchange` would add retries and continuation in the same way.

#include <curl/curl.h>

#include <memory>

#include <runnel/exchange/wire_request.hpp>
#include <runnel/reply/decoder.hpp>
#include <runnel/typed/typed.hpp>

#include "service.hpp"

struct city {
  std::string name;
  int population = 0;
};
BOOST_DESCRIBE_STRUCT(city, (), (name, population))

const auto print_field = [](const runnel::event& event) {
  if (event.kind() != runnel::event_kind::value) return;
  std::cout << event.path().to_string() << " = " << runnel::json::tree::parse(event.json())->dump()
            << '\n';
};

std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* decoder) {
  // Any other count makes libcurl hang up, which stops the spending of tokens.
  return static_cast<runnel::decoder*>(decoder)->feed({bytes, count}, print_field) ? count : 0;
}

int main() {
  const service gemini{R"({"name":"Reykjavík","population":139000})"};
  const runnel::settings& settings = gemini.settings();
  const runnel::request request{.prompt = "Describe the capital of Iceland.",
                                .schema = runnel::schema_of<city>()};
  const runnel::wire_request wire = runnel::to_wire(request).value();
  runnel::decoder decoder{{.schema = request.schema}};

  const std::string url = (settings.base_url.empty() ? "https://generativelanguage.googleapis.com"
                                                     : settings.base_url) +
                          wire.path;
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{
      curl_slist_append(curl_slist_append(nullptr, "content-type: application/json"),
                        ("x-goog-api-key: " + settings.api_key).c_str()),
      curl_slist_free_all};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl{curl_easy_init(),
                                                                 curl_easy_cleanup};
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_NOPROXY, "127.0.0.1");
  curl_easy_setopt(curl.get(), CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE});
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, wire.body->c_str());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &decoder);

  const CURLcode status = curl_easy_perform(curl.get());
  const runnel::result& result =
      status == CURLE_OK || status == CURLE_WRITE_ERROR
          ? decoder.finish(print_field)
          : decoder.abandon(runnel::outcome::interrupted, runnel::cause::connection_failed,
                            curl_easy_strerror(status));
  std::cout << to_string(result.outcome) << ' ' << result.message << '\n';
  return result.value() ? 0 : 1;
}
