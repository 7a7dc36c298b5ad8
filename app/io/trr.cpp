#include "app/io/trr.hpp"

#include <string_view>

#include "app/io/encoder.hpp"

namespace lockstep {

std::string encodeTrrFrame(const Snapshot& snapshot, double time, double lambda, FrameContents contents) {
    constexpr std::uint32_t kMagic = 1993;
    constexpr std::string_view kLabel = "GMX_trn_file";
    const auto atoms = static_cast<std::uint32_t>(snapshot.positions.size());
    const auto sizeIf = [atoms](bool present) { return present ? 12 * atoms : 0; };

    Encoder out;
    out.int32(kMagic);
    out.int32(kLabel.size() + 1);
    out.string(kLabel);
    // The sizes of ten blocks, of which the third is the box; then the atoms, the step and an unused count.
    for (const std::uint32_t field :
         {0U, 0U, 36U, 0U, 0U, 0U, 0U, sizeIf(contents.positions), sizeIf(contents.velocities),
          sizeIf(contents.forces), atoms, static_cast<std::uint32_t>(snapshot.step), 0U}) {
        out.int32(field);
    }
    out.float32(time);
    out.float32(lambda);
    out.box(snapshot.box);
    for (std::uint32_t atom = 0; contents.positions && atom < atoms; ++atom) {
        out.vector(snapshot.box.toPoint(snapshot.positions[atom]));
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
