// Everything that a sweep has measured, as plain data. Every report is a pure function of a `Record`.
// record_json.cpp maps these types to JSON.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/host/command_line.hpp"
#include "app/report/html/charts.hpp"
#include "app/report/verdict.hpp"
#include "app/tune/layout.hpp"

namespace lockstep::tune {

/// The nodes that tune may use, and the software on them. All nodes are assumed to be like this one.
struct Allocation {
    std::string host;
    std::string gpu;  ///< The model's name. Empty until a run has reported it.
    int nodes = 1;
    std::vector<int> gpus;      ///< Of one node, as -gpu_id numbers them.
    std::vector<int> cores;     ///< Of one node: the number of one hardware thread for each physical core.
    bool mps = false;           ///< Processes that share a GPU can do so under MPS.
    bool startsMps = false;     ///< No daemon was running, so each such trial starts one of its own.
    bool metersEnergy = false;  ///< NVML has an energy counter for each GPU.
    std::string date, driver;   ///< When the sweep began, and the GPU driver's version. Either may be empty.
    std::vector<std::string> launcher;  ///< Such as srun and its flags. Empty if there is none.
    std::string lockstep = "lockstep";  ///< The binary that is timed.
    std::string version, mpi;           ///< Of that binary.
    std::string mpsWrapper = "scripts/slurm/with-mps";  ///< The script that starts MPS.

    [[nodiscard]] bool launchesWith(const char* name) const {
        return !launcher.empty() && launcher.front().ends_with(name);
    }
    [[nodiscard]] bool usesSrun() const { return launchesWith("srun"); }
    [[nodiscard]] bool usesMpirun() const { return launchesWith("mpirun") || launchesWith("mpiexec"); }
    [[nodiscard]] bool hasOpenMpi() const { return mpi.find("Open MPI") != std::string::npos; }
};

/// The GROMACS that is timed or advised on, and what all of its runs are given.
struct GromacsSetup {
    std::string path;                    ///< The first word of -gmx. Empty without that flag.
    std::vector<std::string> arguments;  ///< Its other words, as for a container.
    GromacsBuild build;
    GromacsInputTraits input;
    std::string tpr = "topol.tpr";
    int nstlist = 0;                 ///< For runs on GPUs. 0 leaves it to GROMACS.
    std::vector<std::string> flags;  ///< The user's flags that go to every run of GROMACS.

    [[nodiscard]] bool isTimed() const { return !path.empty(); }
    /// The words that stand for `gmx` in a command.
    [[nodiscard]] std::vector<std::string> program() const {
        return CommandLine{.arguments = {path}}.add(arguments).arguments;
    }
    /// Such as "2026.3", or "2026.3 (gmx_mpi)". It leaves out a packager's suffix.
    [[nodiscard]] std::string release() const {
        return build.version.substr(0, build.version.find_first_of("-_+ ")) +
               (build.usesMpi ? " (gmx_mpi)" : "");
    }
};

/// The simulated system.
struct InputSummary {
    std::string name, hash;
    int atoms = 0;
    double timestep = 0.002;               ///< ps
    std::string tpr;                       ///< Empty for a built-in system.
    std::vector<std::string> source;       ///< The flags other than -s that define it, such as -replicate.
    std::vector<std::string> flags;        ///< The user's flags that go to every run of Lockstep.
    std::vector<std::string> unsupported;  ///< What keeps Lockstep from running it. GROMACS alone is timed.
    std::vector<std::string> leftOutFeatures;  ///< What Lockstep's runs left out, with -approximate.
};

enum class Program { Lockstep, Gromacs };

/// What is the same for all trials of a sweep.
struct Setup {
    Allocation allocation;
    GromacsSetup gromacs;
    InputSummary input;
    std::vector<std::string> gridFlag;  ///< -dd with its values, if the user gave it.
    double seconds = 1;                 ///< How long the steps of a run on one rank should take.

