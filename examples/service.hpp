#pragma once

#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include <runnel/client/settings.hpp>
#include <runnel/sim/server.hpp>

/// Gemini if the environment has a key, and otherwise a simulator that follows `script`.
class service {
 public:
  explicit service(runnel::sim::script script) {
    if (!settings_.api_key.empty()) return;
    std::cerr << "GEMINI_API_KEY is not set, so a simulator answers.\n";
    simulator_.emplace(std::move(script));
    settings_ = {.api_key = "dummy", .base_url = simulator_->url()};
  }

  /// The simulator always writes `text`, at a pace that one can watch.
  explicit service(std::string text)
      : service(runnel::sim::always({.answer = {.text = std::move(text)},
                                     .piece_bytes = 8,
                                     .pace = std::chrono::milliseconds{20}})) {}

  [[nodiscard]] const runnel::settings& settings() const { return settings_; }

 private:
  runnel::settings settings_ = runnel::settings::from_environment();
  std::optional<runnel::sim::server> simulator_;
};
