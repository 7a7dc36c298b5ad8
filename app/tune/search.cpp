#include "app/tune/search.hpp"

#include <fmt/format.h>

#include "app/tune/ranking.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::tune {
namespace {

int gpusOfNode(const Site& site) {
    return static_cast<int>(site.gpus.size());
}

/// The cores that come with that many GPUs.
int fairCores(const Site& site, int gpus) {
    const auto cores = static_cast<int>(site.cores.size());
    return gpus == 0 ? cores : std::max(1, cores * gpus / gpusOfNode(site));
}

/// Powers of two up to a node's GPUs, then the same for whole nodes.
std::vector<int> gpuCounts(const Site& site) {
    std::vector<int> counts;
    for (const auto [unit, most] :
         {std::array{1, gpusOfNode(site)}, std::array{gpusOfNode(site), site.nodes}}) {
        for (int count = 2; count < 2 * most && most > 1; count *= 2) {
            counts.push_back(unit * std::min(count, most));
        }
    }
    return counts;
}

template <class T>
Layout with(Layout layout, T Layout::* member, std::type_identity_t<T> value) {
    layout.*member = std::move(value);
    return layout;
}

class Proposals {
public:
    Proposals(const Space& space, const Record& record)
        : space_(space),
          record_(record),
          site_(record.setup.site),
          single_(oneRank(space, site_, space.usual)),
          rankings_{rank(record, Program::Lockstep), rank(record, Program::Gromacs)} {}

    /// What a site asks first, in as few runs as can be.
    void addEssentials() {
        add(single_);
        addGpuCounts();
        add(with(divided(), &Layout::comm, "staged"));
        add(moved(fastest(), "bonded"));
        add(with(single_, &Layout::copies, 2));
        addWorking(with(divided(), &Layout::threads, !divided().threads));
        addWorking(withRanks(divided(), 2 * divided().ranks));
        add(with(fastest(), &Layout::cores, std::max(fastest().ranks, fastest().cores / 4)));
        add(with(divided(), &Layout::comm, "direct"));
        add(moved(fastest(), "update"));
        add(with(single_, &Layout::graphs, false));
    }

    /// Every dimension in full, around the layouts that `program` ran fastest.
    void addNeighbours(Program program) {
        leader_ = program;
        for (const int npme : {1, 0, 2, divided().ranks / 4, divided().ranks / 2}) {
            if (space_.problem.usesMesh && npme < divided().ranks) {
                add(with(divided(), &Layout::npme, npme));
            }
        }
        addTransports();
        add(with(single_, &Layout::copies, 4));
        for (const char* task : {"bonded", "update", "pme"}) {
            add(moved(fastest(), task));
        }
        addCoreCounts(fastest());
        for (const int perGpu : {2, 3, 4}) {
            addWorking(withRanks(fastest(), perGpu * std::max(1, fastest().gpus)));
        }
        add(with(single_, &Layout::cores, std::max(1, single_.cores / 4)));
        add(moved(divided(), "bonded"));
        add(moved(single_, "nb"));
    }

    std::vector<Layout> take() { return std::move(layouts_); }

private:
    /// Bends a layout to the flags, and gives equal launches one spelling.
    [[nodiscard]] Layout settled(Layout layout) const {
        layout.ranks = space_.threadRanks.value_or(layout.ranks);
        layout.npme = layout.ranks > 1 ? space_.pmeRanks.value_or(layout.npme) : 0;
        layout.gpus = layout.tasks.countOn("gpu") > 0 ? std::min(layout.gpus, layout.ranks) : 0;
        layout.threads = layout.ranks == 1 || space_.threadRanks || (layout.threads && layout.nodes == 1);
        layout.graphs = space_.graphs.value_or(layout.graphs || layout.tasks.countOn("cpu") > 0);
        layout.comm =
            layout.ranks == 1 ? "none" : (layout.comm == "none" ? transportsFor(layout)[0] : layout.comm);
        if (space_.threadsPerRank) {
            layout.cores = *space_.threadsPerRank * layout.ranks * layout.copies;
        }
        return layout;
    }

    /// The likeliest to win comes first.
    [[nodiscard]] Words transportsFor(const Layout& layout) const {
        return space_.transports.empty() ? Words{layout.nodes > 1 ? "auto" : "peer", "direct", "staged"}
                                         : space_.transports;
    }

