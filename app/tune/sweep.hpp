// How the budget is spent.
#pragma once

#include <functional>

#include "app/tune/search.hpp"

namespace lockstep::tune {

/// The clock and the launches that a sweep needs. Tests replace them with a model of a machine.
struct SweepCallbacks {
    std::function<double()> secondsLeft;
    /// Launches a trial and fills in its results. Nothing if the budget or a signal cut it short.
    std::function<std::optional<Trial>(const Trial&)> run;
    /// Runs the checks that the record lacks, within that many seconds.
    std::function<void(double)> runChecks;
};

/// A trial that has yet to run, with its steps and an estimate of its seconds.
Trial planTrial(const SearchSpace& space, const Record& record, Program program, const Layout& layout);

/// Adds trials to `record` until nothing is left to do or nothing more fits the time: first new layouts, then
/// the checks, then repeats in turns, and then more new layouts.
void sweep(const SearchSpace& space, Record& record, const SweepCallbacks& callbacks);

}  // namespace lockstep::tune
