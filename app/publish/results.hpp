// What the JSON files of doctor, compare, tune and mdrun say, gathered in one place.
#pragma once

#include <filesystem>
#include <set>

#include "app/report/json.hpp"
#include "app/tune/record.hpp"

namespace lockstep::publish {

/// What a verdict or a timing is about. Results with the same subject can be compared.
struct Subject {
    std::string name;     ///< Such as "compare", or a program and its layout.
    std::string release;  ///< Of GROMACS. Empty for a result that does not depend on it.
    std::string inputHash;
    int atoms = 0;

    auto operator<=>(const Subject&) const = default;
};

/// The name of the check of GROMACS's own staged and direct runs.
inline constexpr const char* kGromacsCheck = "compare -gmx";

struct Check {
    Subject subject;
    Verdict verdict = Verdict::Unavailable;
    bool onGpus = false, onOneGpu = false;
};

struct Timing {
    Subject subject;
    std::vector<double> speeds;  ///< ns/day of each repeat. Empty if the layout failed.
    bool isLeading = true;       ///< Not so in a sweep that has a better layout of the same kind.
};

/// How much faster direct communication is than staged, in the same layout.
struct Gain {
    double factor = 1;  ///< Exactly 1 for a difference within the noise.
    int ranks = 0;
    bool onGpus = false, onOneGpu = false;
    bool isGromacs = false;  ///< Otherwise it is Lockstep's.
};

struct Sweep {
    tune::Record record;
    std::string release;  ///< It tells the builds of GROMACS apart. Empty if no release was named.
};

struct Results {
    std::vector<Sweep> sweeps;
    std::vector<Check> checks;  ///< One for each subject, with the worst of its verdicts.
    std::vector<Timing> timings;
    std::optional<Gain> comparedGain;  ///< From a run of compare outside tune.
    /// Every value that some file gives.
    std::set<std::string> dates, gpus, drivers, mpis, releases, leftOutFeatures;
    std::vector<std::string> notes;            ///< On files that were passed over. They name paths.
    std::vector<std::filesystem::path> files;  ///< Those whose results were taken.
};

/// Reads JSON files, and those directly inside folders. Throws `ExitCode::BadInput` if a file is damaged, if
/// none holds a result, or if they are from different GPU models or drivers. The checks and timings of an
/// earlier `lockstep report -json` are taken only if `readsReports`, and only from a file that is named.
Results readResults(const std::vector<std::string>& paths, bool readsReports);

/// The keys "checks" and "timings", which `readResults` reads back.
Json checksAndTimingsJson(const Results& results);

}  // namespace lockstep::publish
