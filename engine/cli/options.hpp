#pragma once

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <chrono>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cli/console.hpp>

namespace CLI {
class App;
}

namespace runnel::cli {

/// Each reads an option's value, or throws a `usage_error` that says what is wanted.
inline void read_value(const std::string& text, std::string& target) { target = text; }

template <class Number>
  requires std::is_arithmetic_v<Number>
void read_value(const std::string& text, Number& target) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, target);
  if (error == std::errc::result_out_of_range) throw usage_error{"a smaller number"};
  if (error != std::errc{} || stop != end || text.find_first_of("nN") != std::string::npos) {
    throw usage_error{std::unsigned_integral<Number> ? "a whole number, 0 or more"
                      : std::integral<Number>        ? "a whole number"
                                                     : "a number"};
  }
}

template <class Count, class Period>
void read_value(const std::string& text, std::chrono::duration<Count, Period>& target) {
  double seconds = 0;
  read_value(text, seconds);
  if (seconds < 0 || seconds > 1e9) throw usage_error{"a number of seconds, such as 30 or 0.25"};
  const std::chrono::duration<double> exact{seconds};
  target = std::chrono::ceil<std::chrono::duration<Count, Period>>(
      std::chrono::round<std::chrono::nanoseconds>(exact));
}

template <class Value>
void read_value(const std::string& text, std::optional<Value>& target) {
  read_value(text, target.emplace());
}

template <class Value>
void read_value(const std::string& text, std::vector<Value>& target) {
  read_value(text, target.emplace_back());
}

/// The words that an option takes, with their meanings.
template <class Value>
using choices = std::vector<std::pair<std::string, Value>>;

/// Declares a subcommand's options. It keeps CLI11, which is slow to compile, in one file.
/// A name with no dash is a positional argument. A vector's option can be repeated.
class options {
 public:
  explicit options(CLI::App& app) : app_(&app) {}

  /// The heading under which the options that follow are listed.
  void section(std::string heading) { section_ = std::move(heading); }

  void example(const std::string& command_lines);
  void flag(const std::string& names, bool& target, const std::string& help);

  template <class Target>
  void value(const std::string& names, const std::string& label, Target& target,
             const std::string& help) {
    add(names, label, help, is_list<Target>,
        [&target](const std::string& text) { read_value(text, target); });
  }

  /// For a count that must be at least 1.
  template <class Target>
  void positive(const std::string& names, Target& target, const std::string& help) {
    add(names, "N", help, false, [&target](const std::string& text) {
      read_value(text, target);
      if (target <= 0U) throw usage_error{"a number above 0"};
    });
  }

  template <class Target, class Value>
  void choice(const std::string& names, Target& target, choices<Value> words,
              const std::string& help) {
    std::string listed;
    for (const auto& word : words) listed += (listed.empty() ? "" : ", ") + word.first;
    add(names, "WORD", fmt::format("{} [{}]", help, listed), is_list<Target>,
        [&target, listed, words = std::move(words)](const std::string& text) {
          const auto found = std::ranges::find(words, text, [](auto& word) { return word.first; });
          if (found == words.end()) throw usage_error{"one of " + listed};
          if constexpr (is_list<Target>) {
            target.push_back(found->second);
          } else {
            target = found->second;
          }
        });
  }

 private:
  template <class Target>
  static constexpr bool is_list = requires(Target list) { list.emplace_back(); };

  void add(const std::string& names, const std::string& label, const std::string& help,
           bool repeats, std::function<void(const std::string&)> read);

  CLI::App* app_;
  std::string section_ = "Options";
};

}  // namespace runnel::cli
