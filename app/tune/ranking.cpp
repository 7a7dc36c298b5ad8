#include "app/tune/ranking.hpp"

#include <fmt/format.h>

#include <cmath>
#include <span>

namespace lockstep::tune {
namespace {

/// The tolerance for first-step energies, relative to the largest term. Single-precision sums differ by about
/// 1e-6 between CPU and GPU; GROMACS's are less exact, and its log has six digits.
double energyTolerance(Program program) {
    return program == Program::Lockstep ? 1e-4 : 1e-3;
}

/// Describes the first energy term that differs from the reference's by more than the tolerance. Empty if
/// none does.
std::string describeEnergyMismatch(const Trial& trial, const Trial& reference) {
    double largest = 0;
    for (const auto& [name, value] : reference.energies) {
        largest = std::max(largest, std::abs(value));
    }
    for (const auto& [name, expected] : reference.energies) {
        const double value = trial.energies.contains(name) ? trial.energies.at(name) : NAN;
        if (!(std::abs(value - expected) <= energyTolerance(trial.program) * largest)) {
            return fmt::format("{} starts at {:.6g} kJ/mol, but at {:.6g} on one rank", name, value,
                               expected);
        }
    }
    return "";
}

bool mustHaveSameBits(const Trial& a, const Trial& b) {
    return a.steps == b.steps && isSamePlacement(a.layout.placement, b.layout.placement);
}

struct Verification {
    Status status;
    std::string remark;
};

/// Checks a trial's energies and final state against `ran`, the same program's trials that finished.
Verification verify(const Trial& trial, const std::vector<const Trial*>& ran) {
    const auto isOneRank = [](const Trial* other) { return other->layout.isOneRank(); };
    const auto reference = std::ranges::find_if(ran, isOneRank);
    if (reference == ran.end()) {
        return {Status::Unverified, "no run on one rank finished, so there is nothing to check it against"};
    }
    if (const std::string term = describeEnergyMismatch(trial, **reference); !term.empty()) {
        return {Status::Wrong, term};
    }
    if (trial.program == Program::Gromacs) {
        return {Status::Ranked, "same energy as one rank"};
    }
    std::vector<const Trial*> peers;
    std::ranges::copy_if(ran, std::back_inserter(peers),
                         [&](const Trial* other) { return mustHaveSameBits(trial, *other); });
    const auto single = std::ranges::find_if(peers, isOneRank);
    const bool hasSingle = single != peers.end();
    // Without a one-rank run to compare with, two runs that differ both count as wrong.
    for (const Trial* peer : hasSingle ? std::vector{*single} : peers) {
        for (const std::string& hash : trial.hashes) {
            if (hash != peer->hashes.front()) {
                return {Status::Wrong, fmt::format("its final state is {}, but that of [{}] is {}", hash,
                                                   describe(peer->layout), peer->hashes.front())};
            }
        }
    }
    if (trial.layout.isOneRank()) {
        return {Status::Ranked, "reference"};
    }
    return {Status::Ranked, hasSingle ? "same bits as one rank" : "same energies as one rank"};
}

Verification judge(const Trial& trial, const std::vector<const Trial*>& ran) {
    constexpr std::array kStatuses{Status::Ranked, Status::Unavailable, Status::Failed, Status::Hung,
                                   Status::NoOverlap};
    if (trial.outcome != Outcome::Ran) {
        return {kStatuses[static_cast<int>(trial.outcome)], trial.remark};
    }
    Verification check = verify(trial, ran);
    check.remark += trial.remark.empty() ? "" : "; " + trial.remark;
    return check;
}

/// Gathers the trials by layout. One trial that fails keeps its layout out of the ranking, and `Wrong`
/// overrides every other status. A trial whose runs did not overlap counts only if the layout has no other.
Ranking collect(const Record& record, Program program) {
    std::vector<const Trial*> ran;
    for (const Trial& trial : record.trials) {
        if (trial.program == program && trial.outcome == Outcome::Ran) {
            ran.push_back(&trial);
        }
    }
    Ranking entries;
    for (const Trial& trial : record.trials) {
        if (trial.program != program || trial.pilot) {
            continue;
        }
        auto entry = std::ranges::find(entries, trial.layout, &Entry::layout);
        if (entry == entries.end()) {
            entry = entries.insert(entry, {.layout = trial.layout, .status = Status::NoOverlap});
        }
        const Verification check = judge(trial, ran);
        if (entry->status == Status::NoOverlap || (entry->isRanked() && check.status != Status::NoOverlap) ||
            check.status == Status::Wrong) {
            entry->status = check.status;
            entry->remark = check.remark;
            entry->fellBackToStaged = trial.fellBackToStaged;
        }
        if (trial.outcome == Outcome::Ran) {
            entry->speeds.push_back(trial.speed);
            entry->sample = entry->sample != nullptr ? entry->sample : &trial;
        }
    }
    return entries;
}

/// Sets each entry's speed, spread and noise. A few repeats can agree by chance, so the noise follows the
/// median spread of all layouts where that is larger than the entry's own.
void measureNoise(std::span<Entry> entries) {
    std::vector<double> spreads;
    for (Entry& entry : entries) {
        entry.speed = median(entry.speeds);
        entry.spread = (std::ranges::max(entry.speeds) - std::ranges::min(entry.speeds)) / entry.speed;
        if (entry.speeds.size() > 1) {
            spreads.push_back(entry.spread);
        }
    }
    const double typical = spreads.empty() ? 0 : median(spreads);
    for (Entry& entry : entries) {
        entry.noise = std::max({entry.spread, typical, kMinimumSpread}) / 2;
    }
}

/// Sorts by speed and numbers the places. Entries share a place only if they tie with the fastest among them,
/// so a chain of small differences does not become one large tie.
void assignPlaces(std::span<Entry> entries) {
    std::ranges::stable_sort(entries, std::greater(), &Entry::speed);
    for (auto first = entries.begin(); first != entries.end();) {
        const auto end = std::stable_partition(first + 1, entries.end(), [&](const Entry& entry) {
            return isTie(*first, first->speed, entry, entry.speed);
        });
        std::for_each(first, end,
                      [&](Entry& entry) { entry.place = static_cast<int>(first - entries.begin()) + 1; });
        std::ranges::stable_sort(first, end, isSimpler, &Entry::layout);
        first = end;
    }
}

void measureEfficiency(std::span<Entry> entries, bool perGpu) {
    std::map<int, double> bestSingleRun;  // Its speed per unit, by the number of GPUs or cores.
    for (Entry& entry : entries) {
        if (const int units = perGpu ? entry.layout.gpus : entry.layout.cores; units > 0) {
            entry.speedPerUnit = entry.speed * entry.layout.copies / units;
            if (entry.layout.copies == 1) {
                bestSingleRun[units] = std::max(bestSingleRun[units], *entry.speedPerUnit);
            }
        }
    }
    for (Entry& entry : entries) {
        if (entry.speedPerUnit && !bestSingleRun.empty()) {
            entry.efficiency = *entry.speedPerUnit / bestSingleRun.begin()->second;
        }
    }
}

void measurePower(std::span<Entry> entries, const Record& record, Program program) {
    for (Entry& entry : entries) {
        std::vector<double> watts;
        for (const Trial& trial : record.trials) {
            if (trial.watts && !trial.pilot && trial.program == program && trial.layout == entry.layout) {
                watts.push_back(*trial.watts);
            }
        }
        entry.watts = watts.empty() ? std::nullopt : std::optional(median(watts));
    }
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<double> Entry::gpuHoursPerNs() const {
    return isRanked() && layout.gpus > 0 ? std::optional(24 * layout.gpus / (speed * layout.copies))
                                         : std::nullopt;
}

std::optional<double> Entry::wattHoursPerNs() const {
    return watts ? std::optional(24 * *watts / (speed * layout.copies)) : std::nullopt;
}

const char* nameOf(Status status) {
    constexpr std::array kNames{"ranked", "wrong", "unverified", "unavailable", "failed",
                                "hung",   "apart", "pruned",     "untried",     "cannot run"};
    return kNames[static_cast<int>(status)];
}

Ranking rank(const Record& record, Program program) {
    Ranking entries = collect(record, program);
    const std::span ranked(entries.begin(), std::ranges::stable_partition(entries, &Entry::isRanked).begin());
    measureNoise(ranked);
    assignPlaces(ranked);
    measureEfficiency(ranked, usesGpus(record));
    measurePower(ranked, record, program);
    return entries;
}

const Entry* entryOf(const Ranking& ranking, const Layout& layout) {
    const auto found = std::ranges::find(ranking, layout, &Entry::layout);
    return found == ranking.end() ? nullptr : &*found;
}

bool isTie(const Entry& a, double x, const Entry& b, double y) {
    return std::abs(x - y) <= a.noise * x + b.noise * y;
}

const Entry* choose(const Ranking& entries, const std::function<double(const Entry&)>& figure) {
    const auto best = std::ranges::max_element(entries, {}, figure);
    if (best == entries.end() || figure(*best) <= 0) {
        return nullptr;
    }
    const Entry* chosen = &*best;
    for (const Entry& entry : entries) {
        if (figure(entry) > 0 && isTie(*best, figure(*best), entry, figure(entry)) &&
            isSimpler(entry.layout, chosen->layout)) {
            chosen = &entry;
        }
    }
    return chosen;
}

bool usesGpus(const Record& record) {
    return std::ranges::any_of(record.trials, [](const Trial& trial) { return trial.layout.gpus > 0; });
}

}  // namespace lockstep::tune
