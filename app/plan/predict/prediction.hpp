#pragma once

#include "app/plan/predict/step_model.hpp"

namespace lockstep::plan {

/// The predicted step of one layout over one transport.
struct Estimate {
    int allocated = 1;  ///< Ranks, of which the layout may leave a few idle.
    RankLayout ranks;
    TransportKind transport = TransportKind::Staged;
    StepTime time;
    double nsPerDay = 0;
    std::int64_t haloBytes = 0, linkBytes = 0, meshBytes = 0;
    std::optional<BusiestRanks> measured;  ///< If its ranks were timed alone.
};

/// The best layout for each number of ranks, over one transport, with several PME ranks or at most one.
struct Curve {
    TransportKind transport = TransportKind::Staged;
    bool splitsMesh = false;
    std::vector<Estimate> points;

    [[nodiscard]] std::string name() const {
        return std::string(nameOf(transport)) +
               (splitsMesh ? ", several PME ranks" : ", at most one PME rank");
    }
    /// The index of the first point that comes within 10% of the curve's top speed.
    [[nodiscard]] std::size_t scalingLimit() const;
};

struct Prediction {
    MachineModel machine;
    PerKernel seconds, work;  ///< In an average step on one rank.
    std::string kernelOrigin;
    std::vector<Estimate> estimates;  ///< By rising number of ranks.
    std::vector<std::string> notes;

    [[nodiscard]] std::vector<Curve> curves() const;
    [[nodiscard]] std::string unit() const { return machine.hasGpus ? "GPU" : "core"; }
    [[nodiscard]] std::string units() const { return unit() + "s"; }
};

/// The layouts worth comparing on `allocated` ranks. `pmeRanks` is -npme, where -1 tries several.
std::vector<RankLayout> candidateLayouts(const LayoutProblem& problem, int allocated, int pmeRanks);

}  // namespace lockstep::plan
