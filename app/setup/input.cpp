#include "app/setup/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/systems/builtin.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/hash.hpp"
#include "kernels/model/limits.hpp"

namespace lockstep {

Input loadInput(const InputOptions& options) {
    Input input;
    if (options.builtin.empty()) {
        input = {readTpr(options.tpr), options.tpr.string()};
    } else {
        input.system = buildSystem(options.builtin, options.atoms, options.seed);
        input.name = fmt::format("built-in {}, seed {}", options.builtin, options.seed);
        input.hasVelocities = true;
        Hash hash;
        hash.addBytes(std::as_bytes(std::span(input.system.positions)));
        hash.addBytes(std::as_bytes(std::span(input.system.velocities)));
        input.hash = hash.value();
    }
    std::ranges::move(featuresBeyondKernels(input.system), std::back_inserter(input.unsupported));
    return input;
}

void requireRunnable(const Input& input) {
    if (!input.unsupported.empty()) {
        throw Error(ExitCode::BadInput, fmt::format("{} needs what Lockstep does not implement:\n  - {}",
                                                    input.name, fmt::join(input.unsupported, "\n  - ")));
    }
}

}  // namespace lockstep
