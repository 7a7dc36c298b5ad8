#include "tests/tune/mock_machine.hpp"

#include <fmt/format.h>

#include <numeric>
#include <stdexcept>

namespace lockstep::tune {
namespace {

/// The time of a step: work that divides among GPUs, a fixed cost that independent runs share, and a cost for
/// each further rank.
double stepMs(const Trial& trial, int atoms) {
    const Layout& layout = trial.layout;
    const double work = atoms * 1.1e-6 * layout.copies / std::max(1, layout.gpus);
    const double messages = (layout.ranks - 1) * (layout.transport == TransportKind::Staged ? 0.09 : 0.03) *
                            (layout.threads ? 1 : 1.2);
    const double onCpu = layout.gpus == 0 ? 100 : 1 + 0.3 * layout.tasksOn(Side::Host);
    return (0.02 + work + messages) * onCpu * (trial.program == Program::Gromacs ? 2 : 1);
}

void succeed(Trial& trial, double speed) {
    const Layout& layout = trial.layout;
    trial.speed = speed;
    trial.energies = {{"Potential", -1e5}};
    trial.hashes.assign(layout.copies, fmt::format("{}.{}", trial.steps, layout.tasksOn(Side::Host)));
    trial.phases = {{0, "Pair forces", "compute", 0.05}};
}

}  // namespace

MockMachine::MockMachine(int gpus, int atoms) {
    Allocation& allocation = record.setup.allocation;
    allocation = {.host = "node",
                  .gpus = std::vector<int>(gpus),
                  .cores = std::vector<int>(16L * gpus),
                  .mps = true,
                  .launcher = {"srun", "--mpi=pmi2"}};
    std::iota(allocation.gpus.begin(), allocation.gpus.end(), 0);
    std::iota(allocation.cores.begin(), allocation.cores.end(), 0);
    record.setup.input = {.name = "in.tpr", .atoms = atoms, .tpr = "in.tpr"};
    record.setup.gromacs.input.allowsGpuUpdate = true;
    record.setup.gromacs.nstlist = 200;
    record.setup.seconds = 0.5;
}

void MockMachine::addGromacs() {
    record.setup.gromacs.path = "gmx";
    record.setup.gromacs.build = {.version = "2026.0", .isFromBinary = true};
}

double MockMachine::run(double budget) {
    double spent = 0;
    const auto launch = [&](Trial trial) {
        const double ms = stepMs(trial, record.setup.input.atoms);
        succeed(trial, record.msPerStep(1) / ms);
        trial.seconds = 1.5 + ms * static_cast<double>(trial.steps) / 1e3;
        editTrial(trial);
        const bool fits = spent + trial.seconds <= budget;
        spent = std::min(budget, spent + trial.seconds);
        return fits ? std::optional(trial) : std::nullopt;
    };
    sweep(space, record, {[&] { return budget - spent; }, launch, [](double) {}});
    recordSkippedLayouts(space, record);
    return spent;
}

void MockMachine::add(const Layout& layout, const std::vector<double>& speeds, Program program) {
    for (const double speed : speeds) {
        Trial trial{.program = program, .layout = layout, .steps = 1000};
        succeed(trial, speed);
        editTrial(trial);
        record.trials.push_back(trial);
    }
}

bool MockMachine::tried(const std::function<bool(const Layout&)>& holds) const {
    return std::ranges::any_of(record.trials, holds, &Trial::layout);
}

const Recommendation& adviceFor(const Assessment& assessment, Program program, const std::string& goal) {
    for (const Recommendation& advice : assessment.advice) {
        if (advice.program == program && std::ranges::count(advice.goalNames(), goal) > 0) {
            return advice;
        }
    }
    throw std::out_of_range("no advice for " + goal);
}

}  // namespace lockstep::tune
