#include "app/tune/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/flag_reader.hpp"
#include "app/report/log_text.hpp"
#include "app/setup/launch.hpp"
#include "app/tune/findings.hpp"
#include "app/tune/journal.hpp"
#include "app/tune/page.hpp"
#include "app/tune/survey.hpp"
#include "app/tune/sweep.hpp"
#include "app/tune/tables.hpp"
#include "app/tune/trial.hpp"

namespace lockstep::tune {
namespace {

namespace fs = std::filesystem;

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

/// All that trials depend on. The budget and the number of repeats only decide how many there are.
std::string journalKey(const Options& options, const Setup& setup) {
    const Site& site = setup.site;
    std::string text = fmt::format("{} {} {} {} {} {} {} {} {} {} {}", setup.subject.hash,
                                   checksumOf(readFile(site.lockstep)), site.host, site.nodes, site.gpus,
                                   site.cores, site.mps, site.launcher, setup.gromacs.version,
                                   setup.gromacs.path, std::array{setup.subject.flags, setup.grid});
    for (const char* name : {"nb", "pme", "bonded", "update", "graphs", "npme", "ntmpi", "ntomp", "comm",
                             "nsteps", "seconds", "timeout"}) {
        text += "," + FlagReader(options.given).text(name).value_or("");
    }
    return formatHash(checksumOf(text));
}

void requireSomeLayout(const Space& space, const Record& record) {
    std::string reason = "no rank count fits them";
    for (const Layout& layout : proposeLayouts(space, record)) {
        if (!isRuledOut(space, layout)) {
            const std::string why = whyPruned(space, record.setup.site, layout);
            if (why.empty()) {
                return;
            }
            reason = why;
        }
    }
    refuse("the flags leave no layout to run: " + reason);
}

/// Runs what the sweep asks for, and keeps the journal and the user up to date.
class Runner {
public:
    Runner(const Options& options, const Space& space, Record& record, ProcessRunner& processes,
           const fs::path& journal)
        : options_(options),
          space_(space),
          record_(record),
          processes_(processes),
          journal_(journal, journalKey(options, record.setup), record) {
        if (!record.trials.empty()) {
            tell(fmt::format("Resuming after {} trials of {}", record.trials.size(), journal.string()));
        }
    }

    std::optional<Trial> run(const Trial& planned) {
        const bool hasTimeout = FlagReader(options_.given).text("timeout").has_value();
        std::optional<Trial> trial =
            runTrial(planned, record_, processes_,
                     hasTimeout ? std::optional(options_.comm.timeoutSeconds) : std::nullopt);
        if (trial) {
            journal_.add(*trial, record_.setup.site);
            tell(fmt::format(
                "{:<8}  {}{}: {}", nameOf(trial->program), describe(trial->layout),
                trial->pilot ? ", pilot" : "",
                trial->outcome == Outcome::Ran ? formatSpeed(trial->speed) + " ns/day" : trial->remark));
        }
        return trial;
    }

    void examineMachine(double seconds) {
        constexpr double kLeastSeconds = 3;
        const double reserve = processes_.secondsLeft() - seconds;
        for (const Topic topic :
             {Topic::Transports, Topic::Divergence, Topic::Links, Topic::GromacsDivergence}) {
            const double left = processes_.secondsLeft() - reserve;
            if (record_.finding(topic) != nullptr || left < kLeastSeconds ||
                !FlagReader(options_.given).isOn("checks", true) ||
                (topic == Topic::GromacsDivergence && !record_.setup.gromacs.isTimed())) {
                continue;
            }
            const std::optional<Finding> finding = examine(topic, space_, record_, processes_, left);
            if (finding) {
                journal_.add(record_.findings.emplace_back(*finding));
            }
            tell(fmt::format("{:<8}  {}: {}", "Check", nameOf(topic),
                             !finding ? "no time was left"
                                      : (finding->verdict.empty() ? "not measured" : finding->verdict)));
        }
    }

private:
    void tell(const std::string& news) const {
        if (!options_.output.quiet) {
            fmt::print(stderr, "{:5.0f} s left  {}\n", processes_.secondsLeft(), printable(news));
        }
    }

