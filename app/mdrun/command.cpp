#include "app/mdrun/command.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <utility>

#include "app/cli/flag_reader.hpp"
#include "app/mdrun/interruptions.hpp"
#include "app/mdrun/pinning.hpp"
#include "app/mdrun/recorder.hpp"
#include "app/plan/predict/fastest_layout.hpp"
#include "app/setup/launch.hpp"
#include "comm/ranks/abort.hpp"

namespace lockstep::mdrun {
namespace {

/// Frees this rank's copy of the whole system's initial state, and returns unused heap to the system. Call it
/// once the ranks have taken their atoms. Rank 0 keeps the positions, as the output takes the atom count from
/// them, and all of it if a shared mesh could make the run go back.
void releaseFirstState(Job& job) {
    const bool isRoot = job.world->rank() == 0;
    const bool keepsAll = isRoot && job.plan.placement.mesh && job.plan.ranks.meshRanks() > 1;
    System& system = job.input.system;
    if (!isRoot) {
        system.positions = std::vector<Double3>();
    }
    if (!keepsAll) {
        system.velocities = std::vector<Double3>();
    }
    if (!keepsAll && job.resumed) {
        Snapshot& atoms = job.resumed->state.atoms;
        atoms = {.step = atoms.step, .box = atoms.box};
    }
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

/// Undoes that. Collective.
void regainFirstState(Job& job) {
    System& system = job.input.system;
    system.positions = job.world->broadcast(std::move(system.positions));
    system.velocities = job.world->broadcast(std::move(system.velocities));
    if (job.resumed) {
        Snapshot& atoms = job.resumed->state.atoms;
        atoms.positions = job.world->broadcast(std::move(atoms.positions));
        atoms.velocities = job.world->broadcast(std::move(atoms.velocities));
    }
}

RunRequest requestOf(const Options& options) {
    RunRequest request = options.run;
    const bool isAskedFor = options.given.values.contains("cpo") || request.checkpoint;
    request.savesLastStep = isAskedFor || (options.output.configuration && options.checkpointMinutes);
    request.length.hasTimeLimit = options.mostHours.has_value();
    // As in GROMACS, the checkpoint may be missing, so that a job's first run can have the same command line.
    if (std::error_code leftToTheReader; request.checkpoint &&
                                         !std::filesystem::exists(*request.checkpoint, leftToTheReader) &&
                                         !leftToTheReader) {
        request.checkpoint.reset();
    }
    return request;
}

ExitCode runRank(const Options& options, const Communicator& launched) {
    Interruptions interruptions(options, launched);
    Job job = prepareJob(options, requestOf(options), launched, plan::fastestLayout);
    pinIfAsked(job);
    const Communicator& world = *job.world;
    const std::vector<TransportKind>& asked = options.comm.transports;
    const Links links =
        chooseLinks(job, options.comm.linksOver(asked.empty() ? std::nullopt : std::optional(asked.front())));
    Interruptions::catchSignals();
    world.barrier();  // Once the log exists, every rank must survive a signal.
    std::unique_ptr<Recorder> recorder;
    world.onRoot([&] { recorder = std::make_unique<Recorder>(job, links); });
    const bool timesAlone = FlagReader(options.given).isOn("solo");
    const auto poll = [&, releases = world.size() > 1 && !timesAlone]() mutable {
        if (std::exchange(releases, false)) {
            releaseFirstState(job);
        }
        return interruptions.poll();
    };
    try {
        const RunResult result =
            simulate(job.input.system, job.plan, world, links.transports(),
                     {.observe = [&](const StepReport& report) { recorder->record(report); },
                      .poll = poll,
                      .resumeFrom = job.resumedState(),
                      .onReset = [&](std::int64_t step) { recorder->announceReset(step); },
                      .beforeRewind = [&] { regainFirstState(job); }});
        const std::string whyStopped = interruptions.explainStop(result.finalState.step);
        world.onRoot([&] {
            if (result.stoppedEarly) {
                recorder->print(fmt::format("\n{}\n", whyStopped));
            }
            recorder->finishState(result);
        });
        const SoloTimes solo = timesAlone && !result.stoppedEarly
                                   ? timeRanksAlone(job, soloPlanOf(job.plan), world, links.transports())
                                   : SoloTimes{};
        world.onRoot([&] { recorder->finish(result, solo); });
    } catch (const std::exception& failure) {
        if (recorder) {
            recorder->recordFailure(diagnose(failure));
        }
        throw;
    }
    return ExitCode::Success;
}

ExitCode run(const Options& options) {
    if (options.comm.transports.size() > 1) {
        return reportOnce({ExitCode::BadInput, "mdrun takes one transport; lockstep compare takes a list"});
    }
    if (!isUnderLauncher(readEnvironment())) {
        requireSizeToFit(options.input);  // MPI and CUDA take a second to start.
    }
    return runOnRanks(options, runRank);
}

}  // namespace

Command command() {
    return {.name = "mdrun",
            .summary = "run and time a simulation",
            .flags = {{"solo", "", "after the run, time each rank alone on the messages that it received"},
                      {"pin", "[WHEN]", "bind each thread to a processor: on or off (off)"},
                      {"pinoffset", "N", "with -pin on, the processors to skip (0)"},
                      {"pinstride", "N",
                       "with -pin on, the step from one thread's processor to the next; 0 chooses (0)"}},
            .commonFlags = {"Input", "Placement", "Ranks", "Communication", "Length", "Numerics", "Output",
                            "General"},
            .examples =
                {
                    {"lockstep mdrun -s topol.tpr -nsteps 10000 -resethway", "times your input on one GPU"},
                    {"mpirun -np 8 lockstep mdrun -s topol.tpr -npme 1 -comm direct",
                     "runs it on 7 PP ranks and 1 PME rank, over CUDA-aware MPI"},
                    {"lockstep mdrun -system water -atoms 96k -ntmpi 4 -json run.json",
                     "runs a built-in system on 4 thread ranks"},
                },
            .run = run};
}

}  // namespace lockstep::mdrun
