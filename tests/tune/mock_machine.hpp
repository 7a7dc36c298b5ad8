// A machine that exists only as a description, with invented timings.
#pragma once

#include "app/tune/advice.hpp"
#include "app/tune/sweep.hpp"

namespace lockstep::tune {

struct MockMachine {
    SearchSpace space{
        .problem = {.heights = {20, 20, 20}, .cutoff = 1.2, .listRadius = 1.2, .usesMesh = true}};
    Record record;
    /// Changes a trial's result before the sweep sees it.
    std::function<void(Trial&)> editTrial = [](Trial&) {};

    /// One node under Slurm, with MPS and 16 cores for each GPU.
    MockMachine(int gpus, int atoms);

    void addGromacs();
    /// Sweeps on a clock that only trials advance, and returns the seconds that it spent.
    double run(double budget);
    /// Adds trials of one layout with those speeds.
    void add(const Layout& layout, const std::vector<double>& speeds, Program program = Program::Lockstep);
    [[nodiscard]] bool tried(const std::function<bool(const Layout&)>& holds) const;
};

/// The recommendation for the goal of that name. Throws if there is none.
const Recommendation& adviceFor(const Assessment& assessment, Program program, const std::string& goal);

}  // namespace lockstep::tune
