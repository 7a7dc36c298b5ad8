#include "app/plan/predict/step_model.hpp"

#include <algorithm>
#include <numeric>

#include "decomposition/rank_order.hpp"

namespace lockstep::plan {

namespace {

/// What one more kernel or message costs a GPU rank, however little it does.
constexpr double kLaunchSeconds = 3e-6;
/// The kernels in each part of a step.
constexpr PerKernel kLaunches{{2, 1, 2, 3, 1, 0}};
constexpr int kHaloLaunches = 5;
/// The kernels that a split mesh adds, besides those of its messages.
constexpr int kSplitMeshLaunches = 2;

/// The overhead of a row of the boundary pair list, as a fraction of a full row's cost. Such rows are short,
/// so their SIMD vectors are partly empty.
constexpr double kBoundaryRowCost = 0.09;
/// The cost of searching for such a row, relative to a full row.
constexpr double kBoundarySearchCost = 0.5;
/// The pairs of a solute group cost this much more than those of the solvent, which has a fast path.
constexpr double kSoluteExtraCost = 1;
/// The cost of moving a point of a footprint into its slab and back, relative to its FFT and solve.
constexpr double kPackingCost = 0.4;
/// The messages of a repartition: as much as this many halo exchanges, and this many all-gathers.
constexpr int kRepartitionHalos = 8, kRepartitionGathers = 16;

/// The messages of one layout on one machine.
class Network {
public:
    Network(const MachineModel& machine, TransportKind transport, const RankLayout& ranks)
        : links_{machine.link(transport, Scope::Node), machine.link(transport, Scope::Network)},
          perMessage_(machine.hasGpus ? kLaunchSeconds : 0),
          nodes_(ranks.ranks()) {
        std::vector<int> nodeOfProcess(ranks.ranks());
        for (int process = 0; process < ranks.ranks(); ++process) {
            nodeOfProcess[process] = machine.ranksPerNode > 0 ? process / machine.ranksPerNode : 0;
        }
        for (int process = 0; const int rank : orderRanks(ranks, nodeOfProcess)) {
            nodes_[rank] = nodeOfProcess[process++];
        }
    }

    [[nodiscard]] bool spansNodes() const { return std::ranges::max(nodes_) > 0; }
    [[nodiscard]] bool isKnown() const {
        return nodes_.size() == 1 || (links_[0] && (links_[1] || !spansNodes()));
    }

    /// The latency of the slowest link in use.
    [[nodiscard]] double latency() const {
        return links_[spansNodes() ? 1 : 0].value_or(LinkModel{}).latency;
    }

    /// The time that `flows` take on each rank. A rank's messages overlap their latencies, and share the
    /// bandwidth of one port for each scope and direction.
    [[nodiscard]] std::vector<double> secondsFor(const Flows& flows) const {
        std::vector<std::array<double, 4>> ports(nodes_.size());
        for (const Flow& flow : flows) {
            const int scope = nodes_[flow.from] == nodes_[flow.to] ? 0 : 1;
            const LinkModel link = links_[scope].value_or(LinkModel{});
            for (double* port : {&ports[flow.from][scope], &ports[flow.to][2 + scope]}) {
                *port += (*port == 0 ? link.latency : perMessage_) +
                         static_cast<double>(flow.bytes) / link.bandwidth;
            }
        }
        std::vector<double> seconds(ports.size());
        std::ranges::transform(ports, seconds.begin(),
                               [](const auto& busy) { return std::ranges::max(busy); });
        return seconds;
    }

    /// Ranks that wait for each other every step all go at the pace of the slowest.
    [[nodiscard]] double longest(const Flows& flows) const { return std::ranges::max(secondsFor(flows)); }

private:
    std::array<std::optional<LinkModel>, 2> links_;
    double perMessage_;
    std::vector<int> nodes_;
};

class LayoutModel {
public:
    LayoutModel(const StepModel& model, const RankLayout& ranks, const Traffic& traffic,
                const Network& network, TransportKind transport)
        : model_(model),
          ranks_(ranks),
          traffic_(traffic),
          network_(network),
          batches_(transport == TransportKind::Peer) {
        for (const DomainLoad& domain : traffic.domains) {
            groups_ += domain.homeGroups;
            soluteGroups_ += domain.soluteGroups;
        }
    }

