#include "app/tune/survey.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <iterator>
#include <numeric>
#include <set>
#include <sstream>

#include "app/cli/flag_reader.hpp"
#include "app/report/json.hpp"
#include "app/report/log_text.hpp"
#include "app/setup/planning.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

constexpr double kSecondsToAnswer = 60;
/// On a GPU, GROMACS's own choice of at most 100 costs it a tenth of its speed or more.
constexpr int kGromacsSearchInterval = 200;

std::string variable(const Environment& environment, std::string_view name, const char* otherwise = "") {
    const auto found = environment.find(name);
    return found == environment.end() ? otherwise : found->second;
}

/// The absolute path of a program, or empty.
std::string findProgram(const std::string& name) {
    std::istringstream folders(name.find('/') == std::string::npos ? variable(readEnvironment(), "PATH")
                                                                   : ".");
    for (std::string folder; std::getline(folders, folder, ':');) {
        const fs::path path = fs::path(folder) / name;
        if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) {
            return fs::absolute(path).lexically_normal();
        }
    }
    return "";
}

std::string requireProgram(const char* flag, const std::string& name) {
    std::string path = findProgram(name);
    if (path.empty()) {
        refuse(fmt::format("-{} takes a program, and '{}' is none", flag, name));
    }
    return path;
}

/// The rest of the line that begins with `label`.
std::string field(const std::string& text, const std::string& label) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(label)) {
            return line.substr(std::min(line.size(), line.find_first_not_of(' ', label.size())));
        }
    }
    return "";
}

