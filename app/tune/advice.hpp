// From rankings to what a site should tell its users. Pure functions.
#pragma once

#include "app/tune/command_line.hpp"
#include "app/tune/ranking.hpp"

namespace lockstep::tune {

/// What a recommended layout is best for.
struct Goal {
    enum class Kind { Speed, Throughput, SpeedOnGpus };
    Kind kind = Kind::Speed;
    int gpus = 0;  ///< For `SpeedOnGpus`: the layout is the fastest on this many GPUs.
};

struct Recommendation {
    std::vector<Goal> goals;
    Program program = Program::Lockstep;
    Program timed = Program::Lockstep;  ///< Whose timings it follows.
    Entry entry;
    JobLines lines;
    std::vector<std::string> warnings;  ///< The known faults of GROMACS's release in this layout.

    /// Such as "speed", "throughput" and "4 GPUs".
    [[nodiscard]] std::vector<std::string> goalNames() const;
};

/// How the two programs order the layouts that both ran.
struct Agreement {
    int pairs = 0;
    int agreed = 0;    ///< Pairs in which both find the same layout faster, or both find a tie.
    int reversed = 0;  ///< They disagree on which is faster. In all other pairs, one program has a tie.
    std::vector<std::string> remarks;
};

/// The rankings and all that follows from them. It points into the record, which must outlive it.
struct Assessment {
    Ranking lockstep, gromacs;
    /// FAIL if a run was wrong or a check failed, UNAVAILABLE if no layout could be ranked or
    /// `lacksGromacsResult`, else PASS.
    Verdict verdict = Verdict::Unavailable;
    bool lacksGromacsResult = false;  ///< -gmx was given, and none of GROMACS's layouts is ranked.
    /// The names of the checks that were skipped, could not run, or ended in neither PASS nor FAIL.
    std::vector<std::string> checksWithoutVerdict;
    std::string headline;
    std::vector<std::string> conclusions;
    std::vector<Recommendation> advice;
    Agreement agreement;
    std::vector<std::string> caveats;

    [[nodiscard]] const Ranking& of(Program program) const {
        return program == Program::Lockstep ? lockstep : gromacs;
    }
};

Assessment assess(const Record& record);

/// One input with one build of GROMACS.
struct AssessedSweep {
    const Record& record;
    Assessment assessment;
};

std::vector<AssessedSweep> assessEach(const std::vector<Record>& records);

/// FAIL if any sweep's verdict is, else UNAVAILABLE if any is, else PASS.
Verdict verdictOf(const std::vector<AssessedSweep>& sweeps);

/// For several sweeps: a sentence that counts those in which each check gave no verdict, if there are any.
std::vector<std::string> conclusionsOf(const std::vector<AssessedSweep>& sweeps);

/// The entries of the ranking of `timed` that can be recommended to users of `program`.
Ranking eligible(const Record& record, const Assessment& result, Program program, Program timed);

/// ns/day per GPU or core. A layout that takes more than its GPUs' share of the cores leaves other GPUs idle,
/// so those count as used.
double throughputOf(const Entry& entry, const Allocation& allocation);

/// The known faults of GROMACS's release in this layout.
std::vector<std::string> warningsFor(const GromacsSetup& gromacs, const Layout& layout);

}  // namespace lockstep::tune
