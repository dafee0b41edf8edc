#pragma once

#include <filesystem>

#include <runnel/base/expected.hpp>
#include <runnel/gemini/history.hpp>

namespace runnel {

/// A file that does not exist is an empty history.
[[nodiscard]] expected<history> load_history(const std::filesystem::path& file);

/// Replaces the file atomically: after a crash or a failure it holds the old history or the new.
/// It keeps its permissions, and a new file is private to its owner. A symbolic link stays, and
/// its target is replaced.
[[nodiscard]] expected<void> save_history(const std::filesystem::path& file, const history& turns);

}  // namespace runnel
