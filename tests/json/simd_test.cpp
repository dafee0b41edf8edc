#include <hwy/targets.h>

#include <optional>
#include <random>

#include <runnel/json/characters.hpp>
#include <runnel/json/escape.hpp>
#include <runnel/json/simd.hpp>
#include <runnel/json/text.hpp>
#include <support/catch.hpp>

namespace {

namespace json = runnel::json;

/// Runs `check` once on each instruction set that was compiled and that this CPU has.
void on_every_target(void (*check)(std::mt19937&)) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    CAPTURE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    std::mt19937 random{1};
    check(random);
  }
  hwy::SetSupportedTargetsForTest(0);
}

std::string random_bytes(std::mt19937& random, std::size_t size) {
  std::string bytes(size, ' ');
  for (char& c : bytes)
    c = random() % 4 == 0 ? "\"\\ \t\r\n"[random() % 6] : static_cast<char>(random());
  return bytes;
}

std::optional<std::string> unescape(std::string_view content) {
  const std::vector<char> exact(content.begin(), content.end());
  json::text_buffer out;
  json::unescaper unescaper;
  if (unescaper.append(exact.data(), exact.data() + exact.size(), out) == nullptr)
    return std::nullopt;
  return std::string{out.view()};
}

}  // namespace

TEST_CASE("each target marks string stops and solid bytes as a plain loop does") {
  on_every_target([](std::mt19937& random) {
    constexpr std::size_t blocks = 200;
    const std::string text = random_bytes(random, blocks * json::simd::block_size);
    std::vector<std::uint64_t> stops(blocks);
    std::vector<std::uint64_t> solid(blocks);
    auto want_stops = stops;
    auto want_solid = solid;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const auto c = static_cast<unsigned char>(text[at]);
      want_stops[at / 64] |= std::uint64_t{c == '"' || c == '\\' || c < ' '} << at % 64;
      want_solid[at / 64] |= std::uint64_t{c != ' ' && c != '\t' && c != '\r' && c != '\n'}
                             << at % 64;
    }
    json::simd::classify(text.data(), blocks, stops.data(), solid.data());
    CHECK(stops == want_stops);
    CHECK(solid == want_solid);
  });
}

TEST_CASE("each target finds a line end at any place") {
  on_every_target([](std::mt19937&) {
    for (std::size_t at = 0; at <= 150; ++at) {
      std::vector<char> text(150, 'x');
      if (at < text.size()) text[at] = at % 2 == 0 ? '\r' : '\n';
      CHECK(json::simd::find_line_end(text.data(), text.data() + text.size()) == text.data() + at);
    }
  });
}

TEST_CASE("each target notices one byte out of range at any place and length") {
  on_every_target([](std::mt19937&) {
    for (const std::size_t size : {1, 2, 7, 15, 16, 31, 33, 64, 65, 130}) {
      const std::vector<char> lowest(size, '0');
      const std::vector<char> spread(size, 9);
      for (std::size_t at = 0; at < size; ++at) {
        for (const char c : {'/', '0', '9', ':', '\xB0'}) {
          std::vector<char> text(size, '5');
          text[at] = c;
          CHECK(json::simd::within(text.data(), lowest.data(), spread.data(), size) ==
                (c == '0' || c == '9'));
        }
      }
    }
  });
}

TEST_CASE("each target unescapes any mix of escapes wherever blocks and windows end") {
  on_every_target([](std::mt19937& random) {
    const std::vector<std::pair<std::string, std::string>> spellings{
        {"n", "n"},          {"plain words ", "plain words "},
        {R"(\\)", "\\"},     {R"(\")", "\""},
        {R"(\n)", "\n"},     {R"(\t)", "\t"},
        {R"(\/)", "/"},      {R"(\u003c)", "<"},
        {R"(\u6F22)", "漢"}, {R"(\ud83d\ude00)", "😀"},
        {"é", "é"}};
    for (int round = 0; round < 1500; ++round) {
      std::string written;
      std::string meant;
      const std::size_t variety = 1 + random() % spellings.size();
      for (std::size_t left = round % 100 == 0 ? 4000 : random() % 90; left > 0; --left) {
        const auto& [spelled, character] = spellings[random() % variety];
        written += spelled;
        meant += character;
      }
      CAPTURE(written);
      REQUIRE(unescape(written + R"(", "next": "\n")") == meant);
      REQUIRE(unescape(written) == std::nullopt);
    }
  });
}

TEST_CASE("each target refuses a malformed string at any offset") {
  on_every_target([](std::mt19937&) {
    for (const char* const flaw :
         {"\n", R"(\x)", R"(\u12g4)", R"(\ude00)", R"(\ud83dx)", R"(\ud83d\n)", "\xC3", "\xFF"}) {
      for (std::size_t offset = 0; offset < 70; ++offset) {
        CHECK(unescape(std::string(offset, 'a') + flaw + '"') == std::nullopt);
      }
    }
  });
}

TEST_CASE("the valid prefix of a text ends before its first bad byte") {
  std::string text;
  for (int i = 0; i < 40; ++i) {
    text += std::array{"a", "é", "漢", "😀"}[i * 7 % 4];
    CHECK(json::utf8_prefix(text) == text.size());
    CHECK(json::utf8_prefix((text + "\xE6\xBC").append(text)) == text.size());
    CHECK(json::utf8_prefix(text + "\x80\x80\x80\x80\x80") == text.size());
  }
}

TEST_CASE("quoting escapes each byte that needs it at any place in a word") {
  const std::vector<std::pair<std::string, std::string>> spellings{{"\"", R"(\")"},
                                                                   {"\\", R"(\\)"},
                                                                   {"\n", R"(\n)"},
                                                                   {"\x1F", R"(\u001f)"},
                                                                   {"\x7F", R"(\u007f)"},
                                                                   {"\xC2\x9B", R"(\u009b)"},
                                                                   {"\xC2\xA0", "\xC2\xA0"},
                                                                   {" ", " "},
                                                                   {"~", "~"}};
  for (const auto& [character, spelled] : spellings) {
    for (std::size_t at = 0; at <= 17; ++at) {
      const auto with = [&](const std::string& middle) {
        return std::string(17, 'x').insert(at, middle);
      };
      CHECK(json::quote(with(character)) == '"' + with(spelled) + '"');
    }
  }
}

TEST_CASE("each byte that is not UTF-8 becomes one replacement character") {
  std::string text;
  for (int i = 0; i < 300; ++i) {
    text += std::array{"a", "é", "漢", "😀"}[i * 7 % 4];
    CHECK(json::readable((text + "\xFF\xE6").append(text)) == (text + "\uFFFD\uFFFD").append(text));
  }
}
