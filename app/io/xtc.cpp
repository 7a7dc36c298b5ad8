#include "app/io/xtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "app/io/encoder.hpp"
#include "app/io/xtc_packing.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

/// Fills bytes from their highest bit down.
class BitStream {
public:
    /// Takes up to 32 bits.
    void put(std::uint64_t value, int bits) {
        pending_ = pending_ << bits | value;
        for (pendingBits_ += bits; pendingBits_ >= 8; pendingBits_ -= 8) {
            bytes_.push_back(static_cast<char>(pending_ >> (pendingBits_ - 8)));
        }
    }

    /// Puts `digits` as one number in the mixed radix `radices`, lowest byte first.
    void putNumber(Int3 digits, Int3 radices, int bits) {
        JointNumber number =
            (static_cast<JointNumber>(digits.x) * radices.y + digits.y) * radices.z + digits.z;
        for (; bits > 0; bits -= 8, number >>= 8U) {
            put(static_cast<std::uint8_t>(number), std::min(bits, 8));
        }
    }

    std::string finish() && {
        put(0, (8 - pendingBits_) % 8);
        return std::move(bytes_);
    }

private:
    std::string bytes_;
    std::uint64_t pending_ = 0;
    int pendingBits_ = 0;
};

/// Encodes an atom in full: as its position within the bounding box of all atoms.
class FullCode {
public:
    explicit FullCode(const std::vector<Int3>& points) : lowest_(points.front()), highest_(points.front()) {
        for (const auto& [x, y, z] : points) {
            lowest_ = {std::min(lowest_.x, x), std::min(lowest_.y, y), std::min(lowest_.z, z)};
            highest_ = {std::max(highest_.x, x), std::max(highest_.y, y), std::max(highest_.z, z)};
        }
        extent_ = highest_ - lowest_ + Int3{1, 1, 1};
        jointBits_ = jointBitsFor(extent_.as<std::int64_t>());
    }

    void describe(Encoder& out) const {
        for (const int bound : {lowest_.x, lowest_.y, lowest_.z, highest_.x, highest_.y, highest_.z}) {
            out.int32(bound);
        }
    }

    void put(Int3 point, BitStream& stream) const {
        const Int3 place = point - lowest_;
        if (jointBits_ > 0) {
            stream.putNumber(place, extent_, jointBits_);
            return;
        }
        for (int axis = 0; axis < 3; ++axis) {
            stream.put(place[axis], std::bit_width(static_cast<unsigned>(extent_[axis])));
        }
    }

private:
    Int3 lowest_, highest_, extent_;
    int jointBits_ = 0;
};

/// Encodes a hop, the offset of an atom from a neighbour. The format lets a hop's bit width vary within a
/// frame, but a fixed width that spans a chemical bond packs about as well.
class HopCode {
public:
    explicit HopCode(double precision) {
        constexpr double kLongestBond = 0.16;  // nm
        constexpr int kMostBits = 56;
        while (bits_ < kMostBits && radix_ < 2 * kLongestBond * precision) {
            radix_ = hopRadix(++bits_);
        }
    }

    [[nodiscard]] int bits() const { return bits_; }

    [[nodiscard]] bool fits(Int3 hop) const {
        return std::max({std::abs(hop.x), std::abs(hop.y), std::abs(hop.z)}) < radix_ / 2;
    }

    void put(Int3 hop, BitStream& stream) const {
        const Int3 radices{radix_, radix_, radix_};
        stream.putNumber(hop + Int3{1, 1, 1} * (radix_ / 2), radices, bits_);
    }

private:
    int bits_ = kFewestHopBits, radix_ = hopRadix(kFewestHopBits);
};

/// Hop `index` of the chain that `points` start with. A chain visits its atoms in the order 1, 0, 2, 3 and so
/// on, so that both hops of a water are along its bonds.
Int3 hopOf(std::span<const Int3> points, int index) {
    return index == 0 ? points[0] - points[1] : points[index + 1] - points[index == 1 ? 0 : index];
}

std::string packChains(std::span<const Int3> points, const FullCode& full, const HopCode& hop) {
    constexpr int kMostHops = 8;
    BitStream stream;
    for (int previousHops = -1; !points.empty(); points = points.subspan(previousHops + 1)) {
        int hops = 0;
        while (hops < kMostHops && hops + 1 < std::ssize(points) && hop.fits(hopOf(points, hops))) {
            ++hops;
        }
        full.put(points[hops > 0 ? 1 : 0], stream);
        stream.put(hops != previousHops ? 1 : 0, 1);
        if (hops != previousHops) {
            stream.put(3 * hops + 1, 5);  // The remainder of 1 keeps the hops' width.
        }
        for (int index = 0; index < hops; ++index) {
            hop.put(hopOf(points, index), stream);
        }
        previousHops = hops;
    }
    return std::move(stream).finish();
}

Int3 roundToSteps(Double3 point, double precision) {
    const Double3 steps = point * precision;
    if (!(std::max({std::abs(steps.x), std::abs(steps.y), std::abs(steps.z)}) < 1e9)) {
        throw Error(
            ExitCode::RunFailed,
            fmt::format("compressed-x-precision = {:g} is too fine for a box of this size", precision));
    }
    return Double3{std::rint(steps.x), std::rint(steps.y), std::rint(steps.z)}.as<int>();
}

}  // namespace

std::string encodeXtcFrame(const Snapshot& snapshot, double time, double precision,
                           std::span<const std::uint8_t> groups) {
    constexpr std::uint32_t kMagic = 1995;
    const std::size_t atoms = groups.empty() ? snapshot.positions.size() : std::ranges::count(groups, 0);

    Encoder out;
    out.int32(kMagic);
    out.int32(atoms);
    out.int32(snapshot.step);
    out.float32(time);
    out.box(snapshot.box);
    out.int32(atoms);

    std::vector<Int3> points;
    points.reserve(atoms);
    for (std::size_t atom = 0; atom < snapshot.positions.size(); ++atom) {
        if (!groups.empty() && groups[atom] != 0) {
            continue;
        }
        const Double3 point = snapshot.box.toPoint(snapshot.positions[atom]);
        if (atoms <= kMostUnpackedAtoms) {
            out.vector(point);
        } else {
            points.push_back(roundToSteps(point, precision));
        }
    }
    if (!points.empty()) {
        const FullCode full(points);
        const HopCode hop(precision);
        out.float32(precision);
        full.describe(out);
        out.int32(hop.bits());
        out.string(packChains(points, full, hop));
    }
    return std::move(out.bytes);
}

}  // namespace lockstep
