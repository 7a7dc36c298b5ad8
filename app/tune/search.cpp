#include "app/tune/search.hpp"

#include <fmt/format.h>

#include "app/tune/ranking.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::tune {
namespace {

int gpusOfNode(const Allocation& allocation) {
    return static_cast<int>(allocation.gpus.size());
}

/// That many GPUs' equal share of the cores. With no GPU, all cores of a node.
int coresForGpus(const Allocation& allocation, int gpus) {
    const auto cores = static_cast<int>(allocation.cores.size());
    return gpus == 0 ? cores : std::max(1, cores * gpus / gpusOfNode(allocation));
}

/// Powers of two up to a node's GPUs, then the same for whole nodes.
std::vector<int> gpuCounts(const Allocation& allocation) {
    std::vector<int> counts;
    for (const auto [unit, most] :
         {std::array{1, gpusOfNode(allocation)}, std::array{gpusOfNode(allocation), allocation.nodes}}) {
        for (int count = 2; count < 2 * most && most > 1; count *= 2) {
            counts.push_back(unit * std::min(count, most));
        }
    }
    return counts;
}

bool lacksProcesses(const Layout& layout) {
    return layout.threads && layout.transport && traitsOf(*layout.transport).needsProcesses;
}

/// Every transport, in the order in which they are tried: `direct`, then the others that thread ranks can
/// use, then the rest.
std::vector<TransportKind> transportsToSweep() {
    std::vector<TransportKind> kinds(kTransports.size());
    std::ranges::transform(kTransports, kinds.begin(), &TransportTraits::kind);
    std::ranges::stable_sort(kinds, {}, [](TransportKind kind) {
        return std::pair(traitsOf(kind).needsProcesses, kind != TransportKind::Direct);
    });
    return kinds;
}

void moveToCpu(Placement& placement, Task task) {
    switch (task) {
        case Task::Pairs:
            placement.pairs = Side::Host;
            break;
        case Task::Mesh:
            placement.mesh = Side::Host;
            break;
        case Task::Bonded:
            placement.bonded = Side::Host;
            break;
        case Task::Update:
            placement.update = Side::Host;
            break;
    }
}

/// A copy of the layout with one member changed.
template <class T>
Layout with(Layout layout, T Layout::* member, std::type_identity_t<T> value) {
    layout.*member = std::move(value);
    return layout;
}

/// Whether GROMACS may use graphs on several ranks. They crashed on several GPUs before 2023.2.
bool mayUseGraphs(const GromacsSetup& gromacs, const Layout& layout) {
    return gromacsVersionIn(gromacs.build.version) >= GromacsVersion{2023, 2} &&
           layout.tasksOn(Side::Host) == 0 &&
           gromacsAcceptsGpuUpdate(gromacs.input, layout.placement, layout.ranks, layout.npme) &&
           (layout.threads || layout.ranks - layout.npme == 1);
}

/// Whether GROMACS may use NVSHMEM. Only a trial tells whether it was built with it.
bool mayUseNvshmem(const GromacsSetup& gromacs, const Layout& layout) {
    return gromacsVersionIn(gromacs.build.version) >= GromacsVersion{2024, 0} && !layout.threads &&
           !layout.sharesGpu();
}

/// Builds the list of layouts to try, from the results so far.
class CandidateList {
public:
    CandidateList(const SearchSpace& space, const Record& record)
        : space_(space),
          record_(record),
          allocation_(record.setup.allocation),
          leader_(record.setup.leader()),
          guide_(leader_),
          single_(oneRank(space, allocation_, space.defaultPlacement)),
          rankings_{rank(record, Program::Lockstep), rank(record, Program::Gromacs)} {}