    const Options& options_;
    const Space& space_;
    Record& record_;
    ProcessRunner& processes_;
    Journal journal_;
};

Record measure(const Options& options, const fs::path& journal) {
    const FlagReader flags(options.given);
    const double budget = 60 * flags.number("budget", 0.001, 1e5).value_or(10);
    const double seconds = flags.number("seconds", 0.001, 1e5).value_or(std::clamp(budget / 200, 0.3, 20.0));
    ProcessRunner processes(journal, budget);
    Record record{.notes = options.given.notes};
    Space space;
    {
        Input input = loadInput(options.input);
        requireRunnable(input);
        chooseSplit(input, options.run.numerics.tunesSplit, std::nullopt);
        record.setup = survey(options, input, processes);
        space = spaceOf(options, input, record.setup.site);
    }
    record.setup.seconds = seconds;
    requireSomeLayout(space, record);
    if (record.setup.gromacs.isTimed() && record.setup.subject.tpr.empty()) {
        record.setup.gromacs.tpr = prepareForGromacs(record.setup, processes);
    }

    Runner runner(options, space, record, processes, journal);
    sweep(space, record,
          {.secondsLeft = [&] { return processes.secondsLeft(); },
           .run = [&](const Trial& planned) { return runner.run(planned); },
           .examine = [&](double allowed) { runner.examineMachine(allowed); }});
    accountForTheRest(space, record);
    if (ProcessRunner::wasInterrupted()) {
        record.notes.emplace_back("A signal stopped the sweep.");
    }
    return record;
}

ExitCode report(const Record& record, const Files& files, const OutputOptions& output) {
    const Assessment assessment = assess(record);
    if (files.json) {
        OutputFile(*files.json, output.backup).write(reportJson(record, assessment));
    }
    OutputFile(files.csv, output.backup).write(csvReport(record, assessment));
    OutputFile(files.html, output.backup).write(htmlReport(record, assessment));
    fmt::print("{}\nThe report is in {}.\n", terminalReport(record, assessment), printable(files.html));
    if (assessment.verdict == "UNAVAILABLE") {
        throw Error(ExitCode::RunFailed, assessment.lockstep.empty()
                                             ? "no layout was timed; give tune a larger -budget"
                                             : "no layout could be ranked; the table gives the reasons");
    }
    return assessment.verdict == "PASS" ? ExitCode::Success : ExitCode::Fail;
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
    return report(from ? readReport(*from) : measure(options, journal), files, options.output);
}

}  // namespace

Command command() {
    return {
        .name = "tune",
        .summary = "sweep placements, ranks and transports, and recommend one",
        .flags =
            {
                {"budget", "MINUTES", "time for this invocation; the next one resumes (10)"},
                {"gmx", "PATH", "also time this GROMACS, gmx or gmx_mpi, in the same layouts"},
                {"repeats", "N", "runs of each layout, as far as the budget goes (3)"},
                {"seconds", "SECONDS",
                 "stepping in a run on one rank (a 200th of the budget, from 0.3 to 20)"},
                {"launcher", "COMMAND",
                 "starts processes, such as 'srun --mpi=pmix', or none (srun in a job, else mpirun)"},
                {"lockstep", "PATH", "time another build of Lockstep (this one)"},
                {"checks", "", "also run compare and doctor, and measure the divergence (on)"},
                {"csv", "FILE", "the rankings (tune.csv)"},
                {"html", "FILE", "the report (tune.html)"},
                {"from", "FILE", "run nothing, and report again from the JSON of an earlier sweep"},
            },
        .commonFlags = {"s", "system", "atoms", "seed", "replicate", "nb", "pme", "bonded", "update",
                        "gpu_id", "graphs", "Ranks", "comm", "timeout", "nsteps", "Numerics", "deffnm",
                        "General"},
        .examples =
            {
                {"lockstep tune -s topol.tpr", "times layouts for 10 minutes, and writes tune.html"},
                {"lockstep tune -s topol.tpr -gmx gmx -budget 30", "also times GROMACS in the same layouts"},
                {"lockstep tune -from tune.json", "reports again without running anything"},
            },
        .run = run};
}

}  // namespace lockstep::tune
