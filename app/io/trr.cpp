#include "app/io/trr.hpp"

#include <bit>
#include <string_view>

namespace lockstep {
namespace {

/// Big-endian, as XDR has it.
struct Encoder {
    std::string bytes;

    void integer(std::uint32_t value) {
        for (int shift = 24; shift >= 0; shift -= 8) {
            bytes.push_back(static_cast<char>(value >> shift));
        }
    }

    void real(float value) { integer(std::bit_cast<std::uint32_t>(value)); }

    void vector(Float3 value) {
        real(value.x);
        real(value.y);
        real(value.z);
    }
};

}  // namespace

std::string encodeTrrFrame(const Snapshot& snapshot, double time, FrameContents contents) {
    constexpr std::uint32_t kMagic = 1993;
    constexpr std::string_view kLabel = "GMX_trn_file";
    const auto atoms = static_cast<std::uint32_t>(snapshot.positions.size());
    const auto sizeIf = [atoms](bool present) { return present ? 12 * atoms : 0; };

    Encoder out;
    out.integer(kMagic);
    out.integer(kLabel.size() + 1);
    out.integer(kLabel.size());
    out.bytes += kLabel;
    // The sizes of ten blocks, of which the third is the box; then the atoms, the step and an unused count.
    for (const std::uint32_t field :
         {0U, 0U, 36U, 0U, 0U, 0U, 0U, sizeIf(contents.positions), sizeIf(contents.velocities),
          sizeIf(contents.forces), atoms, static_cast<std::uint32_t>(snapshot.step), 0U}) {
        out.integer(field);
    }
    out.real(static_cast<float>(time));
    out.real(0);  // Lambda.
    for (const Double3& row : snapshot.box.rows()) {
        out.vector(row.as<float>());
    }
    for (std::uint32_t atom = 0; contents.positions && atom < atoms; ++atom) {
        out.vector(snapshot.box.toPoint(snapshot.positions[atom]).as<float>());
    }
    for (std::uint32_t atom = 0; contents.velocities && atom < atoms; ++atom) {
        out.vector(snapshot.velocities[atom]);
    }
    for (std::uint32_t atom = 0; contents.forces && atom < atoms; ++atom) {
        out.vector(snapshot.forces[atom]);
    }
    return std::move(out.bytes);
}

}  // namespace lockstep
