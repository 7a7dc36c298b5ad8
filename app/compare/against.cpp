// lockstep compare -against: another program's trajectory of the input.
#include <fmt/format.h>

#include "app/cli/flag_reader.hpp"
#include "app/compare/check_report.hpp"
#include "app/compare/command.hpp"
#include "app/gromacs/run_log.hpp"
#include "app/host/process_runner.hpp"
#include "app/io/output_file.hpp"

namespace lockstep::compare {
namespace {

/// The log that gmx mdrun writes beside `trajectory`, with -deffnm or with its usual names.
std::filesystem::path logBeside(std::filesystem::path trajectory) {
    return trajectory.filename() == "traj.trr" ? trajectory.replace_filename("md.log")
                                               : trajectory.replace_extension(".log");
}

/// The verdict and its reason. A run with other settings is off too, so this looks for signs of that.
std::pair<Verdict, std::string> judgeRun(const TrajectoryCheck& check, const std::filesystem::path& path,
                                         const Input& input) {
    const bool usesMesh = input.system.interactions.usesMesh;
    const std::filesystem::path log = logBeside(path);
    if (check.verdict() == Verdict::Fail && usesMesh && GromacsLog(readFileOrEmpty(log)).hasTunedPme) {
        return {Verdict::Unavailable,
                fmt::format("{} says that GROMACS tried other PME meshes than the input's, which changes the "
                            "forces; run it with -notunepme",
                            log.string())};
    }
    if (std::ranges::count_if(check.intervals, &IntervalResult::isOff) > 1) {
        return {Verdict::Fail, fmt::format("{}. A run of another input{} looks like this too", check.reason(),
                                           usesMesh ? ", or one without -notunepme," : "")};
    }
    return {check.verdict(), check.reason()};
}

}  // namespace

ExitCode compareAgainst(const Options& options, const Communicator& alone) {
    const FlagReader flags(options.given);
    const OutputOptions& output = options.output;
    const std::filesystem::path path = *flags.text("against");
    Input input = loadRunnableInput(options.input);
    chooseSplit(input, flags.isOn("tunepme"), std::nullopt);
    if (output.json) {
        requireWritable({*output.json}, options.input.tpr);
        requireWritable({*output.json}, path);
    }
    const IntervalCount count = countIntervals(path, input);
    if (!count.problem.empty()) {
        refuse(count.problem);
    }

    TrajectoryChecker checker(input, options.run, alone);
    const TrajectoryCheck check = checker.checkFile(path, count, output);
    const auto [verdict, reason] = judgeRun(check, path, input);
    if (!output.quiet) {
        fmt::print("{} against {}: {} atoms, replayed on the {}\n\n{}", path.string(), input.name,
                   input.system.atoms(), checker.usesGpu() ? "GPU" : "CPU",
                   describeCheck(input.system, check));
    }
    fmt::print("\n{}: {}.\n", nameOf(verdict), reason);
    if (output.json) {
        Json json = header("compare", input);
        json["against"] = path.string();
        addCheck(input.system, check, json);
        json["verdict"] = nameOf(verdict);
        json["reason"] = reason;
        OutputFile(*output.json, output.backup).write(dump(json));
    }
    return exitCodeOf(verdict);
}

}  // namespace lockstep::compare
