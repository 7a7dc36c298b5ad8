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
// `oddLanes` work quad by quad, with two lanes of `a` and then two of `b`. `storeWhere` stores the lanes
// with a bit side by side and counts them, but may write a whole vector. `lookUpShort` takes indices below
// twice the width.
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
LOCKSTEP_HD int storeWhere(unsigned bits, Words words, std::uint32_t* to) {
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(bits, __m512i(words)));
    return __builtin_popcount(bits);
}
LOCKSTEP_HD Floats lookUpShort(const float* table, Words indices) {
    return _mm512_permutex2var_ps(_mm512_loadu_ps(table), __m512i(indices), _mm512_loadu_ps(table + 16));
}
LOCKSTEP_HD Floats lookUp(const float* table, Words indices) {
    return _mm512_mask_i32gather_ps(Floats{}, 0xFFFF, __m512i(indices), table, 4);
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
LOCKSTEP_HD Floats lookUpShort(const float* table, Words indices) {
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(table), __m256i(indices)),
                            _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), __m256i(indices)), Floats(indices << 28U));
}
LOCKSTEP_HD Floats lookUp(const float* table, Words indices) { return _mm256_i32gather_ps(table, __m256i(indices), 4); }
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
LOCKSTEP_HD Floats lookUp(const float* table, Words indices) {
    return Floats{table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
}
LOCKSTEP_HD Floats lookUpShort(const float* table, Words indices) { return lookUp(table, indices); }
LOCKSTEP_HD Floats joinQuads(const auto& quadAt) { return quadAt(0); }

#endif

#if LOCKSTEP_PACK_WIDTH < 16
// Every word is written, and the next overwrites one that is not kept: a branch would be a coin toss.
LOCKSTEP_HD int storeWhere(unsigned bits, Words words, std::uint32_t* to) {
    int count = 0;
    LOCKSTEP_UNROLL
    for (int lane = 0; lane < kPackWidth; ++lane) {
        to[count] = words[lane];
        count += static_cast<int>(bits >> lane & 1U);
    }
    return count;
}
#endif
// clang-format on

}  // namespace native
}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
