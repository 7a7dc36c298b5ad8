#include "app/compare/command.hpp"

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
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
    return runOnce(options, compareFiles);
}

}  // namespace

Command command() {
    return {
        .name = "compare",
        .summary = "run one input over several transports and give a verdict, or compare two trajectories",
        .operands = "[A B]",
        .flags =
            {
                {"repeats", "N", "timed runs of each transport; the transports take turns (3)"},
                {"jitter", "[MICROSECONDS]", "delay ranks at random, by up to this long (500)"},
                {"inject", "FAULT", "corrupt one message, to test the check: stale, flip, drop or hang"},
                {"inject-step", "N", "the step of that message (the middle one)"},
                {"inject-link", "LINK", "the link of that message: halo or pme (halo, if there is one)"},
                {"inject-once", "", "inject only in the last repeat, like a race that does not recur"},
                {"gmx-version", "RELEASE",
                 "print commands for this GROMACS, such as 2024.5 (2022 and later)"},
                {"control", "FILE", "with trajectories A and B (.trr or .xtc): a repeat of run A"},
            },
        .commonFlags = {"Input", "Placement", "Ranks", "Communication", "nsteps", "resetstep", "Numerics",
                        "deffnm", "v", "General"},
        .rewordedFlags = {transportListFlag()},
        .examples =
            {
                {"mpirun -np 8 lockstep compare -s topol.tpr -nsteps 5000",
                 "checks and times every transport that works on this machine"},
                {"mpirun -np 2 lockstep compare -system water -nsteps 100 -npme 1 -comm staged,direct "
                 "-inject stale",
                 "corrupts one message, to show what a FAIL looks like"},
                {"lockstep compare staged.trr direct.trr -control staged2.trr",
                 "says whether two trajectories differ more than a repeat of the first does"},
            },
        .run = run};
}

}  // namespace lockstep::compare
