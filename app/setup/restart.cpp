#include "app/setup/restart.hpp"

#include <fmt/format.h>

#include "kernels/core/error.hpp"

namespace lockstep {

std::optional<Checkpoint> loadCheckpoint(const Options& options, const Input& input) {
    const std::optional<std::filesystem::path>& path = options.input.checkpoint;
    std::error_code leftToTheReader;
    if (!path || (options.command == Command::Mdrun && !std::filesystem::exists(*path, leftToTheReader) &&
                  !leftToTheReader)) {
        return std::nullopt;
    }
    Checkpoint checkpoint = readCheckpoint(*path);
    const SavedState& state = checkpoint.state;
    const System& system = input.system;
    if (checkpoint.inputIdentity != input.identity || std::ssize(state.atoms.positions) != system.atoms() ||
        state.baths.size() != system.dynamics.couplingGroups.size()) {
        throw Error(
            ExitCode::BadInput,
            fmt::format("cannot resume from {}: it is a checkpoint of another input, with {} atoms, and "
                        "not of {}, with {}; only the number of steps may change",
                        path->string(), state.atoms.positions.size(), input.name, system.atoms()));
    }
    return checkpoint;
}

}  // namespace lockstep
