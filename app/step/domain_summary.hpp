#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "comm/ranks/communicator.hpp"
#include "decomposition/balancer.hpp"

namespace lockstep {

/// What one rank has taken on in a repartition.
struct DomainSummary {
    int slots = 0;
    std::int64_t bondedTerms = 0;
    std::int64_t listEntries = 0;
    std::int64_t pairWork = 0;  ///< The entries that its pair kernels read in a step; 0 with one domain.
    Domain domain;
    LoadHistory load;
    bool mustRedivide = false;       ///< The boundaries have just moved, and the ranks must divide again.
    std::int64_t residentBytes = 0;  ///< The host memory of its process.
};

/// Has every rank `divide(widen)` until their bonded terms add up to the topology's and none `mustRedivide`,
/// and returns all ranks' summaries. A term is missing if its atoms are further apart than the halo reaches,
/// so the next attempt widens that. Collective over `world`.
std::vector<DomainSummary> divideCompletely(const Communicator& world, std::int64_t bondedTerms,
                                            const std::function<DomainSummary(bool widen)>& divide);

/// The rank whose domain holds `point`.
int ownerOf(const std::vector<DomainSummary>& summaries, Position point);

}  // namespace lockstep
