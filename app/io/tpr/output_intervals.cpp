#include "app/io/tpr/output_intervals.hpp"

#include <fmt/format.h>

#include "app/io/tpr/tpr.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {

std::string tprWithFramesEvery(int interval, std::string contents) {
    const TprFile file = decodeTpr(contents);
    if (file.outputIntervalsOffset == 0) {
        throw Error(
            ExitCode::BadInput,
            fmt::format("the output intervals of a file of tpx version {} cannot be changed; make the "
                        "input with a released GROMACS",
                        file.tpxVersion));
    }
    // Six big-endian integers follow one another.
    enum Field { Log, Positions, Velocities, Forces, Energies, Compressed };
    const auto set = [&](Field field, std::uint32_t value) {
        for (int byte = 0; byte < 4; ++byte) {
            contents[file.outputIntervalsOffset + 4 * field + byte] =
                static_cast<char>(value >> (24U - 8 * byte));
        }
    };
    set(Positions, interval);
    set(Velocities, interval);
    set(Forces, 0);
    set(Compressed, 0);
    return contents;
}

}  // namespace lockstep
