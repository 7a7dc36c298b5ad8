#include "app/io/trajectory_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>

#include "app/io/xtc_packing.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

std::uint64_t bigEndian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (const char byte : bytes) {
        value = value << 8U | static_cast<std::uint8_t>(byte);
    }
    return value;
}

}  // namespace

TrajectoryReader::TrajectoryReader(std::istream& stream, std::string name)
    : stream_(stream), name_(std::move(name)), size_(stream.seekg(0, std::ios::end).tellg()) {
    if (size_ <= 0 || !stream.seekg(0)) {
        throw Error(ExitCode::BadInput, fmt::format("{} is empty, or cannot be read", name_));
    }
}

std::optional<TrajectoryFrame> TrajectoryReader::next() {
    constexpr int kTrrMagic = 1993;
    constexpr int kXtcMagic = 1995;
    constexpr int kLargeXtcMagic = 2023;
    if (offset_ == size_) {
        return std::nullopt;
    }
    frameStart_ = offset_;
    const int magic = int32();
    const bool isKnown = magic == kTrrMagic || magic == kXtcMagic || magic == kLargeXtcMagic;
    if (!isKnown && frames_ == 0) {
        throw Error(ExitCode::BadInput, fmt::format("{} is neither a .trr nor an .xtc trajectory", name_));
    }
    require(isKnown, "it does not start as a frame does");
    TrajectoryFrame frame = magic == kTrrMagic ? readTrr() : readXtc(magic == kLargeXtcMagic);
    ++frames_;
    return frame;
}

TrajectoryFrame TrajectoryReader::readTrr() {
    // The header gives the bytes of ten blocks. Those that are not vectors are always empty.
    enum Block {
        Input,
        Energy,
        BoxRows,
        Virial,
        Pressure,
        Topology,
        Symbols,
        Positions,
        Velocities,
        Forces,
        Blocks
    };
    int32();
    bytes((std::int64_t{int32()} + 3) / 4 * 4);  // A label.
    std::array<std::int64_t, Blocks> sizes{};
    std::ranges::generate(sizes, [this] { return int32(); });
    TrajectoryFrame frame{.atoms = int32()};
    frame.step = static_cast<std::uint32_t>(int32());
    int32();
    require(frame.atoms > 0, "it has no atoms");
    // The precision shows only in the sizes.
    const std::int64_t perAtom = std::max({sizes[Positions], sizes[Velocities], sizes[Forces]}) / frame.atoms;
    const int width = frame.bytesPerReal = sizes[BoxRows] == 72 || perAtom == 24 ? 8 : 4;
    frame.time = real(width);
    real(width);  // Lambda.

    std::array<std::vector<Double3>, Blocks> blocks;
    for (int block = 0; block < Blocks; ++block) {
        const bool isMatrix = block >= BoxRows && block <= Pressure;
        const std::int64_t count = block >= Positions ? frame.atoms : (isMatrix ? 3 : 0);
        require(sizes[block] == 0 || sizes[block] == count * 3 * width,
                "a block's size does not fit its atoms");
        blocks[block] = vectors(sizes[block] > 0 ? count : 0, width);
    }
    std::ranges::copy(blocks[BoxRows], frame.box.begin());
    frame.positions = std::move(blocks[Positions]);
    frame.velocities = std::move(blocks[Velocities]);
    frame.forces = std::move(blocks[Forces]);
    return frame;
}

TrajectoryFrame TrajectoryReader::readXtc(bool hasLongSize) {
    TrajectoryFrame frame{.atoms = int32()};
    frame.step = static_cast<std::uint32_t>(int32());
    frame.time = real(4);
    std::ranges::copy(vectors(3, 4), frame.box.begin());
    require(frame.atoms > 0 && int32() == frame.atoms, "its two atom counts differ or are not positive");
    if (frame.atoms <= kMostUnpackedAtoms) {
        frame.positions = vectors(frame.atoms, 4);
        return frame;
    }
    const double precision = real(4);
    require(precision > 0, "its precision is not positive");
    frame.gridSpacing = 1 / precision;
    PackedPoints packed{frame.atoms, {int32(), int32(), int32()}, {int32(), int32(), int32()}, int32()};
    const auto size = static_cast<std::int64_t>(bigEndian(bytes(hasLongSize ? 8 : 4)));
    packed.bits = bytes(size);
    bytes(-size & 3);
    std::optional<std::vector<Double3>> points = unpackPoints(packed, frame.gridSpacing);
    require(points.has_value(), "its positions cannot be unpacked");
    frame.positions = std::move(*points);
    return frame;
}

std::string TrajectoryReader::bytes(std::int64_t count) {
    require(count >= 0, "a size is negative");
    if (count > size_ - offset_) {
        throw Error(
            ExitCode::BadInput,
            fmt::format("{} is truncated: it ends inside frame {}{}", name_, frames_ + 1,
                        frames_ > 0 ? fmt::format("; head -c {} keeps the whole frames", frameStart_) : ""));
    }
    std::string taken(count, '\0');
    require(!stream_.read(taken.data(), count).fail(), "it cannot be read");
    offset_ += count;
    return taken;
}

std::int32_t TrajectoryReader::int32() {
    return static_cast<std::int32_t>(bigEndian(bytes(4)));
}

double TrajectoryReader::real(int width) {
    return realAt(bytes(width).data(), width);
}

std::vector<Double3> TrajectoryReader::vectors(std::int64_t count, int width) {
    const std::string block = bytes(count * 3 * width);
    std::vector<Double3> values(count);
    for (const char* first = block.data(); Double3& value : values) {
        value = {realAt(first, width), realAt(first + width, width), realAt(first + 2 * width, width)};
        first += 3 * width;
    }
    return values;
}

double TrajectoryReader::realAt(const char* first, int width) const {
    const std::uint64_t bits = bigEndian({first, first + width});
    const double value =
        width == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    require(std::abs(value) <= FLT_MAX, "it holds an infinity or a NaN");
    return value;
}

void TrajectoryReader::require(bool condition, const char* problem) const {
    if (!condition) {
        throw Error(ExitCode::BadInput, fmt::format("frame {} of {}, from byte {}, is damaged: {}",
                                                    frames_ + 1, name_, frameStart_, problem));
    }
}

}  // namespace lockstep
