#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>

#include "app/host/energy_meter.hpp"
#include "app/host/failure.hpp"
#include "app/report/json_file.hpp"
#include "app/tune/command_line.hpp"
#include "app/tune/runs.hpp"

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

/// The seconds after which a trial counts as hung. They allow for a slow start and a far too low estimate.
double deadlineOf(const Trial& trial) {
    return trial.pilot ? HUGE_VAL : 15 + 8 * trial.seconds;
}

/// Reads the results of a run of Lockstep into `trial`, and returns its ns/day.
double readLockstep(const Json& report, Trial& trial, Allocation& allocation) {
    if (report.at("steps") != trial.steps) {
        throw std::runtime_error("it stopped early");
    }
    trial.hashes.push_back(report.at("state_hash"));
    for (const auto& [name, value] : report.at("energies").at("first").items()) {
        if (!name.ends_with("(bar)") && name != "Temperature") {
            trial.energies[name] = value;
        }
    }
    trial.phases.clear();
    for (const Json& phase : report.at("phases")) {
        if (phase.at("rank") == 0 || (trial.layout.npme > 0 && phase.at("rank") == trial.layout.ranks - 1)) {
            trial.phases.push_back(
                {phase.at("rank"), phase.at("name"), phase.at("kind"), phase.at("ms_per_step")});
        }
    }
    if (report.at("gpu").is_string()) {
        allocation.gpu = report.at("gpu");
    }
    // An older build, given by -lockstep, lacks this key.
    if (report.value("shared_gpu_without_mps", false)) {
        trial.remark = "without MPS";
    }
    return report.at("ns_per_day");
}

/// The first potential energy in GROMACS's log, which has rows of names over rows of values, in columns of
/// 15 characters.
double firstPotential(const std::string& log) {
    const std::string name = "      Potential";
    const std::size_t at = log.find(name, log.find("Energies (kJ/mol)"));
    if (at == std::string::npos) {
        throw std::runtime_error("its log has no potential energy");
    }
    return std::stod(log.substr(log.find('\n', at) + (at - log.rfind('\n', at)), name.size()));
}

/// Reads the log of a run of GROMACS into `trial`, and returns its ns/day.
double readGromacs(const ProcessResult& process, Trial& trial) {
    const std::string log = readFileOrEmpty(process.folder / "run.log");
    const std::string label = "\nPerformance:";
    const std::size_t at = log.rfind(label);
    if (at == std::string::npos) {
        throw std::runtime_error("its log has no Performance line");
    }
    const Layout& layout = trial.layout;
    const auto says = [&](const char* words) { return log.find(words) != std::string::npos; };
    if (layout.ranks > 1 && says("Using 1 MPI process")) {
        throw std::runtime_error("each process ran alone, so the launcher does not match GROMACS's MPI");
    }
    trial.energies["Potential"] = firstPotential(log);
    std::vector<std::string> remarks;
    if (layout.placement.update == Side::Device && says("constrain coordinates on the CPU")) {
        remarks.emplace_back("it kept the update on the CPU");
    }
    if (layout.isDirect() && !says("GPU direct communication will be used")) {
        trial.fellBackToStaged = true;
        remarks.emplace_back(kFellBackToStagedRemark);
    }
    trial.remark = fmt::to_string(fmt::join(remarks, "; "));
    // A run that ignored the setting under test would only repeat another layout under a wrong name.
    for (const auto& [isAsked, variable] :
         {std::pair{layout.graphsOverRanks, "GMX_CUDA_GRAPH"},
          std::pair{layout.transport == TransportKind::Nvshmem, "GMX_ENABLE_NVSHMEM"}}) {
        if (isAsked &&
            (log + process.output).find(fmt::format("{} environment variable is detected, but", variable)) !=
                std::string::npos) {
            trial.outcome = Outcome::Unavailable;
            trial.remark = fmt::format("this build or layout ignores {}", variable);
        }
    }
    return std::stod(log.substr(at + label.size(), 20));
}

