#include "decomposition/rank_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

#include "kernels/atoms/domain.hpp"

namespace lockstep {
namespace {

/// The node of each rank of a layout. Nodes count from 0, in the order of their first processes.
using NodeOfRank = std::vector<int>;

/// How many ranks of each kind each node takes.
struct RanksPerNode {
    std::vector<int> pp, mesh;
};

/// Gives nodes PME ranks in proportion to their sizes. Rounding down leaves the first node a PP rank, to be
/// rank 0.
RanksPerNode countRanksPerNode(const RankLayout& layout,
                               const std::vector<std::vector<int>>& processesByNode) {
    RanksPerNode counts;
    for (int before = 0; const std::vector<int>& processes : processesByNode) {
        const int after = before + static_cast<int>(processes.size());
        const int mesh = layout.pmeRanks * after / layout.ranks() - layout.pmeRanks * before / layout.ranks();
        counts.mesh.push_back(mesh);
        counts.pp.push_back(after - before - mesh);
        before = after;
    }
    return counts;
}

/// Counts the faces between `domains` that lie in different parts of `partOf`. A domain in part -1 is left
/// out.
int facesBetweenParts(Int3 grid, std::span<const int> domains, const std::vector<int>& partOf) {
    int faces = 0;
    for (const int rank : domains) {
        const Domain domain = Domain::ofRank(grid, rank);
        for (const Int3 step : {Int3{1, 0, 0}, Int3{0, 1, 0}, Int3{0, 0, 1}}) {
            const auto [x, y, z] = domain.cell + step;
            const int part = partOf[domain.rankOf({x % grid.x, y % grid.y, z % grid.z})];
            faces += part >= 0 && part != partOf[rank] ? 1 : 0;
        }
    }
    return faces;
}

/// Sorts `domains` along the axis on which the first `count` share the fewest faces with the rest.
void sortForCut(Int3 grid, std::span<int> domains, int count) {
    const auto sortAlong = [&](int axis) {
        std::ranges::sort(domains, {},
                          [&](int rank) { return std::pair(Domain::ofRank(grid, rank).cell[axis], rank); });
    };
    std::vector<int> faces;
    std::vector<int> halfOf(product(grid), -1);
    for (int axis = 0; axis < 3; ++axis) {
        sortAlong(axis);
        for (int index = 0; index < std::ssize(domains); ++index) {
            halfOf[domains[index]] = index < count ? 0 : 1;
        }
        faces.push_back(facesBetweenParts(grid, domains, halfOf));
    }
    sortAlong(static_cast<int>(std::ranges::min_element(faces) - faces.begin()));
}

/// Sorts `domains` so that consecutive runs of these `sizes` are compact, by cutting in two again and again.
/// Domain 0 stays first.
void sortIntoBlocks(Int3 grid, std::span<int> domains, std::span<const int> sizes) {
    if (sizes.size() < 2) {
        return;
    }
    // Cutting at a factor keeps the cuts flat: nine nodes become three and six, not four and five.
    std::size_t factor = 2;
    while (sizes.size() % factor != 0) {
        ++factor;
    }
    const std::span<const int> lower = sizes.first(sizes.size() / factor * (factor / 2));
    const int count = std::reduce(lower.begin(), lower.end());
    sortForCut(grid, domains, count);
    sortIntoBlocks(grid, domains.first(count), lower);
    sortIntoBlocks(grid, domains.subspan(count), sizes.subspan(lower.size()));
}

/// Puts the PME ranks in the nodes' `free` places, beginning with those that serve the most ranks on one
/// node.
void placePmeRanks(const RankLayout& layout, std::vector<int> free, NodeOfRank& nodeOfRank) {
    struct Preference {
        int rank, node, served;
    };
    std::vector<Preference> preferences;
    for (int rank = layout.ppRanks(); rank < layout.ranks(); ++rank) {
        std::vector<int> served(free.size());
        for (int domain = 0; domain < layout.ppRanks(); ++domain) {
            served[nodeOfRank[domain]] += layout.meshRankOf(domain) == rank ? 1 : 0;
        }
        for (int node = 0; node < std::ssize(free); ++node) {
            preferences.push_back({rank, node, served[node]});
        }
    }
    std::ranges::stable_sort(preferences, std::greater(), &Preference::served);
    for (const Preference& preference : preferences) {
        if (nodeOfRank[preference.rank] < 0 && free[preference.node] > 0) {
            nodeOfRank[preference.rank] = preference.node;
            --free[preference.node];
        }
    }
}

/// Fills the nodes with `domains` in turn, then adds the PME ranks.
NodeOfRank assignNodes(const RankLayout& layout, const RanksPerNode& counts,
                       const std::vector<int>& domains) {
    NodeOfRank nodeOfRank(layout.ranks(), -1);
    auto next = domains.begin();
    for (int node = 0; node < std::ssize(counts.pp); ++node) {
        for (int taken = 0; taken < counts.pp[node]; ++taken) {
            nodeOfRank[*next++] = node;
        }
    }
    placePmeRanks(layout, counts.mesh, nodeOfRank);
    return nodeOfRank;
}

/// What crosses between nodes, in units of one face's halo.
int trafficBetweenNodes(const RankLayout& layout, std::span<const int> domains,
                        const NodeOfRank& nodeOfRank) {
    // A PME link carries a whole domain. At the limit of strong scaling, a face's halo is about half a
    // domain.
    constexpr int kFacesPerMeshLink = 2;
    int traffic = facesBetweenParts(layout.grid, domains, nodeOfRank);
    for (const int rank : domains) {
        traffic += nodeOfRank[rank] == nodeOfRank[layout.meshRankOf(rank)] ? 0 : kFacesPerMeshLink;
    }
    return traffic;
}

std::vector<std::vector<int>> groupByNode(const std::vector<int>& nodeOfProcess) {
    std::map<int, std::size_t> numbers;
    std::vector<std::vector<int>> processes;
    for (int process = 0; process < std::ssize(nodeOfProcess); ++process) {
        const std::size_t node = numbers.try_emplace(nodeOfProcess[process], numbers.size()).first->second;
        processes.resize(numbers.size());
        processes[node].push_back(process);
    }
    return processes;
}

}  // namespace

std::vector<int> orderRanks(const RankLayout& layout, const std::vector<int>& nodeOfProcess) {
    const std::vector<std::vector<int>> processes = groupByNode(nodeOfProcess);
    const RanksPerNode counts = countRanksPerNode(layout, processes);
    std::vector<int> domains(layout.ppRanks());
    std::iota(domains.begin(), domains.end(), 0);

    // Blocks have the smaller surface, but runs of consecutive domains keep more PME links within a node.
    const NodeOfRank inRuns = assignNodes(layout, counts, domains);
    sortIntoBlocks(layout.grid, domains, counts.pp);
    const NodeOfRank inBlocks = assignNodes(layout, counts, domains);
    const NodeOfRank& best = std::ranges::min(inRuns, inBlocks, {}, [&](const NodeOfRank& nodeOfRank) {
        return trafficBetweenNodes(layout, domains, nodeOfRank);
    });

    std::vector<int> ranks(layout.ranks());
    std::vector<int> seated(processes.size());
    for (int rank = 0; rank < layout.ranks(); ++rank) {
        ranks[processes[best[rank]][seated[best[rank]]++]] = rank;
    }
    return ranks;
}

}  // namespace lockstep
