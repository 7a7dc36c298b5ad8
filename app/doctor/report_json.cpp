#include "app/doctor/report.hpp"
#include "app/report/json.hpp"

namespace lockstep::doctor {
namespace {

template <class T>
Json orNull(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json orNull(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

template <class T, class Describe>
Json listOf(const std::vector<T>& items, const Describe& describe) {
    Json list = Json::array();
    for (const T& item : items) {
        list.push_back(describe(item));
    }
    return list;
}

Json pciJson(const PciDevice& device) {
    return {{"address", orNull(device.address)},
            {"numa_node", device.numaNode < 0 ? Json() : Json(device.numaNode)},
            {"iommu", orNull(device.iommu)},
            {"acs", orNull(device.acs)}};
}

Json rankJson(const Facts& facts, int rank) {
    const RankFacts& own = facts.ranks[rank];
    return {{"rank", rank},
            {"host", own.host},
            {"threads", own.threads},
            {"cores", own.cores},
            {"shares_cores_with", ranksSharingCores(facts, rank)},
            {"gpu", orNull(own.gpuName)},
            {"gpu_uuid", orNull(own.gpuUuid)},
            {"pci", pciJson(own.gpu)},
            {"numa_distance", orNull(numaDistanceToGpu(facts, rank))},
            {"mps", own.underMps},
            {"mig", usesMig(facts, rank)},
            {"dma_buf", own.exportsDmaBuf},
            {"port", orNull(portOf(facts, rank))}};
}

Json nodeJson(const NodeFacts& node) {
    const auto gpuJson = [&](const Gpu& gpu) -> Json {
        const Port* port = nearestPort(node, gpu.pci);
        return {
            {"name", gpu.name},
            {"uuid", gpu.uuid},
            {"pci", pciJson(gpu.pci)},
            {"mig", gpu.mig},
            {"nvlinks", gpu.nvlinks},
            {"nearest_port", port != nullptr ? Json(port->name) : Json()},
            {"port_distance", port != nullptr ? Json(nameOf(distanceBetween(port->pci, gpu.pci))) : Json()}};
    };
    const auto portJson = [](const Port& port) -> Json {
        return {{"name", port.name},
                {"fabric", port.fabric},
                {"rate", port.rate},
                {"active", port.active},
                {"pci", pciJson(port.pci)}};
    };
    return {{"host", node.host},
            {"driver", orNull(node.driver)},
            {"peer_memory_module", orNull(node.peerMemoryModule)},
            {"gpus", listOf(node.gpus, gpuJson)},
            {"ports", listOf(node.ports, portJson)}};
}

Json pathJson(const Facts& facts, const PathResult& path) {
    const auto sampleJson = [](const Sample& sample) -> Json {
        return {{"bytes", sample.bytes}, {"us", sample.seconds * 1e6}};
    };
    const auto linkJson = [&](const LinkTimes& link) -> Json {
        const LinkFit fit = fitLink(link.samples);
        return {{"scope", onOneNode(facts, link.ranks) ? "node" : "network"},
                {"ranks", {link.ranks.first, link.ranks.second}},
                {"latency_us", fit.latency * 1e6},
                {"bandwidth_gb_s", fit.bandwidth * 1e-9},
                {"samples", listOf(link.samples, sampleJson)}};
    };
    const auto pairJson = [&](const PairTime& pair) -> Json {
        return {{"scope", onOneNode(facts, pair.ranks) ? "node" : "network"},
                {"ranks", {pair.ranks.first, pair.ranks.second}},
                {"bytes", pair.sample.bytes},
                {"us", pair.sample.seconds * 1e6}};
    };
    return {{"comm", path.name},
            {"available", path.available},
            {"reason", path.reason},
            {"checked_messages", path.checkedMessages},
            {"links", listOf(path.links, linkJson)},
            {"pairs", listOf(path.pairs, pairJson)}};
}

}  // namespace

std::string doctorJson(const Input& input, const Facts& facts, const Measurements& measurements) {
    Json json = header("doctor", input);
    json["gpu"] = orNull(facts.ranks.front().gpuName);
    json["verdict"] = nameOf(verdictOf(measurements));
    json["buffers"] = facts.onDevice ? "device" : "host";
    json["shared_gpu"] = facts.ranksShareGpu;
    json["ranks_are_threads"] = facts.ranksAreThreads;
    for (int rank = 0; rank < std::ssize(facts.ranks); ++rank) {
        json["ranks"].push_back(rankJson(facts, rank));
    }
    json["nodes"] = listOf(facts.nodes, nodeJson);
    json["gpu_pairs"] = listOf(gpuPairs(facts), [&](RankPair pair) -> Json {
        return {{"ranks", {pair.first, pair.second}},
                {"path", pathBetweenGpus(facts, pair)},
                {"peer_access", peerAccessOf(facts, pair)}};
    });
    json["mpi_library"] = orNull(facts.mpiLibrary);
    json["other_mpi_library"] = orNull(facts.otherMpiLibrary);
    json["mpi_cuda"] = {{"claimed", orNull(facts.claimsCuda)},
                        {"measured", orNull(measurements.movedDeviceBuffers(facts))}};
    json["messages"] = listOf(measurements.messages, [](const PhaseMessages& phase) -> Json {
        return {{"phase", phase.phase},
                {"count", phase.count},
                {"smallest", phase.smallest},
                {"largest", phase.largest}};
    });
    json["transports"] =
        listOf(measurements.transports, [&](const PathResult& path) { return pathJson(facts, path); });
    json["peer_copy"] = measurements.peerCopy ? pathJson(facts, *measurements.peerCopy) : Json();
    json["host_mpi"] = measurements.hostMpi ? pathJson(facts, *measurements.hostMpi) : Json();
    json["problems"] = listOf(findProblems(facts, measurements), [](const Problem& problem) -> Json {
        return {{"severity", nameOf(problem.severity)}, {"what", problem.what}, {"fix", problem.fix}};
    });
    return dump(json);
}

}  // namespace lockstep::doctor