    [[nodiscard]] BusiestRanks kernelSeconds() const {
        StepTime mesh;
        if (model_.hasMesh) {
            addMesh(mesh);
        }
        double pairs = 0;
        for (const DomainLoad& domain : traffic_.domains) {
            pairs = std::max(pairs, forces(domain)[StepPart::Pairs]);
        }
        const double pp = pairs + update() + searchKernels();
        return ranks_.pmeRanks > 0 ? BusiestRanks{pp, mesh[StepPart::MeshWork]}
                                   : BusiestRanks{pp + mesh[StepPart::MeshWork]};
    }

    /// The PP ranks and the PME ranks compute forces at the same time. The update and the pair search follow.
    [[nodiscard]] StepTime step() const {
        StepTime time;
        for (const DomainLoad& domain : traffic_.domains) {
            time = std::ranges::max(time, forces(domain), {}, &StepTime::total);
        }
        if (StepTime mesh; ranks_.pmeRanks > 0) {
            addMesh(mesh);
            time = std::ranges::max(time, mesh, {}, &StepTime::total);
        } else if (model_.hasMesh) {
            addMesh(time);
        }
        time[StepPart::Update] = update();
        time[StepPart::Halo] += network_.longest(traffic_.constraints);
        time[StepPart::Launches] = std::max(0.0, launchSeconds() - time.total());
        time[StepPart::Search] = searchKernels() + searchMessages();
        return time;
    }

private:
    /// The time of `share` of a kernel's work. On a GPU, the launch cost does not shrink.
    [[nodiscard]] double part(Kernel kernel, double share) const {
        const double whole = model_.seconds[kernel] * model_.slowdown;
        const double fixed = model_.machine.hasGpus ? std::min(whole, kLaunches[kernel] * kLaunchSeconds) : 0;
        const bool isMesh = kernel == Kernel::MeshAtoms || kernel == Kernel::MeshPoints;
        return (fixed + (whole - fixed) * share) * (isMesh ? model_.meshFactor : model_.ppFactor);
    }

    /// The fraction of pairs that cross no domain boundary. On average, a pair spans 3/8 of the list radius
    /// along an axis.
    [[nodiscard]] double interiorShare() const {
        double share = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const double crossing =
                0.375 * model_.lists.innerRadius * ranks_.grid[axis] / model_.heights[axis];
            share *= ranks_.grid[axis] > 1 ? std::max(0.0, 1 - crossing) : 1;
        }
        return share;
    }

    [[nodiscard]] StepTime forces(const DomainLoad& domain) const {
        const double home = domain.homeGroups / groups_;
        const double pairs = (domain.homeGroups + kSoluteExtraCost * domain.soluteGroups) /
                             (groups_ + kSoluteExtraCost * soluteGroups_);
        const double interior = part(Kernel::Pairs, pairs * interiorShare());
        StepTime time;
        time[StepPart::Pairs] =
            interior + part(Kernel::Bonded, soluteGroups_ > 0 ? domain.soluteGroups / soluteGroups_ : home);
        if (ranks_.ppRanks() > 1) {
            time[StepPart::Pairs] +=
                part(Kernel::Pairs,
                     pairs * (1 - interiorShare()) + kBoundaryRowCost * (home + domain.haloGroups / groups_));
            // On a CPU, messages make no progress while the core computes.
            time[StepPart::Halo] =
                model_.machine.hasGpus ? std::max(0.0, haloSeconds_ - interior) : haloSeconds_;
        }
        return time;
    }

    void addMesh(StepTime& time) const {
        std::vector<double> groupsServed(ranks_.ranks());
        for (int rank = 0; rank < ranks_.ppRanks(); ++rank) {
            groupsServed[ranks_.meshRankOf(rank)] += traffic_.domains[rank].homeGroups;
        }
        const double points = 1.0 / ranks_.meshRanks() + kPackingCost * traffic_.footprintShare;
        time[StepPart::MeshWork] = part(Kernel::MeshAtoms, std::ranges::max(groupsServed) / groups_) +
                                   part(Kernel::MeshPoints, points);
        time[StepPart::MeshLink] = network_.longest(traffic_.toMesh) + network_.longest(traffic_.fromMesh);
        time[StepPart::MeshMessages] =
            2 * (network_.longest(traffic_.meshHalo) + network_.longest(traffic_.transposes));
        if (ranks_.meshRanks() > 1 && model_.machine.hasGpus) {
            time[StepPart::MeshWork] += kSplitMeshLaunches * kLaunchSeconds * model_.meshFactor;
        }
    }

