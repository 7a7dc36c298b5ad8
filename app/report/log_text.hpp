// The sections of the log. Site scripts match several of its lines, which therefore keep GROMACS's form, and
// whose key words appear nowhere else.
// For the same reason, its tables keep fixed columns.
#pragma once

#include <string>

#include "app/setup/links.hpp"
#include "app/step/simulation.hpp"

namespace lockstep {

/// The machine, the input and the plan.
std::string describeJob(const Job& job);
std::string describeLinks(const Job& job, const Links& links);
std::string describeNotes(const std::vector<std::string>& notes);
/// The cut-off, and the split of the Coulomb sum if there is a mesh.
std::string describePotential(const Interactions& interactions);
std::string describeLists(const ListPlan& lists);
std::string describeEnergies(const Energies& energies, double time);
/// Each rank's phases, the traffic, how well the halo is hidden, and how even the load is.
std::string describePhases(const Job& job, const RunResult& result);
/// The `Time:` and `Performance:` block.
std::string describePerformance(const Job& job, const RunResult& result);

std::string formatHash(std::uint64_t hash);
/// Such as "Fri Dec 25 10:18:55 2026".
std::string timeOfDay();

}  // namespace lockstep
