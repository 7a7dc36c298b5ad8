#include "app/tune/measure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <list>
#include <set>

#include "app/cli/flag_reader.hpp"
#include "app/report/log_text.hpp"
#include "app/tune/journal.hpp"
#include "app/tune/report.hpp"
#include "app/tune/runs.hpp"
#include "app/tune/software.hpp"
#include "app/tune/survey.hpp"
#include "app/tune/sweep.hpp"

namespace lockstep::tune {
namespace {

namespace fs = std::filesystem;

/// Prefixes of the variables that would override a layout. Trials do not inherit them.
const std::vector<std::string> kOverridingVariables{"GMX_DISABLE_DIRECT_GPU_COMM",
                                                    "GMX_ENABLE_DIRECT_GPU_COMM",
                                                    "GMX_GPU_DD_COMMS",
                                                    "GMX_GPU_PME_PP_COMMS",
                                                    "GMX_CUDA_GRAPH",
                                                    "GMX_ENABLE_NVSHMEM",
                                                    "GMX_FORCE_UPDATE_DEFAULT",
                                                    "GMX_GPU_ID",
                                                    "GMX_GPUTASKS",
                                                    "OMP_NUM_THREADS",
                                                    "OMP_PLACES",
                                                    "OMP_PROC_BIND"};

/// A hash of everything but the `Software` that a trial's result depends on. It leaves out the budget and the
/// number of repeats, which only decide how many trials there are.
std::string journalKey(const Options& options, const Setup& setup) {
    const Allocation& allocation = setup.allocation;
    const std::string timedVersion = setup.gromacs.isTimed() ? setup.gromacs.build.version : "";
    std::string text = fmt::format("{} {} {} {} {} {} {} {} {} {} {}", setup.input.hash,
                                   checksumOf(readFileOrEmpty(allocation.lockstep)), allocation.host,
                                   allocation.nodes, allocation.gpus, allocation.cores, allocation.mps,
                                   allocation.launcher, timedVersion, setup.gromacs.program(),
                                   std::array{setup.input.flags, setup.input.source, setup.gridFlag});
    for (const char* name : {"nb", "pme", "bonded", "update", "graphs", "npme", "ntmpi", "ntomp", "comm",
                             "nsteps", "seconds", "timeout"}) {
        text += "," + FlagReader(options.given).text(name).value_or("");
    }
    return formatHash(checksumOf(text));
}

void requireSomeLayout(const SearchSpace& space, const Record& record) {
    std::string reason = "no rank count fits them";
    for (const Layout& layout : candidateLayouts(space, record)) {
        if (!isRuledOut(space, layout)) {
            const std::string why = whyPruned(space, record.setup.allocation, layout);
            if (why.empty()) {
                return;
            }
            reason = why;
        }
    }
    refuse("the flags leave no layout to run: " + reason);
}

struct PlannedSweep {
    SearchSpace space;
    Record record;
};

/// Runs what the sweep asks for, and keeps the journal and the user up to date.
class SweepRunner {
public:
    SweepRunner(const Options& options, const SearchSpace& space, Record& record, ProcessRunner& processes,
                const fs::path& journal)
        : options_(options),
          space_(space),
          record_(record),
          processes_(processes),
          journal_(journal, journalKey(options, record.setup), surveySoftware(record.setup, processes),
                   record) {
        if (!record.trials.empty()) {
            printProgress(
                fmt::format("Resuming after {} trials of {}", record.trials.size(), journal.string()));
        }
    }

    void announce() const { printProgress("== " + titleOf(record_.setup)); }

