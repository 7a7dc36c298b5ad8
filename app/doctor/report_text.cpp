#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "app/doctor/report.hpp"
#include "app/doctor/slow_pairs.hpp"
#include "app/report/table.hpp"

namespace lockstep::doctor {
namespace {

constexpr int kTableIndent = 2;

/// `label`, then `words` wrapped to fit a terminal, with later lines indented past the label.
std::string paragraph(const std::string& label, const std::string& words) {
    constexpr std::size_t kWidth = 110;
    std::string text;
    std::string line = label;
    std::istringstream stream(words);
    for (std::string word; stream >> word; line += " " + word) {
        if (line.size() + 1 + word.size() > kWidth) {
            text += line + "\n";
            line.assign(label.size(), ' ');
        }
    }
    return text + line + "\n";
}

std::string orElse(const std::string& text, const std::string& otherwise) {
    return text.empty() ? otherwise : text;
}

const char* yesOrNo(std::optional<bool> answer, const char* otherwise = "") {
    return answer ? (*answer ? "yes" : "no") : otherwise;
}

/// Such as 0-3,8.
std::string asRanges(const std::vector<int>& numbers) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
            ++last;
        }
        ranges.push_back(first == last ? fmt::to_string(numbers[first])
                                       : fmt::format("{}-{}", numbers[first], numbers[last]));
    }
    return fmt::to_string(fmt::join(ranges, ","));
}

std::string describeRanks(const Facts& facts) {
    Table rows{{"Rank", "Host", "Threads", "Cores", "Shared with", "GPU"}};
    if (facts.onDevice) {
        rows[0].insert(rows[0].end(), {"Address", "NUMA distance", "MPS", "MIG", "dma-buf"});
    }
    for (int rank = 0; rank < std::ssize(facts.ranks); ++rank) {
        const RankFacts& own = facts.ranks[rank];
        std::vector<std::string> row{fmt::to_string(rank),
                                     own.host,
                                     fmt::to_string(own.threads),
                                     asRanges(own.cores),
                                     orElse(asRanges(ranksSharingCores(facts, rank)), "none"),
                                     orElse(own.gpuName, "none")};
        if (facts.onDevice) {
            const std::optional<int> distance = numaDistanceToGpu(facts, rank);
            row.insert(row.end(),
                       {orElse(own.gpu.address, "unknown"), distance ? fmt::to_string(*distance) : "unknown",
                        yesOrNo(own.underMps), yesOrNo(usesMig(facts, rank)), yesOrNo(own.exportsDmaBuf)});
        }
        rows.push_back(std::move(row));
    }
    return fmt::format("Ranks ({})\n{}", facts.ranksAreThreads ? "threads" : "processes",
                       formatTable(rows, "<", kTableIndent));
}

std::string describeNode(const NodeFacts& node) {
    const std::string text =
        fmt::format("\nNode {}\n  NVML: {}\n  Peer-memory module: {}\n", node.host,
                    orElse(node.whyNoNvml, "driver " + node.driver), orElse(node.peerMemoryModule, "none"));
    Table gpus{{"GPU", "Address", "NVLinks", "MIG", "IOMMU", "ACS", "Nearest port"}};
    for (const Gpu& gpu : node.gpus) {
        const Port* port = nearestPort(node, gpu.pci);
        const bool switched = std::ranges::count(gpu.nvlinks, kNvSwitch) > 0;
        gpus.push_back({gpu.name, orElse(gpu.pci.address, "unknown"),
                        fmt::format("{}{}", gpu.nvlinks.size(), switched ? " to NVSwitch" : ""),
                        yesOrNo(gpu.mig), orElse(gpu.pci.iommu, "unknown"), orElse(gpu.pci.acs, "unknown"),
                        port != nullptr
                            ? fmt::format("{} ({})", port->name, nameOf(distanceBetween(port->pci, gpu.pci)))
                            : "none"});
    }
    Table ports{{"RDMA port", "Address", "Fabric", "Active", "Rate"}};
    for (const Port& port : node.ports) {
        ports.push_back(
            {port.name, orElse(port.pci.address, "unknown"), port.fabric, yesOrNo(port.active), port.rate});
    }
    return text + (node.gpus.empty() ? "" : formatTable(gpus, "<", kTableIndent)) +
           (node.ports.empty() ? "  RDMA ports: none\n" : formatTable(ports, "<", kTableIndent));
}

/// Pairs with the same path and peer access share one line.
std::string describeGpuPairs(const Facts& facts) {
    std::map<std::string, std::vector<RankPair>> alike;
    for (const RankPair& pair : gpuPairs(facts)) {
        alike[fmt::format("{}, peer access: {}", pathBetweenGpus(facts, pair), peerAccessOf(facts, pair))]
            .push_back(pair);
    }
    std::string text = alike.empty() ? "" : "\nBetween the GPUs of a node\n";
    for (const auto& [path, pairs] : alike) {
        text += fmt::format("  {} pair(s), such as ranks {} and {}: {}\n", pairs.size(), pairs[0].first,
                            pairs[0].second, path);
    }
    return text;
}

std::string describeMessages(const std::vector<PhaseMessages>& messages) {
    Table rows{{"Phase", "Messages", "Smallest", "Largest"}};
    for (const PhaseMessages& phase : messages) {
        rows.push_back({phase.phase, fmt::to_string(phase.count), fmt::to_string(phase.smallest),
                        fmt::to_string(phase.largest)});
    }
    return messages.empty()
               ? ""
               : "\nThe input's messages in its first step (bytes)\n" + formatTable(rows, "<>", kTableIndent);
}

