#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/doctor/problems.hpp"
#include "kernels/core/host_device.hpp"

namespace lockstep::doctor {
namespace {

class MachineChecker {
public:
    explicit MachineChecker(const Facts& facts) : facts_(facts) {}

    std::vector<Problem> problems() && {
        checkLaunch();
        for (int rank = 0; rank < std::ssize(facts_.ranks); ++rank) {
            checkCores(rank);
            if (facts_.onDevice) {
                checkGpu(rank);
                checkRdma(rank);
            }
        }
        for (const RankPair& pair : gpuPairs(facts_)) {
            checkPeerAccess(pair);
        }
        for (const NodeFacts& node : facts_.nodes) {
            checkNetwork(node);
            checkInventory(node);
        }
        return std::move(problems_);
    }

private:
    void warn(std::string what, std::string_view fix) {
        problems_.push_back({Severity::Warning, std::move(what), std::string(fix)});
    }

    void note(std::string what, std::string fix) {
        problems_.push_back({Severity::Note, std::move(what), std::move(fix)});
    }

    void checkLaunch() {
        if (facts_.ranks.size() == 1) {
            note("One rank sends no messages, so no transport was measured",
                 "Launch with mpirun -np 2 or srun --mpi=pmi2 -n 2, or give -ntmpi 2");
        }
        if (!facts_.whyNoGpu.empty()) {
            warn(fmt::format("No GPU is in use: {}", facts_.whyNoGpu),
                 kWithCuda
                     ? "Ask for GPUs, as with --gpus-per-node, and check nvidia-smi and CUDA_VISIBLE_DEVICES"
                     : "Build with nvcc on PATH, and run on a node that has a GPU");
        }
        if (!facts_.otherMpiLibrary.empty()) {
            warn(fmt::format("Lockstep has loaded {}, but LD_LIBRARY_PATH or PATH selects another MPI, {}. "
                             "No result here applies to that one",
                             facts_.mpiLibrary, facts_.otherMpiLibrary),
                 "Build Lockstep again with that MPI's module loaded, or load the module that it was built "
                 "with. A binary keeps its MPI through its RPATH");
        }
        if (facts_.environment.contains("GMX_DISABLE_DIRECT_GPU_COMM")) {
            warn("GMX_DISABLE_DIRECT_GPU_COMM is set, so runs stage every message through the host",
                 "Unset it, unless the direct paths are at fault");
        }
    }

    void checkCores(int rank) {
        const RankFacts& own = facts_.ranks[rank];
        const std::vector<int> others = ranksSharingCores(facts_, rank);
        std::set<int> cores(own.cores.begin(), own.cores.end());
        int threads = own.threads;
        for (const int other : others) {
            cores.insert(facts_.ranks[other].cores.begin(), facts_.ranks[other].cores.end());
            threads += facts_.ranks[other].threads;
        }
        if (threads > std::ssize(cores) && !cores.empty()) {
            warn(fmt::format("Rank {} is among {} threads on {} core(s)", rank, threads, cores.size()),
                 "Give each thread a core: raise --cpus-per-task, or lower -ntomp or the number of ranks");
        } else if (!others.empty() && !facts_.ranksAreThreads) {
            note(fmt::format("Ranks {} and {} may run on the same cores", rank, others.front()),
                 "Bind them, with srun --cpu-bind=cores or mpirun --bind-to core");
        }
        if (const std::optional<int> distance = numaDistanceToGpu(facts_, rank);
            distance > kLocalNumaDistance) {
            warn(fmt::format("Rank {} may run outside NUMA node {} of its GPU, at distance {}", rank,
                             own.gpu.numaNode, *distance),
                 "Bind each rank to cores of its GPU's NUMA node, as the wrapper in scripts/slurm does");
        }
    }

    void checkGpu(int rank) {
        const RankFacts& own = facts_.ranks[rank];
        if (!facts_.ranksAreThreads && !own.underMps &&
            std::ranges::count(facts_.ranks, own.gpuUuid, &RankFacts::gpuUuid) > 1) {
            warn(fmt::format("Rank {} shares its GPU without MPS, so the processes take turns on it", rank),
                 "Start nvidia-cuda-mps-control -d before the run, or use -ntmpi, or give each rank a GPU");
        }
        if (usesMig(facts_, rank)) {
            warn(fmt::format("Rank {} has a MIG instance, which has no peer access to other GPUs", rank),
                 "Ask for whole GPUs for runs on several, or use -comm staged");
        }
        const bool hasPeers =
            std::ranges::count(facts_.ranks, own.gpuUuid, &RankFacts::gpuUuid) < std::ssize(facts_.ranks);
        if (hasPeers && own.gpu.iommu == "translating") {
            warn(fmt::format(
                     "The IOMMU translates for the GPU of rank {}, so peer access over PCIe may hang or "
                     "corrupt data",
                     rank),
                 "On bare metal, boot with iommu=pt or switch the IOMMU off");
        }
        if (hasPeers && own.gpu.acs == "on") {
            warn(fmt::format(
                     "A PCIe switch above the GPU of rank {} has ACS on, which sends peer and GPUDirect "
                     "RDMA traffic through the processor",
                     rank),
                 "On bare metal, switch ACS off in the firmware; lspci -vvv shows it as ACSCtl");
        }
    }