/// Reads the results of all of a trial's runs. Independent runs start at different times, and the last one
/// speeds up once it is alone, so the trial gets the speed of the slowest.
void readResults(const std::vector<ProcessResult>& results, Trial& trial, Record& record,
                 const EnergyMeter& meter) {
    std::vector<double> speeds;
    std::vector<fs::file_time_type> ends;
    for (const ProcessResult& process : results) {
        const bool isLockstep = trial.program == Program::Lockstep;
        if (isLockstep) {
            readJson(readFileOrEmpty(process.folder / "run.json"), "run.json", [&](const Json& report) {
                speeds.push_back(readLockstep(report, trial, record.setup.allocation));
            });
        } else {
            speeds.push_back(readGromacs(process, trial));
        }
        ends.push_back(fs::last_write_time(process.folder / (isLockstep ? "run.json" : "run.log")));
    }
    if (!std::ranges::all_of(speeds, [](double speed) { return speed > 0 && std::isfinite(speed); }) ||
        !std::ranges::all_of(trial.energies, [](const auto& term) { return std::isfinite(term.second); })) {
        throw std::runtime_error("its speed is not positive, or its speed or energy is not finite");
    }
    trial.speed = std::ranges::min(speeds);
    const std::chrono::duration<double, std::milli> stepping(record.msPerStep(trial.speed) *
                                                             static_cast<double>(trial.steps));
    const auto quarter = std::chrono::duration_cast<fs::file_time_type::duration>(stepping / 4);
    const auto [firstEnd, lastEnd] = std::ranges::minmax(ends);
    if (stepping.count() >= 1e3 * kLeastSecondsToMeter && lastEnd - firstEnd < quarter) {
        // The middle half of the steps, which keeps clear of start-up and of the time taken to write results.
        trial.watts = meter.wattsBetween(lastEnd - 3 * quarter, firstEnd - quarter);
    }
    const bool lackedMps =
        !record.setup.allocation.mps || results.front().output.find("MPS did not start") != std::string::npos;
    if (lastEnd - firstEnd > 2 * quarter) {
        trial.outcome = Outcome::NoOverlap;
        trial.remark = "the runs were too short to overlap; raise -seconds or -nsteps";
    } else if (trial.layout.wantsMps() && lackedMps) {
        trial.remark = "without MPS";
    }
}

/// The GPUs whose power stands for the layout's. None on several nodes, as only this one's can be read.
std::vector<int> meteredGpus(const Allocation& allocation, const Layout& layout) {
    const bool isMetered = allocation.metersEnergy && allocation.nodes == 1;
    return {allocation.gpus.begin(), allocation.gpus.begin() + (isMetered ? layout.gpus : 0)};
}

}  // namespace

std::vector<ProcessResult> runLayout(CommandLine command, const Layout& layout, const Allocation& allocation,
                                     ProcessRunner& processes, double seconds) {
    static int started = 0;
    const bool startsMps = layout.wantsMps() && allocation.startsMps;
    if (startsMps) {
        command.variables["LOCKSTEP_MPS_GROUP"] = fmt::format("tune-{}-{}", getpid(), ++started);
    }
    std::vector<ProcessResult> results = processes.runTogether(std::vector(layout.copies, command), seconds);
    if (startsMps && std::ranges::any_of(results, &ProcessResult::code)) {
        // A wrapper that was killed has left its daemon. One more member of the group stops it on leaving.
        constexpr double kSecondsToStop = 40;
        CommandLine last = launchCommand(allocation, layout, {"true"});
        last.variables = command.variables;
        processes.run(last, kSecondsToStop);
    }
    return results;
}

std::optional<Trial> runTrial(Trial trial, Record& record, ProcessRunner& processes,
                              std::optional<double> timeout) {
    const Allocation& allocation = record.setup.allocation;
    const CommandLine command = trialCommand(record.setup, trial);
    trial.command = shellText(command);
    EnergyMeter meter(meteredGpus(allocation, trial.layout), readEnvironment());
    const double deadline = timeout.value_or(deadlineOf(trial));
    const double left = processes.secondsLeft();
    const auto start = std::chrono::steady_clock::now();
    const std::vector<ProcessResult> results =
        runLayout(command, trial.layout, allocation, processes, std::min(deadline, left));
    meter.stop();
    trial.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    const bool timedOut = std::ranges::any_of(results, &ProcessResult::timedOut);
    if (ProcessRunner::wasInterrupted() || (timedOut && left < deadline)) {
        return std::nullopt;
    }
    const auto failed =
        std::ranges::find_if(results, [](const ProcessResult& process) { return process.code != 0; });
    if (timedOut) {
        trial.outcome = Outcome::Hung;
        trial.remark = fmt::format("it was ended after {:.0f} s; -timeout sets that limit", deadline);
    } else if (failed != results.end()) {
        const bool isUnavailable =
            trial.program == Program::Lockstep && failed->code == static_cast<int>(ExitCode::Unavailable);
        trial.outcome = isUnavailable ? Outcome::Unavailable : Outcome::Failed;
        trial.remark = describeFailure(*failed);
    } else {
        try {
            readResults(results, trial, record, meter);
        } catch (const std::exception& failure) {
            trial.outcome = Outcome::Failed;
            trial.remark = fmt::format("it left no usable result: {}", failure.what());
            trial.energies.clear();
        }
    }
    for (const ProcessResult& process : results) {
        std::error_code ignored;  // On NFS, removal fails while a dying process has files open.
        fs::remove_all(process.folder, ignored);
    }
    return trial;
}

}  // namespace lockstep::tune
