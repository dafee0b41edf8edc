#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/formats/format.hpp>
#include <runnel/formats/reader.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

/// All that a format's reader made of a text, in a form that cuts must not change.
struct reading {
  std::vector<std::string> values{};  ///< `path=text` for a scalar, `path{` and `path}` otherwise.
  std::string unfinished_text{};      ///< The pieces of a string that has not ended.
  bool pieces_match = true;           ///< Each string was the sum of its pieces, or had none.
  std::optional<runnel::fault> fault{};
  std::string value{};
  std::string partial{};

  bool operator==(const reading&) const = default;

  void add(const runnel::event& next) {
    using runnel::event_kind;
    const std::string path = next.path().to_string();
    if (next.kind() == event_kind::text) {
      unfinished_text += next.string();
    } else if (next.kind() != event_kind::value) {
      values.push_back(path + (next.kind() == event_kind::begin ? "{" : "}"));
    } else if (next.type() == runnel::json::type::string) {
      pieces_match &= unfinished_text.empty() || unfinished_text == next.string();
      unfinished_text.clear();
      values.push_back(path + "=" + runnel::json::quote(next.string()));
    } else {
      values.push_back(path + "=" + std::string{next.json()});
    }
  }
};

enum class ending : bool { cut_short, normal };

/// Resets the reader and gives it `text`, which is UTF-8, about `piece_bytes` at a time.
inline reading read_in_pieces(runnel::formats::reader& reader, std::string_view text,
                              std::size_t piece_bytes, ending end) {
  reading got;
  const auto on_event = [&](const runnel::event& next) { got.add(next); };
  const runnel::formats::event_sink sink{on_event};
  runnel::json::text_buffer buffer;
  reader.reset();
  bool proceeds = true;
  while (proceeds && !text.empty()) {
    std::size_t size = std::min(piece_bytes, text.size());
    while (size < text.size() && !runnel::json::starts_character(text[size])) ++size;
    buffer.append(text.substr(0, size));
    text.remove_prefix(size);
    proceeds = reader.read(buffer, sink);
  }
  if (proceeds && end == ending::normal && reader.finish(buffer, sink)) {
    got.value = reader.value(buffer);
  } else {
    got.fault = reader.fault();
    got.partial = reader.partial(buffer);
  }
  return got;
}
