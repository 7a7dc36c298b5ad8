#include "app/tune/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
#include "app/host/environment.hpp"
#include "app/report/log_text.hpp"
#include "app/setup/launch.hpp"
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
                                                    "GMX_FORCE_UPDATE_DEFAULT",
                                                    "GMX_GPU_ID",
                                                    "GMX_GPUTASKS",
                                                    "OMP_NUM_THREADS",
                                                    "OMP_PLACES",
                                                    "OMP_PROC_BIND"};

struct Files {
    std::optional<fs::path> json;  ///< With -from, only if it is asked for.
    fs::path csv, html;
};

void refuseFlagsOfOneRun(const FlagReader& flags) {
    constexpr std::array kRefused = std::to_array<std::array<const char*, 2>>(
        {{"cpi", "every trial starts from the input, and the sweep resumes by itself"},
         {"maxh", "give -budget MINUTES"},
         {"gputasks", "give -gpu_id"},
         {"resetstep", "it times the second half of each run"},
         {"trace", "trace the recommended layout with mdrun"}});
    for (const auto& [name, reason] : kRefused) {
        if (flags.text(name)) {
            refuse(fmt::format("tune takes no -{}: {}", name, reason));
        }
    }
}

/// A hash of everything but the `Software` that a trial's result depends on. It leaves out the budget and the
/// number of repeats, which only decide how many trials there are.
std::string journalKey(const Options& options, const Setup& setup) {
    const Allocation& allocation = setup.allocation;
    const std::string timedVersion = setup.gromacs.isTimed() ? setup.gromacs.build.version : "";
    std::string text =
        fmt::format("{} {} {} {} {} {} {} {} {} {} {}", setup.input.hash,
                    checksumOf(readFileOrEmpty(allocation.lockstep)), allocation.host, allocation.nodes,
                    allocation.gpus, allocation.cores, allocation.mps, allocation.launcher, timedVersion,
                    setup.gromacs.path, std::array{setup.input.flags, setup.gridFlag});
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

    std::optional<Trial> run(const Trial& planned) {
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
            const double left = processes_.secondsLeft() - reserve;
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

private:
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

Record measure(const Options& options, const fs::path& journal) {
    const FlagReader flags(options.given);
    const double budget = 60 * flags.number("budget", 0.001, 1e5).value_or(10);
    const double seconds = flags.number("seconds", 0.001, 1e5).value_or(std::clamp(budget / 200, 0.3, 20.0));
    ProcessRunner processes(journal, budget, kOverridingVariables);
    Record record{.notes = options.given.notes};
    SearchSpace space;
    {
        Input input = loadRunnableInput(options.input);
        chooseSplit(input, options.run.numerics.tunesSplit, std::nullopt);
        record.setup = survey(options, input, processes);
        space = searchSpaceOf(options, input, record.setup.allocation);
    }
    record.setup.seconds = seconds;
    requireSomeLayout(space, record);
    if (record.setup.gromacs.isTimed() && record.setup.input.tpr.empty()) {
        record.setup.gromacs.tpr = prepareForGromacs(record.setup, processes);
    }

    SweepRunner runner(options, space, record, processes, journal);
    sweep(space, record,
          {.secondsLeft = [&] { return processes.secondsLeft(); },
           .run = [&](const Trial& planned) { return runner.run(planned); },
           .runChecks = [&](double allowed) { runner.runChecks(allowed); }});
    recordSkippedLayouts(space, record);
    if (ProcessRunner::wasInterrupted()) {
        record.notes.emplace_back("A signal stopped the sweep.");
    }
    return record;
}

const char* whyNothingIsRanked(const Assessment& assessment) {
    if (std::ranges::any_of(assessment.lockstep, &Entry::isRanked) && assessment.lacksGromacsResult) {
        return assessment.gromacs.empty() ? "GROMACS was not timed; give tune a larger -budget"
                                          : "no run of GROMACS could be ranked; its table gives the reasons";
    }
    return assessment.lockstep.empty() ? "no layout was timed; give tune a larger -budget"
                                       : "no layout could be ranked; the table gives the reasons";
}

ExitCode report(const Record& record, const Files& files, const OutputOptions& output) {
    const Assessment assessment = assess(record);
    if (files.json) {
        OutputFile(*files.json, output.backup).write(reportJson(record, assessment));
    }
    OutputFile(files.csv, output.backup).write(csvReport(record, assessment));
    OutputFile(files.html, output.backup).write(htmlReport(record, assessment));
    fmt::print("{}\nThe report is in {}.\n", terminalReport(record, assessment), printable(files.html));
    if (assessment.verdict == Verdict::Unavailable) {
        throw Error(ExitCode::RunFailed, whyNothingIsRanked(assessment));
    }
    return exitCodeOf(assessment.verdict);
}

/// An earlier sweep's record. If it did not time GROMACS, -gmx-version may name another release to advise on.
Record reopen(const std::string& path, const GivenFlags& given) {
    Record record = readReport(path);
    if (const GromacsBuild named = readGromacsVersionFlag(given); !named.version.empty()) {
        if (record.setup.gromacs.isTimed()) {
            refuse(fmt::format("'{}' has timings of {}, so -gmx-version cannot name a release", path,
                               record.setup.gromacs.build.name()));
        }
        record.setup.gromacs.build = named;
    }
    return record;
}

ExitCode run(const Options& options) {
    if (isUnderLauncher(readEnvironment())) {
        return reportOnce(
            {ExitCode::BadInput,
             "tune launches its own runs; start it once in the allocation, without mpirun or srun"});
    }
    const FlagReader flags(options.given);
    refuseFlagsOfOneRun(flags);
    const std::optional<std::string> from = flags.text("from");
    const fs::path journal = flags.file("journal", "tune", ".journal");
    const Files files{from || options.output.json ? options.output.json : flags.file("json", "tune", ".json"),
                      flags.file("csv", "tune", ".csv"), flags.file("html", "tune", ".html")};
    std::vector outputs{files.csv, files.html, journal};
    if (files.json) {
        outputs.push_back(*files.json);
    }
    requireWritable(outputs, from ? fs::path(*from) : options.input.tpr);
    return report(from ? reopen(*from, options.given) : measure(options, journal), files, options.output);
}

}  // namespace

Command command() {
    return {
        .name = "tune",
        .summary = "sweep placements, ranks and transports, and recommend one",
        .flags =
            {
                {"budget", "MINUTES", "time limit; run the same command again to continue (10)"},
                {"gmx", "PATH", "also time this GROMACS binary, gmx or gmx_mpi, in the same layouts"},
                {"gmx-version", "RELEASE",
                 "without -gmx, print lines for this GROMACS, such as 2024.5 (2022 and later)"},
                {"repeats", "N", "runs of each layout, if the budget allows (3)"},
                {"seconds", "SECONDS",
                 "length of a run on one rank, without start-up (budget / 200, from 0.3 to 20)"},
                {"launcher", "COMMAND",
                 "MPI launcher, such as 'srun --mpi=pmix', or none (srun in a job, else mpirun)"},
                {"lockstep", "PATH", "the Lockstep binary to time (this one)"},
                {"checks", "", "also run compare and doctor, and measure how trajectories diverge (on)"},
                {"csv", "FILE", "the rankings, for a spreadsheet (tune.csv)"},
                {"html", "FILE", "the report, with charts (tune.html)"},
                {"from", "FILE", "run nothing, and report again from the JSON of an earlier sweep"},
            },
        .commonFlags = {"s", "system", "atoms", "seed", "replicate", "nb", "pme", "bonded", "update",
                        "gpu_id", "graphs", "Ranks", "Communication", "nsteps", "Numerics", "deffnm",
                        "General"},
        .rewordedFlags = {transportListFlag(),
                          {"timeout", "SECONDS", "the time after which a run counts as hung"},
                          {"nt", "N", "the most cores to use on a node (all)"}},
        .examples =
            {
                {"lockstep tune -s topol.tpr", "times layouts for 10 minutes, and writes tune.html"},
                {"lockstep tune -s topol.tpr -gmx gmx -budget 30", "also times GROMACS in the same layouts"},
                {"lockstep tune -from tune.json", "reports again without running anything"},
            },
        .run = run};
}

}  // namespace lockstep::tune
