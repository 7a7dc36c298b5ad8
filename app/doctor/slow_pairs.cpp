#include "app/doctor/slow_pairs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace lockstep::doctor {
namespace {

std::string kindOfLink(const Facts& facts, RankPair ranks) {
    if (!onOneNode(facts, ranks)) {
        return "across nodes";
    }
    if (facts.ranks[ranks.first].gpuUuid == facts.ranks[ranks.second].gpuUuid) {
        return facts.onDevice ? "on one GPU" : "within a node";
    }
    // Not by the number of NVLinks: a GPU that has lost some is what the comparison should find.
    const std::string path = pathBetweenGpus(facts, ranks);
    return path.starts_with("NVLink") ? "NVLink" : path == "unknown" ? "within a node" : path;
}

Problem slowPairsProblem(const Facts& facts, const std::string& path, const LikePairs& like,
                         const std::vector<std::string>& slow) {
    constexpr std::size_t kMostNamed = 8;
    const RankPair slowest = like.pairs.front().ranks;
    const std::string what =
        fmt::format("Over {}, {} of {} pairs ({}) fall far below their median of {:.2f} GB/s: ranks {}{}",
                    path, slow.size(), like.pairs.size(), like.link, like.medianRate() * 1e-9,
                    fmt::join(std::span(slow).first(std::min(slow.size(), kMostNamed)), "; "),
                    slow.size() > kMostNamed ? "; ..." : "");
    if (!onOneNode(facts, slowest)) {
        return {Severity::Warning, what,
                "Check the rate, the cable and the PCIe width of those ranks' network ports, with ibstat and "
                "lspci -vv"};
    }
    if (facts.ranks[slowest.first].gpuUuid != facts.ranks[slowest.second].gpuUuid) {
        return {Severity::Warning, what,
                "Check the links of the GPU that those pairs have in common, with nvidia-smi nvlink -s and "
                "nvidia-smi topo -m"};
    }
    return {Severity::Note, what,
            "No link between GPUs lies between those ranks. Give each rank cores of its own, and run doctor "
            "again"};
}

}  // namespace

std::vector<LikePairs> groupLikePairs(const Facts& facts, const std::vector<PairTime>& pairs) {
    std::map<std::string, std::vector<PairTime>> byLink;
    for (const PairTime& pair : pairs) {
        byLink[kindOfLink(facts, pair.ranks)].push_back(pair);
    }
    std::vector<LikePairs> groups;
    for (auto& [link, like] : byLink) {
        std::ranges::stable_sort(like, {}, &PairTime::rate);
        groups.push_back({link, std::move(like)});
    }
    return groups;
}

std::string nameOfPair(const Facts& facts, RankPair ranks) {
    const auto nameOfRank = [&](int rank) {
        const std::string port = portOf(facts, rank);
        return onOneNode(facts, ranks)
                   ? fmt::to_string(rank)
                   : fmt::format("{} ({}{}{})", rank, facts.ranks[rank].host, port.empty() ? "" : " ", port);
    };
    return nameOfRank(ranks.first) + " and " + nameOfRank(ranks.second);
}

std::vector<Problem> findSlowPairs(const Facts& facts, const Measurements& measurements) {
    constexpr double kSlowFraction = 0.6;  // So that a link at half its rate is found.
    std::vector<Problem> problems;
    for (const PathResult& path : measurements.transports) {
        for (const LikePairs& like : groupLikePairs(facts, path.pairs)) {
            std::vector<std::string> slow;
            for (const PairTime& pair : like.pairs) {
                if (pair.rate() < kSlowFraction * like.medianRate()) {
                    slow.push_back(
                        fmt::format("{} at {:.2f}", nameOfPair(facts, pair.ranks), pair.rate() * 1e-9));
                }
            }
            if (!slow.empty()) {
                problems.push_back(slowPairsProblem(facts, path.name, like, slow));
            }
        }
    }
    return problems;
}

}  // namespace lockstep::doctor
