#pragma once

#include <curl/curl.h>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <runnel/json/tree.hpp>
#include <runnel/sim/server.hpp>

// The simulator is tested through libcurl, so that it and runnel's client cannot share a mistake.
namespace http {

inline const std::string stream_path = "/v1beta/models/gemini-x:streamGenerateContent?alt=sse";
inline const std::string whole_path = "/v1beta/models/gemini-x:generateContent";
inline const std::string interactions_path = "/v1beta/interactions";
inline const std::string hello = R"({"contents":[{"role":"user","parts":[{"text":"Hi"}]}]})";

struct call {
  std::string path = stream_path;
  std::string body = hello;
  std::string header = "x-goog-api-key: dummy";
  /// Sees the body so far, and hangs up by returning false.
  std::function<bool(const std::string&)> on_body{};
  long timeout_ms = 120'000;
};

struct response {
  CURLcode code = CURLE_OK;
  long status = 0;
  std::string headers{};
  std::string body{};

  [[nodiscard]] runnel::json::tree json() const { return runnel::json::tree::parse(body).value(); }
};

/// Keeps its connection and its TLS session between calls.
class client {
 public:
  explicit client(const runnel::sim::server& server) : url_(server.url()) {
    set(CURLOPT_PROXY, "");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE});
    if (!server.ca_file().empty()) set(CURLOPT_CAINFO, server.ca_file().c_str());
  }

  response post(const call& made = {}) {
    response got;
    sink on_header = [&](std::string_view bytes) {
      got.headers += bytes;
      return true;
    };
    sink on_body = [&](std::string_view bytes) {
      got.body += bytes;
      return !made.on_body || made.on_body(got.body);
    };
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{
        curl_slist_append(nullptr, made.header.c_str()), curl_slist_free_all};
    set(CURLOPT_URL, (url_ + made.path).c_str());
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_POSTFIELDS, made.body.c_str());
    set(CURLOPT_TIMEOUT_MS, made.timeout_ms);
    set(CURLOPT_HEADERFUNCTION, &deliver);
    set(CURLOPT_HEADERDATA, &on_header);
    set(CURLOPT_WRITEFUNCTION, &deliver);
    set(CURLOPT_WRITEDATA, &on_body);
    got.code = curl_easy_perform(handle_.get());
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &got.status);
    return got;
  }

 private:
  using sink = std::function<bool(std::string_view)>;

  static std::size_t deliver(char* bytes, std::size_t, std::size_t size, void* to) {
    return (*static_cast<sink*>(to))({bytes, size}) ? size : 0;
  }

  void set(CURLoption option, auto value) { curl_easy_setopt(handle_.get(), option, value); }

  std::string url_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

inline response post(const runnel::sim::server& server, const call& made = {}) {
  return client{server}.post(made);
}

/// The JSON of each whole `data:` line.
inline std::vector<runnel::json::tree> events_of(const std::string& body) {
  std::vector<runnel::json::tree> events;
  for (auto at = body.find("data: "); at != std::string::npos; at = body.find("\ndata: ", at)) {
    at = body.find(' ', at);
    auto event = runnel::json::tree::parse(body.substr(at, body.find('\n', at) - at));
    if (event) events.push_back(std::move(*event));
  }
  return events;
}

inline const runnel::json::tree& candidate(const runnel::json::tree& chunk) {
  return chunk["candidates"].items().at(0);
}

/// The text of an SSE body of either API.
inline std::string text_of(const std::string& body) {
  std::string text;
  for (const auto& event : events_of(body)) {
    text += event["delta"]["text"].as_string();
    for (const auto& one : event["candidates"].items()) {
      for (const auto& part : one["content"]["parts"].items()) text += part["text"].as_string();
    }
  }
  return text;
}

}  // namespace http
