// All that a sweep has learnt, as plain data. Every report is a pure function of a `Record`.
// Members are single words, because they are also the keys of the JSON.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "app/report/html/charts.hpp"
#include "app/tune/layout.hpp"

namespace lockstep::tune {

/// The allocation. Its nodes are taken to be alike.
struct Site {
    std::string host;
    std::string gpu;  ///< Its model, once a run has named it.
    int nodes = 1;
    std::vector<int> gpus;   ///< Of a node, as -gpu_id numbers them.
    std::vector<int> cores;  ///< Of a node: one processor's number for each core.
    bool mps = false;
    Words launcher;  ///< Empty if there is none.
    std::string lockstep = "lockstep", version, mpi;
    std::string wrapper = "scripts/slurm/with-mps";  ///< The script that starts MPS.

    [[nodiscard]] bool launchesWith(const char* name) const {
        return !launcher.empty() && launcher.front().ends_with(name);
    }
    [[nodiscard]] bool usesSrun() const { return launchesWith("srun"); }
    [[nodiscard]] bool usesMpirun() const { return launchesWith("mpirun") || launchesWith("mpiexec"); }
    [[nodiscard]] bool hasOpenMpi() const { return mpi.find("Open MPI") != std::string::npos; }
};

struct Gromacs {
    std::string path, version;  ///< Empty without -gmx.
    bool mpi = false;           ///< Its ranks are processes.
    bool decomposes = false;    ///< It can divide the mesh among GPUs.
    bool inherits = true;       ///< It has -pin inherit, as from 2026 on.
    std::string tpr = "topol.tpr";
    int nstlist = 0;  ///< For runs on GPUs. 0 leaves it to GROMACS.
    Words flags;      ///< That the user gave for every run.

    [[nodiscard]] bool isTimed() const { return !path.empty(); }
    /// Older releases may stage their messages unless a variable asks for the direct path.
    [[nodiscard]] bool isDirectByDefault() const { return inherits; }
};

/// The simulated system.
struct Subject {
    std::string name, hash;
    int atoms = 0;
    double timestep = 0.002;  ///< ps
    std::string tpr;          ///< Empty for a built-in system.
    Words source;             ///< The flags beside -s that make it.
    Words flags;              ///< That the user gave for every run.
};

struct Setup {
    Site site;
    Gromacs gromacs;
    Subject subject;
    Words grid;          ///< -dd, if the user gave it.
    double seconds = 1;  ///< That one rank should spend stepping in a run.
};

enum class Program { Lockstep, Gromacs };

/// `Apart` is for independent runs that did not run at the same time.
enum class Outcome { Ran, Unavailable, Failed, Hung, Apart };

/// The remark on a trial in which GROMACS was meant to take its direct path.
inline constexpr const char* kStagedAfterAll = "it did not use direct GPU communication";

struct PhaseCost {
    int rank = 0;
    std::string name, kind;
    double ms = 0;  ///< A step.
};

/// One launch of one layout.
struct Trial {
    Program program = Program::Lockstep;
    Layout layout;
    std::int64_t steps = 0;
    bool pilot = false;  ///< It only sizes the others and warms the machine up.
    double seconds = 0;  ///< From launch to exit. Until it has run, an estimate.
    Outcome outcome = Outcome::Ran;
    std::string remark, command;
    double speed = 0;                        ///< ns/day; of independent runs, the slowest's.
    Words hashes;                            ///< One for each independent run. GROMACS has none.
    std::map<std::string, double> energies;  ///< Of the first step, in kJ/mol.
    std::vector<PhaseCost> phases;           ///< Of the first PP rank and the last PME rank.
};

enum class Topic { Transports, Links, Divergence, GromacsDivergence };

/// What `compare` or `doctor` said.
struct Finding {
    Topic topic = Topic::Transports;
    std::string verdict;  ///< Empty if it could not be had; `remarks` then say why.
    Words remarks;
    std::vector<Series> series;
};

/// A layout that was considered and not launched.
struct Omission {
    Layout layout;
    bool pruned = false;  ///< Else the time ran out.
    std::string reason;
};

struct Record {
    Setup setup;
    std::vector<Trial> trials;  ///< In the order of their launch.
    std::vector<Finding> findings;
    std::vector<Omission> omitted;
    std::vector<Layout> yardsticks;  ///< One-rank layouts that the flags rule out, run only to verify others.
    Words notes;

    /// The first timed trial of a layout, if there is one.
    [[nodiscard]] const Trial* firstTrial(Program program, const Layout& layout) const {
        for (const Trial& trial : trials) {
            if (!trial.pilot && trial.program == program && trial.layout == layout) {
                return &trial;
            }
        }
        return nullptr;
    }

    [[nodiscard]] const Finding* finding(Topic topic) const {
        const auto found = std::ranges::find(findings, topic, &Finding::topic);
        return found == findings.end() ? nullptr : &*found;
    }

    [[nodiscard]] double msPerStep(double nsPerDay) const {
        return 86400 * setup.subject.timestep / nsPerDay;
    }
};

inline const char* nameOf(Program program) {
    return program == Program::Lockstep ? "Lockstep" : "GROMACS";
}

inline const char* nameOf(Topic topic) {
    return std::array{"compare", "doctor", "divergence", "GROMACS's divergence"}[static_cast<int>(topic)];
}

}  // namespace lockstep::tune
