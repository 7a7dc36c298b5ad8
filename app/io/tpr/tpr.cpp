#include "app/io/tpr/tpr.hpp"

#include <fmt/format.h>

#include <fstream>

#include "app/io/tpr/header.hpp"
#include "app/io/tpr/refusals.hpp"
#include "app/io/tpr/settings.hpp"
#include "app/io/tpr/topology.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/hash.hpp"

namespace lockstep {
namespace {

void require(bool condition, const std::string& problem) {
    if (!condition) {
        throw Error(ExitCode::BadInput, problem);
    }
}

/// Looks at the first bytes alone, so that a huge trajectory given by mistake is never loaded.
bool startsLikeTpr(std::istream& stream) {
    constexpr std::streamoff kBannerOffset = 8;
    std::string banner(std::string_view("VERSION").size(), '\0');
    stream.seekg(kBannerOffset).read(banner.data(), std::ssize(banner));
    return banner == "VERSION";
}

std::vector<char> load(const std::filesystem::path& path) {
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(path, failure);
    require(!failure, failure.message());
    require(!is_directory(status), "it is a directory");
    require(is_regular_file(status), "it is not a regular file");

    std::ifstream stream(path, std::ios::binary | std::ios::ate);
    const std::streamoff size = stream.tellg();
    require(size >= 0, "it cannot be opened; check its permissions");
    require(size > 0, "it is empty");
    require(startsLikeTpr(stream), "it is not a GROMACS run input (.tpr); gmx grompp makes one");
    std::vector<char> bytes(size);
    require(stream.seekg(0).read(bytes.data(), size).good(), "reading failed before the end");
    return bytes;
}

Box readBox(tpr::Decoder& in) {
    const Double3 a = in.vector("the box");
    const Double3 b = in.vector("the box");
    const Double3 c = in.vector("the box");
    in.require(a.y == 0 && a.z == 0 && b.z == 0, "the box is not lower-triangular");
    in.skipReals(9);  // Its relative shape, which scaling along the axes keeps anyway.
    return {{a.x, b.x, b.y, c.x, c.y, c.z}};
}

/// Leaves out the header, which names the program that wrote the file, and the number of steps.
std::uint64_t identityOf(std::span<const std::byte> bytes, std::int64_t bodyOffset,
                         std::int64_t stepsOffset) {
    Hash hash;
    hash.addBytes(bytes.subspan(bodyOffset, stepsOffset - bodyOffset));
    hash.addBytes(bytes.subspan(stepsOffset + sizeof(std::int64_t)));
    return hash.value();
}

TprFile decode(std::span<const std::byte> bytes) {
    tpr::Decoder in(bytes);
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

    const tpr::InputRecord record = tpr::readInputRecord(in);
    in.require(!record.stoppedAt.empty() || in.bytesLeft() == header.padding,
               "the run parameters do not end where the file does");
    tpr::applySettings(record, system);
    system.dynamics.barostat.edgeVelocities = {boxVelocity[0].x, boxVelocity[1].y, boxVelocity[2].z};
    const std::vector<std::string> refused = tpr::unsupportedSettings(record, system.topology.hasCharges());
    file.unsupported.insert(file.unsupported.end(), refused.begin(), refused.end());
    file.notes = tpr::notesOn(record);
    file.settings = tpr::describeSettings(record);

    Hash hash;
    hash.addBytes(bytes);
    file.hash = hash.value();
    file.identity = identityOf(bytes, bodyOffset, record.stepsOffset);
    return file;
}

}  // namespace

TprFile readTpr(const std::filesystem::path& path) {
    try {
        const std::vector<char> bytes = load(path);
        return decode(std::as_bytes(std::span(bytes)));
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
}

}  // namespace lockstep
