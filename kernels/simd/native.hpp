// The few vector operations that the compiler's own vector types lack, for each instruction set.
//
// A file that includes this is compiled once for each set, as one of the PACK_SOURCES in CMake. The inline
// namespace keeps the linker from mixing their code.
#pragma once

#include <cstring>

#include "kernels/core/arithmetic.hpp"
#include "kernels/simd/instruction_set.hpp"

#if LOCKSTEP_PACK_WIDTH > 4
#include <immintrin.h>
#endif

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

constexpr int kPackWidth = LOCKSTEP_PACK_WIDTH;
constexpr auto kPackSet = static_cast<InstructionSet>(kPackWidth);

namespace native {

using Floats [[gnu::vector_size(4 * kPackWidth)]] = float;
using Ints [[gnu::vector_size(4 * kPackWidth)]] = std::int32_t;
using Words [[gnu::vector_size(4 * kPackWidth)]] = std::uint32_t;

// A vector is a row of quads of four lanes. `joinQuads` takes them from `quadAt(first lane)`. `evenLanes` and
// `oddLanes` work quad by quad, with two lanes of `a` and then two of `b`.
// clang-format off
#if LOCKSTEP_PACK_WIDTH == 16

constexpr Ints kLaneIndices{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
// The unmasked forms of some of these draw false warnings from GCC 12.
LOCKSTEP_HD Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
LOCKSTEP_HD Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(0xFFFF, a); }
LOCKSTEP_HD Floats lesser(Floats a, Floats b) { return _mm512_maskz_min_ps(0xFFFF, a, b); }
LOCKSTEP_HD Ints round(Floats a) { return Ints(_mm512_maskz_cvtps_epi32(0xFFFF, a)); }
LOCKSTEP_HD Floats evenLanes(Floats a, Floats b) { return _mm512_shuffle_ps(a, b, 0x88); }
LOCKSTEP_HD Floats oddLanes(Floats a, Floats b) { return _mm512_shuffle_ps(a, b, 0xDD); }
LOCKSTEP_HD unsigned bitsOf(Ints mask) { return _mm512_movepi32_mask(__m512i(mask)); }
LOCKSTEP_HD Words loadWhere(Ints mask, const std::uint32_t* words) {
    return Words(_mm512_maskz_loadu_epi32(bitsOf(mask), words));
}
LOCKSTEP_HD Floats joinQuads(const auto& quadAt) {
    const Floats half = _mm512_insertf32x4(_mm512_zextps128_ps512(quadAt(0)), quadAt(4), 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(half, quadAt(8), 2), quadAt(12), 3);
}

#elif LOCKSTEP_PACK_WIDTH == 8

constexpr Ints kLaneIndices{0, 1, 2, 3, 4, 5, 6, 7};
LOCKSTEP_HD Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
LOCKSTEP_HD Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
LOCKSTEP_HD Floats lesser(Floats a, Floats b) { return _mm256_min_ps(a, b); }
LOCKSTEP_HD Ints round(Floats a) { return Ints(_mm256_cvtps_epi32(a)); }
LOCKSTEP_HD Floats evenLanes(Floats a, Floats b) { return _mm256_shuffle_ps(a, b, 0x88); }
LOCKSTEP_HD Floats oddLanes(Floats a, Floats b) { return _mm256_shuffle_ps(a, b, 0xDD); }
LOCKSTEP_HD unsigned bitsOf(Ints mask) { return _mm256_movemask_ps(Floats(mask)); }
LOCKSTEP_HD Words loadWhere(Ints mask, const std::uint32_t* words) {
    return Words(_mm256_maskload_epi32(reinterpret_cast<const int*>(words), __m256i(mask)));
}
LOCKSTEP_HD Floats joinQuads(const auto& quadAt) { return _mm256_set_m128(quadAt(4), quadAt(0)); }

#else

constexpr Ints kLaneIndices{0, 1, 2, 3};
LOCKSTEP_HD Floats fma(Floats a, Floats b, Floats c) {
    return Floats{std::fma(a[0], b[0], c[0]), std::fma(a[1], b[1], c[1]), std::fma(a[2], b[2], c[2]),
                  std::fma(a[3], b[3], c[3])};
}
LOCKSTEP_HD Floats sqrt(Floats a) {
    return Floats{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])};
}
LOCKSTEP_HD Floats lesser(Floats a, Floats b) { return a < b ? a : b; }
LOCKSTEP_HD Ints round(Floats a) {
    return Ints{roundToInt32(a[0]), roundToInt32(a[1]), roundToInt32(a[2]), roundToInt32(a[3])};
}
LOCKSTEP_HD Floats evenLanes(Floats a, Floats b) { return Floats{a[0], a[2], b[0], b[2]}; }
LOCKSTEP_HD Floats oddLanes(Floats a, Floats b) { return Floats{a[1], a[3], b[1], b[3]}; }
LOCKSTEP_HD unsigned bitsOf(Ints mask) { return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8); }
LOCKSTEP_HD Words loadWhere(Ints mask, const std::uint32_t* words) {
    return Words{mask[0] ? words[0] : 0, mask[1] ? words[1] : 0, mask[2] ? words[2] : 0, mask[3] ? words[3] : 0};
}
LOCKSTEP_HD Floats joinQuads(const auto& quadAt) { return quadAt(0); }

#endif
// clang-format on

}  // namespace native
}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
