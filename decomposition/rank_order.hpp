// Which process plays which rank, so that few messages leave a node.
#pragma once

#include <vector>

#include "decomposition/rank_layout.hpp"

namespace lockstep {

/// The rank in `layout` for each launched process, given its node: any number that a node's processes share.
///
/// Each node gets a compact block of domains and its share of the PME ranks, those that serve that block
/// first. The first process is rank 0. A node's processes keep their order, so each takes the GPU next to
/// which a wrapper has bound it.
std::vector<int> orderRanks(const RankLayout& layout, const std::vector<int>& nodeOfProcess);

}  // namespace lockstep