    /// Lockstep's trials and checks do not depend on GROMACS, so a new sweep starts from those of the same
    /// input.
    void adoptLockstepResults(const Record& other) {
        Setup& setup = record_.setup;
        if (!record_.trials.empty() || other.setup.input.hash != setup.input.hash) {
            return;
        }
        setup.allocation.gpu = other.setup.allocation.gpu;
        // Lockstep's runs can be compared bit for bit only if they have the same length.
        if (other.setup.seconds != setup.seconds) {
            return;
        }
        for (const Trial& trial : other.trials) {
            if (trial.program == Program::Lockstep) {
                journal_.add(record_.trials.emplace_back(trial), setup.allocation);
            }
        }
        for (const CheckResult& check : other.checks) {
            if (check.kind != CheckKind::GromacsPaths) {
                journal_.add(record_.checks.emplace_back(check));
            }
        }
    }

    Record sweep() {
        tune::sweep(space_, record_,
                    {.secondsLeft = [&] { return processes_.secondsLeft(); },
                     .run = [&](const Trial& planned) { return run(planned); },
                     .runChecks = [&](double allowed) { runChecks(allowed); }});
        recordSkippedLayouts(space_, record_);
        if (ProcessRunner::wasInterrupted()) {
            record_.notes.emplace_back("A signal stopped the sweep.");
        }
        return record_;
    }

private:
    std::optional<Trial> run(const Trial& planned) {
        if (processes_.secondsLeft() <= 0) {
            return std::nullopt;
        }
        const bool hasTimeout = FlagReader(options_.given).text("timeout").has_value();
        std::optional<Trial> trial =
            runTrial(planned, record_, processes_,
                     hasTimeout ? std::optional(options_.comm.timeoutSeconds) : std::nullopt);
        if (trial) {
            journal_.add(*trial, record_.setup.allocation);
            printProgress(fmt::format(
                "{:<8}  {}{}: {}", nameOf(trial->program), describe(trial->layout),
                trial->pilot ? ", pilot" : "",
                trial->outcome == Outcome::Ran ? formatSpeed(trial->speed) + " ns/day" : trial->remark));
        }
        return trial;
    }

    void runChecks(double seconds) {
        constexpr double kLeastSeconds = 3;
        const double reserve = processes_.secondsLeft() - seconds;
        for (const CheckKind kind : checksOf(record_.setup)) {
            // The verdict on GROMACS matters more than repeats, so it may take their time.
            const double left = processes_.secondsLeft() - (kind == CheckKind::GromacsPaths ? 0 : reserve);
            if (record_.check(kind) != nullptr || left < kLeastSeconds ||
                !FlagReader(options_.given).isOn("checks", true)) {
                continue;
            }
            const std::optional<CheckResult> check = runCheck(kind, space_, record_, processes_, left);
            if (check) {
                journal_.add(record_.checks.emplace_back(*check));
            }
            printProgress(fmt::format("{:<8}  {}: {}", "Check", nameOf(kind),
                                      check ? verdictText(*check) : "no time was left"));
        }
    }

    void printProgress(const std::string& message) const {
        if (!options_.output.quiet) {
            fmt::print(stderr, "{:5.0f} s left  {}\n", processes_.secondsLeft(), printable(message));
        }
    }

