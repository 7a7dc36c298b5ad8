// From results to what a site tells its users. Pure functions.
#pragma once

#include "app/publish/results.hpp"
#include "app/tune/ranking.hpp"

namespace lockstep::publish {

/// Whether direct GPU communication is safe in one release of GROMACS.
struct Safety {
    std::string release;
    /// PASS needs a check of that GROMACS on GPUs, and no FAIL of it or of the machine.
    Verdict verdict = Verdict::Unavailable;
    std::string reason;           ///< For users.
    bool hasKnownFaults = false;  ///< In a layout that is advised. They do not change the verdict.
};

/// The best layout on some number of GPUs, or for many runs. Without GPUs, cores take their place.
struct Option {
    tune::Entry entry;
    double efficiency = 1;  ///< Its total speed per GPU, relative to that of the case's first option.
};

/// The advice for one input with one release. It points into the results, which must outlive it.
struct Case {
    const Sweep* sweep = nullptr;
    std::vector<Option> options;     ///< For one run, the fewest GPUs first. Empty if nothing can be advised.
    std::size_t advised = 0;         ///< An index of `options`.
    std::optional<Option> manyRuns;  ///< The most throughput, if that takes another layout than the advised.
    std::optional<Gain> gain;

    [[nodiscard]] const tune::Setup& setup() const { return sweep->record.setup; }
    /// If not, the advice follows Lockstep's timings, and has no figures but efficiencies.
    [[nodiscard]] bool isTimed() const { return setup().gromacs.isTimed(); }
};

struct Guidance {
    double leastEfficiency = 0;
    Verdict verdict = Verdict::Unavailable;  ///< FAIL if that of any release is, and PASS if all are.
    std::string headline;
    std::vector<Safety> releases;  ///< At least one, whose name is empty if no release was named.
    std::vector<Case> cases;       ///< The smallest system first.
};

/// The total ns/day of its runs per GPU, or per core if it has no GPU.
double speedPerUnitOf(const tune::Entry& entry);

/// More GPUs are advised only at `leastEfficiency` or above, a fraction. After a FAIL, direct communication
/// is not advised.
Guidance guidanceOf(const Results& results, double leastEfficiency);

}  // namespace lockstep::publish
