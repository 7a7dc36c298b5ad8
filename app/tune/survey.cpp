#include "app/tune/survey.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <iterator>
#include <numeric>
#include <set>
#include <sstream>

#include "app/cli/flag_reader.hpp"
#include "app/gromacs/program.hpp"
#include "app/host/energy_meter.hpp"
#include "app/host/environment.hpp"
#include "app/host/failure.hpp"
#include "app/host/processors.hpp"
#include "app/report/json.hpp"
#include "app/report/log_text.hpp"
#include "app/setup/planning.hpp"
#include "app/tune/runs.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

constexpr double kSecondsToAnswer = 60;
/// GROMACS's -nstlist on GPUs. Its own choice is 100 at most, which costs it a tenth of its speed or more.
constexpr int kGromacsSearchInterval = 200;

std::string requireProgram(const char* flag, const std::string& name) {
    std::string path = findProgram(name);
    if (path.empty()) {
        refuse(fmt::format("-{} takes a program, but '{}' was not found or is not executable", flag, name));
    }
    return path;
}

/// The script that starts MPS, in this binary's installation or checkout. Empty if it is in neither.
std::string findMpsWrapper() {
    const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const std::string installed = findProgram(prefix / "share/lockstep" / Allocation().mpsWrapper);
    return installed.empty() ? findProgram(prefix / Allocation().mpsWrapper) : installed;
}

std::vector<std::string> findLauncher(const FlagReader& flags, const Environment& environment,
                                      const Allocation& allocation) {
    if (const std::optional<std::string> given = flags.text("launcher")) {
        std::istringstream stream(*given);
        std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
        if (words.empty() || words == std::vector<std::string>{"none"}) {
            return {};
        }
        const std::string path = requireProgram("launcher", words.front());
        words.front() = words.front().find('/') == std::string::npos ? words.front() : path;
        return words;
    }
    if (environment.contains("SLURM_JOB_ID") && !findProgram("srun").empty()) {
        return {"srun", "--mpi=" + variableOr(environment, "SLURM_MPI_TYPE",
                                              allocation.hasOpenMpi() ? "pmix" : "pmi2")};
    }
    for (const char* name : {"mpirun", "mpiexec"}) {
        if (!findProgram(name).empty()) {
            return {name};
        }
    }
    return {};
}

/// Those of the flags `names` that the user gave, with their values, as arguments for a child process.
std::vector<std::string> givenFlags(const Options& options, std::initializer_list<std::string> names) {
    std::vector<std::string> words;
    for (const std::string& name : names) {
        const std::optional<std::string> value = FlagReader(options.given).text(name);
        if (value == "true" || value == "false") {
            words.push_back((value == "true" ? "-" : "-no") + name);
        } else if (value) {
            std::istringstream stream("-" + name + " " + *value);
            words.insert(words.end(), std::istream_iterator<std::string>(stream), {});
        }
    }
    return words;
}

}  // namespace

Allocation surveyAllocation(const Options& options, ProcessRunner& processes) {
    const FlagReader flags(options.given);
    const Environment environment = readEnvironment();
    Allocation allocation{.host = hostName(),
                          .gpus = options.run.hardware.gpuIds,
                          .cores = allowedCores(),
                          .mps = isMpsRunning(environment),
                          .date = dateAndTime(),
                          .driver = driverVersion(),
                          .lockstep = flags.text("lockstep")
                                          ? requireProgram("lockstep", *flags.text("lockstep"))
                                          : fs::read_symlink("/proc/self/exe").string()};
    if (findProgram("taskset").empty()) {
        throw Error(
            ExitCode::Unavailable,
            "tune needs taskset (from util-linux) to confine its runs to cores, and it is not on PATH");
    }
    allocation.cores.resize(std::min<std::size_t>(allocation.cores.size(),
                                                  options.run.hardware.totalThreads.value_or(CPU_SETSIZE)));
    if (const std::string mpsWrapper = findMpsWrapper(); !mpsWrapper.empty()) {
        allocation.mpsWrapper = mpsWrapper;
        allocation.startsMps = !allocation.mps && !findProgram("nvidia-cuda-mps-control").empty();
        allocation.mps = allocation.mps || allocation.startsMps;
    }
    const ProcessResult answer =
        processes.run({.arguments = {allocation.lockstep, "-version"}}, kSecondsToAnswer);
    const std::optional<int> gpus = parseNumber<int>(valueAfterLabel(answer.output, "GPUs:"));
    if (!gpus) {
        refuse(fmt::format("'{}' does not answer -version as Lockstep does ({})", allocation.lockstep,
                           describeFailure(answer)));
    }
    allocation.version = valueAfterLabel(answer.output, "Lockstep");
    allocation.mpi = valueAfterLabel(answer.output, "MPI:");
    allocation.launcher = findLauncher(flags, environment, allocation);
    if (allocation.usesSrun()) {
        allocation.nodes = parseNumber<int>(variableOr(environment, "SLURM_JOB_NUM_NODES")).value_or(1);
    }
    if (allocation.gpus.empty()) {
        allocation.gpus.resize(*gpus);
        std::iota(allocation.gpus.begin(), allocation.gpus.end(), 0);
    } else if (std::ranges::max(allocation.gpus) >= *gpus) {
        throw Error(ExitCode::Unavailable, fmt::format("there is no GPU {}: this node shows {}",
                                                       std::ranges::max(allocation.gpus), *gpus));
    } else if (std::set(allocation.gpus.begin(), allocation.gpus.end()).size() < allocation.gpus.size()) {
        refuse("-gpu_id names a GPU twice");
    }
    allocation.metersEnergy = allocation.nodes == 1 && EnergyMeter(allocation.gpus, environment).works();
    return allocation;
}