    const Options& options_;
    const SearchSpace& space_;
    Record& record_;
    ProcessRunner& processes_;
    Journal journal_;
};

std::vector<std::string> valuesOf(const Options& options, const char* flag) {
    return options.given.lists.contains(flag) ? options.given.lists.at(flag) : std::vector<std::string>{};
}

/// The sweeps of one input follow each other, one for each build of GROMACS.
std::vector<PlannedSweep> planSweeps(const Options& options, ProcessRunner& processes) {
    const std::vector<std::string> commands = valuesOf(options, "gmx");
    if (!commands.empty() && options.input.builtin.empty() && options.input.copies != Int3{1, 1, 1}) {
        refuse("GROMACS has no -replicate, so -gmx needs a .tpr file of the full size");
    }
    std::vector<GromacsSetup> builds{{.build = readGromacsVersionFlag(options.given)}};
    if (!commands.empty()) {
        builds.clear();
    }
    for (const std::string& command : commands) {
        builds.push_back(surveyGromacs(command, processes));
    }
    const Allocation allocation = surveyAllocation(options, processes);
    std::vector<PlannedSweep> sweeps;
    for (const Options& one : optionsOfEachInput(options)) {
        // GROMACS can be timed on an input that Lockstep cannot run.
        Input input = commands.empty() || !one.input.builtin.empty() ? loadRunnableInput(one.input)
                                                                     : loadInput(one.input);
        chooseSplit(input, one.run.numerics.tunesSplit && input.unsupported.empty(), std::nullopt);
        const SearchSpace space = searchSpaceOf(one, input, allocation);
        for (const GromacsSetup& build : builds) {
            Record record{.setup = setupOf(one, input, allocation, build), .notes = options.given.notes};
            requireSomeLayout(space, record);
            if (build.isTimed() && !input.isFile()) {
                record.setup.gromacs.tpr = prepareForGromacs(record.setup, processes);
            }
            sweeps.push_back({space, record});
        }
    }
    return sweeps;
}

/// Such as tune-topol-2026.3.journal. It does not depend on the other sweeps, unless one has `taken` that
/// name, so a sweep resumes when inputs or builds are added.
fs::path journalOf(const Setup& setup, const fs::path& usual, std::set<std::string>& taken) {
    const InputSummary& input = setup.input;
    std::string name = input.tpr.empty() ? std::to_string(input.atoms) : fs::path(input.tpr).stem().string();
    if (setup.gromacs.isTimed()) {
        const std::optional<GromacsVersion> version = gromacsVersionIn(setup.gromacs.build.version);
        name += version ? fmt::format("-{}.{}", version->year, version->patch) : "";
        name += setup.gromacs.build.usesMpi ? "-mpi" : "";
    }
    std::string unique = name;
    for (int count = 2; !taken.insert(unique).second; ++count) {
        unique = fmt::format("{}-{}", name, count);
    }
    return usual.parent_path() / fmt::format("{}-{}.journal", usual.stem().string(), unique);
}

}  // namespace

std::vector<Options> optionsOfEachInput(const Options& options) {
    const char* flag = options.input.builtin.empty() ? "s" : "atoms";
    std::vector<Options> each;
    for (const std::string& value : valuesOf(options, flag)) {
        ParsedCommandLine line{.given = options.given, .text = options.commandLine};
        line.given.values[flag] = value;
        each.push_back(readOptions(line));
    }
    return each.empty() ? std::vector{options} : each;
}

std::vector<Record> measure(const Options& options, const fs::path& journal) {
    const FlagReader flags(options.given);
    const double budget = 60 * flags.number("budget", 0.001, 1e5).value_or(10);
    const std::optional<double> seconds = flags.number("seconds", 0.001, 1e5);
    ProcessRunner processes(journal, budget, kOverridingVariables);
    std::vector<PlannedSweep> sweeps = planSweeps(options, processes);
    const auto count = static_cast<double>(sweeps.size());

    std::list<SweepRunner> runners;
    std::set<std::string> journalNames;
    for (auto& [space, record] : sweeps) {
        record.setup.seconds = seconds.value_or(std::clamp(budget / count / 200, 0.3, 20.0));
        runners.emplace_back(options, space, record, processes,
                             count > 1 ? journalOf(record.setup, journal, journalNames) : journal);
    }
    std::vector<Record> records;
    for (SweepRunner& runner : runners) {
        // Each sweep gets an equal share of what those before it have left.
        const double waiting = count - static_cast<double>(records.size());
        processes.holdBack(0);
        processes.holdBack(processes.secondsLeft() * (waiting - 1) / waiting);
        if (count > 1) {
            runner.announce();
        }
        if (!records.empty()) {
            runner.adoptLockstepResults(records.back());
        }
        records.push_back(runner.sweep());
    }
    return records;
}

}  // namespace lockstep::tune
