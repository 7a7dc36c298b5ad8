#include "app/compare/command.hpp"

#include <algorithm>

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
#include "app/setup/launch.hpp"
#include "comm/ranks/idle.hpp"
#include "comm/ranks/launch.hpp"

namespace lockstep::compare {

namespace {

/// Refuses those of the command's own flags that are not `allowed` in the mode that `purpose` describes.
void refuseOtherFlags(const Options& options, std::initializer_list<std::string_view> allowed,
                      std::string_view purpose) {
    for (const Command own = command(); const Flag& flag : own.flags) {
        if (std::ranges::count(allowed, flag.name) == 0 && options.given.values.contains(flag.name)) {
            refuse(fmt::format("-{} is {}", flag.name, purpose));
        }
    }
}

/// Runs a mode that replays a trajectory. It needs one rank, and starts no MPI unless it is under a launcher.
ExitCode runAlone(const Options& options, ExitCode (*mode)(const Options&, const Communicator&)) {
    if (options.run.checkpoint) {
        refuse("-cpi does not go with -against or -gmx: each interval starts from a frame");
    }
    const auto runRank = [&](const Communicator& world) {
        ExitCode code = ExitCode::Success;
        whileOthersSleep(world, [&](const Communicator& alone) { code = mode(options, alone); });
        return world.broadcast(code);
    };
    return runOnRanks(isUnderLauncher(readEnvironment()) ? 0 : 1, runRank, printError,
                      options.comm.timeoutSeconds);
}

ExitCode run(const Options& options) {
    const FlagReader flags(options.given);
    if (!options.given.operands.empty()) {
        refuseOtherFlags(options, {"control"}, "for runs of an input, not for two trajectories");
        return runOnce(options, compareFiles);
    }
    if (flags.text("gmx")) {
        refuseOtherFlags(options, {"gmx", "keep"}, "not for use with -gmx");
        return runAlone(options, compareGromacs);
    }
    if (flags.text("against")) {
        refuseOtherFlags(options, {"against"}, "not for use with -against");
        return runAlone(options, compareAgainst);
    }
    return runOnRanks(options, compareRuns);
}

}  // namespace

Command command() {
    return {
        .name = "compare",
        .summary = "give a verdict on the transports, on GROMACS's own runs, or on two trajectories",
        .operands = "[A B]",
        .flags =
            {
                {"repeats", "N", "timed runs of each transport; the transports take turns (3)"},
                {"jitter", "[MICROSECONDS]", "delay ranks at random, by up to this long (500)"},
                {"inject", "FAULT", "corrupt one message, to test the check: stale, flip, drop or hang"},
                {"inject-step", "N", "the step of that message (the middle one)"},
                {"inject-link", "LINK", "the link of that message: halo or pme (halo, if there is one)"},
                {"inject-once", "", "inject only in the last repeat, like a race that does not recur"},
                {"inject-trr", "FILE", "also write a trajectory with that fault, for -against"},
                {"gmx", "COMMAND", "run this GROMACS staged and direct, and check both runs step by step"},
                {"keep", "FOLDER", "with -gmx, keep GROMACS's input, logs and trajectories there"},
                {"against", "FILE", "check this .trr trajectory of the input, from each frame to the next"},
                {"gmx-version", "RELEASE",
                 "print commands for this GROMACS, such as 2024.5 (2022 and later)"},
                {"control", "FILE", "with trajectories A and B (.trr or .xtc): a repeat of run A"},
            },
        .commonFlags = {"Input", "Placement", "Ranks", "Communication", "nsteps", "resetstep", "Numerics",
                        "deffnm", "nstxout", "v", "General"},
        .rewordedFlags = {transportListFlag(),
                          {"nstxout", "N", "steps between the frames of -gmx and -inject-trr (20)"}},
        .examples =
            {
                {"mpirun -np 8 lockstep compare -s topol.tpr -nsteps 5000",
                 "checks and times every transport that works on this machine"},
                {"lockstep compare -s topol.tpr -gmx gmx -ntmpi 4",
                 "says whether GROMACS's own direct GPU communication is sound on this machine"},
                {"lockstep compare staged.trr direct.trr -control staged2.trr",
                 "says whether two trajectories differ more than a repeat of the first does"},
            },
        .run = run};
}

}  // namespace lockstep::compare
