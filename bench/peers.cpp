#include "peers.hpp"

#include <simdjson.h>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#include <cstring>
#include <string>

namespace bench {
namespace {

namespace od = simdjson::ondemand;

struct counting_handler {
  using error = boost::system::error_code;
  using view = boost::json::string_view;
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  bool value() {
    ++seen.values;
    return true;
  }
  bool number(double amount) {
    seen.sum += amount;
    return value();
  }

  static bool on_document_begin(error&) { return true; }
  static bool on_document_end(error&) { return true; }
  static bool on_object_begin(error&) { return true; }
  static bool on_array_begin(error&) { return true; }
  static bool on_key_part(view, std::size_t, error&) { return true; }
  static bool on_key(view, std::size_t, error&) { return true; }
  static bool on_number_part(view, error&) { return true; }
  static bool on_comment_part(view, error&) { return true; }
  static bool on_comment(view, error&) { return true; }
  bool on_object_end(std::size_t, error&) { return value(); }
  bool on_array_end(std::size_t, error&) { return value(); }
  bool on_string_part(view piece, std::size_t, error&) {
    seen.string_bytes += piece.size();
    return true;
  }
  bool on_string(view piece, std::size_t, error&) {
    seen.string_bytes += piece.size();
    return value();
  }
  bool on_int64(std::int64_t amount, view, error&) { return number(static_cast<double>(amount)); }
  bool on_uint64(std::uint64_t amount, view, error&) { return number(static_cast<double>(amount)); }
  bool on_double(double amount, view, error&) { return number(amount); }
  bool on_bool(bool, error&) { return value(); }
  bool on_null(error&) { return value(); }

  tally seen;
};

}  // namespace

class peer_stack::state {
 public:
  /// Copies only a line that straddles two reads.
  template <class OnData>
  void split(std::span<const std::string_view> reads, OnData on_data) {
    for (std::string_view rest : reads) {
      while (const void* const found = std::memchr(rest.data(), '\n', rest.size())) {
        std::string_view line = rest.substr(0, static_cast<const char*>(found) - rest.data());
        rest.remove_prefix(line.size() + 1);
        if (!straddler_.empty()) {
          straddler_.reserve(straddler_.size() + line.size() + simdjson::SIMDJSON_PADDING);
          line = straddler_ += line;
        }
        if (line.starts_with("data: {")) on_data(line.substr(6));
        straddler_.clear();
      }
      straddler_ += rest;
    }
  }

  /// One forward pass, which also keeps what a client needs: signature, finish reason and usage.
  template <class OnText>
  void unwrap(std::string_view data, OnText on_text) {
    od::document message =
        envelopes_.iterate(data.data(), data.size(), data.size() + simdjson::SIMDJSON_PADDING);
    for (od::field member : message.get_object()) {
      if (member.key() == "candidates") {
        for (od::object candidate : member.value().get_array()) read_candidate(candidate, on_text);
      } else if (member.key() == "usageMetadata") {
        read_usage(member.value().get_object());
      } else if (member.key() == "delta") {
        read_part(member.value().get_object(), on_text);
      }
    }
  }

  void write(std::string_view piece) {
    boost::system::error_code error;
    if (!piece.empty()) document_.write_some(true, piece.data(), piece.size(), error);
    if (error) throw boost::system::system_error{error};
  }

  tally finish() {
    const tally seen = std::exchange(document_.handler().seen, {});
    document_.reset();
    return seen;
  }

 private:
  template <class OnText>
  void read_candidate(od::object candidate, OnText on_text) {
    for (od::field member : candidate) {
      if (member.key() == "content") {
        for (od::object part : member.value().find_field("parts").get_array())
          read_part(part, on_text);
      } else if (member.key() == "finishReason") {
        finish_reason_ = std::string_view{member.value().get_string()};
      }
    }
  }

  template <class OnText>
  void read_part(od::object part, OnText on_text) {
    for (od::field member : part) {
      if (member.key() == "text") {
        on_text(std::string_view{member.value().get_string()});
      } else if (member.key() == "thoughtSignature" || member.key() == "signature") {
        signature_ = std::string_view{member.value().get_string()};
      }
    }
  }

  void read_usage(od::object usage) {
    for (od::field member : usage) {
      if (member.key() == "promptTokenCount") {
        prompt_tokens_ = member.value().get_int64();
      } else if (member.key() == "candidatesTokenCount") {
        output_tokens_ = member.value().get_int64();
      } else if (member.key() == "totalTokenCount") {
        total_tokens_ = member.value().get_int64();
      }
    }
  }

  std::string straddler_;
  od::parser envelopes_;
  boost::json::basic_parser<counting_handler> document_{boost::json::parse_options{}};
  std::string signature_;
  std::string finish_reason_;
  std::int64_t prompt_tokens_ = 0;
  std::int64_t output_tokens_ = 0;
  std::int64_t total_tokens_ = 0;
};

peer_stack::peer_stack() : state_(std::make_unique<state>()) {}
peer_stack::~peer_stack() = default;

tally peer_stack::decode(std::span<const std::string_view> reads) {
  state_->split(reads, [&](std::string_view data) {
    state_->unwrap(data, [&](std::string_view piece) { state_->write(piece); });
  });
  return state_->finish();
}

tally peer_stack::assemble(std::span<const std::string_view> pieces) {
  for (const std::string_view piece : pieces) state_->write(piece);
  return state_->finish();
}

std::size_t peer_stack::split(std::span<const std::string_view> reads) {
  std::size_t events = 0;
  state_->split(reads, [&](std::string_view) { ++events; });
  return events;
}

std::size_t peer_stack::unwrap(std::span<const std::string_view> reads) {
  std::size_t bytes = 0;
  state_->split(reads, [&](std::string_view data) {
    state_->unwrap(data, [&](std::string_view piece) { bytes += piece.size(); });
  });
  return bytes;
}

}  // namespace bench
