#include "app/doctor/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

namespace lockstep::doctor {
namespace {

bool overlap(const std::vector<int>& first, const std::vector<int>& second) {
    return std::ranges::find_first_of(first, second) != first.end();
}

std::vector<std::vector<int>> ranksByNode(const Facts& facts) {
    std::vector<std::vector<int>> ranks(facts.nodes.size());
    for (int rank = 0; rank < std::ssize(facts.ranks); ++rank) {
        ranks[facts.ranks[rank].node].push_back(rank);
    }
    return ranks;
}

std::vector<RankPair> pairsAmong(const std::vector<int>& ranks) {
    std::vector<RankPair> pairs;
    for (std::size_t first = 0; first < ranks.size(); ++first) {
        for (std::size_t second = first + 1; second < ranks.size(); ++second) {
            pairs.push_back({ranks[first], ranks[second]});
        }
    }
    return pairs;
}

/// Every two ranks of a node, and each rank with one on the previous node and one on the next.
std::vector<RankPair> pairsWithinAndAcross(const std::vector<std::vector<int>>& nodes) {
    std::vector<RankPair> pairs;
    for (const std::vector<int>& ranks : nodes) {
        std::ranges::copy(pairsAmong(ranks), std::back_inserter(pairs));
    }
    for (std::size_t node = 1; node < nodes.size(); ++node) {
        const std::vector<int>& before = nodes[node - 1];
        for (std::size_t index = 0; index < std::max(before.size(), nodes[node].size()); ++index) {
            pairs.push_back({before[index % before.size()], nodes[node][index % nodes[node].size()]});
        }
    }
    return pairs;
}

/// The first of `ranks` on each GPU.
std::vector<int> firstUsersOfGpus(const Facts& facts, const std::vector<int>& ranks) {
    std::vector<int> firstUsers;
    const auto uuidOf = [&](int rank) { return facts.ranks[rank].gpuUuid; };
    for (const int rank : ranks) {
        if (std::ranges::count(firstUsers, uuidOf(rank), uuidOf) == 0) {
            firstUsers.push_back(rank);
        }
    }
    return firstUsers;
}

/// Puts each pair into the first round in which the places of both its ranks are free. `placeOf` gives a rank
/// one of the `places`, such as its node.
std::vector<std::vector<RankPair>> intoRounds(const std::vector<RankPair>& pairs, std::size_t places,
                                              const std::function<int(int)>& placeOf) {
    std::vector<std::vector<RankPair>> rounds;
    std::vector<std::vector<bool>> busy;
    for (const RankPair& pair : pairs) {
        const int first = placeOf(pair.first);
        const int second = placeOf(pair.second);
        const std::size_t round =
            std::ranges::find_if(busy, [&](const auto& in) { return !in[first] && !in[second]; }) -
            busy.begin();
        if (round == rounds.size()) {
            rounds.emplace_back();
            busy.emplace_back(places);
        }
        rounds[round].push_back(pair);
        busy[round][first] = busy[round][second] = true;
    }
    return rounds;
}

}  // namespace

PciDistance distanceBetween(const PciDevice& first, const PciDevice& second) {
    if (first.path.empty() || second.path.empty()) {
        return PciDistance::Unknown;
    }
    // Two devices below one root port have a switch between it and them.
    const auto shared = std::ranges::mismatch(first.path, second.path).in1 - first.path.begin();
    if (shared > 0) {
        return shared > 1 ? PciDistance::Switch : PciDistance::HostBridge;
    }
    return first.numaNode == second.numaNode ? PciDistance::NumaNode : PciDistance::Machine;
}

const char* nameOf(PciDistance distance) {
    constexpr std::array kNames{"same switch", "same host bridge", "same NUMA node", "across NUMA nodes",
                                "unknown"};
    return kNames.at(static_cast<std::size_t>(distance));
}

const Port* nearestPort(const NodeFacts& node, const PciDevice& gpu) {
    const auto nearest = std::ranges::min_element(node.ports, {}, [&](const Port& port) {
        return std::pair(!port.active, distanceBetween(port.pci, gpu));
    });
    return nearest != node.ports.end() && nearest->active ? &*nearest : nullptr;
}

const Gpu* gpuOf(const Facts& facts, int rank) {
    const RankFacts& own = facts.ranks[rank];
    // A MIG instance has a UUID of its own, and a container may hide addresses.
    for (const Gpu& gpu : facts.nodes[own.node].gpus) {
        if ((!gpu.uuid.empty() && gpu.uuid == own.gpuUuid) ||
            (!gpu.pci.address.empty() && gpu.pci.address == own.gpu.address)) {
            return &gpu;
        }
    }
    return nullptr;
}

bool usesMig(const Facts& facts, int rank) {
    const Gpu* gpu = gpuOf(facts, rank);
    return (gpu != nullptr && gpu->mig) || facts.ranks[rank].gpuName.find(" MIG ") != std::string::npos;
}

int nvlinksBetween(const Gpu& first, const Gpu& second) {
    const auto linksTo = [](const Gpu& gpu, const std::string& end) {
        return end.empty() ? 0 : static_cast<int>(std::ranges::count(gpu.nvlinks, end));
    };
    return linksTo(first, second.pci.address) +
           std::min(linksTo(first, kNvSwitch), linksTo(second, kNvSwitch));
}

std::optional<int> numaDistanceToGpu(const Facts& facts, int rank) {
    const RankFacts& own = facts.ranks[rank];
    const std::vector<NumaNode>& nodes = facts.nodes[own.node].numaNodes;
    const std::size_t home = std::ranges::find(nodes, own.gpu.numaNode, &NumaNode::number) - nodes.begin();
    std::optional<int> farthest;
    for (const NumaNode& node : nodes) {
        if (home < std::min(nodes.size(), node.distances.size()) && overlap(node.cores, own.cores)) {
            farthest = std::max(farthest.value_or(0), node.distances[home]);
        }
    }
    return farthest;
}

std::vector<int> ranksSharingCores(const Facts& facts, int rank) {
    std::vector<int> others;
    for (int other = 0; other < std::ssize(facts.ranks); ++other) {
        if (other != rank && onOneNode(facts, {rank, other}) &&
            overlap(facts.ranks[rank].cores, facts.ranks[other].cores)) {
            others.push_back(other);
        }
    }
    return others;
}

std::vector<RankPair> gpuPairs(const Facts& facts) {
    std::vector<RankPair> pairs;
    for (const std::vector<int>& ranks : ranksByNode(facts)) {
        std::ranges::copy(pairsAmong(firstUsersOfGpus(facts, ranks)), std::back_inserter(pairs));
    }
    return pairs;
}

std::string pathBetweenGpus(const Facts& facts, RankPair ranks) {
    const Gpu* first = gpuOf(facts, ranks.first);
    const Gpu* second = gpuOf(facts, ranks.second);
    // An NVML that withholds addresses may also withhold links.
    if (first == nullptr || second == nullptr || first->pci.address.empty()) {
        return "unknown";
    }
    const int links = nvlinksBetween(*first, *second);
    return links > 0 ? fmt::format("NVLink x{}", links)
                     : fmt::format("PCIe, {}", nameOf(distanceBetween(first->pci, second->pci)));
}

std::vector<RankPair> pairsToTime(const Facts& facts) {
    const std::vector<std::vector<int>> nodes = ranksByNode(facts);
    std::vector<RankPair> pairs = gpuPairs(facts);
    for (const std::vector<int>& ranks : nodes) {
        if (ranks.size() > 1) {
            pairs.push_back({ranks[0], ranks[1]});
        }
    }
    pairs.resize(std::min<std::size_t>(pairs.size(), 1));
    if (nodes.size() > 1) {
        pairs.push_back({nodes[0].front(), nodes[1].front()});
    }
    return pairs;
}

std::vector<std::vector<RankPair>> roundsToCheck(const Facts& facts) {
    return intoRounds(pairsWithinAndAcross(ranksByNode(facts)), facts.ranks.size(), std::identity());
}

std::vector<std::vector<RankPair>> roundsToCompare(const Facts& facts) {
    constexpr std::size_t kMostWithoutGpus = 8;
    std::vector<std::vector<int>> nodes = ranksByNode(facts);
    for (std::vector<int>& ranks : nodes) {
        if (std::vector<int> users = firstUsersOfGpus(facts, ranks); users.size() > 1) {
            ranks = std::move(users);
        } else {
            ranks.resize(std::min(ranks.size(), kMostWithoutGpus));
        }
    }
    return intoRounds(pairsWithinAndAcross(nodes), nodes.size(),
                      [&](int rank) { return facts.ranks[rank].node; });
}

std::string portOf(const Facts& facts, int rank) {
    const RankFacts& own = facts.ranks[rank];
    if (!own.networkPorts.empty() || own.gpu.path.empty()) {
        return own.networkPorts;
    }
    const Port* nearest = nearestPort(facts.nodes[own.node], own.gpu);
    return nearest != nullptr ? nearest->name : "";
}

std::vector<RankPair> inReach(const Facts& facts, std::vector<RankPair> pairs) {
    std::erase_if(pairs, [&](RankPair pair) {
        return !facts.reach.obstacleBetween({pair.first, facts.side()}, {pair.second, facts.side()}).empty();
    });
    return pairs;
}

bool onOneNode(const Facts& facts, RankPair ranks) {
    return facts.ranks[ranks.first].node == facts.ranks[ranks.second].node;
}

}  // namespace lockstep::doctor
