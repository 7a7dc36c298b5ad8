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

    LOCKSTEP_HD friend PackMask operator&&(PackMask a, PackMask b) { return {a.lanes & b.lanes}; }
};

/// Integers modulo 2^32.
struct WordPack {
    native::Words lanes{};

    WordPack() = default;
    LOCKSTEP_HD WordPack(native::Words words) : lanes(words) {}
    LOCKSTEP_HD WordPack(std::uint32_t word) : lanes(native::Words{} + word) {}

    /// Reads at most `count` words. Spare lanes repeat the first.
    LOCKSTEP_HD static WordPack load(const std::uint32_t* words, int count) {
        const native::Ints wanted = PackMask::ofFirst(count).lanes;
        return wanted ? native::loadWhere(wanted, words) : WordPack(*words).lanes;
    }

    /// `count` successive numbers. Spare lanes repeat the first.
    LOCKSTEP_HD static WordPack countFrom(int first, int count) {
        return native::Words(first + (native::kLaneIndices & PackMask::ofFirst(count).lanes));
    }

    [[nodiscard]] LOCKSTEP_HD std::int32_t signedSum() const {
        std::uint32_t total = 0;
        for (int lane = 0; lane < kPackWidth; ++lane) {
            total += lanes[lane];
        }
        return static_cast<std::int32_t>(total);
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

    [[nodiscard]] LOCKSTEP_HD float sum() const {
        float total = 0;
        for (int lane = 0; lane < kPackWidth; ++lane) {
            total += lanes[lane];
        }
        return total;
    }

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
    /// Divides by the square root, because the processor's fast estimate differs from model to model.
    LOCKSTEP_HD friend FloatPack fastInverseSqrt(FloatPack a) { return 1 / native::sqrt(a.lanes); }
    LOCKSTEP_HD friend WordPack roundToInt32(FloatPack a) { return native::Words(native::round(a.lanes)); }
};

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
