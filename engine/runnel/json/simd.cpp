#include <runnel/json/simd.hpp>

#include <array>
#include <bit>
#include <cstring>

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runnel/json/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace runnel::json::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint64_t;
using std::uint8_t;

static_assert(std::endian::native == std::endian::little, "masks are read as bytes and as words");

// Scalable vectors have no size at compile time, so they use their lowest 16 bytes.
using byte_lanes = hn::CappedTag<uint8_t, HWY_HAVE_SCALABLE ? 16 : block_size>;
constexpr byte_lanes bytes;
constexpr size_t lanes = hn::MaxLanes(bytes);

const uint8_t* as_bytes(const char* text) { return reinterpret_cast<const uint8_t*>(text); }

template <class Lanes = byte_lanes>
HWY_INLINE auto load(const char* text) {
  return hn::LoadU(Lanes{}, as_bytes(text));
}

template <class Vector>
HWY_INLINE auto is(Vector text, uint8_t c) {
  return hn::Eq(text, hn::Set(hn::DFromV<Vector>{}, c));
}

HWY_INLINE auto at_most(hn::Vec<byte_lanes> text, uint8_t c) {
  return is(hn::SaturatedSub(text, hn::Set(bytes, c)), 0);
}

HWY_INLINE uint64_t bits(hn::Mask<byte_lanes> mask) {
  uint64_t word = 0;
  hn::StoreMaskBits(bytes, mask, reinterpret_cast<uint8_t*>(&word));
  return word;
}

HWY_INLINE auto mask_of(uint64_t word) {
  return hn::LoadMaskBits(bytes, reinterpret_cast<const uint8_t*>(&word));
}

/// What a string's block holds, one bit for each byte.
struct string_block {
  uint64_t quote = 0;
  uint64_t backslash = 0;
  uint64_t control = 0;
  uint64_t letter_n = 0;
  uint64_t ascii = 0;
};

HWY_INLINE string_block survey(const char* block) {
  string_block found;
#pragma GCC unroll 4
  for (size_t at = 0; at < block_size; at += lanes) {
    const auto text = load(block + at);
    found.quote |= bits(is(text, '"')) << at;
    found.backslash |= bits(is(text, '\\')) << at;
    found.control |= bits(at_most(text, 0x1F)) << at;
    found.letter_n |= bits(is(text, 'n')) << at;
    found.ascii |= bits(at_most(text, 0x7F)) << at;
  }
  return found;
}

/// The backslashes that begin an escape: the first, third, fifth... of each run.
HWY_INLINE uint64_t escape_starts(uint64_t backslash) {
  constexpr uint64_t even = 0x5555'5555'5555'5555;
  const uint64_t run_starts = backslash & ~(backslash << 1);
  // Adding a run's first bit carries through the run and clears it.
  const uint64_t runs_from_odd = backslash & (backslash + (run_starts & even));
  return backslash & (even ^ runs_from_odd);
}

HWY_INLINE auto with_newlines(const char* text, uint64_t newlines) {
  return hn::IfThenElse(mask_of(newlines), hn::Set(bytes, '\n'), load(text));
}

// `copy_unescaped` copies a block without the bytes that are `dropped`, and with `newlines` put in.
#if HWY_TARGET <= HWY_AVX3_DL || HWY_TARGET == HWY_SCALAR  // Where compressing is one step.
HWY_INLINE void copy_unescaped(const char* block, uint64_t newlines, uint64_t dropped, char* out) {
  for (size_t at = 0; at < block_size; at += lanes) {
    const auto kept = mask_of(~dropped >> at);
    hn::StoreU(hn::Compress(with_newlines(block + at, newlines >> at), kept), bytes,
               reinterpret_cast<uint8_t*>(out));
    out += hn::CountTrue(bytes, kept);
  }
}
#else
/// For each set of bytes to drop from a group of eight, the places of those that stay.
constexpr auto survivors = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t dropped = 0; dropped < table.size(); ++dropped) {
    size_t kept = 0;
    for (uint8_t at = 0; at < 8; ++at) {
      if ((dropped >> at & 1) == 0) table[dropped][kept++] = at;
    }
  }
  return table;
}();

HWY_INLINE void copy_unescaped(const char* block, uint64_t newlines, uint64_t dropped, char* out) {
  std::array<uint8_t, block_size> patched;
#pragma GCC unroll 4
  for (size_t at = 0; at < block_size; at += lanes) {
    hn::StoreU(with_newlines(block + at, newlines >> at), bytes, &patched[at]);
  }
  constexpr hn::CappedTag<uint8_t, 8> group;
#pragma GCC unroll 8
  for (size_t at = 0; at < block_size; at += 8) {
    const uint64_t here = dropped >> at & 0xFF;
    const auto order = hn::LoadU(group, survivors[here].data());
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(group, &patched[at]), order), group,
               reinterpret_cast<uint8_t*>(out));
    out += 8 - hwy::PopCount(here);
  }
}
#endif

