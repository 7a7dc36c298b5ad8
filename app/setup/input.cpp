#include "app/setup/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "app/systems/builtin.hpp"
#include "app/systems/replicate.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/hash.hpp"
#include "kernels/model/limits.hpp"
#include "kernels/pairlist/list_plan.hpp"

namespace lockstep {
namespace {

void tile(Input& input, Int3 copies) {
    input.system = replicate(std::move(input.system), copies);
    input.name += fmt::format(", replicated {} x {} x {}", copies.x, copies.y, copies.z);
    for (auto* counts : {&input.interactionCounts, &input.intermolecularCounts}) {
        for (auto& [name, count] : *counts) {
            count *= product(copies);
        }
    }
    for (std::uint64_t* value : {&input.hash, &input.identity}) {
        Hash hash;
        hash.add(*value);
        hash.add(copies);
        *value = hash.value();
    }
}

}  // namespace

void requireSizeToFit(const InputOptions& options) {
    constexpr int kSampleAtoms = 30'000;
    constexpr int kQuicklyBuilt = 1'000'000;
    const Int3 copies = options.copies;
    const bool tiles = copies != Int3{1, 1, 1};
    if (options.atoms <= kQuicklyBuilt && !tiles) {
        return;
    }
    const Input sample = loadInput({options.tpr,
                                    options.builtin,
                                    std::min(options.atoms, kSampleAtoms),
                                    options.seed,
                                    {1, 1, 1},
                                    options.approximate});
    if (sample.unsupported.empty()) {
        const double samplesInCopy = sample.isFile() ? 1 : 1.0 * options.atoms / sample.system.atoms();
        requireIndexable(groupAtoms(sample.system.topology), samplesInCopy * product(copies.as<double>()),
                         tiles ? fmt::format("-replicate {} {} {}", copies.x, copies.y, copies.z) : "-atoms");
    }
}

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
        input.hash = input.identity = hash.value();
    }
    if (options.approximate && !input.omissible.empty()) {
        input.leftOut = std::exchange(input.omissible, {});
        std::erase_if(input.unsupported,
                      [&](const std::string& name) { return std::ranges::count(input.leftOut, name) > 0; });
        input.notes.push_back(describeLeftOut(input));
    }
    if (options.copies != Int3{1, 1, 1}) {
        if (input.unsupported.empty() && valuesBeyondLimits(input.system).empty() &&
            boxBeyondLimits(input.system.box).empty()) {
            tile(input, options.copies);
        } else {
            input.notes.emplace_back("-replicate changes nothing: the input cannot run.");
        }
    }
    std::ranges::move(featuresBeyondKernels(input.system), std::back_inserter(input.unsupported));
    return input;
}

std::string offerOfApproximation(const Input& input) {
    if (input.unsupported.empty() || input.unsupported.size() > input.omissible.size()) {
        return "";
    }
    return "-approximate runs it without that. The timings and verdicts then still serve, but the physics is "
           "not the input's.";
}

std::string describeLeftOut(const Input& input) {
    return input.leftOut.empty() ? ""
                                 : fmt::format("-approximate left out: {}.", fmt::join(input.leftOut, "; "));
}

Input loadRunnableInput(const InputOptions& options) {
    requireSizeToFit(options);
    Input input = loadInput(options);
    if (!input.unsupported.empty()) {
        const std::string offer = offerOfApproximation(input);
        throw Error(ExitCode::BadInput,
                    fmt::format("{} needs what Lockstep does not implement:\n  - {}{}", input.name,
                                fmt::join(input.unsupported, "\n  - "), offer.empty() ? "" : "\n" + offer));
    }
    return input;
}

Checkpoint loadCheckpoint(const std::filesystem::path& path, const Input& input) {
    Checkpoint checkpoint = readCheckpoint(path);
    const SavedState& state = checkpoint.state;
    const System& system = input.system;
    if (checkpoint.inputIdentity != input.identity || std::ssize(state.atoms.positions) != system.atoms() ||
        state.baths.size() != system.dynamics.couplingGroups.size()) {
        throw Error(
            ExitCode::BadInput,
            fmt::format("cannot resume from {}: it is a checkpoint of another input, with {} atoms, and "
                        "not of {}, with {}; only the number of steps may change",
                        path.string(), state.atoms.positions.size(), input.name, system.atoms()));
    }
    return checkpoint;
}

void chooseSplit(Input& input, bool tunes, const std::optional<Checkpoint>& resumed) {
    if (resumed) {
        input.tunedSplit = resumed->tunedSplit;
    } else if (tunes) {
        input.tunedSplit = tuneSplit(input.system);
    }
    if (!input.tunedSplit) {
        return;
    }
    input.givenSplineOrder = input.system.interactions.splineOrder;
    input.system.interactions = input.tunedSplit->appliedTo(input.system.interactions);
    if (!tunes) {
        input.notes.emplace_back("-notunepme changes nothing: the run goes on with the checkpoint's split.");
    }
}

}  // namespace lockstep