    [[nodiscard]] double update() const { return part(Kernel::Update, fullest_.homeGroups / groups_); }

    [[nodiscard]] double searchKernels() const {
        const double boundaryRows = ranks_.ppRanks() > 1 ? fullest_.homeGroups + fullest_.haloGroups : 0;
        return part(Kernel::Search, (fullest_.homeGroups + kBoundarySearchCost * boundaryRows) / groups_);
    }

    [[nodiscard]] double searchMessages() const {
        return (kRepartitionHalos * haloSeconds_ +
                kRepartitionGathers * std::log2(ranks_.ranks()) * network_.latency()) /
               model_.lists.searchInterval;
    }

    /// The time that the busiest rank's CPU spends launching one step's kernels and messages. It is none to
    /// speak of where the rank replays graphs.
    [[nodiscard]] double launchSeconds() const {
        const bool replaysGraphs = ranks_.ranks() == 1 || (batches_ && !network_.spansNodes());
        if (!model_.machine.hasGpus || replaysGraphs) {
            return 0;
        }
        std::vector<double> launches(ranks_.ranks());
        std::fill_n(launches.begin(), ranks_.ppRanks(),
                    kLaunches[Kernel::Pairs] + kLaunches[Kernel::Bonded] + kLaunches[Kernel::Update] +
                        (ranks_.ppRanks() > 1 ? kHaloLaunches : 0));
        for (int rank = ranks_.firstMeshRank(); rank < ranks_.ranks() && model_.hasMesh; ++rank) {
            launches[rank] += kLaunches[Kernel::MeshAtoms] + kLaunches[Kernel::MeshPoints] +
                              (ranks_.meshRanks() > 1 ? kSplitMeshLaunches : 0);
        }
        for (const Flows* flows :
             {&traffic_.haloPositions, &traffic_.toMesh, &traffic_.meshHalo, &traffic_.transposes}) {
            std::vector<int> messages(launches.size());
            for (const Flow& flow : *flows) {
                ++messages[flow.from];
                ++messages[flow.to];
            }
            for (std::size_t rank = 0; rank < launches.size(); ++rank) {
                // There and back. Within a node, one kernel sends a whole exchange over `peer`, but each
                // receive has its wait.
                launches[rank] += messages[rank] + (batches_ ? std::min(messages[rank], 4) : messages[rank]);
            }
        }
        return std::ranges::max(launches) * kLaunchSeconds;
    }

    const StepModel& model_;
    const RankLayout& ranks_;
    const Traffic& traffic_;
    const Network& network_;
    bool batches_;
    double haloSeconds_ = network_.longest(traffic_.haloPositions) + network_.longest(traffic_.haloForces);
    DomainLoad fullest_ = std::ranges::max(traffic_.domains, {}, &DomainLoad::homeGroups);
    double groups_ = 0, soluteGroups_ = 0;
};

}  // namespace

PerKernel timesFromCosts(const PerKernel& work, const MachineModel& machine) {
    PerKernel seconds;
    for (int kernel = 0; kernel < kKernels; ++kernel) {
        const double launches = work.values[kernel] > 0 ? kLaunches.values[kernel] : 0;
        seconds.values[kernel] =
            std::max(work.values[kernel] * machine.secondsPerUnit->values[kernel], launches * kLaunchSeconds);
    }
    return seconds;
}

double StepTime::total() const {
    return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

const StepPartLabel& StepTime::limit() const {
    return kStepPartLabels[std::ranges::max_element(seconds) - seconds.begin()];
}

void StepModel::scaleTo(const BusiestRanks& measured, const RankLayout& ranks, const Traffic& traffic) {
    const Network network(machine, TransportKind::Peer, ranks);  // Any will do: no message counts here.
    const BusiestRanks modelled =
        LayoutModel(*this, ranks, traffic, network, TransportKind::Peer).kernelSeconds();
    ppFactor *= measured.pp / modelled.pp;
    meshFactor *= ranks.pmeRanks > 0 ? measured.pme / modelled.pme : measured.pp / modelled.pp;
}

std::optional<StepTime> StepModel::predict(const RankLayout& ranks, const Traffic& traffic,
                                           TransportKind transport) const {
    const Network network(machine, transport, ranks);
    return network.isKnown() ? std::optional(LayoutModel(*this, ranks, traffic, network, transport).step())
                             : std::nullopt;
}

}  // namespace lockstep::plan
