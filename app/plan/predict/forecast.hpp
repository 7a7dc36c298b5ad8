#pragma once

#include "app/plan/predict/step_model.hpp"

namespace lockstep::plan {

/// One layout over one transport.
struct Estimate {
    int allocated = 1;  ///< Ranks, of which the layout may leave a few idle.
    RankLayout ranks;
    std::string transport;
    StepTime time;
    double nsPerDay = 0;
    std::int64_t haloBytes = 0, linkBytes = 0, meshBytes = 0;
};

/// The best layout for each count, over one transport, with the mesh whole or split.
struct Curve {
    std::string transport;
    bool splitsMesh = false;
    std::vector<Estimate> points;

    [[nodiscard]] std::string name() const {
        return transport + (splitsMesh ? ", several PME ranks" : ", at most one PME rank");
    }
    /// The fewest ranks that come within a tenth of the curve's top speed.
    [[nodiscard]] std::size_t knee() const;
};

struct Forecast {
    MachineModel machine;
    PerKernel seconds, work;  ///< In an average step on one rank.
    std::string kernelOrigin;
    std::vector<Estimate> estimates;  ///< By rising count.
    std::vector<std::string> notes;

    [[nodiscard]] std::vector<Curve> curves() const;
    [[nodiscard]] std::string unit() const { return machine.hasGpus ? "GPU" : "core"; }
    [[nodiscard]] std::string units() const { return unit() + "s"; }
};

/// The layouts worth comparing on `allocated` ranks. `pmeRanks` is -npme, where -1 tries several.
std::vector<RankLayout> candidateLayouts(const LayoutProblem& problem, int allocated, int pmeRanks);

}  // namespace lockstep::plan