    /// Checks what GPUDirect RDMA needs besides an active port. A run on one node needs none of it.
    void checkRdma(int rank) {
        const RankFacts& own = facts_.ranks[rank];
        const NodeFacts& node = facts_.nodes[own.node];
        const Port* port = nearestPort(node, own.gpu);
        if (port == nullptr) {
            return;
        }
        if (node.peerMemoryModule.empty() && !own.exportsDmaBuf) {
            warn(
                fmt::format("The GPU of rank {} has neither a peer-memory module nor dma-buf, so there is no "
                            "GPUDirect RDMA",
                            rank),
                "Run modprobe nvidia-peermem, or install NVIDIA's open kernel modules on Linux 5.12 or "
                "later");
        }
        const PciDistance distance = distanceBetween(port->pci, own.gpu);
        if (distance != PciDistance::Switch && distance != PciDistance::Unknown) {
            warn(fmt::format(
                     "The GPU of rank {} shares no PCIe switch with an active port, which slows GPUDirect "
                     "RDMA; the nearest is {} ({})",
                     rank, port->name, nameOf(distance)),
                 "Between nodes, prefer the GPUs that nvidia-smi topo -m shows as PIX or PXB to a card");
        }
    }

    void checkPeerAccess(RankPair pair) {
        const std::string ranks = fmt::format("ranks {} and {}", pair.first, pair.second);
        const gpu::Reach reach = facts_.reach.betweenGpus(pair.first, pair.second);
        if (reach == gpu::Reach::Hidden) {
            warn(fmt::format(
                     "The GPUs of {} are hidden from each other, which breaks CUDA IPC: peer cannot join "
                     "them and direct may fail, while staged still runs",
                     ranks),
                 kHowToUnhideGpus);
        } else if (reach == gpu::Reach::NoPeerAccess) {
            warn(fmt::format("The GPUs of {} have no peer access to each other", ranks),
                 "Pick GPUs with -gpu_id that nvidia-smi topo -p2p w shows as OK");
        } else if (pathBetweenGpus(facts_, pair).starts_with("PCIe")) {
            note(fmt::format("No NVLink joins the GPUs of {}", ranks),
                 "Pick GPUs with -gpu_id that nvidia-smi topo -m shows as NV, if there are any");
        }
    }

    void checkNetwork(const NodeFacts& node) {
        if (node.ports.empty()) {
            warn(fmt::format("{} shows no InfiniBand or RoCE device, so there is no GPUDirect RDMA",
                             node.host),
                 "One node needs none. For several, load the card's driver, and let a container see "
                 "/dev/infiniband and /sys/class/infiniband");
        } else if (std::ranges::none_of(node.ports, &Port::active)) {
            warn(fmt::format("No InfiniBand or RoCE port of {} is active", node.host),
                 "Check the cables and the subnet manager; ibstat shows each port");
        }
    }

    void checkInventory(const NodeFacts& node) {
        if (facts_.onDevice && !node.whyNoNvml.empty()) {
            note(fmt::format("NVLink and MIG on {} are unknown, for lack of NVML: {}", node.host,
                             node.whyNoNvml),
                 "Put the driver's libnvidia-ml.so.1 on LD_LIBRARY_PATH");
        }
        for (const Gpu& gpu : node.gpus) {
            const std::size_t most = std::ranges::max(node.gpus, {}, [](const Gpu& other) {
                                         return other.nvlinks.size();
                                     }).nvlinks.size();
            if (gpu.nvlinks.size() < most && !gpu.mig) {
                warn(fmt::format("GPU {} of {} has {} active NVLinks, and another has {}", gpu.pci.address,
                                 node.host, gpu.nvlinks.size(), most),
                     "Check nvidia-smi nvlink --status, and on NVSwitch nodes the fabric manager");
            }
            if (gpu.pcieWidth > 0 && gpu.pcieWidth < gpu.fullPcieWidth) {
                warn(fmt::format("GPU {} of {} uses {} of its {} PCIe lanes", gpu.pci.address, node.host,
                                 gpu.pcieWidth, gpu.fullPcieWidth),
                     "Check its slot and riser; staged messages and GPUDirect RDMA cross those lanes");
            }
        }
    }

    const Facts& facts_;
    std::vector<Problem> problems_;
};

}  // namespace

std::vector<Problem> findMachineProblems(const Facts& facts) {
    return MachineChecker(facts).problems();
}

}  // namespace lockstep::doctor