/// One processor of each, socket by socket. Some firmware numbers them alternately.
std::vector<int> allowedCores() {
    const auto read = [](int processor, const char* name) {
        return readFile(fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", processor, name));
    };
    std::set<std::string> seen;
    std::vector<int> cores;
    for (const int processor : allowedProcessors()) {
        const std::string siblings = read(processor, "thread_siblings_list");
        if (seen.insert(siblings.empty() ? std::to_string(processor) : siblings).second) {
            cores.push_back(processor);
        }
    }
    std::ranges::stable_sort(cores, {}, [&](int core) { return read(core, "physical_package_id"); });
    return cores;
}

/// Of the installation or the checkout that this binary belongs to, or empty.
std::string findMpsWrapper() {
    const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const std::string installed = findProgram(prefix / "share/lockstep" / Site().wrapper);
    return installed.empty() ? findProgram(prefix / Site().wrapper) : installed;
}

Words findLauncher(const FlagReader& flags, const Environment& environment, const Site& site) {
    if (const std::optional<std::string> given = flags.text("launcher")) {
        std::istringstream stream(*given);
        Words words{std::istream_iterator<std::string>(stream), {}};
        if (words.empty() || words == Words{"none"}) {
            return {};
        }
        const std::string path = requireProgram("launcher", words.front());
        words.front() = words.front().find('/') == std::string::npos ? words.front() : path;
        return words;
    }
    if (environment.contains("SLURM_JOB_ID") && !findProgram("srun").empty()) {
        return {"srun",
                "--mpi=" + variable(environment, "SLURM_MPI_TYPE", site.hasOpenMpi() ? "pmix" : "pmi2")};
    }
    for (const char* name : {"mpirun", "mpiexec"}) {
        if (!findProgram(name).empty()) {
            return {name};
        }
    }
    return {};
}

Site surveySite(const Options& options, ProcessRunner& processes) {
    const FlagReader flags(options.given);
    const Environment environment = readEnvironment();
    Site site{.host = hostName(),
              .gpus = options.run.hardware.gpuIds,
              .cores = allowedCores(),
              .mps = fs::exists(
                  fs::path(variable(environment, "CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps")) / "control"),
              .lockstep = flags.text("lockstep") ? requireProgram("lockstep", *flags.text("lockstep"))
                                                 : fs::read_symlink("/proc/self/exe").string()};
    if (findProgram("taskset").empty()) {
        throw Error(ExitCode::Unavailable,
                    "tune confines its runs with taskset, of util-linux, which is not on PATH");
    }
    site.cores.resize(
        std::min<std::size_t>(site.cores.size(), options.run.hardware.totalThreads.value_or(CPU_SETSIZE)));
    if (const std::string wrapper = findMpsWrapper(); !wrapper.empty()) {
        site.wrapper = wrapper;
    }
    const Exit answer = processes.run({.words = {site.lockstep, "-version"}}, kSecondsToAnswer);
    const std::optional<int> gpus = parseNumber<int>(field(answer.output, "GPUs:"));
    if (!gpus) {
        refuse(fmt::format("'{}' does not answer -version as Lockstep does ({})", site.lockstep,
                           answer.complaint()));
    }
    site.version = field(answer.output, "Lockstep");
    site.mpi = field(answer.output, "MPI:");
    site.launcher = findLauncher(flags, environment, site);
    if (site.usesSrun()) {
        site.nodes = parseNumber<int>(variable(environment, "SLURM_JOB_NUM_NODES")).value_or(1);
    }
    if (site.gpus.empty()) {
        site.gpus.resize(*gpus);
        std::iota(site.gpus.begin(), site.gpus.end(), 0);
    } else if (std::ranges::max(site.gpus) >= *gpus) {
        throw Error(ExitCode::Unavailable, fmt::format("there is no GPU {}: this node shows {}",
                                                       std::ranges::max(site.gpus), *gpus));
    } else if (std::set(site.gpus.begin(), site.gpus.end()).size() < site.gpus.size()) {
        refuse("-gpu_id names a GPU twice");
    }
    return site;
}

/// Those of `names` that the user gave, as they were given.
Words givenOf(const Options& options, std::initializer_list<std::string> names) {
    Words words;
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

Gromacs surveyGromacs(const Options& options, const Input& input, ProcessRunner& processes) {
    Gromacs gromacs{.tpr = options.input.tpr,
                    .nstlist = input.system.list.driftTolerance > 0 ? kGromacsSearchInterval : 0,
                    .flags = givenOf(options, {"nstlist", "dlb"})};
    const std::optional<std::string> name = FlagReader(options.given).text("gmx");
    if (!name) {
        return gromacs;
    }
    if (input.isFile() && options.input.copies != Int3{1, 1, 1}) {
        refuse("GROMACS has no -replicate, so -gmx needs a .tpr file of the full size");
    }
    gromacs.path = requireProgram("gmx", *name);
    const Exit answer = processes.run({.words = {gromacs.path, "-version"}}, kSecondsToAnswer);
    gromacs.version = field(answer.output, "GROMACS version:");
    if (gromacs.version.empty()) {
        refuse(fmt::format("'{}' does not answer -version as GROMACS does ({})", *name, answer.complaint()));
    }
    const std::string transforms = field(answer.output, "Multi-GPU FFT:");
    gromacs.mpi = field(answer.output, "MPI library:").starts_with("MPI");
    gromacs.decomposes = !transforms.empty() && !transforms.starts_with("none");
    gromacs.inherits = parseNumber<int>(gromacs.version.substr(0, 4)) >= 2026;
    return gromacs;
}

}  // namespace

bool isUnderLauncher(const Environment& environment) {
    if (const std::string tasks = variable(environment, "SLURM_STEP_NUM_TASKS");
        !tasks.empty() && tasks != "1") {
        return true;
    }
    const std::string ranks =
        variable(environment, "PMI_SIZE") + variable(environment, "OMPI_COMM_WORLD_SIZE");
    return !ranks.empty() && (ranks != "1" || !environment.contains("SLURM_PTY_PORT"));
}

Setup survey(const Options& options, const Input& input, ProcessRunner& processes) {
    return {.site = surveySite(options, processes),
            .gromacs = surveyGromacs(options, input, processes),
            .subject = {.name = input.name,
                        .hash = formatHash(input.hash),
                        .atoms = input.system.atoms(),
                        .timestep = input.system.dynamics.timeStep,
                        .tpr = options.input.tpr,
                        .source = givenOf(options, {"system", "atoms", "seed", "replicate"}),
                        .flags = givenOf(options,
                                         {"nstlist", "tunepme", "dlb", "overlap", "comm-halo", "comm-pme"})},
            .grid = givenOf(options, {"dd"})};
}

Space spaceOf(const Options& options, const Input& input, const Site& site) {
    const FlagReader flags(options.given);
    const System& system = input.system;
    const Grouping grouping = groupAtoms(system.topology);
    const ListPlan lists = planLists(system, grouping, options.run.numerics.searchInterval);
    std::vector<std::string> unusedNotes;
    const Placement placed =
        placeTasks(system, options.run.placement,
                   {.whyNoGpu = site.gpus.empty() ? "this node shows none" : ""}, unusedNotes);
    Words transports;
    for (const TransportKind kind : options.comm.transports) {
        transports.emplace_back(lockstep::nameOf(kind));
    }
    Space space{.problem = layoutProblemOf(system, grouping, lists),
                .searchInterval = lists.searchInterval,
                .usual = {lockstep::nameOf(placed.pairs), lockstep::nameOf(placed.mesh),
                          lockstep::nameOf(placed.bonded), lockstep::nameOf(placed.update)},
                .transports = transports,
                .threadRanks = flags.countOrAuto("ntmpi", CPU_SETSIZE),
                .pmeRanks = options.run.layout.pmeRanks < 0 ? std::nullopt
                                                            : std::optional(options.run.layout.pmeRanks),
                .threadsPerRank = options.run.hardware.threadsPerRank,
                .grid = options.run.layout.grid,
                .graphs = flags.text("graphs") ? std::optional(options.run.usesGraphs) : std::nullopt,
                .steps = options.run.length.steps ? flags.number<std::int64_t>("nsteps", 2) : std::nullopt};
    space.repeats = flags.number("repeats", 1, 100).value_or(space.repeats);
    for (const TaskKind& kind : kTaskKinds) {
        if (flags.side(kind.name)) {
            space.fixedTasks.emplace_back(kind.name);
        }
    }
    return space;
}

std::string prepareForGromacs(const Setup& setup, ProcessRunner& processes) {
    const auto run = [&](const CommandLine& command) {
        const Exit exit = processes.run(command, processes.secondsLeft());
        if (exit.code != 0) {
            throw Error(ExitCode::RunFailed, fmt::format("cannot make GROMACS a run input: {} ended with {}",
                                                         command.words[1], exit.complaint()));
        }
        return exit.folder;
    };
    const fs::path files =
        run(CommandLine{.words = {setup.site.lockstep, "export"}}.add(setup.subject.source));
    return run({.words = {setup.gromacs.path, "grompp", "-f", files / "grompp.mdp", "-c", files / "conf.gro",
                          "-p", files / "topol.top"}}) /
           "topol.tpr";
}

}  // namespace lockstep::tune
