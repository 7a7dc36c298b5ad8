#include "app/tune/trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace lockstep::tune {

namespace fs = std::filesystem;

namespace {

/// Enough for a slow start and a layout far slower than estimated.
double deadlineOf(const Trial& trial) {
    return trial.pilot ? HUGE_VAL : 15 + 8 * trial.seconds;
}

double readLockstep(const fs::path& folder, Trial& trial, Site& site) {
    const nlohmann::json report = nlohmann::json::parse(readFile(folder / "run.json"));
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
    for (const nlohmann::json& phase : report.at("phases")) {
        if (phase.at("rank") == 0 || (trial.layout.npme > 0 && phase.at("rank") == trial.layout.ranks - 1)) {
            trial.phases.push_back(
                {phase.at("rank"), phase.at("name"), phase.at("kind"), phase.at("ms_per_step")});
        }
    }
    if (report.at("gpu").is_string()) {
        site.gpu = report.at("gpu");
    }
    if (readFile(folder / "run.log").find("without MPS") != std::string::npos) {
        trial.remark = "without MPS";
    }
    return report.at("ns_per_day");
}

/// The log has rows of names over rows of values, in columns of 15 letters.
double firstPotential(const std::string& log) {
    const std::string name = "      Potential";
    const std::size_t at = log.find(name, log.find("Energies (kJ/mol)"));
    if (at == std::string::npos) {
        throw std::runtime_error("its log has no potential energy");
    }
    return std::stod(log.substr(log.find('\n', at) + (at - log.rfind('\n', at)), name.size()));
}

double readGromacs(const fs::path& folder, Trial& trial) {
    const std::string log = readFile(folder / "run.log");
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
    Words remarks;
    if (layout.tasks.update == "gpu" && says("constrain coordinates on the CPU")) {
        remarks.emplace_back("it kept the update on the CPU");
    }
    if (layout.gpus > 0 && layout.comm == "direct" && !says("GPU direct communication will be used")) {
        remarks.emplace_back(kStagedAfterAll);
    }
    trial.remark = fmt::to_string(fmt::join(remarks, "; "));
    return std::stod(log.substr(at + label.size(), 20));
}

/// Independent runs start apart, and one that outlasts the others speeds up. So the slowest stands for all.
void readResults(const std::vector<Exit>& exits, Trial& trial, Record& record) {
    std::vector<double> speeds;
    std::vector<fs::file_time_type> ends;
    for (const Exit& exit : exits) {
        const bool isLockstep = trial.program == Program::Lockstep;
        speeds.push_back(isLockstep ? readLockstep(exit.folder, trial, record.setup.site)
                                    : readGromacs(exit.folder, trial));
        ends.push_back(fs::last_write_time(exit.folder / (isLockstep ? "run.json" : "run.log")));
    }
    if (!std::ranges::all_of(speeds, [](double speed) { return speed > 0 && std::isfinite(speed); }) ||
        !std::ranges::all_of(trial.energies, [](const auto& term) { return std::isfinite(term.second); })) {
        throw std::runtime_error("its speed or energy is no proper number");
    }
    trial.speed = std::ranges::min(speeds);
    const std::chrono::duration<double, std::milli> lag = std::ranges::max(ends) - std::ranges::min(ends);
    if (lag.count() > record.msPerStep(trial.speed) * static_cast<double>(trial.steps) / 2) {
        trial.outcome = Outcome::Apart;
        trial.remark = "the runs were too short to overlap; raise -seconds or -nsteps";
    } else if (trial.layout.wantsMps() && !record.setup.site.mps) {
        trial.remark = "without MPS";
    }
}

}  // namespace

std::optional<Trial> runTrial(Trial trial, Record& record, ProcessRunner& processes,
                              std::optional<double> timeout) {
    const std::vector commands(trial.layout.copies, trialCommand(record.setup, trial));
    trial.command = shellText(commands.front());
    const double deadline = timeout.value_or(deadlineOf(trial));
    const double left = processes.secondsLeft();
    const auto start = std::chrono::steady_clock::now();
    const std::vector<Exit> exits = processes.runTogether(commands, std::min(deadline, left));
    trial.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    const bool isLate = std::ranges::any_of(exits, &Exit::late);
    if (ProcessRunner::wasInterrupted() || (isLate && left < deadline)) {
        return std::nullopt;
    }
    const auto failed = std::ranges::find_if(exits, [](const Exit& exit) { return exit.code != 0; });
    if (isLate) {
        trial.outcome = Outcome::Hung;
        trial.remark = fmt::format("it was ended after {:.0f} s; -timeout sets that limit", deadline);
    } else if (failed != exits.end()) {
        const bool isUnavailable = trial.program == Program::Lockstep && failed->code == 3;
        trial.outcome = isUnavailable ? Outcome::Unavailable : Outcome::Failed;
        trial.remark = failed->complaint();
    } else {
        try {
            readResults(exits, trial, record);
        } catch (const std::exception& failure) {
            trial.outcome = Outcome::Failed;
            trial.remark = fmt::format("it left no usable result: {}", failure.what());
            trial.energies.clear();
        }
    }
    for (const Exit& exit : exits) {
        std::error_code ignored;  // NFS keeps the files of a process that has yet to die.
        fs::remove_all(exit.folder, ignored);
    }
    return trial;
}

}  // namespace lockstep::tune
