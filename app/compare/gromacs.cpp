// lockstep compare -gmx: GROMACS's own runs, staged and direct.
#include <fmt/format.h>

#include "app/cli/flag_reader.hpp"
#include "app/compare/check_report.hpp"
#include "app/compare/command.hpp"
#include "app/compare/gromacs_verdict.hpp"
#include "app/gromacs/known_faults.hpp"
#include "app/io/output_file.hpp"

namespace lockstep::compare {
namespace {

namespace fs = std::filesystem;

/// What became of the two runs. They are not run if the input cannot be followed.
struct GromacsFindings {
    std::vector<CheckedRun> runs;
    GromacsVerdict result;
    std::vector<std::string> warnings;
};

const char* pathName(std::optional<GromacsComm> path) {
    if (!path) {
        return "none";
    }
    return path == GromacsComm::Default ? "host" : (path == GromacsComm::Direct ? "direct" : "staged");
}

void requireFolderToKeep(const fs::path& folder, const fs::path& input) {
    if (std::error_code error; !fs::create_directories(folder, error) && !fs::is_directory(folder, error)) {
        refuse(fmt::format("-keep cannot make the folder '{}'", folder.string()));
    }
    requireWritable({folder / GromacsRunner::kInputName}, input);
}

void keepFiles(const CheckedRun& run, const fs::path& folder, bool backup) {
    const auto keep = [&](const fs::path& file, const fs::path& name) {
        if (fs::exists(file)) {
            if (backup) {
                backUp(folder / name);
            }
            fs::copy_file(file, folder / name, fs::copy_options::overwrite_existing);
        }
    };
    if (run.comm == GromacsComm::Staged) {
        keep(run.process.folder / GromacsRunner::kInputName, GromacsRunner::kInputName);
    }
    if (!run.command.empty()) {
        keep(run.process.folder / "output", fmt::format("{}.out", run.name()));
        for (const char* extension : {".log", ".trr"}) {
            keep(run.file(extension), run.file(extension).filename());
        }
    }
}

GromacsFindings runAndCheck(const Options& options, const Input& input, GromacsRunner& runner,
                            const Communicator& alone) {
    if (const std::string why = whyUnfollowable(input.system, 0, runner.frameInterval()); !why.empty()) {
        return {.result = {Verdict::Unavailable, "no run of this input can be checked: " + why}};
    }
    std::array<CheckedRun, 2> runs = runner.runBoth();
    // The replay opens the GPU only now, as one in exclusive mode would be closed to GROMACS.
    std::optional<TrajectoryChecker> checker;
    const RunRequest request{
        .placement = {.pairs = options.run.placement.pairs == Side::Host ? std::optional(Side::Host)
                                                                         : std::nullopt},
        .hardware = {.totalThreads = options.run.hardware.totalThreads}};
    for (CheckedRun& run : runs) {
        if (const std::optional<std::string> folder = FlagReader(options.given).text("keep")) {
            keepFiles(run, *folder, options.output.backup);
        }
        if (run.frames.intervals > 0) {
            if (!checker) {
                checker.emplace(input, request, alone);
            }
            run.check = checker->checkFile(run.file(".trr"), run.frames, options.output);
        }
    }
    const GromacsLog& log = runs[1].log;
    const DirectGromacsRun direct{
        log.ppRanks + log.pmeRanks, log.pmeRanks,  log.gpus,
        !runner.build().usesMpi,    log.placement, input.system.perturbation.has_value()};
    return {{runs.begin(), runs.end()},
            judgeGromacs(runs[0], runs[1], runner.build()),
            gromacsWarnings(runner.build(), direct)};
}

std::string describeGromacsRuns(const Input& input, const GromacsRunner& runner,
                                const GromacsFindings& findings) {
    std::string text = fmt::format("{} on {}: {} atoms, {} steps, a frame every {}\n", runner.build().name(),
                                   input.name, input.system.atoms(), runner.steps(), runner.frameInterval());
    for (const CheckedRun& run : findings.runs) {
        const GromacsLog& log = run.log;
        if (log.hasStarted) {
            text += fmt::format(
                "\nThe {} run, by its log: {} PP and {} PME ranks, {} GPU(s), update on the {}; halo {}, PME "
                "link {}.\n{}",
                run.name(), log.ppRanks, log.pmeRanks, log.gpus,
                log.placement.update == Side::Device ? "GPU" : "CPU", pathName(log.halo), pathName(log.pme),
                describeCheck(input.system, run.check));
            text += run.failure.empty() ? "" : fmt::format("It failed: {}\n", run.failure);
        }
    }
    if (findings.result.verdict == Verdict::Pass && findings.runs.back().log.gpus == 1) {
        text += "\nThe ranks shared a GPU, so this says nothing of a link between GPUs.\n";
    }
    for (const std::string& warning : findings.warnings) {
        text += fmt::format("Warning: {}\n", warning);
    }
    return text;
}

Json gromacsRunJson(const System& system, const CheckedRun& run) {
    const GromacsLog& log = run.log;
    const bool usesMesh = system.interactions.usesMesh;
    Json json{{"comm", run.name()}, {"command", run.command.empty() ? Json() : Json(run.command)}};
    addCheck(system, run.check, json);
    const GromacsVerdict own = judgeGromacsRun(run);
    json["verdict"] = nameOf(own.verdict);
    json["reason"] = own.reason;
    json["failure"] = run.failure.empty() ? Json() : Json(run.failure);
    json["log"] = nullptr;
    if (log.hasStarted) {
        json["log"] = {{"ranks", {{"pp", log.ppRanks}, {"pme", log.pmeRanks}}},
                       {"gpus", log.gpus},
                       {"placement",
                        {{"nb", nameOf(log.placement.pairs)},
                         {"pme", nameOf(usesMesh ? log.placement.mesh : std::nullopt)},
                         {"bonded", nameOf(log.placement.bonded)},
                         {"update", nameOf(log.placement.update)}}},
                       {"paths", {{"halo", pathName(log.halo)}, {"pme", pathName(log.pme)}}}};
    }
    return json;
}

std::string gromacsJson(const Input& input, const GromacsRunner& runner, const GromacsFindings& findings) {
    Json json = header("compare", input);
    json["gromacs_version"] = runner.build().version;
    json["verdict"] = nameOf(findings.result.verdict);
    json["reason"] = findings.result.reason;
    json["steps"] = runner.steps();
    json["frame_interval"] = runner.frameInterval();
    json["buffers"] = !findings.runs.empty() && findings.runs.back().log.placement.pairs == Side::Device
                          ? "device"
                          : "host";
    json["first_difference"] = nullptr;
    json["gromacs_warnings"] = findings.warnings;
    json["runs"] = Json::array();
    for (const CheckedRun& run : findings.runs) {
        const Json own = gromacsRunJson(input.system, run);
        json["runs"].push_back(own);
        if (json["first_difference"].is_null() && run.check.firstOff() != nullptr) {
            json["first_difference"] = own["first_difference"];
            json["first_difference"]["comm"] = run.name();
        }
    }
    return dump(json);
}

}  // namespace

ExitCode compareGromacs(const Options& options, const Communicator& alone) {
    const OutputOptions& output = options.output;
    if (!options.input.builtin.empty() || options.input.copies != Int3{1, 1, 1}) {
        refuse(
            "GROMACS has neither -system nor -replicate, so -gmx needs a .tpr file; lockstep export helps to "
            "make one");
    }
    const Input input = loadRunnableInput(options.input);
    if (output.json) {
        requireWritable({*output.json}, options.input.tpr);
    }
    GromacsRunner runner(options, input);
    if (const std::optional<std::string> folder = FlagReader(options.given).text("keep")) {
        requireFolderToKeep(*folder, options.input.tpr);
    }
    const GromacsFindings findings = runAndCheck(options, input, runner, alone);
    if (!output.quiet) {
        fmt::print("{}", describeGromacsRuns(input, runner, findings));
    }
    fmt::print("\n{}: {}.\n", nameOf(findings.result.verdict), findings.result.reason);
    if (output.json) {
        OutputFile(*output.json, output.backup).write(gromacsJson(input, runner, findings));
    }
    return exitCodeOf(findings.result.verdict);
}

}  // namespace lockstep::compare
