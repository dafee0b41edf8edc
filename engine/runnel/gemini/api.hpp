#pragma once

#include <cstdint>

namespace runnel {

/// Gemini's two protocols.
enum class api : std::uint8_t { generate, interactions };

}  // namespace runnel
