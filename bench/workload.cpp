#include "workload.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <random>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>
#include <runnel/json/tree.hpp>

namespace bench {
namespace {

constexpr std::array words{
    "a",          "an",         "the",         "of",         "to",         "in",       "is",
    "on",         "by",         "and",         "for",        "was",        "with",     "that",
    "from",       "into",       "each",        "late",       "route",      "cargo",    "depot",
    "audit",      "batch",      "ledger",      "supply",     "margin",     "tenant",   "freight",
    "renewal",    "backlog",    "forecast",    "contract",   "schedule",   "approved", "warehouse",
    "inspection", "settlement", "maintenance", "reconciled", "outstanding"};
constexpr std::array foreign_words{"déjà", "Malmö", "Kraków", "–", "大阪", "отчёт", "£45", "📦"};
constexpr std::array states{"new", "under_review", "shipped", "lost"};

class author {
 public:
  explicit author(std::uint64_t seed) : random_(seed) {}

  std::string item(shape of, std::size_t index, std::size_t document_bytes) {
    if (of == shape::prose) return chapter(std::min<std::size_t>(document_bytes / 4, 16 * 1024));
    return of == shape::numbers ? measurement() : record(index);
  }

  int between(int low, int high) { return std::uniform_int_distribution{low, high}(random_); }

 private:
  double real(double low, double high) {
    return std::uniform_real_distribution{low, high}(random_);
  }
  const char* pick(const auto& from) { return from[random_() % from.size()]; }

  std::string phrase(int fewest, int most, std::string_view between_words = " ") {
    std::string text = pick(words);
    for (int more = between(fewest, most) - 1; more > 0; --more)
      text.append(between_words) += pick(words);
    return text;
  }

  std::string record(std::size_t index) {
    return fmt::format(
        R"({{"id":{},"title":"{}","state":"{}","cost":{:.2f},"urgent":{},"labels":["{}"],"remark":"{}"}})",
        index + 1, phrase(2, 3), pick(states), real(1, 900), between(0, 1) == 1,
        phrase(1, 3, R"(",")"), phrase(4, 12));
  }

  std::string chapter(std::size_t bytes) {
    std::string text;
    while (text.size() < bytes) {
      text += phrase(4, 11) + ' ';
      if (between(0, 3) == 0) text += fmt::format("{} ", pick(foreign_words));
      if (between(0, 3) == 0) text += fmt::format("\"{}\" ", phrase(1, 3));
      text += phrase(4, 11) + (between(0, 3) == 0 ? ".\n\n" : ". ");
    }
    return fmt::format(R"({{"title":"{}","text":{}}})", phrase(2, 5), runnel::json::quote(text));
  }

  std::string measurement() {
    std::array<int, 4> frame{};
    std::array<double, 8> vector{};
    for (int& edge : frame) edge = between(0, 1000);
    for (double& weight : vector) weight = real(-1, 1);
    return fmt::format(R"({{"state":"{}","frame":[{}],"confidence":{:.4f},"vector":[{:.6f}]}})",
                       pick(states), fmt::join(frame, ","), real(0, 1), fmt::join(vector, ","));
  }

  std::mt19937_64 random_;
};

std::string closed_object(std::string_view properties) {
  std::string required;
  const auto parsed = runnel::json::tree::parse(fmt::format("{{{}}}", properties)).value();
  for (const auto& member : parsed.members()) {
    required += (required.empty() ? "" : ",") + runnel::json::quote(member.key);
  }
  return fmt::format(
      R"({{"type":"object","properties":{{{}}},"required":[{}],"additionalProperties":false}})",
      properties, required);
}

}  // namespace

std::string_view to_string(shape of) {
  constexpr std::array names{"records", "pretty records", "prose", "numbers"};
  return names[static_cast<std::size_t>(of)];
}

std::uint64_t run_seed() {
  static const std::uint64_t seed = [] {
    const char* const named = std::getenv("RUNNEL_BENCH_SEED");
    return named != nullptr ? std::stoull(named) : std::random_device{}();
  }();
  return seed;
}

std::string make_document(shape of, std::size_t bytes, std::uint64_t variant) {
  // Indenting adds about three fifths.
  if (of == shape::pretty_records) {
    return runnel::json::tree::parse(make_document(shape::records, bytes * 5 / 8, variant))
        .value()
        .dump(2);
  }
  author model{run_seed() + variant};
  std::string text = R"({"items":[)";
  for (std::size_t index = 0; index == 0 || text.size() < bytes; ++index) {
    text.append(index == 0 ? "" : ",") += model.item(of, index, bytes);
  }
  return text + "]}";
}

runnel::schema make_schema(shape of) {
  const std::string state =
      fmt::format(R"("state":{{"type":"string","enum":["{}"]}})", fmt::join(states, R"(",")"));
  std::string item =
      R"("id":{"type":"integer","minimum":1},"title":{"type":"string"},)" + state + R"(,
      "cost":{"type":"number","minimum":0},"urgent":{"type":"boolean"},
      "labels":{"type":"array","items":{"type":"string"},"minItems":1,"maxItems":3},
      "remark":{"type":"string"})";
  if (of == shape::prose) item = R"("title":{"type":"string"},"text":{"type":"string"})";
  if (of == shape::numbers) {
    item = state + R"(,"frame":{"type":"array","minItems":4,"maxItems":4,
                                "items":{"type":"integer","minimum":0,"maximum":1000}},
        "confidence":{"type":"number","minimum":0,"maximum":1},
        "vector":{"type":"array","items":{"type":"number"}})";
  }
  return runnel::schema::compile(
             closed_object(R"("items":{"type":"array","items":)" + closed_object(item) + '}'))
      .value();
}

std::vector<std::string_view> cut(std::string_view text, std::size_t mean) {
  author knife{run_seed() + text.size()};
  const auto middle = static_cast<int>(mean);
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(
        runnel::json::first_bytes(text, knife.between(middle / 2, middle + middle / 2)));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

std::vector<std::string> make_events(const std::string& document, std::size_t mean,
                                     runnel::sim::envelope_options options) {
  options.piece_bytes = 2 * mean;
  options.seed += run_seed();
  for (const std::string_view piece : cut(document, mean)) {
    options.breaks.push_back(piece.data() + piece.size() - document.data());
  }
  return runnel::sim::write_events({.text = document}, std::move(options));
}

body::body(const std::vector<std::string>& events) {
  constexpr std::size_t read_size = 16 * 1024;
  constexpr std::size_t peers_padding = 64;
  for (const std::string& event : events) {
    bytes_.insert(bytes_.end(), event.begin(), event.end());
    event_sizes_.push_back(event.size());
  }
  const std::size_t size = bytes_.size();
  bytes_.resize(size + peers_padding);
  for (std::size_t at = 0; at < size; at += read_size) {
    reads_.emplace_back(bytes_.data() + at, std::min(read_size, size - at));
  }
}

void body::read_event_by_event() {
  reads_.clear();
  const char* at = bytes_.data();
  for (const std::size_t size : event_sizes_) at += reads_.emplace_back(at, size).size();
}

}  // namespace bench
