#include "kernels/collective/pull_force.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

bool needsCentreOf(const Pull& pull, int group) {
    return std::ranges::any_of(pull.coordinates, [&](const PullCoordinate& coordinate) {
        return coordinate.groups[1] == group ||
               (coordinate.groups[0] == group && coordinate.geometry != PullGeometry::Cylinder);
    });
}

/// The members of every run.
std::vector<PullMember> membersIn(const System& system, const Grouping& grouping) {
    const Pull& pull = system.pull;
    const std::vector<int> slotOfAtom = grouping.slotsOfAtoms();
    std::vector<PullMember> members;
    const auto append = [&](const PullGroup& group, int run) {
        const std::vector<double> weights = weightedMassesOf(group, system.topology);
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        double before = 0;
        for (std::size_t member = 0; member < weights.size(); ++member) {
            const double through = before + weights[member];
            members.push_back(
                {slotOfAtom[group.atoms[member]], run,
                 static_cast<float>(weights[member] * static_cast<double>(weights.size()) / total),
                 before / total, through / total});
            before = through;
        }
    };
    int run = 0;
    for (; run < std::ssize(pull.groups); ++run) {
        if (needsCentreOf(pull, run)) {
            append(pull.groups[run], run);
        }
    }
    for (const PullCoordinate& coordinate : pull.coordinates) {
        if (coordinate.geometry == PullGeometry::Cylinder) {
            append(pull.groups[coordinate.groups[0]], run);
        }
        ++run;
    }
    return members;
}

}  // namespace

PullForce::PullForce(const Stream& stream, const AtomView& atoms, const System& system,
                     const Grouping& grouping)
    : atoms_(atoms),
      centresImages_(system.pull.centresImages),
      members_(stream, membersIn(system, grouping), &PullMember::globalSlot),
      cursors_(stream, system.pull.groups.size() + system.pull.coordinates.size() + 1),
      groupSums_(stream, system.pull.groups.size()),
      cylinderSums_(stream, system.pull.coordinates.size()) {
    const Pull& pull = system.pull;
    const std::vector<int> slotOfAtom = grouping.slotsOfAtoms();
    std::vector<PullGroupState> groups;
    for (int index = 0; index < std::ssize(pull.groups); ++index) {
        const PullGroup& group = pull.groups[index];
        groups.push_back({slotOfAtom[group.referenceAtom],
                          needsCentreOf(pull, index) ? static_cast<int>(group.atoms.size()) : 0});
    }
    std::vector<PullCoordinateState> states;
    for (const PullCoordinate& coordinate : pull.coordinates) {
        if (coordinate.geometry == PullGeometry::Cylinder) {
            cylinders_.push_back(static_cast<int>(states.size()));
        }
        states.push_back({coordinate, pull.groups[coordinate.groups[0]].atoms.empty()});
    }
    groups_ = Buffer(stream, groups);
    states_ = Buffer(stream, states);
    coordinates_ = {states_.data(), static_cast<int>(states.size()), system.dynamics.startTime,
                    system.dynamics.timeStep,
                    cylinders_.empty() ? 0 : static_cast<float>(1 / square(pull.cylinderRadius))};
}

int PullForce::mostSums() const {
    return static_cast<int>(
        std::max(integersOf(groupSums_.span()).size(), integersOf(cylinderSums_.span()).size()));
}

/// Counts the members of each run first, and then stores them. A single domain keeps its members.
void PullForce::findWork(const Stream& stream) {
    if (atoms_.domain.ranks() == 1 && !starts_.empty()) {
        return;
    }
    const auto select = [&](PullMember* atHome) {
        launch(stream, atoms_.layout.homeSlots(),
               SelectMembers{atoms_, members_.view(), cursors_.data(), atHome});
    };
    stream.clear(cursors_.data(), cursors_.size());
    select(nullptr);
    starts_ = cursors_.fetch(stream);
    std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), 0);
    atHome_.reserve(stream, starts_.back());
    stream.copy(cursors_.data(), starts_.data(), starts_.size());
    select(atHome_.data());
}

void PullForce::measure(const Stream& stream, const StepContext& context, bool searches,
                        const SumOverDomains& sumOverDomains) {
    using Use = TakeGroupSums::Use;
    const PullInputs in = inputsFor(context);
    const auto groups = groupCount();
    const auto takeSums = [&](Use use) {
        sumOverDomains(integersOf(groupSums_.span()));
        launch(stream, groups, TakeGroupSums{in, groupSums_.data(), use});
    };
    const auto findCentres = [&](Use use) {
        for (int group = 0; group < groups; ++group) {
            launchSumming(stream, countOf(group), SumCentre{in, membersOf(group)}, groupSums_.data() + group);
        }
        takeSums(use);
    };

    // References come from the positions at a search alone, so a checkpoint need not hold them.
    if (searches) {
        launch(stream, groups, OfferReference{in, groupSums_.data()});
        takeSums(Use::AtomAsReference);
        constexpr int kCentringRounds = 4;
        for (int round = 0; centresImages_ && round < kCentringRounds; ++round) {
            findCentres(Use::CentreAsReference);
        }
    }
    findCentres(Use::Centre);

    for (const int coordinate : cylinders_) {
        const int run = groups + coordinate;
        launchSumming(stream, countOf(run), SumCylinder{in, coordinates_, coordinate, membersOf(run)},
                      cylinderSums_.data() + coordinate);
    }
    if (!cylinders_.empty()) {
        sumOverDomains(integersOf(cylinderSums_.span()));
    }
    launchSumming(stream, 1, EvaluateCoordinates{in, groups, coordinates_, cylinderSums_.data()},
                  sumsOfFirstDomain(atoms_, context));
}

void PullForce::apply(const Stream& stream, const StepContext& context) const {
    const PullInputs in = inputsFor(context);
    launch(stream, starts_[groupCount()], ShareGroupForce{in, atHome_.data()});
    for (const int coordinate : cylinders_) {
        const int run = groupCount() + coordinate;
        launch(stream, countOf(run), ApplyCylinderForce{in, coordinates_, coordinate, membersOf(run)});
    }
}

}  // namespace lockstep
