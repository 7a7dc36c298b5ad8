#include "app/io/tpr/tpr.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/io/input_file.hpp"
#include "app/io/tpr/header.hpp"
#include "app/io/tpr/refusals.hpp"
#include "app/io/tpr/settings.hpp"
#include "app/io/tpr/topology.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/hash.hpp"

namespace lockstep {
namespace {

/// A decoder for `start`, the first bytes of a file of `size` bytes.
tpr::Decoder decoderOf(std::string_view start, std::int64_t size) {
    // The header opens with a short string that begins "VERSION". A file may end before that does.
    constexpr std::size_t kBannerOffset = 8;
    constexpr std::string_view kBanner = "VERSION";
    const std::string_view banner = start.substr(std::min(kBannerOffset, start.size()), kBanner.size());
    if (!start.starts_with('\0') || !kBanner.starts_with(banner)) {
        throw Error(ExitCode::BadInput, describeWrongFile(start, "a GROMACS run input (.tpr)"));
    }
    return {std::as_bytes(std::span(start)), size};
}

Box readBox(tpr::Decoder& in) {
    const Double3 a = in.vector("the box");
    const Double3 b = in.vector("the box");
    const Double3 c = in.vector("the box");
    in.require(a.y == 0 && a.z == 0 && b.z == 0, "the box is not lower-triangular");
    in.skipReals(9);  // Its relative shape, which scaling along the axes keeps anyway.
    return {{a.x, b.x, b.y, c.x, c.y, c.z}};
}

/// Hashes the file without its number of steps and its header, which names the program that wrote it.
std::uint64_t identityOf(std::span<const std::byte> bytes, std::int64_t bodyOffset,
                         std::int64_t stepsOffset) {
    Hash hash;
    hash.addBytes(bytes.subspan(bodyOffset, stepsOffset - bodyOffset));
    hash.addBytes(bytes.subspan(stepsOffset + sizeof(std::int64_t)));
    return hash.value();
}

}  // namespace

TprFile decodeTpr(std::string_view contents) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(contents));
    tpr::Decoder in = decoderOf(contents, std::ssize(contents));
    const tpr::Header header = tpr::readHeader(in);
    TprFile file{.release = header.release,
                 .tpxVersion = header.format.version,
                 .bytesPerReal = header.format.bytesPerReal,
                 .hasVelocities = header.hasVelocities};

    const std::int64_t bodyOffset = in.offset();
    System& system = file.system;
    system.box = readBox(in);
    const std::vector<Double3> boxVelocity = in.vectors(3, "the velocity of the box");
    in.skipReals(header.obsoleteThermostats);
    tpr::readTopology(in, header.atoms, file);
    system.positions = in.vectors(header.atoms, "a coordinate");
    system.velocities = in.vectors(header.hasVelocities ? header.atoms : 0, "a velocity");
    system.velocities.resize(header.atoms);
    in.skipReals(header.hasForces ? std::int64_t{3} * header.atoms : 0);

    const tpr::InputRecord record = tpr::readInputRecord(in, header.atoms);
    in.require(!record.stoppedAt.empty() || in.bytesLeft() == header.padding,
               "the run parameters do not end where the file does");
    tpr::applySettings(record, system);
    PressureCoupling& barostat = system.dynamics.barostat;
    barostat.boxVelocity = Triangle<double>::of(
        {boxVelocity[0].x, boxVelocity[1].y, boxVelocity[2].z},
        barostat.isotropy == Isotropy::None ? Double3{boxVelocity[1].x, boxVelocity[2].x, boxVelocity[2].y}
                                            : Double3{});
    const tpr::Refusals refused = tpr::unsupportedSettings(record, system.topology);
    std::ranges::copy(refused.names, std::back_inserter(file.unsupported));
    std::ranges::copy(refused.omissible, std::back_inserter(file.omissible));
    file.notes = tpr::notesOn(record);
    file.settings = tpr::describeSettings(record);

    Hash hash;
    hash.addBytes(bytes);
    file.hash = hash.value();
    file.identity = identityOf(bytes, bodyOffset, record.stepsOffset);
    file.outputIntervalsOffset = record.outputIntervalsOffset;
    return file;
}

TprFile readTpr(const std::filesystem::path& path) {
    try {
        InputFile file(path);
        // The header tells whether the file is whole, so a huge one that is not need never be loaded.
        const std::string start = file.start();
        tpr::Decoder in = decoderOf(start, file.size());
        tpr::readHeader(in);
        return decodeTpr(file.whole());
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
}

}  // namespace lockstep
