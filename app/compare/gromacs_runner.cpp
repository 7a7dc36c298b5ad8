#include "app/compare/gromacs_runner.hpp"

#include <fmt/format.h>

#include "app/cli/flag_reader.hpp"
#include "app/compare/request.hpp"
#include "app/host/failure.hpp"
#include "app/host/processors.hpp"
#include "app/io/output_file.hpp"
#include "app/io/tpr/output_intervals.hpp"

namespace lockstep::compare {
namespace {

constexpr std::int64_t kUsualGromacsSteps = 1000;

/// The variables that would override the choice of path or -ntomp, as a site's module may set them.
std::vector<std::string> overridingVariables() {
    std::vector<std::string> names{"OMP_NUM_THREADS"};
    for (const GromacsRelease& release : gromacsReleases()) {
        for (const auto& variables : {release.setForDirect, release.setForStaged}) {
            names.insert(names.end(), variables.begin(), variables.end());
        }
    }
    return names;
}

}  // namespace

GromacsRunner::GromacsRunner(const Options& options, const Input& input)
    : options_(options),
      input_(input),
      frameInterval_(frameIntervalOf(options, input.system.dynamics)),
      steps_(options.run.length.steps.value_or(kUsualGromacsSteps)),
      tpr_(tprWithFramesEvery(frameInterval_, readFileOrEmpty(options.input.tpr))),
      processes_("lockstep-compare", HUGE_VAL, overridingVariables()) {
    if (steps_ < 0 || lastFrame() - frameInterval_ < input.system.dynamics.firstStep) {
        refuse(
            fmt::format("-gmx needs a run that ends, and that has two frames {} steps apart; -nsteps {} is "
                        "not one",
                        frameInterval_, steps_));
    }
    requireDiskSpace();
    program_ = findGromacs(*FlagReader(options.given).text("gmx"), processes_);
    chooseRanks();
}

std::int64_t GromacsRunner::lastFrame() const {
    return (input_.system.dynamics.firstStep + steps_) / frameInterval_ * frameInterval_;
}

/// Otherwise a full disk would look like a crash of the direct run.
void GromacsRunner::requireDiskSpace() const {
    constexpr double kBytesPerAtom = 2 * sizeof(Float3);
    const std::int64_t frames = steps_ / frameInterval_ + 1;
    const double bytes = 2 * kBytesPerAtom * input_.system.atoms() * static_cast<double>(frames);
    std::error_code unknown;  // The space then counts as unlimited.
    if (const auto available = static_cast<double>(std::filesystem::space(".", unknown).available);
        bytes > available) {
        refuse(
            fmt::format("the two runs would write {:.1f} GB of frames into this folder, which has room for "
                        "{:.1f} GB; give fewer -nsteps",
                        bytes / 1e9, available / 1e9));
    }
}

void GromacsRunner::chooseRanks() {
    const std::vector<int>& named = options_.run.hardware.gpuIds;
    gpus_ = build().lacksGpuSupport || options_.run.placement.pairs == Side::Host
                ? 0
                : (named.empty() ? gpu::count() : static_cast<int>(named.size()));
    // Four ranks have both a halo and a PME rank. GROMACS wants the same number on each GPU.
    ranks_ = options_.threadRanks > 0 ? options_.threadRanks
                                      : (gpus_ > 2 ? gpus_ : (allowedCores().size() >= 4 ? 4 : 2));
    if (build().usesMpi && !program_.hasLauncher()) {
        launcher_ = findProgram("mpirun");
        if (launcher_.empty()) {
            refuse(
                "this GROMACS runs its ranks as MPI processes, and there is no mpirun; give a launcher too, "
                "as "
                "in -gmx 'srun -n 4 gmx_mpi'");
        }
    }
}

GromacsOptions GromacsRunner::optionsFor(GromacsComm comm) const {
    const System& system = input_.system;
    const RunRequest& request = options_.run;
    const FlagReader flags(options_.given);
    const bool usesMesh = system.interactions.usesMesh;
    const int pmeRanks =
        request.layout.pmeRanks >= 0 ? request.layout.pmeRanks : (usesMesh && ranks_ > 1 ? 1 : 0);
    // A launcher in the command may start any number of ranks.
    const bool knowsRanks = options_.threadRanks > 0 || setsRanks();
    const int cores = request.hardware.totalThreads.value_or(static_cast<int>(allowedCores().size()));
    constexpr int kMostThreads = 8;
    GromacsOptions gromacs{.build = build(),
                           .layout = {.ranks = ranks_,
                                      .threadsPerRank = request.hardware.threadsPerRank.value_or(
                                          knowsRanks ? std::clamp(cores / ranks_, 1, kMostThreads) : 1),
                                      .pmeRanks = pmeRanks,
                                      .placement = request.placement},
                           .comm = comm,
                           .forcesGpuUpdate = request.placement.update ||
                                              !build().always(&GromacsRelease::updatesOnGpuByDefault),
                           .searchInterval = request.numerics.searchInterval.value_or(0)};

    // Where no GPU is seen, GROMACS places the tasks: the launcher may start it on other nodes.
    PlacementRequest& placement = gromacs.layout.placement;
    if (gpus_ > 0) {
        const Placement wanted{
            .pairs = Side::Device,
            .mesh = usesMesh ? std::optional(placement.mesh.value_or(Side::Device)) : std::nullopt,
            .update = Side::Device};
        const Placement accepted = placementForGromacs(wanted, input_, {{ranks_ - pmeRanks, 1, 1}, pmeRanks});
        placement = {Side::Device, placement.mesh ? placement.mesh : accepted.mesh, placement.bonded,
                     placement.update.value_or(accepted.update)};
    }
    if (comm == GromacsComm::Staged && pmeRanks > 1 && placement.mesh == Side::Device) {
        gromacs.layout.pmeRanks = 1;  // A mesh on several GPUs needs direct communication.
    } else if (const std::optional<Int3> grid = request.layout.grid) {
        gromacs.layout.gridFlag = {"-dd", std::to_string(grid->x), std::to_string(grid->y),
                                   std::to_string(grid->z)};
    }
    for (const char* flag : {"gpu_id", "gputasks"}) {
        if (const std::optional<std::string> value = flags.text(flag)) {
            gromacs.moreFlags.insert(gromacs.moreFlags.end(), {fmt::format("-{}", flag), *value});
        }
    }
    if (request.layout.balances) {
        gromacs.moreFlags.insert(gromacs.moreFlags.end(), {"-dlb", *request.layout.balances ? "yes" : "no"});
    }
    return gromacs;
}

CheckedRun GromacsRunner::run(GromacsComm comm) {
    CheckedRun run{comm};
    CommandLine command;
    if (!launcher_.empty()) {
        command.add({launcher_, "-np", std::to_string(ranks_)});
    }
    command.add(program_.words)
        .add({"mdrun", "-s", kInputName, "-deffnm", run.name(), "-nsteps", std::to_string(steps_),
              "-notunepme", "-noconfout"});
    optionsFor(comm).addTo(command);
    run.command = shellText(command);
    if (!options_.output.quiet) {
        fmt::print(stderr, "{}\n", run.command);
    }
    OutputFile(processes_.nextFolder() / kInputName, false).write(tpr_);
    run.process = processes_.run(command, options_.comm.timeoutSeconds);
    if (ProcessRunner::wasInterrupted()) {
        throw Error(ExitCode::RunFailed, "interrupted, so there is no verdict");
    }
    run.log = GromacsLog(readFileOrEmpty(run.file(".log")));
    run.frames = countIntervals(run.file(".trr"), input_);
    if (run.process.timedOut) {
        run.failure =
            fmt::format("it did not end within the -timeout of {:g} s", options_.comm.timeoutSeconds);
    } else if (run.process.code != 0) {
        run.failure = describeFailure(run.process);
    } else if (!run.frames.problem.empty()) {
        run.failure = run.frames.problem;
    } else if (run.frames.lastStep < lastFrame()) {
        run.failure = fmt::format("its frames end at step {} of {}", run.frames.lastStep, lastFrame());
    }
    return run;
}

std::array<CheckedRun, 2> GromacsRunner::runBoth() {
    CheckedRun staged = run(GromacsComm::Staged);
    // Only GROMACS knows how many domains it can make of a small box.
    while (options_.threadRanks == 0 && setsRanks() && ranks_ > 2 && !staged.log.hasStarted &&
           staged.failure.find("domain decomposition") != std::string::npos) {
        ranks_ = std::max(2, ranks_ / 2);
        staged = run(GromacsComm::Staged);
    }
    CheckedRun direct = staged.log.hasStarted ? run(GromacsComm::Direct) : CheckedRun{GromacsComm::Direct};
    return {std::move(staged), std::move(direct)};
}

}  // namespace lockstep::compare