void classify(const char* text, size_t blocks, uint64_t* string_stops, uint64_t* solid) {
  for (size_t block = 0; block < blocks; ++block, text += block_size) {
    uint64_t stops = 0;
    uint64_t spaces = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < block_size; at += lanes) {
      const auto v = load(text + at);
      stops |= bits(hn::Or(hn::Or(is(v, '"'), is(v, '\\')), at_most(v, 0x1F))) << at;
      spaces |= bits(hn::Or(hn::Or(is(v, ' '), is(v, '\n')), hn::Or(is(v, '\r'), is(v, '\t'))))
                << at;
    }
    string_stops[block] = stops;
    solid[block] = ~spaces;
  }
}

/// What is too short for a vector goes to a narrower one, and only the last few bytes to a loop.
template <class Lanes>
HWY_INLINE const char* find_line_end_by(Lanes tag, const char* at, const char* end) {
  constexpr size_t width = hn::MaxLanes(tag);
  for (; static_cast<size_t>(end - at) >= width; at += width) {
    const auto text = load<Lanes>(at);
    const auto found = hn::FindFirstTrue(tag, hn::Or(is(text, '\r'), is(text, '\n')));
    if (found >= 0) return at + found;
  }
  if constexpr (width > 8) return find_line_end_by(hn::CappedTag<uint8_t, width / 2>{}, at, end);
  while (at != end && *at != '\r' && *at != '\n') ++at;
  return at;
}

const char* find_line_end(const char* at, const char* end) {
  return find_line_end_by(bytes, at, end);
}

unescaped_run unescape_run(const char* in, const char* end, char* out, bool& non_ascii) {
  std::array<char, block_size> tail;
  // Blocks follow at a fixed stride, so that loading one need not wait for the last one's masks.
  for (uint64_t carried_escape = 0;; in += block_size) {
    const char* block = in;
    if (const auto left = static_cast<size_t>(end - in); HWY_UNLIKELY(left < block_size)) {
      tail.fill('\0');  // A NUL stops the run, as any control character does.
      block = static_cast<const char*>(std::memcpy(tail.data(), in, left));
    }
    const string_block found = survey(block);
    const uint64_t starts = escape_starts(found.backslash & ~carried_escape);
    const uint64_t escaped = starts << 1 | carried_escape;
    const uint64_t hard = escaped & ~(found.quote | found.backslash | found.letter_n);
    if (HWY_UNLIKELY((hard & 1) != 0)) return {in - 1, out};
    const uint64_t stops = (found.quote & ~escaped) | found.control | hard >> 1;
    const uint64_t before_stop = (stops - 1) & ~stops;
    const uint64_t dropped = starts & before_stop;
    non_ascii |= (~found.ascii & before_stop) != 0;

    if ((dropped | carried_escape) == 0) {
      std::memcpy(out, block, block_size);
    } else {
      copy_unescaped(block, escaped & found.letter_n, dropped, out);
    }
    out += hwy::PopCount(before_stop & ~starts);
    if (stops != 0) return {in + hwy::PopCount(before_stop), out};
    carried_escape = starts >> 63;
  }
}

template <class Lanes>
HWY_INLINE bool within_by(Lanes tag, const char* text, const char* lowest, const char* spread,
                          size_t size) {
  constexpr size_t width = hn::MaxLanes(tag);
  if constexpr (width > 1) {
    if (size < width)
      return within_by(hn::CappedTag<uint8_t, width / 2>{}, text, lowest, spread, size);
  }
  // The last vector overlaps the one before it, so nothing beyond `size` is read.
  auto excess = hn::Zero(tag);
  for (size_t next = 0; next < size; next += width) {
    const size_t at = HWY_MIN(next, size - width);
    const auto above_lowest = hn::Sub(load<Lanes>(text + at), load<Lanes>(lowest + at));
    excess = hn::Or(excess, hn::SaturatedSub(above_lowest, load<Lanes>(spread + at)));
  }
  return hn::AllTrue(tag, is(excess, 0));
}

bool within(const char* text, const char* lowest, const char* spread, size_t size) {
  return within_by(bytes, text, lowest, spread, size);
}

}  // namespace
}  // namespace runnel::json::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace runnel::json::simd {

HWY_EXPORT(classify);
HWY_EXPORT(find_line_end);
HWY_EXPORT(unescape_run);
HWY_EXPORT(within);

void classify(const char* text, std::size_t blocks, std::uint64_t* string_stops,
              std::uint64_t* solid) {
  HWY_DYNAMIC_DISPATCH(classify)(text, blocks, string_stops, solid);
}

const char* find_line_end(const char* at, const char* end) {
  return HWY_DYNAMIC_DISPATCH(find_line_end)(at, end);
}

unescaped_run unescape_run(const char* in, const char* end, char* out, bool& non_ascii) {
  return HWY_DYNAMIC_DISPATCH(unescape_run)(in, end, out, non_ascii);
}

bool within(const char* text, const char* lowest, const char* spread, std::size_t size) {
  return HWY_DYNAMIC_DISPATCH(within)(text, lowest, spread, size);
}

}  // namespace runnel::json::simd
#endif
