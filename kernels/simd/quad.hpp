// Vectors of four numbers, which every processor has, for code that is compiled only once.
#pragma once

#include <cstring>

#include "kernels/core/arithmetic.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace lockstep {

using FloatQuad [[gnu::vector_size(16)]] = float;
using WordQuad [[gnu::vector_size(16)]] = std::uint32_t;

/// From any address.
template <class Quad>
LOCKSTEP_HD Quad loadQuad(const void* from) {
    Quad quad;
    std::memcpy(&quad, from, sizeof quad);
    return quad;
}

/// Adds to four integers at any address, modulo 2^32.
LOCKSTEP_HD void addQuad(void* to, WordQuad terms) {
    const WordQuad sums = loadQuad<WordQuad>(to) + terms;
    std::memcpy(to, &sums, sizeof sums);
}

LOCKSTEP_HD WordQuad roundQuad(FloatQuad a) {
#ifdef __SSE2__
    return WordQuad(_mm_cvtps_epi32(a));
#else
    const auto word = [&](int lane) { return static_cast<std::uint32_t>(roundToInt32(a[lane])); };
    return WordQuad{word(0), word(1), word(2), word(3)};
#endif
}

LOCKSTEP_HD float sumOfQuad(FloatQuad a) {
    const FloatQuad halves = a + FloatQuad{a[2], a[3], a[0], a[1]};
    return halves[0] + halves[1];
}

}  // namespace lockstep