    /// The few layouts that answer a site's first questions.
    void addEssentials() {
        add(single_);
        addGpuCounts();
        add(with(fastestMultiRank(), &Layout::transport, TransportKind::Staged));
        add(withTaskOnCpu(fastest(), Task::Bonded));
        add(with(single_, &Layout::copies, 2));
        addWithFallback(with(fastestMultiRank(), &Layout::threads, !fastestMultiRank().threads));
        addWithFallback(withRanks(fastestMultiRank(), 2 * fastestMultiRank().ranks));
        add(with(fastest(), &Layout::cores, std::max(fastest().ranks, fastest().cores / 4)));
        add(with(fastestMultiRank(), &Layout::transport, TransportKind::Direct));
        add(withTaskOnCpu(fastest(), Task::Update));
        add(with(single_, &Layout::graphs, false));
    }

    /// Varies each setting in turn, starting from the layouts that `program` ran fastest.
    void addVariations(Program program) {
        guide_ = program;
        addPmeRankCounts(fastestMultiRank());
        for (const int gpus : gpuCounts(allocation_)) {
            if (const Layout start = fastestOn(gpus); start.gpus == gpus) {
                addPmeRankCounts(start);
                add(with(fastestOn(gpus), &Layout::transport, TransportKind::Staged));
            }
        }
        addTransports();
        add(with(single_, &Layout::copies, 4));
        for (const Task task : {Task::Bonded, Task::Update, Task::Mesh}) {
            add(withTaskOnCpu(fastest(), task));
        }
        addCoreCounts(fastest());
        for (const int perGpu : {2, 3, 4}) {
            addWithFallback(withRanks(fastest(), perGpu * std::max(1, fastest().gpus)));
        }
        add(with(single_, &Layout::cores, std::max(1, single_.cores / 4)));
        add(withTaskOnCpu(fastestMultiRank(), Task::Bonded));
        add(withTaskOnCpu(single_, Task::Pairs));
    }

    std::vector<Layout> take() { return std::move(layouts_); }

private:
    /// Applies the user's flags, and resets the settings that have no effect, so that layouts which would
    /// launch the same command compare equal.
    [[nodiscard]] Layout normalized(Layout layout) const {
        layout.ranks = space_.threadRanks.value_or(layout.ranks);
        layout.npme = layout.ranks > 1 ? space_.pmeRanks.value_or(layout.npme) : 0;
        layout.gpus = layout.placement.uses(Side::Device) ? std::min(layout.gpus, layout.ranks) : 0;
        layout.threads = layout.ranks == 1 || space_.threadRanks || (layout.threads && layout.nodes == 1);
        layout.graphs = space_.graphs.value_or(layout.graphs || layout.tasksOn(Side::Host) > 0);
        if (layout.ranks == 1) {
            layout.transport.reset();
        } else if (!layout.transport) {
            layout.transport = transportsFor(layout).front();
        }
        if (space_.threadsPerRank) {
            layout.cores = *space_.threadsPerRank * layout.ranks * layout.copies;
        }
        return layout;
    }

    /// The transports to fall back through, the likeliest to be fastest first. Between nodes, that is auto.
    [[nodiscard]] std::vector<std::optional<TransportKind>> transportsFor(const Layout& layout) const {
        if (!space_.transports.empty()) {
            return {space_.transports.begin(), space_.transports.end()};
        }
        return {layout.nodes > 1 ? std::nullopt : std::optional(TransportKind::Peer), TransportKind::Direct,
                TransportKind::Staged};
    }

    /// Adds a layout unless the flags exclude it, after the one-rank layout that verifies it.
    void add(const Layout& proposed) {
        const Layout layout = normalized(proposed);
        if (isRuledOut(space_, layout) && !layouts_.empty()) {
            return;
        }
        const auto addOnce = [&](const Layout& one) {
            if (std::ranges::find(layouts_, one) == layouts_.end()) {
                layouts_.push_back(one);
            }
        };
        if (layouts_.empty() || whyPruned(space_, allocation_, layout).empty()) {
            addOnce(oneRank(space_, allocation_, layout.placement));
        }
        if (!isRuledOut(space_, layout)) {
            addOnce(layout);
        }
    }

