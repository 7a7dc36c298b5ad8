// Numbers that fill a vector register. A formula written for any number type takes them in place of `float`,
// and each lane then rounds exactly as a `float` would.
#pragma once

#include <array>

#include "kernels/simd/native.hpp"
#include "kernels/simd/quad.hpp"

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

/// What a comparison gives: all bits set in the lanes where it holds.
struct PackMask {
    native::Ints lanes;

    LOCKSTEP_HD static PackMask ofFirst(int count) { return {native::kLaneIndices < count}; }

    /// One bit a lane.
    [[nodiscard]] LOCKSTEP_HD unsigned bits() const { return native::bitsOf(lanes); }
    [[nodiscard]] LOCKSTEP_HD unsigned failingBits() const { return bits() ^ ((1U << kPackWidth) - 1); }
    [[nodiscard]] LOCKSTEP_HD bool holdsEverywhere() const { return failingBits() == 0; }

    LOCKSTEP_HD friend PackMask operator&&(PackMask a, PackMask b) { return {a.lanes & b.lanes}; }
};

/// Integers modulo 2^32.
struct WordPack {
    native::Words lanes{};

    WordPack() = default;
    LOCKSTEP_HD WordPack(native::Words words) : lanes(words) {}
    LOCKSTEP_HD WordPack(std::uint32_t word) : lanes(native::Words{} + word) {}

    LOCKSTEP_HD static WordPack load(const std::uint32_t* words) { return loadQuad<native::Words>(words); }
    LOCKSTEP_HD static WordPack countFrom(int first) { return native::Words(first + native::kLaneIndices); }

    /// Stores the lanes that have a bit side by side, and returns their number. `to` needs room for all
    /// lanes.
    LOCKSTEP_HD int storeWhere(unsigned bits, std::uint32_t* to) const {
        return native::storeWhere(bits, lanes, to);
    }

    LOCKSTEP_HD friend WordPack addWrapping(WordPack a, WordPack b) { return a.lanes + b.lanes; }
    LOCKSTEP_HD friend WordPack operator-(WordPack a, WordPack b) { return a.lanes - b.lanes; }
    LOCKSTEP_HD friend WordPack operator&(WordPack a, WordPack b) { return a.lanes & b.lanes; }
    LOCKSTEP_HD friend WordPack operator>>(WordPack a, unsigned bits) { return a.lanes >> bits; }
    LOCKSTEP_HD friend PackMask operator==(WordPack a, WordPack b) { return {a.lanes == b.lanes}; }
};

struct FloatPack {
    native::Floats lanes{};

    FloatPack() = default;
    LOCKSTEP_HD FloatPack(native::Floats floats) : lanes(floats) {}
    LOCKSTEP_HD FloatPack(float value) : lanes(value - native::Floats{}) {}

    LOCKSTEP_HD static FloatPack ofSigned(WordPack words) {
        return __builtin_convertvector(native::Ints(words.lanes), native::Floats);
    }

    [[nodiscard]] LOCKSTEP_HD WordPack bits() const { return native::Words(lanes); }

    LOCKSTEP_HD FloatPack operator-() const { return -lanes; }
    LOCKSTEP_HD FloatPack& operator+=(FloatPack b) { return *this = lanes + b.lanes; }
    LOCKSTEP_HD friend FloatPack operator+(FloatPack a, FloatPack b) { return a.lanes + b.lanes; }
    LOCKSTEP_HD friend FloatPack operator-(FloatPack a, FloatPack b) { return a.lanes - b.lanes; }
    LOCKSTEP_HD friend FloatPack operator*(FloatPack a, FloatPack b) { return a.lanes * b.lanes; }
    LOCKSTEP_HD friend FloatPack operator/(FloatPack a, FloatPack b) { return a.lanes / b.lanes; }
    LOCKSTEP_HD friend PackMask operator<(FloatPack a, FloatPack b) { return {a.lanes < b.lanes}; }
    LOCKSTEP_HD friend PackMask operator>(FloatPack a, FloatPack b) { return {a.lanes > b.lanes}; }

    LOCKSTEP_HD friend FloatPack select(PackMask condition, FloatPack a, FloatPack b) {
        return condition.lanes ? a.lanes : b.lanes;
    }
    LOCKSTEP_HD friend FloatPack fma(FloatPack a, FloatPack b, FloatPack c) {
        return native::fma(a.lanes, b.lanes, c.lanes);
    }
    LOCKSTEP_HD friend FloatPack fabs(FloatPack a) { return native::Floats((a.bits() & 0x7FFFFFFFU).lanes); }
    LOCKSTEP_HD friend FloatPack lesser(FloatPack a, FloatPack b) { return native::lesser(a.lanes, b.lanes); }
    LOCKSTEP_HD friend FloatPack sqrt(FloatPack a) { return native::sqrt(a.lanes); }
    /// To 2e-7. The processor's own estimate differs from model to model, and its divider is slow. So this
    /// takes a guess g from the bits, for which a g^2 lies between 3/4 and 27/32, and multiplies it by a
    /// polynomial that is 1 / sqrt(a g^2) there.
    LOCKSTEP_HD friend FloatPack fastInverseSqrt(FloatPack a) {
        constexpr float kCentre = 51.0F / 64;
        constexpr std::array kFactor{1.12022412F, -0.702884376F, 0.661538005F, -0.694169104F, 0.762340307F};
        const FloatPack guess = native::Floats((0x5F200000U - (a.bits() >> 1U)).lanes);
        return guess * evaluatePolynomial<4>(kFactor, fma(a * guess, guess, -kCentre));
    }
    LOCKSTEP_HD friend WordPack roundToInt32(FloatPack a) { return native::Words(native::round(a.lanes)); }
};