/// A column for each path that was timed between `ranks`.
std::string describeTimes(const Facts& facts, const std::vector<PathResult>& paths, RankPair ranks) {
    Table rows;
    for (const PathResult& path : paths) {
        const auto link = std::ranges::find(path.links, ranks, &LinkTimes::ranks);
        if (link == path.links.end()) {
            continue;
        }
        std::size_t row = 0;
        const auto put = [&](const std::string& label, const std::string& value) {
            rows.resize(std::max(rows.size(), row + 1), {label});
            rows[row++].push_back(value);
        };
        put("Bytes", path.name);
        for (const Sample& sample : link->samples) {
            put(fmt::to_string(sample.bytes), fmt::format("{:.2f}", sample.seconds * 1e6));
        }
        const LinkFit fit = fitLink(link->samples);
        put("Latency (us)", fmt::format("{:.2f}", fit.latency * 1e6));
        put("Bandwidth (GB/s)", fmt::format("{:.2f}", fit.bandwidth * 1e-9));
    }
    return fmt::format("\nMicroseconds one way between ranks {} and {}, {}, on {} buffers\n{}", ranks.first,
                       ranks.second, onOneNode(facts, ranks) ? "within a node" : "across nodes",
                       facts.onDevice ? "device" : "host", formatTable(rows, ">", kTableIndent));
}

std::string describeEveryPair(const Facts& facts, const std::vector<PathResult>& paths) {
    Table rows{{"Transport", "Link", "Pairs", "Bytes", "Fastest", "Median", "Slowest", "Slowest ranks"}};
    const auto gigabytes = [](double rate) { return fmt::format("{:.2f}", rate * 1e-9); };
    for (const PathResult& path : paths) {
        for (const LikePairs& like : groupLikePairs(facts, path.pairs)) {
            const PairTime& slowest = like.pairs.front();
            rows.push_back({path.name, like.link, fmt::to_string(like.pairs.size()),
                            fmt::to_string(slowest.sample.bytes), gigabytes(like.pairs.back().rate()),
                            gigabytes(like.medianRate()), gigabytes(slowest.rate()),
                            nameOfPair(facts, slowest.ranks)});
        }
    }
    return rows.size() == 1
               ? ""
               : fmt::format("\nGB/s of every pair, on {} buffers\n{}", facts.onDevice ? "device" : "host",
                             formatTable(rows, "<<>>>>><", kTableIndent));
}

std::string describePaths(const Facts& facts, const std::vector<PathResult>& paths) {
    std::string text = "\nTransports\n";
    std::vector<RankPair> timed;
    for (const PathResult& path : paths) {
        const std::string state =
            path.available ? fmt::format("{} checked messages arrived intact", path.checkedMessages)
                           : (path.wrongData ? "FAILED" : "unavailable");
        const char* joint = path.available ? ", but " : ": ";
        text += paragraph(fmt::format("  {:<10}", path.name),
                          path.reason.empty() ? state : state + joint + path.reason);
        for (const LinkTimes& link : path.links) {
            if (std::ranges::count(timed, link.ranks) == 0) {
                timed.push_back(link.ranks);
            }
        }
    }
    for (const RankPair& ranks : timed) {
        text += describeTimes(facts, paths, ranks);
    }
    return text + describeEveryPair(facts, paths);
}

std::string summarise(const Facts& facts, const Measurements& measurements,
                      const std::vector<Problem>& problems) {
    const auto working = std::ranges::count(measurements.transports, true, &PathResult::available);
    const std::string reason =
        verdictOf(measurements) != Verdict::Pass
            ? problems.front().what
            : fmt::format("no fault in {} working transport(s); {} warning(s)", working,
                          std::ranges::count(problems, Severity::Warning, &Problem::severity));
    std::string text = fmt::format("\n{}: {}.\n", nameOf(verdictOf(measurements)), reason);
    if (working > 0 && !facts.onDevice) {
        text += "This tested host buffers only. It says nothing about direct GPU communication.\n";
    } else if (working > 0 && facts.ranksShareGpu) {
        text += "Ranks share a GPU. Times between such ranks say nothing about NVLink.\n";
    }
    return text;
}

}  // namespace

const char* peerAccessOf(const Facts& facts, RankPair ranks) {
    const gpu::Reach reach = facts.reach.betweenGpus(ranks.first, ranks.second);
    return reach == gpu::Reach::Hidden ? "hidden" : yesOrNo(reach == gpu::Reach::Reachable);
}

std::string describeMachine(const Facts& facts) {
    std::string text = describeRanks(facts);
    for (const NodeFacts& node : facts.nodes) {
        text += describeNode(node);
    }
    return text + describeGpuPairs(facts) +
           fmt::format("\nMPI: {}{}\n  Loaded from: {}\n  CUDA support, claimed:  {}\n", facts.mpi,
                       facts.ranksAreThreads ? ", which thread ranks do not use" : "",
                       orElse(facts.mpiLibrary, "the binary itself"), yesOrNo(facts.claimsCuda, "no answer"));
}

std::string describeMeasurements(const Facts& facts, const Measurements& measurements) {
    const std::string text =
        fmt::format("  CUDA support, measured: {}\n",
                    yesOrNo(measurements.movedDeviceBuffers(facts),
                            "not tried; the test runs direct between two processes with GPUs"));
    return text + describeMessages(measurements.messages) + describePaths(facts, measurements.paths());
}

std::string describeVerdict(const Facts& facts, const Measurements& measurements) {
    const std::vector<Problem> problems = findProblems(facts, measurements);
    std::string text = problems.empty() ? "" : "\nProblems\n";
    for (const Problem& problem : problems) {
        text += paragraph(fmt::format("  {:<8}", nameOf(problem.severity)), problem.what + ".");
        text += paragraph("           Fix:", problem.fix + ".");
    }
    return text + summarise(facts, measurements, problems);
}

}  // namespace lockstep::doctor
