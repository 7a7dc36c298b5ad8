#include "app/tune/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "app/tune/sweep.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

using nlohmann::json;

/// Rounding errors take about a picosecond to grow out of their last bit.
constexpr std::int64_t kMostSteps = 1000;
constexpr std::int64_t kFrames = 20;
/// Each of GROMACS's takes a command to convert.
constexpr std::size_t kGromacsFrames = 4;

struct OutOfTime : std::exception {};

std::string textOf(const json& object, const char* key) {
    return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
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

class Examiner {
public:
    Examiner(const Space& space, const Record& record, ProcessRunner& processes, double seconds)
        : space_(space),
          record_(record),
          setup_(record.setup),
          processes_(processes),
          reserve_(processes.secondsLeft() - seconds) {
        setup_.grid.clear();
    }

    [[nodiscard]] Finding transports() const {
        const Trial trial = shortTrial(Program::Lockstep, twoRanks(true), kMostSteps / 2);
        CommandLine command = trialCommand(setup_, trial, "compare");
        *(std::ranges::find(command.words, "-comm") + 1) = transportList();
        const json report = reportOf(command.add({"-repeats", "1"}));
        Finding finding{Topic::Transports, report.at("verdict")};
        std::map<std::string, std::set<std::string>> byHash;
        for (const json& run : report.at("runs")) {
            byHash[textOf(run, "state_hash")].insert(textOf(run, "comm"));
        }
        Layout shown = trial.layout;
        shown.comm = textOf(report, "buffers") + " buffers";
        finding.remarks = {
            fmt::format("{} steps on {}: {}.", trial.steps, describe(shown), textOf(report, "reason"))};
        for (const auto& [hash, names] : byHash) {
            finding.remarks.push_back(fmt::format("Final state {}: {}.", hash, fmt::join(names, ", ")));
        }
        if (const json first = report.value("first_difference", json()); first.is_object()) {
            finding.remarks.push_back("First difference: " + first.dump());
        }
        return finding;
    }

    [[nodiscard]] Finding links() const {
        const Layout layout = twoRanks(true);
        CommandLine command = confined(setup_.site, layout, setup_.site.lockstep);
        command.add({"doctor", "-json", "run.json", "-comm", transportList()})
            .add(inputFlags(setup_.subject));
        command.add(layout.threads ? Words{"-ntmpi", "2"} : Words{}).add(gpuFlags(setup_.site, layout));
        const json report = reportOf(command.add(layout.gpus > 0 ? Words{} : Words{"-nb", "cpu"}));
        Finding finding{Topic::Links, report.at("verdict")};
        finding.remarks = {fmt::format(
            "Between two {}, in {} buffers.{}", layout.threads ? "threads" : "processes",
            textOf(report, "buffers"),
            report.value("shared_gpu", false) ? " They share a GPU, so this says nothing of NVLink." : "")};
        for (const json& transport : report.at("transports")) {
            addLinks(transport, finding);
        }
        for (const json& problem : report.at("problems")) {
            finding.remarks.push_back(fmt::format("{}: {}. {}.", textOf(problem, "severity"),
                                                  textOf(problem, "what"), textOf(problem, "fix")));
        }
        return finding;
    }

    [[nodiscard]] Finding divergence() const {
        Trial trial = shortTrial(Program::Lockstep, twoRanks(false), kMostSteps);
        const fs::path direct = trajectoryOf(setup_, trial);
        trial.layout.comm = "staged";
        const json same = compareFiles({direct, trajectoryOf(setup_, trial)});
        Finding finding{Topic::Divergence,
                        same.at("identical").get<bool>() ? "PASS" : "FAIL",
                        {fmt::format("Lockstep, staged against direct: {}.", textOf(same, "reason"))},
                        {deviationOf(same, "Lockstep: staged against direct")}};
        // A run that rounds otherwise shows what a difference would look like.
        trial.layout.comm = "direct";
        if (space_.problem.usesMesh) {
            Setup other = setup_;
            std::erase(other.subject.flags, "-tunepme");
            if (std::erase(other.subject.flags, "-notunepme") == 0) {
                other.subject.flags.emplace_back("-notunepme");
            }
            finding.series.push_back(deviationOf(compareFiles({direct, trajectoryOf(other, trial)}),
                                                 "Lockstep: one Coulomb split against another"));
        }
        return finding;
    }

    [[nodiscard]] Finding gromacsDivergence() const {
        Layout layout = twoRanks(setup_.gromacs.mpi);
        layout.threads = !setup_.gromacs.mpi;
        Trial trial = shortTrial(Program::Gromacs, layout, kMostSteps);
        const fs::path direct = gromacsTrajectoryOf(trial);
        const fs::path repeat = gromacsTrajectoryOf(trial);
        const std::string repeated = "GROMACS: a run against its repeat";
        if (layout.gpus == 0) {
            const json report = compareFiles({direct, repeat});
            return {Topic::GromacsDivergence,
                    "UNAVAILABLE",
                    {"On the CPU, GROMACS has one path for messages, so it was only repeated."},
                    {deviationOf(report, repeated)}};
        }
        trial.layout.comm = "staged";
        const json report = compareFiles({direct, gromacsTrajectoryOf(trial), "-control", repeat});
        return {Topic::GromacsDivergence,
                report.at("verdict"),
                {fmt::format("GROMACS, staged against direct: {}; {}.", textOf(report, "verdict"),
                             textOf(report, "reason"))},
                {deviationOf(report, "GROMACS: staged against direct"),
                 deviationOf(report, repeated, "control_rms_nm")}};
    }

private:
    static void addLinks(const json& transport, Finding& finding) {
        const std::string comm = textOf(transport, "comm");
        if (!transport.value("available", false)) {
            finding.remarks.push_back(
                fmt::format("{} is unavailable: {}.", comm, textOf(transport, "reason")));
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
            finding.series.push_back(std::move(series));
        }
    }

    [[nodiscard]] std::string transportList() const {
        return space_.transports.size() < 2 ? "auto" : fmt::format("{}", fmt::join(space_.transports, ","));
    }

    /// The least layout that sends messages, on two GPUs if there are two. The flags that fix ranks do not
    /// bind it.
    [[nodiscard]] Layout twoRanks(bool prefersProcesses) const {
        const Site& site = setup_.site;
        Layout layout = oneRank(space_, site, space_.usual);
        layout.gpus = std::min(2 * layout.gpus, static_cast<int>(site.gpus.size()));
        layout.cores = std::min(layout.cores * std::max(1, layout.gpus), static_cast<int>(site.cores.size()));
        layout.ranks = 2;
        layout.npme = chooseLayout(space_.problem, 2, -1, std::nullopt).pmeRanks;
        layout.threads = !prefersProcesses || site.launcher.empty() || (layout.sharesGpu() && !site.mps);
        layout.comm = "direct";
        return layout;
    }

    [[nodiscard]] Trial shortTrial(Program program, const Layout& layout, std::int64_t mostSteps) const {
        Trial trial = planTrial(space_, record_, program, layout);
        trial.steps = std::min(trial.steps, mostSteps);
        return trial;
    }

    /// Exit codes 1 and 3 are verdicts if they come with a report.
    [[nodiscard]] fs::path run(const CommandLine& command, const char* product) const {
        const Exit exit = processes_.run(command, processes_.secondsLeft() - reserve_);
        if (exit.late || ProcessRunner::wasInterrupted()) {
            throw OutOfTime();
        }
        if (!fs::exists(exit.folder / product) ||
            (exit.code != 0 && product != std::string_view("run.json"))) {
            throw Error(ExitCode::RunFailed, exit.complaint());
        }
        return exit.folder / product;
    }

    [[nodiscard]] json reportOf(const CommandLine& command) const {
        return json::parse(readFile(run(command, "run.json")));
    }

    [[nodiscard]] json compareFiles(const Words& files) const {
        return reportOf(
            CommandLine{.words = {setup_.site.lockstep, "compare"}}.add(files).add({"-json", "run.json"}));
    }

    [[nodiscard]] fs::path trajectoryOf(const Setup& setup, const Trial& trial) const {
        const std::string interval = std::to_string(std::max<std::int64_t>(1, trial.steps / kFrames));
        return run(trialCommand(setup, trial).add({"-nstxout", interval, "-nstvout", "0", "-nstfout", "0"}),
                   "run.trr");
    }

    /// No flag makes GROMACS write frames, but it keeps a checkpoint every few searches if asked to.
    [[nodiscard]] fs::path gromacsTrajectoryOf(const Trial& trial) const {
        CommandLine command = trialCommand(setup_, trial).add({"-cpt", "0", "-cpnum"});
        std::erase(command.words, "-noconfout");  // It would cost the last step's checkpoint.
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
            frames << readFile(
                run({.words = {setup_.gromacs.path, "trjconv", "-f", checkpoint, "-o", "frame.trr"}},
                    "frame.trr"));
        }
        return folder / "frames.trr";
    }

    const Space& space_;
    const Record& record_;
    Setup setup_;
    ProcessRunner& processes_;
    double reserve_;
};

}  // namespace

std::optional<Finding> examine(Topic topic, const Space& space, const Record& record,
                               ProcessRunner& processes, double seconds) {
    constexpr std::array kMethods{&Examiner::transports, &Examiner::links, &Examiner::divergence,
                                  &Examiner::gromacsDivergence};
    try {
        return (Examiner(space, record, processes, seconds).*kMethods[static_cast<int>(topic)])();
    } catch (const OutOfTime&) {
        return std::nullopt;
    } catch (const std::exception& failure) {
        return Finding{.topic = topic, .remarks = {failure.what()}};
    }
}

}  // namespace lockstep::tune