    void add(const Layout& proposed) {
        const Layout layout = settled(proposed);
        if (isRuledOut(space_, layout) && !layouts_.empty()) {
            return;
        }
        const auto addOnce = [&](const Layout& one) {
            if (std::ranges::find(layouts_, one) == layouts_.end()) {
                layouts_.push_back(one);
            }
        };
        if (layouts_.empty() || whyPruned(space_, site_, layout).empty()) {
            addOnce(oneRank(space_, site_, layout.tasks));
        }
        if (!isRuledOut(space_, layout)) {
            addOnce(layout);
        }
    }

    /// Falls back on other transports where one fails, so that the layout is not lost with it.
    void addWorking(const Layout& layout) {
        for (const std::string& comm : transportsFor(layout)) {
            const Layout tried = settled(with(layout, &Layout::comm, comm));
            add(tried);
            const Trial* trial = record_.firstTrial(Program::Lockstep, tried);
            const bool lacksTransport = tried.threads && (comm == "rma" || comm == "nvshmem");
            if (!lacksTransport && (trial == nullptr || trial->outcome == Outcome::Ran)) {
                return;
            }
        }
    }

    [[nodiscard]] Layout withRanks(Layout layout, int ranks) const {
        layout.ranks = space_.threadRanks.value_or(ranks);
        try {
            layout.npme = chooseLayout(space_.problem, layout.ranks, -1, space_.grid).pmeRanks;
        } catch (const Error&) {
            layout.npme = 0;  // It will be pruned, with the reason.
        }
        if (layout.comm == "none") {
            layout.threads = !record_.setup.gromacs.mpi;
        }
        return layout;
    }

    void addGpuCounts() {
        const std::vector<int> counts = single_.gpus > 0 ? gpuCounts(site_) : std::vector<int>{};
        const int fewestRanks = space_.grid ? product(*space_.grid) + space_.pmeRanks.value_or(0)
                                            : 2 * std::max(1, space_.pmeRanks.value_or(1));
        for (const int gpus : counts) {
            Layout layout = single_;
            layout.gpus = gpus;
            layout.nodes = std::max(1, gpus / gpusOfNode(site_));
            layout.cores = fairCores(site_, gpus);
            addWorking(withRanks(layout, std::max(gpus, fewestRanks)));
        }
        if (counts.empty()) {
            addWorking(withRanks(single_, fewestRanks));
        }
        firstDivided_ = settled(withRanks(single_, fewestRanks));
    }

    void addTransports() {
        const Layout start = divided();
        for (const bool threads : {start.threads, !start.threads}) {
            for (const std::string comm : {"direct", "staged", "peer", "rma", "nvshmem"}) {
                if (!threads || (comm != "rma" && comm != "nvshmem")) {
                    add(with(with(start, &Layout::threads, threads), &Layout::comm, comm));
                }
            }
        }
    }

    /// Bonded terms on the CPU can win only where there are cores to spare, so they are tried with more.
    void addCoreCounts(const Layout& start) {
        const int most = start.nodes * static_cast<int>(site_.cores.size());
        for (const int cores : {start.cores / 2, start.cores / 8, 2 * start.cores, most}) {
            if (cores >= start.ranks && cores <= most) {
                add(with(start, &Layout::cores, cores));
                if (cores > start.cores) {
                    add(moved(with(start, &Layout::cores, cores), "bonded"));
                }
            }
        }
    }

    /// With a task on the CPU, unless it is fixed. As in mdrun, the pairs take the other tasks along.
    [[nodiscard]] Layout moved(Layout layout, std::string_view task) const {
        const auto isFixed = [&](std::string_view name) {
            return std::ranges::count(space_.fixedTasks, name) > 0;
        };
        for (const TaskKind& kind : kTaskKinds) {
            if ((task == kind.name || task == "nb") && !isFixed(task) && !isFixed(kind.name) &&
                layout.tasks.*kind.side == "gpu") {
                layout.tasks.*kind.side = "cpu";
            }
        }
        return layout;
    }

    /// Only first trials count, so that repeats do not send the search another way.
    [[nodiscard]] Layout fastestFrom(int leastRanks, Layout best) const {
        double bestSpeed = 0;
        for (const Layout& layout : layouts_) {
            const Layout ran = leader_ == Program::Gromacs ? asGromacsRuns(layout) : layout;
            const Entry* entry = entryOf(rankings_[static_cast<int>(leader_)], ran);
            if (entry != nullptr && entry->isRanked() && layout.ranks >= leastRanks && layout.copies == 1 &&
                !isRuledOut(space_, layout) && entry->speeds.front() > bestSpeed * (1 + kLeastNoise)) {
                best = layout;
                bestSpeed = entry->speeds.front();
            }
        }
        return best;
    }

