#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "app/gromacs/command_line.hpp"
#include "app/host/failure.hpp"
#include "app/report/json_file.hpp"
#include "app/tune/command_line.hpp"
#include "app/tune/ranking.hpp"
#include "app/tune/runs.hpp"
#include "app/tune/sweep.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

/// The length of a check. A rounding error takes about a picosecond to grow beyond the last bit.
constexpr std::int64_t kMostSteps = 1000;
constexpr std::int64_t kFrames = 20;
/// The length of the check of GROMACS, which writes a whole frame every few steps.
constexpr std::int64_t kLeastGromacsSteps = 200, kMostGromacsSteps = 400;

struct OutOfTime : std::exception {};

std::string textOf(const Json& object, const char* key) {
    return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

Verdict verdictIn(const Json& report) {
    const std::string name = report.at("verdict");
    if (const std::optional<Verdict> verdict = verdictNamed(name)) {
        return *verdict;
    }
    throw Error(ExitCode::RunFailed, fmt::format("its report has the unknown verdict '{}'", name));
}

Series deviationOf(const Json& comparison, std::string name) {
    Series series{std::move(name)};
    for (const Json& frame : comparison.at("deviation")) {
        if (frame.contains("rms_nm") && frame["rms_nm"].is_number()) {
            series.points.push_back({frame.at("time_ps"), frame["rms_nm"]});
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
        const Json report = reportOf(command.add({"-repeats", "1"}), trial.layout);
        CheckResult check{
            .kind = CheckKind::Transports, .verdict = verdictIn(report), .layout = trial.layout};
        std::map<std::string, std::set<std::string>> byHash;
        for (const Json& run : report.at("runs")) {
            byHash[textOf(run, "state_hash")].insert(textOf(run, "comm"));
        }
        const std::string shown = describe(trial.layout, textOf(report, "buffers") + " buffers");
        check.remarks = {fmt::format("{} steps on {}: {}.", trial.steps, shown, textOf(report, "reason"))};
        for (const auto& [hash, names] : byHash) {
            check.remarks.push_back(fmt::format("Final state {}: {}.", hash, fmt::join(names, ", ")));
        }
        if (const Json first = report.value("first_difference", Json()); first.is_object()) {
            check.remarks.push_back("First difference: " + first.dump());
        }
        return check;
    }

    [[nodiscard]] CheckResult links() const {
        const Layout layout = twoRanks(true);
        CommandLine command = launchCommand(setup_.allocation, layout, {setup_.allocation.lockstep});
        command.add({"doctor", "-json", "run.json", "-comm", transportList()}).add(inputFlags(setup_.input));
        command.add(layout.threads ? std::vector<std::string>{"-ntmpi", "2"} : std::vector<std::string>{})
            .add(gpuFlags(setup_.allocation, layout));
        const Json report = reportOf(command.add(layout.gpus > 0 ? std::vector<std::string>{}
                                                                 : std::vector<std::string>{"-nb", "cpu"}),
                                     layout);
        CheckResult check{CheckKind::Links, verdictIn(report)};
        check.remarks = {fmt::format(
            "Between two {}, in {} buffers.{}", layout.threads ? "threads" : "processes",
            textOf(report, "buffers"),
            report.value("shared_gpu", false) ? " They share a GPU, so this says nothing of NVLink." : "")};
        for (const Json& transport : report.at("transports")) {
            addLinks(transport, check);
        }
        for (const Json& problem : report.at("problems")) {
            check.remarks.push_back(fmt::format("{}: {}. {}.", textOf(problem, "severity"),
                                                textOf(problem, "what"), textOf(problem, "fix")));
        }
        return check;
    }

    [[nodiscard]] CheckResult divergence() const {
        Trial trial = shortTrial(Program::Lockstep, twoRanks(false), kMostSteps);
        const fs::path direct = trajectoryOf(setup_, trial);
        trial.layout.transport = TransportKind::Staged;
        const Json same = compareFiles({direct, trajectoryOf(setup_, trial)});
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

    [[nodiscard]] CheckResult gromacsPaths() const {
        const Layout layout = layoutToCheckGromacsIn();
        const std::int64_t steps =
            std::max(shortTrial(Program::Gromacs, layout, kMostGromacsSteps).steps, kLeastGromacsSteps);
        // compare's -ntmpi counts ranks of either kind. It decides by itself whether the GPU may update.
        LayoutFlags flags{.ranks = layout.ranks,
                          .threadsPerRank = layout.threadsPerRank(),
                          .pmeRanks = layout.npme,
                          .placement = requestFor(layout.placement)};
        if (layout.placement.update == Side::Device) {
            flags.placement.update.reset();
        }
        const CommandLine gromacs = launchCommand(setup_.allocation, layout, setup_.gromacs.program());
        CommandLine command{.arguments = {setup_.allocation.lockstep, "compare", "-gmx", shellText(gromacs),
                                          "-s", fs::absolute(setup_.gromacs.tpr), "-nsteps",
                                          std::to_string(steps), "-json", "run.json"}};
        command.add(flags.arguments()).add(setup_.gromacs.flags).add(gpuFlags(setup_.allocation, layout));
        const Json report = reportOf(command, layout);
        return {.kind = CheckKind::GromacsPaths,
                .verdict = verdictIn(report),
                .remarks = {fmt::format("{} steps on {}: {}.", steps, describe(layout, ""),
                                        textOf(report, "reason"))},
                .layout = layout};
    }

private:
    static void addLinks(const Json& transport, CheckResult& check) {
        const std::string comm = textOf(transport, "comm");
        if (!transport.value("available", false)) {
            check.remarks.push_back(fmt::format("{} is unavailable: {}.", comm, textOf(transport, "reason")));
            return;
        }
        for (const Json& link : transport.at("links")) {
            Series series{transport["links"].size() > 1 ? comm + ", " + textOf(link, "scope") : comm};
            for (const Json& sample : link.at("samples")) {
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

    /// Of GROMACS's ranked layouts with direct communication, one on the most GPUs, and if possible with both
    /// a halo and a PME rank.
    [[nodiscard]] Layout layoutToCheckGromacsIn() const {
        Layout best = twoRanks(setup_.gromacs.build.usesMpi);
        best.threads = !setup_.gromacs.build.usesMpi;
        std::pair<int, int> most;
        for (const Entry& entry : rank(record_, Program::Gromacs)) {
            const Layout& layout = entry.layout;
            const std::pair reach{layout.gpus,
                                  (layout.npme > 0 ? 1 : 0) + (layout.ranks - layout.npme > 1 ? 1 : 0)};
            if (entry.isRanked() && layout.isDirect() && !layout.isGromacsVariant() && reach > most) {
                best = layout;
                most = reach;
            }
        }
        return best;
    }

    [[nodiscard]] Trial shortTrial(Program program, const Layout& layout, std::int64_t mostSteps) const {
        Trial trial = planTrial(space_, record_, program, layout);
        trial.steps = std::min(trial.steps, mostSteps);
        return trial;
    }

    /// Runs a command and returns the path of its `outputFile`. A command that wrote run.json may exit with
    /// any code, because compare and doctor give their verdict that way.
    [[nodiscard]] fs::path run(const CommandLine& command, const char* outputFile,
                               const Layout& layout) const {
        const ProcessResult process =
            runLayout(command, layout, setup_.allocation, processes_, processes_.secondsLeft() - reserve_)
                .front();
        if (process.timedOut || ProcessRunner::wasInterrupted()) {
            throw OutOfTime();
        }
        if (!fs::exists(process.folder / outputFile) ||
            (process.code != 0 && outputFile != std::string_view("run.json"))) {
            throw Error(ExitCode::RunFailed, describeFailure(process));
        }
        return process.folder / outputFile;
    }

    [[nodiscard]] Json reportOf(const CommandLine& command, const Layout& layout = {}) const {
        Json report;
        readJson(readFileOrEmpty(run(command, "run.json", layout)), "its report",
                 [&](const Json& read) { report = read; });
        return report;
    }

    [[nodiscard]] Json compareFiles(const std::vector<std::string>& files) const {
        return reportOf(CommandLine{.arguments = {setup_.allocation.lockstep, "compare"}}.add(files).add(
            {"-json", "run.json"}));
    }

    [[nodiscard]] fs::path trajectoryOf(const Setup& setup, const Trial& trial) const {
        const std::string interval = std::to_string(std::max<std::int64_t>(1, trial.steps / kFrames));
        return run(trialCommand(setup, trial).add({"-nstxout", interval, "-nstvout", "0", "-nstfout", "0"}),
                   "run.trr", trial.layout);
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
                                  &CheckRunner::gromacsPaths};
    const InputSummary& input = record.setup.input;
    if (!input.unsupported.empty() || (kind == CheckKind::GromacsPaths && !input.leftOutFeatures.empty())) {
        return CheckResult{kind, Verdict::Unavailable, {"It needs an input that Lockstep can run in full."}};
    }
    try {
        return (CheckRunner(space, record, processes, seconds).*kMethods[static_cast<int>(kind)])();
    } catch (const OutOfTime&) {
        return std::nullopt;
    } catch (const std::exception& failure) {
        return CheckResult{.kind = kind, .remarks = {failure.what()}};
    }
}

}  // namespace lockstep::tune
