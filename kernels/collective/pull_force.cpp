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

void appendMembers(const System& system, int index, const std::vector<int>& slotOfAtom,
                   std::vector<PullMember>& members) {
    const PullGroup& group = system.pull.groups[index];
    const std::vector<double> weights = weightedMassesOf(group, system.topology);
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double before = 0;
    for (std::size_t member = 0; member < weights.size(); ++member) {
        const double through = before + weights[member];
        members.push_back({slotOfAtom[group.atoms[member]], index,
                           static_cast<float>(weights[member] * static_cast<double>(weights.size()) / total),
                           before / total, through / total});
        before = through;
    }
}

}  // namespace

PullForce::PullForce(const Stream& stream, const AtomView& atoms, const System& system,
                     const Grouping& grouping)
    : atoms_(atoms),
      centresImages_(system.pull.centresImages),
      groupSums_(stream, system.pull.groups.size()),
      cylinderSums_(stream, system.pull.coordinates.size()) {
    const Pull& pull = system.pull;
    const std::vector<int> slotOfAtom = grouping.slotsOfAtoms();
    std::vector<PullMember> members;
    const auto append = [&](int group) {
        const auto first = static_cast<int>(members.size());
        appendMembers(system, group, slotOfAtom, members);
        return Members{first, static_cast<int>(members.size()) - first};
    };

    std::vector<PullGroupState> groups;
    for (int group = 0; group < std::ssize(pull.groups); ++group) {
        centred_.push_back(needsCentreOf(pull, group) ? append(group) : Members{});
        groups.push_back({slotOfAtom[pull.groups[group].referenceAtom], centred_.back().count});
    }
    centredMembers_ = static_cast<int>(members.size());

    std::vector<PullCoordinateState> states;
    for (const PullCoordinate& coordinate : pull.coordinates) {
        if (coordinate.geometry == PullGeometry::Cylinder) {
            cylinders_.push_back({static_cast<int>(states.size()), append(coordinate.groups[0])});
        }
        states.push_back({coordinate, pull.groups[coordinate.groups[0]].atoms.empty()});
    }
    members_ = Buffer(stream, members);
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

void PullForce::measure(const Stream& stream, const StepContext& context, bool searches,
                        const SumOverDomains& sumOverDomains) {
    using Use = TakeGroupSums::Use;
    const PullInputs in = inputsFor(context);
    const auto groups = static_cast<int>(groups_.size());
    const auto takeSums = [&](Use use) {
        sumOverDomains(integersOf(groupSums_.span()));
        launch(stream, groups, TakeGroupSums{in, groupSums_.data(), use});
    };
    const auto findCentres = [&](Use use) {
        for (int group = 0; group < groups; ++group) {
            launchSumming(stream, centred_[group].count,
                          SumCentre{in, members_.data() + centred_[group].first}, groupSums_.data() + group);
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

    for (const auto& [coordinate, members] : cylinders_) {
        launchSumming(stream, members.count,
                      SumCylinder{in, coordinates_, coordinate, members_.data() + members.first},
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
    launch(stream, centredMembers_, ShareGroupForce{in, members_.data()});
    for (const auto& [coordinate, members] : cylinders_) {
        launch(stream, members.count,
               ApplyCylinderForce{in, coordinates_, coordinate, members_.data() + members.first});
    }
}

}  // namespace lockstep