    /// The program that runs each new layout first.
    [[nodiscard]] Program leader() const {
        return input.unsupported.empty() ? Program::Lockstep : Program::Gromacs;
    }
};

inline Layout asRunBy(Program program, const Layout& layout) {
    return program == Program::Gromacs ? asGromacsRuns(layout) : layout;
}

/// How a trial ended. `NoOverlap` is for independent runs that were meant to run at the same time and did
/// not.
enum class Outcome { Ran, Unavailable, Failed, Hung, NoOverlap };

/// The end of the remark on a trial that `fellBackToStaged`. The JSON has no key for that flag and stores
/// only the remark, so these words are part of the file format and must not change.
inline constexpr const char* kFellBackToStagedRemark = "it did not use direct GPU communication";

struct PhaseCost {
    int rank = 0;
    std::string name, kind;  ///< As in mdrun's JSON.
    double ms = 0;           ///< Per step.
};

/// The least time that a run's steps must take for its power to be measured.
inline constexpr double kLeastSecondsToMeter = 1.6;

/// One launch of one layout.
struct Trial {
    Program program = Program::Lockstep;
    Layout layout;
    std::int64_t steps = 0;
    bool pilot = false;  ///< An unranked first run, which warms the machine up and sets the others' lengths.
    double seconds = 0;  ///< From launch to exit. Until it has run, an estimate.
    Outcome outcome = Outcome::Ran;
    bool fellBackToStaged = false;  ///< GROMACS was to use direct GPU communication, and did not.
    std::string remark, command;
    double speed = 0;                        ///< ns/day. For independent runs, that of the slowest.
    std::vector<std::string> hashes;         ///< The final state of each independent run. GROMACS has none.
    std::map<std::string, double> energies;  ///< Of the first step, in kJ/mol.
    std::vector<PhaseCost> phases;           ///< Of the first PP rank and the last PME rank.
    std::optional<double> watts;             ///< The mean power of its GPUs together, while it stepped.
};

/// The checks of the machine that tune runs beside its trials.
enum class CheckKind {
    Transports,        ///< `compare`: every transport gives the same bits.
    Links,             ///< `doctor`: latency, bandwidth and correct delivery.
    Divergence,        ///< The distance between Lockstep's staged and direct trajectories.
    GromacsPaths,      ///< `compare -gmx`: GROMACS's own staged and direct runs are right.
    GromacsDivergence  ///< No longer run. Reports of earlier releases hold it, and it decides nothing.
};

/// The checks that a sweep is to run, in their order.
inline std::vector<CheckKind> checksOf(const Setup& setup) {
    std::vector kinds{CheckKind::Transports, CheckKind::Divergence, CheckKind::Links};
    if (setup.gromacs.isTimed()) {
        kinds.insert(kinds.begin() + 1, CheckKind::GromacsPaths);
    }
    return kinds;
}

struct CheckResult {
    CheckKind kind = CheckKind::Transports;
    std::optional<Verdict> verdict;  ///< Nothing if the check could not run; `remarks` then say why.
    std::vector<std::string> remarks;
    std::vector<Series> series;
    std::optional<Layout> layout;  ///< Where it ran, for the checks that compare runs.
};

/// A layout that was considered and not launched.
struct SkippedLayout {
    Layout layout;
    bool pruned = false;  ///< It cannot or should not run here. Otherwise, the time ran out.
    std::string reason;
};

struct Record {
    Setup setup;
    std::vector<Trial> trials;  ///< In the order of their launch.
    std::vector<CheckResult> checks;
    std::vector<SkippedLayout> skipped;
    /// One-rank layouts that the user's flags exclude. They ran only to verify others, and are not
    /// recommended.
    std::vector<Layout> referenceLayouts;
    std::vector<std::string> notes;

    /// The first trial of a layout other than the pilot, or null.
    [[nodiscard]] const Trial* firstTrial(Program program, const Layout& layout) const {
        for (const Trial& trial : trials) {
            if (!trial.pilot && trial.program == program && trial.layout == layout) {
                return &trial;
            }
        }
        return nullptr;
    }

    /// Null if that check has not run.
    [[nodiscard]] const CheckResult* check(CheckKind kind) const {
        const auto found = std::ranges::find(checks, kind, &CheckResult::kind);
        return found == checks.end() ? nullptr : &*found;
    }

    [[nodiscard]] bool fails(CheckKind kind) const {
        return check(kind) != nullptr && check(kind)->verdict == Verdict::Fail;
    }

    [[nodiscard]] double msPerStep(double nsPerDay) const { return 86400 * setup.input.timestep / nsPerDay; }
};

inline const char* nameOf(Program program) {
    return program == Program::Lockstep ? "Lockstep" : "GROMACS";
}

inline const char* nameOf(CheckKind kind) {
    return std::array{"compare", "doctor", "divergence", "compare -gmx",
                      "GROMACS's divergence"}[static_cast<int>(kind)];
}

inline const char* verdictText(const CheckResult& check) {
    return check.verdict ? nameOf(*check.verdict) : "not measured";
}

}  // namespace lockstep::tune
