#include "app/io/xtc_packing.hpp"

#include <bit>
#include <string_view>

namespace lockstep {
namespace {

using Point = Vec3<std::int64_t>;

/// Reads bits, from each byte's highest down. Past the end it gives zeros.
class BitSource {
public:
    explicit BitSource(std::string_view bytes) : bytes_(bytes) {}

    [[nodiscard]] bool ranOut() const { return next_ > bytes_.size(); }

    /// Reads up to 33 bits.
    std::int64_t take(int bits) {
        for (; pendingBits_ < bits; pendingBits_ += 8, ++next_) {
            pending_ =
                pending_ << 8U | (next_ < bytes_.size() ? static_cast<std::uint8_t>(bytes_[next_]) : 0U);
        }
        pendingBits_ -= bits;
        return static_cast<std::int64_t>(pending_ >> pendingBits_ & ((std::uint64_t{1} << bits) - 1));
    }

    /// The digits of one number in the mixed radix `radices`, stored lowest byte first.
    Point takeNumber(Point radices, int bits) {
        JointNumber number = 0;
        for (int shift = 0; shift < bits; shift += 8) {
            number |= static_cast<JointNumber>(take(std::min(bits - shift, 8))) << shift;
        }
        const JointNumber upper = number / radices.z;
        return Vec3<JointNumber>{upper / radices.y % radices.x, upper % radices.y, number % radices.z}
            .as<std::int64_t>();
    }

    Point takePlace(Point extent, int jointBits) {
        const auto along = [this](std::uint64_t places) { return take(std::bit_width(places)); };
        return jointBits > 0 ? takeNumber(extent, jointBits)
                             : Point{along(extent.x), along(extent.y), along(extent.z)};
    }

private:
    std::string_view bytes_;
    std::size_t next_ = 0;
    std::uint64_t pending_ = 0;
    int pendingBits_ = 0;
};

}  // namespace

std::optional<std::vector<Double3>> unpackPoints(const PackedPoints& packed, double spacing) {
    constexpr int kMostHopBits = 72;
    constexpr int kMostPointsInByte = 4;
    const Point lowest = packed.lowest.as<std::int64_t>();
    const Point extent = packed.highest.as<std::int64_t>() - lowest + Point{1, 1, 1};
    if (std::min({extent.x, extent.y, extent.z}) < 1 ||
        packed.count > kMostPointsInByte * std::ssize(packed.bits) || packed.hopBits < 0 ||
        packed.hopBits > kMostHopBits + 1) {
        return std::nullopt;
    }
    const int jointBits = jointBitsFor(extent);
    BitSource source(packed.bits);
    std::vector<Double3> points;
    points.reserve(packed.count);
    int hops = 0;
    for (std::int64_t hopBits = packed.hopBits; std::ssize(points) < packed.count;) {
        Point previous = lowest + source.takePlace(extent, jointBits);
        points.push_back(previous.as<double>() * spacing);
        int widening = 0;  // Of the hops of the chains after this one.
        if (source.take(1) != 0) {
            const auto code = static_cast<int>(source.take(5));
            hops = code / 3;
            widening = code % 3 - 1;
        }
        if (source.ranOut() || std::ssize(points) + hops > packed.count ||
            (hops > 0 && (hopBits < kFewestHopBits || hopBits > kMostHopBits))) {
            return std::nullopt;
        }
        const std::int64_t radix = hops > 0 ? hopRadix(hopBits) : 0;
        for (int hop = 0; hop < hops; ++hop) {
            previous += source.takeNumber({radix, radix, radix}, hopBits) - Point{1, 1, 1} * (radix / 2);
            // The first hop leads back to the atom before the one in full.
            points.insert(points.end() - (hop == 0 ? 1 : 0), previous.as<double>() * spacing);
        }
        hopBits += widening;
    }
    return source.ranOut() ? std::nullopt : std::optional(std::move(points));
}

}  // namespace lockstep