/// The longest table in which `lookUpShort` finds entries.
constexpr int kShortTable = 2 * kPackWidth;

/// `table[index]` in each lane. It reads `kShortTable` entries.
LOCKSTEP_HD FloatPack lookUpShort(const float* table, WordPack indices) {
    return native::lookUpShort(table, indices.lanes);
}

/// The same in a table of any `size`, with room for a multiple of `kShortTable` entries.
LOCKSTEP_HD FloatPack lookUp(const float* table, int size, WordPack indices) {
    constexpr int kMostParts = kPackWidth / 4 - 1;  // Beyond that, loading lane by lane is faster.
    if (size > kMostParts * kShortTable) {
        return native::lookUp(table, indices.lanes);
    }
    FloatPack found = lookUpShort(table, indices);
    for (int first = kShortTable; first < size; first += kShortTable) {
        found = select({native::Ints(indices.lanes) >= first}, lookUpShort(table + first, indices), found);
    }
    return found;
}

/// Transposes each square of four lanes by four packs.
LOCKSTEP_HD std::array<FloatPack, 4> transposeQuads(const std::array<FloatPack, 4>& rows) {
    using native::evenLanes, native::oddLanes;
    const native::Floats evenLow = evenLanes(rows[0].lanes, rows[1].lanes);
    const native::Floats evenHigh = evenLanes(rows[2].lanes, rows[3].lanes);
    const native::Floats oddLow = oddLanes(rows[0].lanes, rows[1].lanes);
    const native::Floats oddHigh = oddLanes(rows[2].lanes, rows[3].lanes);
    return {evenLanes(evenLow, evenHigh), evenLanes(oddLow, oddHigh), oddLanes(evenLow, evenHigh),
            oddLanes(oddLow, oddHigh)};
}

/// Adds up the quads of a pack, modulo 2^32.
LOCKSTEP_HD WordQuad sumOfQuads(WordPack words) {
    WordQuad total{};
    LOCKSTEP_UNROLL
    for (int lane = 0; lane < kPackWidth; lane += 4) {
        total +=
            WordQuad{words.lanes[lane], words.lanes[lane + 1], words.lanes[lane + 2], words.lanes[lane + 3]};
    }
    return total;
}

/// Four packs of words, turned into a record for each lane.
class LaneRecords {
public:
    LOCKSTEP_HD LaneRecords(WordPack a, WordPack b, WordPack c, WordPack d)
        : rows_(transposeQuads({native::Floats(a.lanes), native::Floats(b.lanes), native::Floats(c.lanes),
                                native::Floats(d.lanes)})) {}

    LOCKSTEP_HD WordQuad operator[](unsigned lane) const {
        return loadQuad<WordQuad>(reinterpret_cast<const char*>(&rows_[lane % 4]) +
                                  lane / 4 * sizeof(WordQuad));
    }

    /// Over all lanes, modulo 2^32.
    [[nodiscard]] LOCKSTEP_HD WordQuad sum() const {
        return sumOfQuads(addWrapping(addWrapping(rows_[0].bits(), rows_[1].bits()),
                                      addWrapping(rows_[2].bits(), rows_[3].bits())));
    }

private:
    std::array<FloatPack, 4> rows_;
};

/// Takes a record of four words for each lane from `addressOf(lane)`, and gives a pack for each word.
LOCKSTEP_HD std::array<FloatPack, 4> gatherFourWords(const auto& addressOf) {
    std::array<FloatPack, 4> rows;
    LOCKSTEP_UNROLL
    for (int row = 0; row < 4; ++row) {
        rows[row] = native::joinQuads([&](int lane) { return loadQuad<FloatQuad>(addressOf(lane + row)); });
    }
    return transposeQuads(rows);
}

/// The same for records of two words.
LOCKSTEP_HD std::array<FloatPack, 2> gatherTwoWords(const auto& addressOf) {
    using Records [[gnu::vector_size(16)]] = double;
    const auto twoFrom = [&](int lane) {
        double first = 0;
        double second = 0;
        std::memcpy(&first, addressOf(lane), sizeof first);
        std::memcpy(&second, addressOf(lane + 1), sizeof second);
        return FloatQuad(Records{first, second});
    };
    const native::Floats low = native::joinQuads(twoFrom);
    const native::Floats high = native::joinQuads([&](int lane) { return twoFrom(lane + 2); });
    return {native::evenLanes(low, high), native::oddLanes(low, high)};
}

}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