    /// Adds the layout with its first transport, and with the next one for as long as they fail.
    void addWithFallback(const Layout& layout) {
        for (const std::optional<TransportKind> transport : transportsFor(layout)) {
            const Layout tried = normalized(with(layout, &Layout::transport, transport));
            add(tried);
            const Trial* trial = record_.firstTrial(leader_, asRunBy(leader_, tried));
            if (!lacksProcesses(tried) && (trial == nullptr || trial->outcome == Outcome::Ran)) {
                return;
            }
        }
    }

    [[nodiscard]] Layout withRanks(Layout layout, int ranks) const {
        if (layout.ranks == 1) {
            // Start with the kind of ranks that GROMACS can run too.
            layout.threads = !record_.setup.gromacs.build.usesMpi;
        }
        layout.ranks = space_.threadRanks.value_or(ranks);
        try {
            layout.npme = chooseLayout(space_.problem, layout.ranks, -1, space_.grid).pmeRanks;
        } catch (const Error&) {
            layout.npme = 0;  // It will be pruned, with the reason.
        }
        return layout;
    }

    void addGpuCounts() {
        const std::vector<int> counts = single_.gpus > 0 ? gpuCounts(allocation_) : std::vector<int>{};
        const int fewestRanks = space_.grid ? product(*space_.grid) + space_.pmeRanks.value_or(0)
                                            : 2 * std::max(1, space_.pmeRanks.value_or(1));
        for (const int gpus : counts) {
            Layout layout = single_;
            layout.gpus = gpus;
            layout.nodes = std::max(1, gpus / gpusOfNode(allocation_));
            layout.cores = coresForGpus(allocation_, gpus);
            addWithFallback(withRanks(layout, std::max(gpus, fewestRanks)));
        }
        if (counts.empty()) {
            addWithFallback(withRanks(single_, fewestRanks));
        }
        firstMultiRank_ = normalized(withRanks(single_, fewestRanks));
    }

    void addPmeRankCounts(const Layout& start) {
        for (const int npme : {1, 0, 2, start.ranks / 4, start.ranks / 2}) {
            if (space_.problem.usesMesh && npme < start.ranks) {
                add(with(start, &Layout::npme, npme));
            }
        }
    }

    void addTransports() {
        const Layout start = fastestMultiRank();
        for (const bool threads : {start.threads, !start.threads}) {
            for (const TransportKind transport : transportsToSweep()) {
                const Layout layout =
                    with(with(start, &Layout::threads, threads), &Layout::transport, transport);
                if (!lacksProcesses(layout)) {
                    add(layout);
                }
            }
        }
    }

    /// Bonded terms on the CPU can win only where there are cores to spare, so they are tried with more.
    void addCoreCounts(const Layout& start) {
        const int most = start.nodes * static_cast<int>(allocation_.cores.size());
        for (const int cores : {start.cores / 2, start.cores / 8, 2 * start.cores, most}) {
            if (cores >= start.ranks && cores <= most) {
                add(with(start, &Layout::cores, cores));
                if (cores > start.cores) {
                    add(withTaskOnCpu(with(start, &Layout::cores, cores), Task::Bonded));
                }
            }
        }
    }

    /// Moves a task to the CPU, unless the user placed it. As in mdrun, moving the pairs moves every task.
    [[nodiscard]] Layout withTaskOnCpu(Layout layout, Task moved) const {
        const auto isFixed = [&](Task task) { return sideOf(space_.fixedPlacement, task).has_value(); };
        for (const Task task : kTasks) {
            if ((task == moved || moved == Task::Pairs) && !isFixed(moved) && !isFixed(task) &&
                sideOf(layout.placement, task) == Side::Device) {
                moveToCpu(layout.placement, task);
            }
        }
        return layout;
    }

