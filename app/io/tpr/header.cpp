#include "app/io/tpr/header.hpp"

#include <fmt/format.h>

#include "kernels/core/error.hpp"

namespace lockstep::tpr {
namespace {

constexpr int kOldestVersion = 73;
constexpr int kNewestVersion = 139;
constexpr int kAmbiguousVersion = 80;  ///< Two development branches gave it different layouts.

/// Refuses a file whose layout is unknown. The format is not self-describing, so not even a part can be read.
void requireKnownLayout(bool isKnown, const Header& header) {
    if (!isKnown) {
        const int version = header.format.version;
        throw Error(ExitCode::BadInput,
                    fmt::format("its layout is {} (tpx version {}, written by \"{}\"); make it again with "
                                "grompp from a GROMACS release between 5.0 and 2026",
                                version > kNewestVersion ? "newer than this Lockstep" : "unknown", version,
                                header.release));
    }
}

/// Reads the version, generation and tag, which together choose the encoding.
void readLayout(Decoder& in, Header& header) {
    const int version = header.format.version = in.int32();
    requireKnownLayout(version >= kOldestVersion && version <= kNewestVersion && version != kAmbiguousVersion,
                       header);
    if (version >= 77 && version <= 79) {
        requireKnownLayout(in.string() == "release", header);
    }
    const int generation = in.int32();
    if (version >= 81) {
        requireKnownLayout(in.string() == "release", header);
    }
    header.format.encoding = version >= 119 && generation >= 27 ? Encoding::Packed : Encoding::Xdr;
}

void readSectionFlags(Decoder& in, Header& header) {
    in.require(in.flag(), "it has no run parameters");
    in.require(in.flag(), "it has no topology");
    in.require(in.flag(), "it has no coordinates");
    header.hasVelocities = in.flag();
    header.hasForces = in.flag();
    in.require(in.flag(), "it has no box");
}

void readBodySize(Decoder& in, Header& header) {
    const std::int64_t size = in.int64();
    // The betas of GROMACS 2020 share its version number, but widen each byte of the body to four.
    requireKnownLayout(header.format.version != 119 || in.bytesLeft() / 4 != size, header);
    in.require(size >= 0 && size <= in.bytesLeft() && in.bytesLeft() == (size + 3) / 4 * 4,
               fmt::format("the header promises {} bytes, but {} follow", size, in.bytesLeft()));
    header.padding = in.bytesLeft() - size;
}

}  // namespace

Header readHeader(Decoder& in) {
    Header header;
    header.release = in.string();
    const int bytesPerReal = header.format.bytesPerReal = in.int32();
    in.require(bytesPerReal == 4 || bytesPerReal == 8, "its precision is neither single nor double");
    in.setFormat({.bytesPerReal = bytesPerReal});
    readLayout(in, header);

    header.atoms = in.count("atoms", 3 * bytesPerReal);
    in.require(header.atoms > 0, "it has no atoms");
    header.obsoleteThermostats = in.count("thermostats");
    in.skipInts(header.format.version >= 79 ? 1 : 0);  // lambda state
    in.skipReals(1);                                   // lambda
    readSectionFlags(in, header);
    if (header.format.encoding == Encoding::Packed) {
        readBodySize(in, header);
    }
    in.setFormat(header.format);
    return header;
}

}  // namespace lockstep::tpr