GromacsSetup surveyGromacs(const std::string& command, ProcessRunner& processes) {
    const GromacsProgram program = findGromacs(command, processes);
    if (program.hasLauncher()) {
        refuse("tune starts GROMACS's ranks itself, so leave the launcher out of -gmx; -launcher names it");
    }
    return {.path = program.words.front(),
            .arguments = {program.words.begin() + 1, program.words.end()},
            .build = program.build};
}

Setup setupOf(const Options& options, const Input& input, const Allocation& allocation,
              GromacsSetup gromacs) {
    gromacs.input = gromacsTraitsOf(input);
    gromacs.tpr = options.input.tpr;
    gromacs.nstlist = input.system.list.driftTolerance > 0 ? kGromacsSearchInterval : 0;
    gromacs.flags = givenFlags(options, {"nstlist", "dlb"});
    return {.allocation = allocation,
            .gromacs = gromacs,
            .input = {.name = input.name,
                      .hash = formatHash(input.hash),
                      .atoms = input.system.atoms(),
                      .timestep = input.system.dynamics.timeStep,
                      .tpr = options.input.tpr,
                      .source = givenFlags(options, {"system", "atoms", "seed", "replicate", "approximate"}),
                      .flags = givenFlags(options,
                                          {"nstlist", "tunepme", "dlb", "overlap", "comm-halo", "comm-pme"}),
                      .unsupported = input.unsupported,
                      .leftOutFeatures = input.leftOut},
            .gridFlag = givenFlags(options, {"dd"})};
}

SearchSpace searchSpaceOf(const Options& options, const Input& input, const Allocation& allocation) {
    const FlagReader flags(options.given);
    const System& system = input.system;
    std::vector<std::string> unusedNotes;
    const Placement placed =
        placeTasks(system, options.run.placement,
                   {.whyNoGpu = allocation.gpus.empty() ? "this node shows none" : ""}, unusedNotes);
    SearchSpace space{
        .problem = {system.box.heights(), system.interactions.cutoff, system.interactions.cutoff,
                    system.interactions.usesMesh},
        .defaultPlacement = placed,
        .fixedPlacement = options.run.placement,
        .transports = options.comm.transports,
        .threadRanks = flags.countOrAuto("ntmpi", CPU_SETSIZE),
        .pmeRanks =
            options.run.layout.pmeRanks < 0 ? std::nullopt : std::optional(options.run.layout.pmeRanks),
        .threadsPerRank = options.run.hardware.threadsPerRank,
        .grid = options.run.layout.grid,
        .graphs = flags.text("graphs") ? std::optional(options.run.usesGraphs) : std::nullopt,
        .steps = options.run.length.steps ? flags.number<std::int64_t>("nsteps", 2) : std::nullopt};
    space.repeats = flags.number("repeats", 1, 100).value_or(space.repeats);
    if (input.unsupported.empty()) {
        const Grouping grouping = groupAtoms(system.topology);
        const ListPlan lists = planLists(system, grouping, options.run.numerics.searchInterval);
        space.problem = layoutProblemOf(system, grouping, lists);
        space.searchInterval = lists.searchInterval;
    }
    return space;
}

std::string prepareForGromacs(const Setup& setup, ProcessRunner& processes) {
    const auto run = [&](const char* name, const CommandLine& command) {
        const ProcessResult process = processes.run(command, processes.secondsLeft());
        if (process.code != 0) {
            throw Error(ExitCode::RunFailed,
                        fmt::format("cannot make a .tpr file for GROMACS: {} failed ({})", name,
                                    describeFailure(process)));
        }
        return process.folder;
    };
    const fs::path files = run(
        "export", CommandLine{.arguments = {setup.allocation.lockstep, "export"}}.add(setup.input.source));
    return run("grompp", CommandLine{.arguments = setup.gromacs.program()}.add(
                             {"grompp", "-f", files / "grompp.mdp", "-c", files / "conf.gro", "-p",
                              files / "topol.top"})) /
           "topol.tpr";
}

}  // namespace lockstep::tune