    /// The fastest listed layout with at least `leastRanks` ranks, and on that many `gpus` if given, or
    /// `best` if none is ranked. Only each layout's first trial counts, so that repeats do not change the
    /// list.
    [[nodiscard]] Layout fastestFrom(int leastRanks, Layout best,
                                     std::optional<int> gpus = std::nullopt) const {
        double bestSpeed = 0;
        for (const Layout& layout : layouts_) {
            const Entry* entry = entryOf(rankings_[static_cast<int>(guide_)], asRunBy(guide_, layout));
            if (entry != nullptr && entry->isRanked() && layout.ranks >= leastRanks && layout.copies == 1 &&
                layout.gpus == gpus.value_or(layout.gpus) && !isRuledOut(space_, layout) &&
                entry->speeds.front() > bestSpeed * (1 + kMinimumSpread)) {
                best = layout;
                bestSpeed = entry->speeds.front();
            }
        }
        return best;
    }

    [[nodiscard]] Layout fastest() const {
        return fastestFrom(1, isRuledOut(space_, single_) ? firstMultiRank_ : single_);
    }
    [[nodiscard]] Layout fastestMultiRank() const { return fastestFrom(2, firstMultiRank_); }
    /// If none is ranked, the first that is listed, since another -npme may fit where that one did not.
    [[nodiscard]] Layout fastestOn(int gpus) const {
        const auto first = std::ranges::find(layouts_, gpus, &Layout::gpus);
        return fastestFrom(2, first == layouts_.end() ? single_ : *first, gpus);
    }

    const SearchSpace& space_;
    const Record& record_;
    const Allocation& allocation_;
    Program leader_;
    Program guide_;  ///< Whose timings the search follows.
    Layout single_, firstMultiRank_;
    std::array<Ranking, 2> rankings_;
    std::vector<Layout> layouts_;
};

}  // namespace

Layout oneRank(const SearchSpace& space, const Allocation& allocation, const Placement& placement) {
    const int cores = coresForGpus(allocation, space.defaultPlacement.uses(Side::Device) ? 1 : 0);
    return {
        .gpus = placement.uses(Side::Device) ? 1 : 0,
        .cores = std::min(space.threadsPerRank.value_or(cores), static_cast<int>(allocation.cores.size())),
        .graphs = space.graphs.value_or(true),
        .placement = placement};
}

bool isRuledOut(const SearchSpace& space, const Layout& layout) {
    return layout.ranks != space.threadRanks.value_or(layout.ranks) ||
           layout.npme != space.pmeRanks.value_or(layout.npme) ||
           (space.grid && layout.ranks - layout.npme != product(*space.grid)) ||
           (layout.ranks > 1 && !space.transports.empty() &&
            std::ranges::count(space.transports, layout.transport) == 0);
}

std::string whyPruned(const SearchSpace& space, const Allocation& allocation, const Layout& layout) {
    if (layout == oneRank(space, allocation, layout.placement)) {
        return "";
    }
    try {
        chooseLayout(space.problem, layout.ranks, layout.npme, space.grid);
    } catch (const Error& error) {
        return error.what();
    }
    const int ranks = layout.ranks * layout.copies;
    const TransportTraits traits = layout.transport ? traitsOf(*layout.transport) : TransportTraits{};
    const std::array<std::pair<bool, std::string>, 10> rules{{
        {ranks > layout.cores, "there are more ranks than cores"},
        {layout.cores > layout.nodes * std::ssize(allocation.cores), "the allocation has too few cores"},
        {layout.gpus > 0 && layout.ranks % layout.gpus != 0, "the ranks do not divide among the GPUs"},
        {layout.threads && layout.nodes > 1, "thread ranks cannot span nodes"},
        {!layout.threads && allocation.launcher.empty(), "processes need a launcher; give -launcher"},
        {layout.nodes > 1 && !allocation.usesSrun(), "several nodes need srun"},
        {!layout.threads && layout.sharesGpu() && !allocation.mps,
         "processes that share a GPU need MPS, and it is not running and cannot be started"},
        {lacksProcesses(layout), "this transport needs processes"},
        {traits.needsGpu && layout.gpus == 0, layout.commName() + " needs a GPU"},
        {traits.needsPeerAccess && layout.nodes > 1, layout.commName() + " works only within a node"},
    }};
    const auto* broken = std::ranges::find_if(rules, [](const auto& rule) { return rule.first; });
    return broken == rules.end() ? "" : broken->second;
}

