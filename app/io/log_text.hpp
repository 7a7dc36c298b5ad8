// The sections of the log. Site scripts match several of its lines, which therefore keep GROMACS's form, and
// whose key words appear nowhere else.
#pragma once

#include <optional>
#include <string>

#include "app/setup/job.hpp"
#include "app/step/simulation.hpp"

namespace lockstep {

/// The machine, the input and the plan.
std::string describeJob(const Job& job);
std::string describeLink(const Job& job, const std::optional<TransportChoice>& transport);
std::string describeNotes(const std::vector<std::string>& notes);
std::string describeLists(const ListPlan& lists);
std::string describeEnergies(const Energies& energies, double time);
std::string describePhases(const Job& job, const RunResult& result);
/// The `Time:` and `Performance:` block.
std::string describePerformance(const Job& job, const RunResult& result);

std::string formatHash(std::uint64_t hash);
/// Such as "Fri Dec 25 10:18:55 2026".
std::string timeOfDay();

}  // namespace lockstep
