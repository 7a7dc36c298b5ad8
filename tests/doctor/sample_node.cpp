#include "tests/doctor/sample_node.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "app/doctor/survey.hpp"
#include "app/doctor/system_tree.hpp"

namespace lockstep::doctor::test {

namespace {

using Path = std::filesystem::path;
constexpr int kGpus = 8;

/// Below the host bridge and the root port.
Path switchOf(int gpu) {
    return fmt::format("sys/devices/pci0000:{0}5/0000:{0}5:01.0/0000:{0}6:00.0", gpu + 1);
}

Path switchPort(int gpu, int port) {
    return switchOf(gpu) / fmt::format("0000:{}7:0{}.0", gpu + 1, port);
}

/// Extended capabilities: first one for error reporting, then ACS.
std::string configurationSpace(char acsControl) {
    std::string space(4096, '\0');
    space.replace(0x100, 4, {0x01, 0x00, 0x01, 0x14});
    space.replace(0x140, 7, {0x0d, 0x00, 0x01, 0x00, 0x5f, 0x00, acsControl});
    return space;
}

}  // namespace

SampleNode::SampleNode()
    : root(std::filesystem::temp_directory_path() / fmt::format("lockstep-sample-node-{}", getpid())) {
    const auto link = [&](const Path& from, const Path& to) {
        std::filesystem::create_directories((root / from).parent_path());
        std::filesystem::create_directory_symlink(to.lexically_relative(from.parent_path()), root / from);
    };
    for (int gpu = 0; gpu < kGpus; ++gpu) {
        const Path device = switchPort(gpu, 0) / fmt::format("0000:{}b:00.0", gpu + 1);
        const Path card = switchPort(gpu, 1) / fmt::format("0000:{}c:00.0", gpu + 1);
        for (const Path& folder : {device, card}) {
            write(folder / "numa_node", fmt::format("{}\n", gpu / 4));
            write(folder / "iommu_group/type", "identity\n");
            write(folder.parent_path() / "config", std::string(64, '\0'));  // What a user may read.
            link("sys/bus/pci/devices" / folder.filename(), folder);
        }
        write(switchOf(gpu) / "config", std::string(4096, '\0'));
        const Path verbs = fmt::format("sys/class/infiniband/mlx5_{}", gpu);
        link(verbs / "device", card);
        write(verbs / "ports/1/state", "4: ACTIVE\n");
        write(verbs / "ports/1/link_layer", "InfiniBand\n");
        write(verbs / "ports/1/rate", "400 Gb/sec (4X NDR)\n");
    }
    write("sys/devices/system/node/online", "0-1\n");
    write("sys/devices/system/node/node0/cpulist", "0-15,32\n");
    write("sys/devices/system/node/node0/distance", "10 21\n");
    write("sys/devices/system/node/node1/cpulist", "16-31\n");
    write("sys/devices/system/node/node1/distance", "21 10\n");
    write("proc/modules", "nvidia_uvm 1 0 - Live\nnvidia_peermem 16384 0 - Live\n");
}

SampleNode::~SampleNode() {
    std::error_code ignored;
    std::filesystem::remove_all(root, ignored);
}

void SampleNode::write(const Path& file, const std::string& contents) const {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << contents;
}

void SampleNode::remove(const Path& path) const {
    std::filesystem::remove_all(root / path);
}

void SampleNode::setAcs(int gpu, char control) const {
    write(switchPort(gpu, 0) / "config", configurationSpace(control));
}

Facts SampleNode::facts(const char* nvml) const {
    setenv("FAKE_NVML", nvml, 1);
    Facts facts{
        .nodes = {surveyNode(root, LOCKSTEP_FAKE_NVML)},
        .onDevice = true,
        .reach = {std::vector(kGpus, 0), std::vector(kGpus, std::vector(kGpus, gpu::Reach::Reachable))},
        .mpi = "Open MPI v4.1.6",
        .claimsCuda = true};
    for (int gpu = 0; gpu < kGpus; ++gpu) {
        RankFacts& rank = facts.ranks.emplace_back();
        rank.threads = 4;
        rank.cores = {4 * gpu, 4 * gpu + 1, 4 * gpu + 2, 4 * gpu + 3};
        rank.gpuUuid = fmt::format("GPU-{}", gpu);
        rank.gpu = readPciDevice(root, fmt::format("0000:{}B:00.0", gpu + 1));
    }
    return facts;
}

}  // namespace lockstep::doctor::test
