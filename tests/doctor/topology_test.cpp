#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "app/doctor/report.hpp"
#include "app/doctor/survey.hpp"
#include "app/doctor/system_tree.hpp"
#include "tests/doctor/sample_node.hpp"

namespace lockstep::doctor::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE_METHOD(SampleNode, "An HGX node is read from its tree and from NVML") {
    const Facts hgx = facts();
    const NodeFacts& node = hgx.nodes.at(0);
    REQUIRE(node.gpus.size() == 8);
    CHECK(node.driver == "580.1");
    CHECK(node.peerMemoryModule == "nvidia_peermem");
    CHECK(node.numaNodes.at(0).cores.size() == 17);
    const PciDevice& gpu = node.gpus[5].pci;
    CHECK(gpu.address == "0000:6b:00.0");
    CHECK(gpu.path == std::vector<std::string>{"pci0000:65", "0000:65:01.0", "0000:66:00.0", "0000:67:00.0"});
    CHECK(gpu.numaNode == 1);
    CHECK(gpu.iommu == "passthrough");
    CHECK(nearestPort(node, gpu)->name == "mlx5_5:1");
    CHECK(distanceBetween(gpu, node.ports.at(5).pci) == PciDistance::Switch);
    CHECK(distanceBetween(gpu, node.ports.at(4).pci) == PciDistance::NumaNode);
    CHECK(distanceBetween(gpu, node.ports.at(3).pci) == PciDistance::Machine);
    CHECK(distanceBetween(gpu, {.path = {"pci0000:65", "0000:65:02.0"}}) == PciDistance::HostBridge);
    CHECK(numaDistanceToGpu(hgx, 5) == 10);
    CHECK_THAT(describeMachine(hgx),
               ContainsSubstring("18 to NVSwitch") && ContainsSubstring("20-23") &&
                   ContainsSubstring("28 pair(s), such as ranks 0 and 1: NVLink x18, peer access: yes"));
    CHECK_THAT(doctorJson({}, hgx, {}), ContainsSubstring(R"("nearest_port": "mlx5_7:1")"));
}

TEST_CASE_METHOD(SampleNode, "Bridged GPUs have NVLink in pairs") {
    const Facts bridged = facts("bridged");
    CHECK(pathBetweenGpus(bridged, {2, 3}) == "NVLink x12");
    CHECK(pathBetweenGpus(bridged, {1, 2}) == "PCIe, same NUMA node");
    CHECK(pathBetweenGpus(bridged, {3, 4}) == "PCIe, across NUMA nodes");
}

TEST_CASE_METHOD(SampleNode, "RoCE, port states and an older peer-memory module are recognised") {
    write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "Ethernet\n");
    write("sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n");
    write("proc/modules", "nvidia_peermem_other 1 0 - Live\n");
    CHECK(readPorts(root).at(0).fabric == "RoCE");
    CHECK_FALSE(readPorts(root).at(1).active);
    CHECK(readPeerMemoryModule(root).empty());
    write("sys/module/nv_peer_mem/version", "1.3\n");
    CHECK(readPeerMemoryModule(root) == "nv_peer_mem");
}

TEST_CASE_METHOD(SampleNode, "The IOMMU's mode and ACS are read where they can be") {
    const auto first = [&] { return readPciDevice(root, "00000000:1B:00.0"); };
    CHECK(first().acs.empty());
    setAcs(0, 0x01);
    CHECK(first().acs == "off");
    setAcs(0, 0x1d);
    CHECK(first().acs == "on");
    remove("sys/bus/pci/devices/0000:1b:00.0/iommu_group/type");
    CHECK(first().iommu == "translating");
    write("proc/cmdline", "ro intel_iommu=on iommu=pt\n");
    CHECK(first().iommu == "passthrough");
    remove("sys/bus/pci/devices/0000:1b:00.0/iommu_group");
    CHECK(first().iommu == "off");
}

TEST_CASE_METHOD(SampleNode, "What a container hides stays unknown") {
    remove("sys");
    write("sys/devices/system/node/node0/cpulist", "x-,9999999999-3\n");
    const Facts hidden = facts("container");
    CHECK(hidden.nodes[0].ports.empty());
    CHECK(hidden.nodes[0].numaNodes.at(0).cores.empty());
    CHECK(hidden.ranks[0].gpu.iommu.empty());
    CHECK_FALSE(numaDistanceToGpu(hidden, 0));
    CHECK(gpuOf(hidden, 2)->uuid == "GPU-2");
    CHECK(pathBetweenGpus(hidden, {0, 1}) == "unknown");
    CHECK(findMachineProblems(hidden).size() == 1);  // There is no network card.
    CHECK_THAT(askNvml("libnot-there.so").whyNoNvml, ContainsSubstring("cannot be loaded"));
}

TEST_CASE("Timed pairs are on two GPUs and on two nodes, and every rank is checked both ways") {
    Facts facts{.nodes = {{}, {}}};
    for (const auto& [node, uuid] : {std::pair{0, "a"}, {1, "c"}, {0, "a"}, {0, "b"}, {1, "c"}}) {
        RankFacts& rank = facts.ranks.emplace_back();
        rank.node = node;
        rank.gpuUuid = uuid;
    }
    CHECK(pairsToTime(facts) == std::vector<RankPair>{{0, 3}, {0, 1}});
    std::set<std::pair<int, int>> met;
    for (const std::vector<RankPair>& round : roundsToCheck(facts)) {
        std::set<int> ranks;
        for (const auto [first, second] : round) {
            ranks.insert({first, second});
            met.emplace(first, second);
        }
        CHECK(ranks.size() == 2 * round.size());
    }
    CHECK(met == std::set<std::pair<int, int>>{{0, 2}, {0, 3}, {2, 3}, {1, 4}, {0, 1}, {2, 4}, {3, 1}});
}

}  // namespace lockstep::doctor::test
