#include "app/compare/command.hpp"

#include <array>

#include "app/cli/flag_reader.hpp"
#include "app/compare/files.hpp"
#include "app/compare/runs.hpp"
#include "app/setup/launch.hpp"

namespace lockstep::compare {

namespace {

ExitCode run(const Options& options) {
    if (options.given.operands.empty()) {
        return runOnRanks(options, compareRuns);
    }
    for (const Command own = command(); const Flag& flag : own.flags) {
        if (flag.name != "control" && options.given.values.contains(flag.name)) {
            refuse(fmt::format("-{} is for runs of an input, not for two trajectories", flag.name));
        }
    }
    return compareFiles(options);
}

}  // namespace

Command command() {
    return {
        .name = "compare",
        .summary = "run one input over several transports and give a verdict, or compare two trajectories",
        .operands = "[A B]",
        .flags =
            {
                {"repeats", "N", "timed runs over each transport, interleaved (3)"},
                {"jitter", "[MICROSECONDS]", "delay ranks at random, by up to this long (500)"},
                {"inject", "FAULT", "corrupt one message: stale, flip, drop or hang"},
                {"inject-step", "N", "at this step (the middle one)"},
                {"inject-link", "LINK", "on this link: halo or pme"},
                {"inject-once", "", "only in the last repeat, like a race that does not recur"},
                {"control", "FILE", "for compare A B on .trr or .xtc files: a repeat of run A"},
            },
        .commonFlags = {"Input", "Placement", "Ranks", "Communication", "nsteps", "resetstep", "Numerics",
                        "v", "General"},
        .examples =
            {
                {"mpirun -np 8 lockstep compare -s topol.tpr -nsteps 5000",
                 "checks and times every transport that this machine has"},
                {"mpirun -np 2 lockstep compare -system water -npme 1 -comm staged,direct -inject stale",
                 "corrupts one message, to show what a FAIL looks like"},
                {"lockstep compare staged.trr direct.trr -control staged2.trr",
                 "judges two trajectories, against a repeat of the first"},
            },
        .run = run};
}

}  // namespace lockstep::compare