std::vector<Layout> candidateLayouts(const SearchSpace& space, const Record& record) {
    CandidateList candidates(space, record);
    candidates.addEssentials();
    candidates.addVariations(record.setup.leader());
    candidates.addVariations(record.setup.gromacs.isTimed() ? Program::Gromacs : Program::Lockstep);
    return candidates.take();
}

std::vector<Layout> essentialLayouts(const SearchSpace& space, const Record& record) {
    CandidateList candidates(space, record);
    candidates.addEssentials();
    return candidates.take();
}

std::vector<Layout> gromacsVariants(const SearchSpace& space, const Record& record) {
    const GromacsSetup& gromacs = record.setup.gromacs;
    // The fastest layout for each number of GPUs, with and without direct communication between ranks.
    std::map<std::pair<int, bool>, Entry> fastest;
    for (const Entry& entry : rank(record, Program::Gromacs)) {
        const Layout& layout = entry.layout;
        if (entry.isRanked() && layout.gpus > 0 && layout.copies == 1 && !layout.isGromacsVariant() &&
            !(layout.isOneRank() && isRuledOut(space, layout))) {
            Entry& best = fastest.try_emplace({layout.gpus, layout.isDirect()}, entry).first->second;
            best = entry.speeds.front() > best.speeds.front() ? entry : best;
        }
    }
    std::vector<Layout> variants;
    for (const auto& [kind, entry] : fastest) {
        const Layout& layout = entry.layout;
        if (layout.isDirect() && !entry.fellBackToStaged && mayUseGraphs(gromacs, layout) &&
            space.graphs.value_or(true)) {
            variants.push_back(with(layout, &Layout::graphsOverRanks, true));
        }
        const Layout overNvshmem = with(layout, &Layout::transport, TransportKind::Nvshmem);
        if (layout.isDirect() && mayUseNvshmem(gromacs, layout) && !isRuledOut(space, overNvshmem)) {
            variants.push_back(overNvshmem);
        }
        const auto rival = fastest.find({kind.first, !kind.second});
        const bool leads = rival == fastest.end() || rival->second.speeds.front() < entry.speeds.front();
        if (leads && gromacs.nstlist > 0 && std::ranges::count(gromacs.flags, "-nstlist") == 0) {
            variants.push_back(with(layout, &Layout::nstlist, gromacs.nstlist / 2));
            variants.push_back(with(layout, &Layout::nstlist, gromacs.nstlist * 2));
        }
    }
    return variants;
}

void recordSkippedLayouts(const SearchSpace& space, Record& record) {
    const Program leader = record.setup.leader();
    record.skipped.clear();
    record.referenceLayouts.clear();
    for (const Layout& layout : candidateLayouts(space, record)) {
        if (record.firstTrial(leader, asRunBy(leader, layout)) == nullptr) {
            std::string reason = whyPruned(space, record.setup.allocation, layout);
            if (reason.empty() && leader == Program::Gromacs) {
                reason = whyGromacsCannot(layout, record.setup.gromacs.build);
            }
            record.skipped.push_back({layout, !reason.empty(), reason.empty() ? "no time was left" : reason});
        }
    }
    for (const Trial& trial : record.trials) {
        if (trial.layout.isOneRank() && isRuledOut(space, trial.layout) &&
            std::ranges::count(record.referenceLayouts, trial.layout) == 0) {
            record.referenceLayouts.push_back(trial.layout);
        }
    }
}

}  // namespace lockstep::tune
