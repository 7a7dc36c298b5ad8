#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "comm/communicator.hpp"

namespace lockstep {

/// What one rank has taken on in a repartition.
struct Share {
    int slots = 0;
    std::int64_t bondedTerms = 0;
    std::int64_t listEntries = 0;
};

/// Has every rank `divide(widen)` until their bonded terms add up to the topology's, and returns all ranks'
/// shares. A term is missing if its atoms are further apart than the halo reaches, so each further attempt
/// widens that. Collective over `world`.
std::vector<Share> divideCompletely(const Communicator& world, std::int64_t bondedTerms,
                                    const std::function<Share(bool widen)>& divide);

}  // namespace lockstep
