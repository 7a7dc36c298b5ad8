// Reads every frame of a .trr or .xtc file, and compares each with the one before.
#include <sstream>

#include "app/compare/deviation.hpp"
#include "kernels/core/error.hpp"
#include "tests/fuzz/entry.hpp"

namespace lockstep {

void feed(std::string_view bytes) {
    std::istringstream stream{std::string(bytes)};
    TrajectoryReader reader(stream, "the file");
    TrajectoryFrame before;
    while (std::optional<TrajectoryFrame> frame = reader.next()) {
        for (const auto* values : {&frame->positions, &frame->velocities, &frame->forces}) {
            if (!values->empty() && std::ssize(*values) != frame->atoms) {
                throw Error(ExitCode::Fail, "a frame does not have a value for each atom");
            }
        }
        if (frame->atoms == before.atoms) {
            compare::FrameGap::between(before, *frame);
        }
        before = std::move(*frame);
    }
}

}  // namespace lockstep