    [[nodiscard]] Layout fastest() const {
        return fastestFrom(1, isRuledOut(space_, single_) ? firstDivided_ : single_);
    }
    [[nodiscard]] Layout divided() const { return fastestFrom(2, firstDivided_); }

    const Space& space_;
    const Record& record_;
    const Site& site_;
    Layout single_, firstDivided_;
    std::array<Ranking, 2> rankings_;
    Program leader_ = Program::Lockstep;
    std::vector<Layout> layouts_;
};

}  // namespace

Layout oneRank(const Space& space, const Site& site, const Tasks& tasks) {
    const int cores = fairCores(site, space.usual.countOn("gpu") > 0 ? 1 : 0);
    return {.gpus = tasks.countOn("gpu") > 0 ? 1 : 0,
            .cores = std::min(space.threadsPerRank.value_or(cores), static_cast<int>(site.cores.size())),
            .graphs = space.graphs.value_or(true),
            .tasks = tasks};
}

bool isRuledOut(const Space& space, const Layout& layout) {
    return layout.ranks != space.threadRanks.value_or(layout.ranks) ||
           layout.npme != space.pmeRanks.value_or(layout.npme) ||
           (space.grid && layout.ranks - layout.npme != product(*space.grid)) ||
           (layout.ranks > 1 && !space.transports.empty() &&
            std::ranges::count(space.transports, layout.comm) == 0);
}

std::string whyPruned(const Space& space, const Site& site, const Layout& layout) {
    if (layout == oneRank(space, site, layout.tasks)) {
        return "";
    }
    try {
        chooseLayout(space.problem, layout.ranks, layout.npme, space.grid);
    } catch (const Error& error) {
        return error.what();
    }
    const int ranks = layout.ranks * layout.copies;
    const std::array<std::pair<bool, const char*>, 10> rules{{
        {ranks > layout.cores, "there are more ranks than cores"},
        {layout.cores > layout.nodes * std::ssize(site.cores), "the allocation has too few cores"},
        {layout.gpus > 0 && layout.ranks % layout.gpus != 0, "the ranks do not divide among the GPUs"},
        {layout.threads && layout.nodes > 1, "thread ranks cannot span nodes"},
        {!layout.threads && site.launcher.empty(), "processes need a launcher; give -launcher"},
        {layout.nodes > 1 && !site.usesSrun(), "several nodes need srun"},
        {!layout.threads && layout.sharesGpu() && !site.mps,
         "processes that share a GPU need MPS; start tune under scripts/slurm/with-mps"},
        {layout.threads && (layout.comm == "rma" || layout.comm == "nvshmem"),
         "this transport needs processes"},
        {layout.comm == "nvshmem" && layout.gpus == 0, "nvshmem needs a GPU"},
        {layout.comm == "peer" && layout.nodes > 1, "peer stays within a node"},
    }};
    const auto* broken = std::ranges::find_if(rules, [](const auto& rule) { return rule.first; });
    return broken == rules.end() ? "" : broken->second;
}

std::vector<Layout> proposeLayouts(const Space& space, const Record& record) {
    Proposals proposals(space, record);
    proposals.addEssentials();
    proposals.addNeighbours(Program::Lockstep);
    proposals.addNeighbours(record.setup.gromacs.isTimed() ? Program::Gromacs : Program::Lockstep);
    return proposals.take();
}

void accountForTheRest(const Space& space, Record& record) {
    record.omitted.clear();
    record.yardsticks.clear();
    for (const Layout& layout : proposeLayouts(space, record)) {
        if (record.firstTrial(Program::Lockstep, layout) == nullptr) {
            const std::string reason = whyPruned(space, record.setup.site, layout);
            record.omitted.push_back({layout, !reason.empty(), reason.empty() ? "no time was left" : reason});
        }
    }
    for (const Trial& trial : record.trials) {
        if (isRuledOut(space, trial.layout) && std::ranges::count(record.yardsticks, trial.layout) == 0) {
            record.yardsticks.push_back(trial.layout);
        }
    }
}

}  // namespace lockstep::tune
