#include "app/tune/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/flag_reader.hpp"
#include "app/cli/flag_table.hpp"
#include "app/host/environment.hpp"
#include "app/io/output_file.hpp"
#include "app/report/json_file.hpp"
#include "app/setup/launch.hpp"
#include "app/tune/measure.hpp"
#include "app/tune/report.hpp"
#include "app/tune/report_json.hpp"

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

const char* whyNothingIsRanked(const Assessment& assessment) {
    const bool ranOnlyGromacs = assessment.lockstep.empty() && !assessment.gromacs.empty();
    if ((ranOnlyGromacs || std::ranges::any_of(assessment.lockstep, &Entry::isRanked)) &&
        assessment.lacksGromacsResult) {
        return assessment.gromacs.empty() ? "GROMACS was not timed; give tune a larger -budget"
                                          : "no run of GROMACS could be ranked; its table gives the reasons";
    }
    return assessment.lockstep.empty() ? "no layout was timed; give tune a larger -budget"
                                       : "no layout could be ranked; the table gives the reasons";
}

ExitCode report(const std::vector<Record>& records, const Files& files, const OutputOptions& output) {
    const std::vector<AssessedSweep> sweeps = assessEach(records);
    if (files.json) {
        OutputFile(*files.json, output.backup).write(reportJson(sweeps));
    }
    OutputFile(files.csv, output.backup).write(csvReport(sweeps));
    OutputFile(files.html, output.backup).write(htmlReport(sweeps));
    fmt::print("{}\nThe report is in {}.\n", terminalReport(sweeps), printable(files.html));
    for (const auto& [record, assessment] : sweeps) {
        if (assessment.verdict == Verdict::Unavailable && verdictOf(sweeps) != Verdict::Fail) {
            const std::string which = sweeps.size() > 1 ? printable(titleOf(record.setup)) + ": " : "";
            throw Error(ExitCode::RunFailed, which + whyNothingIsRanked(assessment));
        }
    }
    return exitCodeOf(verdictOf(sweeps));
}

/// The records of an earlier report. If it did not time GROMACS, -gmx-version may name another release to
/// advise on.
std::vector<Record> reopen(const std::string& path, const GivenFlags& given) {
    std::vector<Record> records;
    readJson(readSmallFile(path), path, [&](const Json& report) { records = recordsIn(report); });
    const GromacsBuild named = readGromacsVersionFlag(given);
    if (named.version.empty()) {
        return records;
    }
    for (Record& record : records) {
        if (record.setup.gromacs.isTimed()) {
            refuse(fmt::format("'{}' has timings of {}, so -gmx-version cannot name a release", path,
                               record.setup.gromacs.build.name()));
        }
        record.setup.gromacs.build = named;
    }
    return records;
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
    for (const Options& one : optionsOfEachInput(options)) {
        requireWritable(outputs, from ? fs::path(*from) : one.input.tpr);
    }
    return report(from ? reopen(*from, options.given) : measure(options, journal), files, options.output);
}

}  // namespace

Command command() {
    return {
        .name = "tune",
        .summary = "sweep placements, ranks and transports, and recommend one",
        .flags =
            {
                {"budget", "MINUTES",
                 "time limit for all inputs together; run the same command again to continue (10)"},
                {"gmx", "COMMAND",
                 "also time and check this GROMACS, such as gmx or gmx_mpi; may be repeated"},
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
                          {"s", "[FILE]", "GROMACS run input; may be repeated (topol.tpr)"},
                          {"atoms", "N", "size of the built-in system, such as 96k; may be repeated (24k)"},
                          {"timeout", "SECONDS", "the time after which a run counts as hung"},
                          {"nt", "N", "the most cores to use on a node (all)"}},
        .repeatableFlags = {"s", "atoms", "gmx"},
        .examples =
            {
                {"lockstep tune -s topol.tpr", "times layouts for 10 minutes, and writes tune.html"},
                {"lockstep tune -s small.tpr -s large.tpr -gmx gmx -budget 30",
                 "also times GROMACS, on two inputs"},
                {"lockstep tune -from tune.json", "reports again without running anything"},
            },
        .run = run};
}

}  // namespace lockstep::tune
