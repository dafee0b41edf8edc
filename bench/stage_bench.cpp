// Each stage alone, beside its peer; and how the assembler's cost grows with its input.

#include <fmt/core.h>

#include <runnel/json/assembler_pass.hpp>
#include <runnel/reply/parser.hpp>
#include <runnel/sse/framer.hpp>

#include "subjects.hpp"

namespace bench {
namespace {

namespace json = runnel::json;

struct cut_document {
  explicit cut_document(std::string made) : text(std::move(made)), pieces(cut(text, 96)) {
    const std::string_view whole = text;
    expected = peer_stack{}.assemble({&whole, 1});
  }

  std::string text;
  std::vector<std::string_view> pieces;
  tally expected;
};

struct counting_handler : json::default_handler {
  json::verdict value() {
    ++seen.values;
    return json::verdict::proceed;
  }
  json::verdict on_end(const json::location&, json::type) { return value(); }
  json::verdict on_boolean(const json::location&, bool) { return value(); }
  json::verdict on_null(const json::location&) { return value(); }
  json::verdict on_string(const json::location&, std::string_view whole) {
    seen.string_bytes += whole.size();
    return value();
  }
  json::verdict on_number(const json::location&, const json::number& amount) {
    seen.sum += amount.to_double();
    return value();
  }

  tally seen;
};

/// Times `assemble(pieces) -> tally`, for each piece.
template <class Assemble>
subject in_pieces(std::string document, const Assemble& assemble) {
  const auto input = std::make_shared<cut_document>(std::move(document));
  return {input->pieces.size(),
          [=] { return assemble(input->pieces).agrees_with(input->expected); }};
}

subject through_assembler(std::string document) {
  return in_pieces(std::move(document),
                   [assembler = std::make_shared<json::assembler>(),
                    text = std::make_shared<json::text_buffer>()](const auto& pieces) {
                     counting_handler handler;
                     assembler->reset();
                     text->clear();
                     for (const std::string_view piece : pieces) {
                       text->append(piece);
                       if (!assembler->feed(*text, handler)) return tally{};
                     }
                     return handler.seen;
                   });
}

subject through_parser(std::string document, std::optional<runnel::schema> shape = {}) {
  return in_pieces(
      std::move(document),
      [parser = std::make_shared<runnel::parser>(std::move(shape))](const auto& pieces) {
        tallying_handler handler;
        parser->reset();
        for (const std::string_view piece : pieces) parser->feed(piece, handler);
        return parser->finish(handler).value() ? handler.seen : tally{};
      });
}

/// Times `count(reads)`, which must come to `expected(body)`, for each SSE event.
template <class Count>
subject over_records(bool counts_text, const Count& count) {
  const std::string document = make_document(shape::records, megabyte);
  const auto input = std::make_shared<body>(make_events(document, 96));
  const std::size_t expected = counts_text ? document.size() : input->events();
  return {input->events(), [=] { return count(*input) == expected; }};
}

std::size_t frame(const body& response) {
  runnel::sse::framer framer{megabyte};
  runnel::sse::event event;
  std::size_t events = 0;
  for (std::string_view read : response.reads()) {
    while (framer.next(read, event) == runnel::sse::framer::status::event) ++events;
  }
  return events;
}

void compare_first_stages() {
  const auto peers = std::make_shared<peer_stack>();
  compare(
      "stage: SSE framing", "event", [] { return over_records(false, frame); }, "memchr",
      [=] {
        return over_records(false,
                            [=](const body& response) { return peers->split(response.reads()); });
      });
  const auto decoder =
      std::make_shared<runnel::decoder>(runnel::decoder_options{.format = runnel::formats::text});
  compare(
      "stage: framing and envelope", "event",
      [=] {
        return over_records(true, [=](const body& response) {
          tallying_handler handler;
          return decode(*decoder, response, handler) ? handler.seen.string_bytes : 0;
        });
      },
      "memchr + simdjson",
      [=] {
        return over_records(true,
                            [=](const body& response) { return peers->unwrap(response.reads()); });
      });
}

void compare_assemblers() {
  for (const shape of : {shape::records, shape::pretty_records, shape::prose, shape::numbers}) {
    compare(
        fmt::format("stage: assembler, {}", to_string(of)), "piece",
        [=] { return through_assembler(make_document(of, megabyte)); }, "Boost.JSON",
        [=] {
          return in_pieces(make_document(of, megabyte),
                           [peers = std::make_shared<peer_stack>()](const auto& pieces) {
                             return peers->assemble(pieces);
                           });
        });
  }
  compare(
      "stage: parser with a schema, records", "piece",
      [] {
        return through_parser(make_document(shape::records, megabyte), make_schema(shape::records));
      },
      "with none", [] { return through_parser(make_document(shape::records, megabyte)); });
}

void compare_sizes(const std::string& what, const std::function<std::string(std::size_t)>& make) {
  compare(
      "growth: 10 MB of " + what, "piece", [=] { return through_parser(make(10 * megabyte)); },
      "1 MB", [=] { return through_parser(make(megabyte)); });
}

const bool registered = [] {
  compare_first_stages();
  compare_assemblers();
  compare_sizes("records", [](std::size_t bytes) { return make_document(shape::records, bytes); });
  compare_sizes("one string", [](std::size_t bytes) {
    std::string text = "\"";
    while (text.size() < bytes) text += "a line of plain words that ends in an escape\\n";
    return text + '"';
  });
  compare_sizes("keys in one object", [](std::size_t bytes) {
    std::string text = "{";
    for (std::size_t i = 0; text.size() < bytes; ++i)
      text += fmt::format(R"("key {:07}":true,)", i);
    text.back() = '}';
    return text;
  });
  return true;
}();

}  // namespace
}  // namespace bench
