#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "app/tune/command_line.hpp"
#include "app/tune/runs.hpp"
#include "app/tune/sweep.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

using nlohmann::json;

/// The length of a check. A rounding error takes about a picosecond to grow beyond the last bit.
constexpr std::int64_t kMostSteps = 1000;
constexpr std::int64_t kFrames = 20;
/// Fewer for GROMACS, because each of its frames takes a run of trjconv.
constexpr std::size_t kGromacsFrames = 4;

struct OutOfTime : std::exception {};

std::string textOf(const json& object, const char* key) {
    return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

Verdict verdictIn(const json& report) {
    const std::string name = report.at("verdict");
    if (const std::optional<Verdict> verdict = verdictNamed(name)) {
        return *verdict;
    }
    throw Error(ExitCode::RunFailed, fmt::format("its report has the unknown verdict '{}'", name));
}

Series deviationOf(const json& comparison, std::string name, const char* key = "rms_nm") {
    Series series{std::move(name)};
    for (const json& frame : comparison.at("deviation")) {
        if (frame.contains(key) && frame[key].is_number()) {
            series.points.push_back({frame.at("time_ps"), frame[key]});
        }
    }
    return series;
}

/// Has one method for each `CheckKind`. They throw `OutOfTime`, or any other exception if a command fails.
class CheckRunner {
public:
    CheckRunner(const SearchSpace& space, const Record& record, ProcessRunner& processes, double seconds)
        : space_(space),
          record_(record),
          setup_(record.setup),
          processes_(processes),
          reserve_(processes.secondsLeft() - seconds) {
        setup_.gridFlag.clear();
    }

    [[nodiscard]] CheckResult transports() const {
        const Trial trial = shortTrial(Program::Lockstep, twoRanks(true), kMostSteps / 2);
        CommandLine command = trialCommand(setup_, trial, "compare");
        *(std::ranges::find(command.arguments, "-comm") + 1) = transportList();
        const json report = reportOf(command.add({"-repeats", "1"}));
        CheckResult check{CheckKind::Transports, verdictIn(report)};
        std::map<std::string, std::set<std::string>> byHash;
        for (const json& run : report.at("runs")) {
            byHash[textOf(run, "state_hash")].insert(textOf(run, "comm"));
        }
        const std::string shown = describe(trial.layout, textOf(report, "buffers") + " buffers");
        check.remarks = {fmt::format("{} steps on {}: {}.", trial.steps, shown, textOf(report, "reason"))};
        for (const auto& [hash, names] : byHash) {
            check.remarks.push_back(fmt::format("Final state {}: {}.", hash, fmt::join(names, ", ")));
        }
        if (const json first = report.value("first_difference", json()); first.is_object()) {
            check.remarks.push_back("First difference: " + first.dump());
        }
        return check;
    }

    [[nodiscard]] CheckResult links() const {
        const Layout layout = twoRanks(true);
        CommandLine command = launchCommand(setup_.allocation, layout, setup_.allocation.lockstep);
        command.add({"doctor", "-json", "run.json", "-comm", transportList()}).add(inputFlags(setup_.input));
        command.add(layout.threads ? std::vector<std::string>{"-ntmpi", "2"} : std::vector<std::string>{})
            .add(gpuFlags(setup_.allocation, layout));
        const json report = reportOf(command.add(layout.gpus > 0 ? std::vector<std::string>{}
                                                                 : std::vector<std::string>{"-nb", "cpu"}));
        CheckResult check{CheckKind::Links, verdictIn(report)};
        check.remarks = {fmt::format(
            "Between two {}, in {} buffers.{}", layout.threads ? "threads" : "processes",
            textOf(report, "buffers"),
            report.value("shared_gpu", false) ? " They share a GPU, so this says nothing of NVLink." : "")};
        for (const json& transport : report.at("transports")) {
            addLinks(transport, check);
        }
        for (const json& problem : report.at("problems")) {
            check.remarks.push_back(fmt::format("{}: {}. {}.", textOf(problem, "severity"),
                                                textOf(problem, "what"), textOf(problem, "fix")));
        }
        return check;
    }

    [[nodiscard]] CheckResult divergence() const {
        Trial trial = shortTrial(Program::Lockstep, twoRanks(false), kMostSteps);
        const fs::path direct = trajectoryOf(setup_, trial);
        trial.layout.transport = TransportKind::Staged;
        const json same = compareFiles({direct, trajectoryOf(setup_, trial)});
        CheckResult check{CheckKind::Divergence,
                          same.at("identical").get<bool>() ? Verdict::Pass : Verdict::Fail,
                          {fmt::format("Lockstep, staged against direct: {}.", textOf(same, "reason"))},
                          {deviationOf(same, "Lockstep: staged against direct")}};
        // For scale, a run with another Coulomb split shows how differences in rounding grow.
        trial.layout.transport = TransportKind::Direct;
        if (space_.problem.usesMesh) {
            Setup other = setup_;
            std::erase(other.input.flags, "-tunepme");
            if (std::erase(other.input.flags, "-notunepme") == 0) {
                other.input.flags.emplace_back("-notunepme");
            }
            check.series.push_back(deviationOf(compareFiles({direct, trajectoryOf(other, trial)}),
                                               "Lockstep: one Coulomb split against another"));
        }
        return check;
    }

    [[nodiscard]] CheckResult gromacsDivergence() const {
        Layout layout = twoRanks(setup_.gromacs.build.usesMpi);
        layout.threads = !setup_.gromacs.build.usesMpi;
        Trial trial = shortTrial(Program::Gromacs, layout, kMostSteps);
        const fs::path direct = gromacsTrajectoryOf(trial);
        const fs::path repeat = gromacsTrajectoryOf(trial);
        const std::string repeated = "GROMACS: a run against its repeat";
        if (layout.gpus == 0) {
            const json report = compareFiles({direct, repeat});
            return {CheckKind::GromacsDivergence,
                    Verdict::Unavailable,
                    {"On the CPU, GROMACS has no staged or direct mode, so one run was compared with its "
                     "repeat."},
                    {deviationOf(report, repeated)}};
        }
        trial.layout.transport = TransportKind::Staged;
        const json report = compareFiles({direct, gromacsTrajectoryOf(trial), "-control", repeat});
        return {CheckKind::GromacsDivergence,
                verdictIn(report),
                {fmt::format("GROMACS, staged against direct: {}; {}.", textOf(report, "verdict"),
                             textOf(report, "reason"))},
                {deviationOf(report, "GROMACS: staged against direct"),
                 deviationOf(report, repeated, "control_rms_nm")}};
    }

private:
    static void addLinks(const json& transport, CheckResult& check) {
        const std::string comm = textOf(transport, "comm");
        if (!transport.value("available", false)) {
            check.remarks.push_back(fmt::format("{} is unavailable: {}.", comm, textOf(transport, "reason")));
            return;
        }
        for (const json& link : transport.at("links")) {
            Series series{transport["links"].size() > 1 ? comm + ", " + textOf(link, "scope") : comm};
            for (const json& sample : link.at("samples")) {
                const Point timed{sample.at("bytes"), sample.at("us")};
                if (timed.x > 0 && timed.y > 0) {
                    series.points.push_back({timed.x, timed.x / timed.y / 1e3});
                }
            }
            if (link.at("latency_us").is_number() && link.at("bandwidth_gb_s").is_number()) {
                series.name += fmt::format(": {:.3g} µs, {:.3g} GB/s", link["latency_us"].get<double>(),
                                           link["bandwidth_gb_s"].get<double>());
            }
            check.series.push_back(std::move(series));
        }
    }

    [[nodiscard]] std::string transportList() const {
        std::vector<std::string_view> names(space_.transports.size());
        std::ranges::transform(space_.transports, names.begin(),
                               [](TransportKind kind) { return nameOf(kind); });
        return names.size() < 2 ? "auto" : fmt::format("{}", fmt::join(names, ","));
    }

    /// The smallest layout that sends messages, on two GPUs if there are two. It ignores -ntmpi, -npme and
    /// -dd.
    [[nodiscard]] Layout twoRanks(bool prefersProcesses) const {
        const Allocation& allocation = setup_.allocation;
        Layout layout = oneRank(space_, allocation, space_.defaultPlacement);
        layout.gpus = std::min(2 * layout.gpus, static_cast<int>(allocation.gpus.size()));
        layout.cores =
            std::min(layout.cores * std::max(1, layout.gpus), static_cast<int>(allocation.cores.size()));
        layout.ranks = 2;
        layout.npme = chooseLayout(space_.problem, 2, -1, std::nullopt).pmeRanks;
        layout.threads =
            !prefersProcesses || allocation.launcher.empty() || (layout.sharesGpu() && !allocation.mps);
        layout.transport = TransportKind::Direct;
        return layout;
    }

    [[nodiscard]] Trial shortTrial(Program program, const Layout& layout, std::int64_t mostSteps) const {
        Trial trial = planTrial(space_, record_, program, layout);
        trial.steps = std::min(trial.steps, mostSteps);
        return trial;
    }

    /// Runs a command and returns the path of its `outputFile`. A command that wrote run.json may exit with
    /// any code, because compare and doctor give their verdict that way.
    [[nodiscard]] fs::path run(const CommandLine& command, const char* outputFile) const {
        const ProcessResult process = processes_.run(command, processes_.secondsLeft() - reserve_);
        if (process.timedOut || ProcessRunner::wasInterrupted()) {
            throw OutOfTime();
        }
        if (!fs::exists(process.folder / outputFile) ||
            (process.code != 0 && outputFile != std::string_view("run.json"))) {
            throw Error(ExitCode::RunFailed, errorText(process));
        }
        return process.folder / outputFile;
    }

    [[nodiscard]] json reportOf(const CommandLine& command) const {
        return json::parse(readFileOrEmpty(run(command, "run.json")));
    }

    [[nodiscard]] json compareFiles(const std::vector<std::string>& files) const {
        return reportOf(CommandLine{.arguments = {setup_.allocation.lockstep, "compare"}}.add(files).add(
            {"-json", "run.json"}));
    }

    [[nodiscard]] fs::path trajectoryOf(const Setup& setup, const Trial& trial) const {
        const std::string interval = std::to_string(std::max<std::int64_t>(1, trial.steps / kFrames));
        return run(trialCommand(setup, trial).add({"-nstxout", interval, "-nstvout", "0", "-nstfout", "0"}),
                   "run.trr");
    }

    /// Runs GROMACS and makes a trajectory from its checkpoints. Its mdrun has no flag for writing frames,
    /// but it can keep a checkpoint every few pair searches.
    [[nodiscard]] fs::path gromacsTrajectoryOf(const Trial& trial) const {
        CommandLine command = trialCommand(setup_, trial).add({"-cpt", "0", "-cpnum"});
        std::erase(command.arguments, "-noconfout");  // With it, the last step has no checkpoint.
        const fs::path folder = run(command, "run.log").parent_path();
        std::map<std::int64_t, fs::path> byStep;
        for (const fs::path& file : fs::directory_iterator(folder)) {
            if (const std::string name = file.filename(); name.starts_with("run_step")) {
                byStep[std::stoll(name.substr(std::string_view("run_step").size()))] = file;
            }
        }
        if (byStep.empty()) {
            throw Error(ExitCode::RunFailed, "GROMACS wrote no checkpoints to take frames from");
        }
        std::ofstream frames(folder / "frames.trr", std::ios::binary);
        const std::size_t count = std::min(kGromacsFrames, byStep.size());
        for (std::size_t frame = 0; frame < count; ++frame) {
            const std::size_t index = frame * (byStep.size() - 1) / std::max<std::size_t>(1, count - 1);
            const fs::path& checkpoint = std::next(byStep.begin(), static_cast<int>(index))->second;
            frames << readFileOrEmpty(
                run({.arguments = {setup_.gromacs.path, "trjconv", "-f", checkpoint, "-o", "frame.trr"}},
                    "frame.trr"));
        }
        return folder / "frames.trr";
    }

    const SearchSpace& space_;
    const Record& record_;
    Setup setup_;
    ProcessRunner& processes_;
    double reserve_;
};

}  // namespace

std::optional<CheckResult> runCheck(CheckKind kind, const SearchSpace& space, const Record& record,
                                    ProcessRunner& processes, double seconds) {
    constexpr std::array kMethods{&CheckRunner::transports, &CheckRunner::links, &CheckRunner::divergence,
                                  &CheckRunner::gromacsDivergence};
    try {
        return (CheckRunner(space, record, processes, seconds).*kMethods[static_cast<int>(kind)])();
    } catch (const OutOfTime&) {
        return std::nullopt;
    } catch (const std::exception& failure) {
        return CheckResult{.kind = kind, .remarks = {failure.what()}};
    }
}

}  // namespace lockstep::tune
