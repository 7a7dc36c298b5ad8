// How far apart cores, GPUs and network cards are. Pure functions of the facts.
#pragma once

#include "app/doctor/facts.hpp"

namespace lockstep::doctor {

/// The nearest thing that two devices on PCIe have in common, nearest first.
enum class PciDistance { Switch, HostBridge, NumaNode, Machine, Unknown };

PciDistance distanceBetween(const PciDevice& first, const PciDevice& second);
const char* nameOf(PciDistance distance);

/// The active port nearest to `gpu`, or null.
const Port* nearestPort(const NodeFacts& node, const PciDevice& gpu);

/// What NVML knows of the rank's GPU, or null.
const Gpu* gpuOf(const Facts& facts, int rank);
bool usesMig(const Facts& facts, int rank);
int nvlinksBetween(const Gpu& first, const Gpu& second);

/// The NUMA distance from the rank's farthest core to its GPU, as sysfs gives it.
std::optional<int> numaDistanceToGpu(const Facts& facts, int rank);
inline constexpr int kLocalNumaDistance = 10;

/// The other ranks that may run on a core of this one.
std::vector<int> ranksSharingCores(const Facts& facts, int rank);

struct RankPair {
    int first = 0, second = 0;

    bool operator==(const RankPair&) const = default;
};

/// One pair of ranks for each two GPUs that are in use on a node.
std::vector<RankPair> gpuPairs(const Facts& facts);
/// Such as "NVLink x18" or "PCIe, same switch".
std::string pathBetweenGpus(const Facts& facts, RankPair ranks);

/// The pairs to time: one within a node, on two GPUs if possible, and one across nodes. Either may be
/// missing.
std::vector<RankPair> pairsToTime(const Facts& facts);

/// The pairs to check, in rounds in which each rank is in at most one pair. They cover every two ranks of a
/// node, and pair every rank with one on the previous node and one on the next.
std::vector<std::vector<RankPair>> roundsToCheck(const Facts& facts);

/// The pairs whose rates are compared, in rounds in which each node is in at most one pair. They cover every
/// two GPUs of a node, and pair each GPU with one on the previous node and one on the next, which takes in
/// every network port that a rank uses. On a node with fewer than two GPUs, its first 8 ranks stand for them.
std::vector<std::vector<RankPair>> roundsToCompare(const Facts& facts);

/// The network port that the rank is told to use, else the one nearest to its GPU; empty if neither is known.
std::string portOf(const Facts& facts, int rank);

/// Those of `pairs` that can store into each other's memory.
std::vector<RankPair> inReach(const Facts& facts, std::vector<RankPair> pairs);

bool onOneNode(const Facts& facts, RankPair ranks);

}  // namespace lockstep::doctor
