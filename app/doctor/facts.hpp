// What doctor finds out about the machine and the launch, as plain data. Whatever cannot be read stays empty.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/setup/machine.hpp"
#include "comm/transport/peer_reach.hpp"

namespace lockstep::doctor {

struct PciDevice {
    std::string address;            ///< As sysfs spells it: 0000:1b:00.0.
    std::vector<std::string> path;  ///< The host bridge, then each bridge down to the device.
    int numaNode = -1;
    std::string iommu;  ///< "off", "passthrough" or "translating".
    std::string acs;    ///< "on" if a switch on the path sends peer traffic up to the processor, else "off".
};

/// A port of an RDMA network card.
struct Port {
    std::string name;    ///< Such as mlx5_0:1.
    std::string fabric;  ///< "InfiniBand" or "RoCE".
    std::string rate;
    bool active = false;
    PciDevice pci;
};

/// A GPU as NVML knows it, whether or not a rank uses it.
struct Gpu {
    std::string name, uuid;
    PciDevice pci;
    bool mig = false;
    int pcieWidth = 0, fullPcieWidth = 0;  ///< In lanes.
    /// For each active NVLink, `kNvSwitch` or the PCI address of the far end.
    std::vector<std::string> nvlinks;
};
inline constexpr const char* kNvSwitch = "NVSwitch";

struct NumaNode {
    int number = 0;
    std::vector<int> cores;
    std::vector<int> distances;  ///< To each NUMA node in their order; 10 is local.
};

struct NodeFacts {
    std::string host;
    std::string driver, whyNoNvml;
    std::string peerMemoryModule;
    std::vector<Gpu> gpus;
    std::vector<Port> ports;
    std::vector<NumaNode> numaNodes;
};

struct RankFacts : RankHardware {
    int node = 0;  ///< An index of `Facts::nodes`.
    std::vector<int> cores;
    PciDevice gpu;
    bool exportsDmaBuf = false;
    std::string networkPorts;  ///< Its UCX_NET_DEVICES.
};

struct Facts {
    std::vector<NodeFacts> nodes;
    std::vector<RankFacts> ranks;
    bool ranksAreThreads = false;
    bool onDevice = false;  ///< Whether the ranks use GPUs. Either all do, or none.
    bool ranksShareGpu = false;
    std::string whyNoGpu;
    PeerReach reach{{}, {}};
    std::string mpi;
    std::string mpiLibrary;       ///< The file that this process loaded. Empty if MPI is linked statically.
    std::string otherMpiLibrary;  ///< The file that its environment selects, if that is another.
    std::optional<bool> claimsCuda;
    Environment environment;

    [[nodiscard]] Side side() const { return onDevice ? Side::Device : Side::Host; }
};

}  // namespace lockstep::doctor
