#include "app/doctor/survey.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/doctor/mpi_library.hpp"
#include "app/doctor/system_tree.hpp"
#include "app/host/processors.hpp"
#include "comm/probe/probe.hpp"

namespace lockstep::doctor {

// Facts are serialised as CBOR to be gathered.
// NOLINTBEGIN(misc-use-internal-linkage): the library finds them by their arguments' namespace
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PciDevice, address, path, numaNode, iommu, acs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Port, name, fabric, rate, active, pci)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, name, uuid, pci, mig, pcieWidth, fullPcieWidth, nvlinks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumaNode, number, cores, distances)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeFacts, host, driver, whyNoNvml, peerMemoryModule, gpus, ports,
                                   numaNodes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankFacts, host, threads, gpuName, gpuUuid, underMps, node, cores, gpu,
                                   exportsDmaBuf, networkPorts)
// NOLINTEND(misc-use-internal-linkage)

namespace {

/// The facts of the ranks that have some, in rank order.
template <class T>
std::vector<T> gatherFacts(const Communicator& world, const std::optional<T>& own) {
    std::vector<T> all;
    for (const auto& bytes :
         world.allGatherVectors(own ? nlohmann::json::to_cbor(*own) : std::vector<std::uint8_t>{})) {
        if (!bytes.empty()) {
            all.push_back(nlohmann::json::from_cbor(bytes).template get<T>());
        }
    }
    return all;
}

/// Nodes are counted in the order of their first ranks.
int indexOfOwnNode(const Communicator& world) {
    std::vector<int> seen;
    for (int rank = 0; world.nodeOf(rank) != world.nodeOf(world.rank()); ++rank) {
        if (std::ranges::count(seen, world.nodeOf(rank)) == 0) {
            seen.push_back(world.nodeOf(rank));
        }
    }
    return static_cast<int>(seen.size());
}

bool usesGpus(const Options& options, const std::string& whyNoGpu) {
    const std::array asked{options.run.placement.pairs, options.run.placement.mesh,
                           options.run.placement.bonded, options.run.placement.update};
    const bool requiresGpu = std::ranges::count(asked, std::optional(Side::Device)) > 0;
    if (requiresGpu && !whyNoGpu.empty()) {
        throw CollectiveError(ExitCode::Unavailable, "a GPU was asked for, but " + whyNoGpu);
    }
    return whyNoGpu.empty() && (requiresGpu || options.run.placement.pairs != Side::Host);
}

}  // namespace

NodeFacts surveyNode(const std::filesystem::path& root, const std::string& nvml) {
    NodeFacts node = askNvml(nvml);
    node.host = hostName();
    node.peerMemoryModule = readPeerMemoryModule(root);
    node.ports = readPorts(root);
    node.numaNodes = readNumaNodes(root);
    for (Gpu& gpu : node.gpus) {
        gpu.pci = readPciDevice(root, gpu.pci.address);
    }
    return node;
}

Facts surveyMachine(const Communicator& world, const Options& options, const std::filesystem::path& root) {
    Facts facts{.ranksAreThreads = world.ranksAreThreads(),
                .whyNoGpu = whyNoGpu(world),
                .mpi = Communicator::library(),
                .mpiLibrary = loadedMpiLibrary(),
                .claimsCuda = world.ranksAreThreads() ? std::nullopt : mpiClaimsCudaSupport(),
                .environment = readEnvironment()};
    if (!facts.mpiLibrary.empty()) {
        facts.otherMpiLibrary = otherMpiLibrary(facts.mpiLibrary, facts.environment);
    }
    facts.onDevice = usesGpus(options, facts.whyNoGpu);
    const Machine machine = claimMachine(world, options.run.hardware, facts.environment, facts.onDevice);
    facts.ranksShareGpu = machine.ranksShareGpu();
    facts.reach = PeerReach(world, facts.onDevice);

    const gpu::Attachment attachment = facts.onDevice ? gpu::selectedAttachment() : gpu::Attachment{};
    facts.ranks = gatherFacts<RankFacts>(
        world, RankFacts{machine.ranks[world.rank()], indexOfOwnNode(world), allowedProcessors(),
                         readPciDevice(root, attachment.pciAddress), attachment.exportsDmaBuf,
                         variableOr(facts.environment, "UCX_NET_DEVICES")});
    facts.nodes =
        gatherFacts(world, world.rankOnNode() == 0 ? std::optional(surveyNode(root)) : std::nullopt);
    return facts;
}

}  // namespace lockstep::doctor
