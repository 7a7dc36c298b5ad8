#include "app/doctor/system_tree.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <sstream>

#include "app/cli/flag_reader.hpp"

namespace lockstep::doctor {
namespace {

using Path = std::filesystem::path;

std::string firstLine(const Path& file) {
    std::ifstream stream(file);
    std::string line;
    std::getline(stream, line);
    return line;
}

bool isThere(const Path& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}

std::vector<Path> entriesOf(const Path& folder) {
    std::vector<Path> entries;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(folder, failure); !failure && entry != end(entry);
         entry.increment(failure)) {
        entries.push_back(entry->path());
    }
    std::ranges::sort(entries);
    return entries;
}

/// Parses a NUMA node's list of cores, such as 0-3,8.
std::vector<int> parseCores(const std::string& list) {
    std::vector<int> cores;
    for (const std::string& range : splitAtCommas(list)) {
        const std::size_t dash = range.find('-');
        const std::optional<short> first = parseNumber<short>(range.substr(0, dash));
        const std::optional<short> last = parseNumber<short>(range.substr(dash + 1));
        for (int core = first.value_or(0); first && core <= last.value_or(-1); ++core) {
            cores.push_back(core);
        }
    }
    return cores;
}

std::string iommuModeOf(const Path& root, const Path& device) {
    if (!isThere(device / "iommu_group")) {
        return "off";
    }
    // Old kernels do not give a group's type.
    const std::string type = firstLine(device / "iommu_group/type");
    const bool passes = type.empty() ? firstLine(root / "proc/cmdline").find("iommu=pt") != std::string::npos
                                     : type == "identity";
    return passes ? "passthrough" : "translating";
}

/// Whether the bridge's access control services redirect peer traffic. Only root may read that far into its
/// configuration space.
std::optional<bool> redirectsPeerTraffic(const Path& bridge) {
    constexpr std::size_t kFirstExtendedCapability = 0x100;
    constexpr unsigned kAccessControl = 0x0d;
    constexpr unsigned kRedirectsRequestsOrCompletions = 0x0c;
    std::array<unsigned char, 4096> space{};
    if (!std::ifstream(bridge / "config").read(reinterpret_cast<char*>(space.data()), space.size())) {
        return std::nullopt;
    }
    const auto wordAt = [&](std::size_t offset) { return space[offset] + 256U * space[offset + 1]; };
    // A capability starts with its kind and the offset of the next. The count ends a chain that loops.
    std::size_t offset = kFirstExtendedCapability;
    for (int count = 0; count < 512 && offset >= kFirstExtendedCapability && offset + 8 <= space.size();
         ++count) {
        if (wordAt(offset) == kAccessControl) {
            return (wordAt(offset + 6) & kRedirectsRequestsOrCompletions) != 0;
        }
        offset = wordAt(offset + 2) >> 4U;
    }
    return false;
}

/// `link` leads to a device's folder, whose parents are its bridges.
PciDevice readLinkedDevice(const Path& root, const Path& link) {
    std::error_code failure;
    const Path folder = std::filesystem::canonical(link, failure);
    if (failure) {
        return {};
    }
    PciDevice device{.address = folder.filename(),
                     .numaNode = parseNumber<int>(firstLine(folder / "numa_node")).value_or(-1),
                     .iommu = iommuModeOf(root, folder),
                     .acs = "off"};
    const auto isHostBridge = [](const Path& path) { return path.filename().string().starts_with("pci"); };
    for (Path bridge = folder.parent_path(); bridge.has_relative_path(); bridge = bridge.parent_path()) {
        device.path.insert(device.path.begin(), bridge.filename());
        if (isHostBridge(bridge)) {
            return device;
        }
        // A root port's ACS does not matter: traffic that reaches it is already at the processor.
        if (device.acs != "on" && !isHostBridge(bridge.parent_path())) {
            const std::optional<bool> redirects = redirectsPeerTraffic(bridge);
            device.acs = !redirects ? "" : (*redirects ? "on" : device.acs);
        }
    }
    return {};  // It is not on PCI.
}

}  // namespace

std::string asSysfsAddress(std::string address) {
    constexpr std::size_t kLength = 12;
    while (address.size() > kLength && address.front() == '0') {
        address.erase(0, 1);
    }
    std::ranges::transform(address, address.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    return address;
}

PciDevice readPciDevice(const Path& root, const std::string& address) {
    if (address.empty()) {
        return {};
    }
    PciDevice device = readLinkedDevice(root, root / "sys/bus/pci/devices" / asSysfsAddress(address));
    device.address = asSysfsAddress(address);
    return device;
}

std::vector<Port> readPorts(const Path& root) {
    std::vector<Port> ports;
    for (const Path& card : entriesOf(root / "sys/class/infiniband")) {
        for (const Path& port : entriesOf(card / "ports")) {
            const std::string layer = firstLine(port / "link_layer");
            ports.push_back({.name = card.filename().string() + ":" + port.filename().string(),
                             .fabric = layer == "Ethernet" ? "RoCE" : layer,
                             .rate = firstLine(port / "rate"),
                             .active = firstLine(port / "state").ends_with(" ACTIVE"),
                             .pci = readLinkedDevice(root, card / "device")});
        }
    }
    return ports;
}

std::vector<NumaNode> readNumaNodes(const Path& root) {
    std::vector<NumaNode> nodes;
    for (const Path& folder : entriesOf(root / "sys/devices/system/node")) {
        const std::string name = folder.filename();
        if (const auto number = name.starts_with("node") ? parseNumber<int>(name.substr(4)) : std::nullopt) {
            std::istringstream distances(firstLine(folder / "distance"));
            nodes.push_back({*number, parseCores(firstLine(folder / "cpulist")),
                             std::vector<int>(std::istream_iterator<int>(distances), {})});
        }
    }
    std::ranges::sort(nodes, {}, &NumaNode::number);
    return nodes;
}

std::string readPeerMemoryModule(const Path& root) {
    constexpr std::array kModules{"nvidia_peermem", "nv_peer_mem"};
    for (const std::string name : kModules) {
        bool isLoaded = isThere(root / "sys/module" / name);
        std::ifstream modules(root / "proc/modules");
        for (std::string line; !isLoaded && std::getline(modules, line);) {
            isLoaded = line.starts_with(name + " ");
        }
        if (isLoaded) {
            return name;
        }
    }
    return {};
}

}  // namespace lockstep::doctor
