// The CPU's update of the solute. A batch of constraint groups goes through one stage of the pass after the
// other, so that the compiler can vectorise SHAKE with a group in each lane.
#include <span>

#include "kernels/device/launch.hpp"
#include "kernels/update/usual_pass.hpp"

namespace lockstep {
namespace {

constexpr int kLanes = 32;
constexpr int kCacheLine = 64;

/// A vector for each lane.
class LaneVectors {
public:
    [[nodiscard]] Float3 at(int lane) const { return {values_[0][lane], values_[1][lane], values_[2][lane]}; }
    void set(int lane, Float3 value) {
        values_[0][lane] = value.x;
        values_[1][lane] = value.y;
        values_[2][lane] = value.z;
    }

private:
    float values_[3][kLanes];
};

/// One atom of each constraint group.
struct LaneAtoms {
    LaneVectors before, velocities, steps, corrections;

    /// Takes the atom's unconstrained step. `leader` is the slot of its group's first atom.
    void load(const UsualPass& work, int lane, int place, int member, int leader, float inverseMass) {
        const AtomView& atoms = work.atoms;
        const int slot = place * atoms.layout.groupSize + member;
        const Float3 force = forceWithSites(atoms, work.pass.fromSites, place, member);
        work.context.checkForce(sumOfMagnitudes(force), slot);
        const FreeStep free = work.pass.plainStep(atoms, atoms.velocities[slot], force, inverseMass);
        velocities.set(lane, free.velocity.value);
        steps.set(lane, free.step);
        before.set(lane, atoms.metric().between(atoms.positions[leader], atoms.positions[slot]));
    }

    void store(const UsualPass& work, int lane, int slot) const {
        const Float3 correction = corrections.at(lane);
        const AtomView& atoms = work.atoms;
        const Float3 step = steps.at(lane) + correction;
        if (!atoms.metric().canMoveBy(step)) {
            work.context.report(FaultKind::Displacement, slot);
        }
        atoms.velocities[slot].value = multiplyAdd(correction, work.pass.rate(), velocities.at(lane));
        atoms.positions[slot] = atoms.metric().moved(atoms.positions[slot], step);
    }
};

/// Stars of any size. A free atom is a star without bonds, and so is one whose constraints LINCS has solved.
class StarBatch {
public:
    StarBatch() {
        // A bond that a star lacks moves no atom, but must have finite numbers.
        for (int atom = 0; atom < kRoom; ++atom) {
            for (int lane = 0; lane < kLanes; ++lane) {
                atoms_[atom].before.set(lane, {1, 0, 0});
                atoms_[atom].steps.set(lane, {});
                atoms_[atom].corrections.set(lane, {});
                inverseMasses_[atom][lane] = lengths_[atom][lane] = 1;
            }
        }
    }

    [[nodiscard]] int room() const { return kLanes - count_; }

    /// Adds a constraint group whose first atom is in the group at `place`.
    void load(const UsualPass& work, const ConstraintGroupPlan& plan, int place,
              const Float3* coupledCorrections) {
        const AtomView& atoms = work.atoms;
        const int lane = count_++;
        sizes_[lane] = plan.size;
        largest_ = std::max(largest_, plan.size);
        for (int atom = 0; atom < plan.size; ++atom) {
            const int offset = plan.groupOffsets[atom];
            const int itsPlace = offset == 0 ? place : atoms.places[atoms.identities[place].global + offset];
            slots_[atom][lane] = itsPlace * atoms.layout.groupSize + plan.members[atom];
            inverseMasses_[atom][lane] = plan.inverseMasses[atom];
            lengths_[atom][lane] = plan.lengths[atom];
            atoms_[atom].load(work, lane, itsPlace, plan.members[atom], slots_[0][lane],
                              plan.inverseMasses[atom]);
        }
        if (plan.kind == ConstraintGroupKind::Coupled) {
            atoms_[0].corrections.set(lane, coupledCorrections[slots_[0][lane]]);
        }
    }

    /// Does for each star what `shakeStar` does.
    void shake(const StepContext& context) {
        // A star's size, until it has converged.
        std::array<int, kLanes> open = sizes_;
        for (int sweep = 0, anyOpen = 1; sweep < kMostShakeSweeps && anyOpen != 0; ++sweep) {
            std::array<int, kLanes> missed{};
            for (int atom = 1; atom < largest_; ++atom) {
                shakeBonds(atom, open, missed);
            }
            anyOpen = 0;
            for (int lane = 0; lane < kLanes; ++lane) {
                open[lane] *= missed[lane];
                anyOpen |= missed[lane];
            }
        }
        for (int lane = 0; lane < count_; ++lane) {
            if (open[lane] != 0) {
                context.report(FaultKind::Constraint, slots_[0][lane]);
            }
        }
    }

    void store(const UsualPass& work) const {
        for (int lane = 0; lane < count_; ++lane) {
            for (int atom = 0; atom < sizes_[lane]; ++atom) {
                atoms_[atom].store(work, lane, slots_[atom][lane]);
            }
        }
    }

private:
    static constexpr int kRoom = kMaxConstraintGroupAtoms;

    /// Sets `missed` to 1 for the open stars whose bond to `atom` was not yet within the tolerance.
    void shakeBonds(int atom, const std::array<int, kLanes>& open, std::array<int, kLanes>& missed) {
        LaneAtoms& centre = atoms_[0];
        LaneAtoms& end = atoms_[atom];
        for (int lane = 0; lane < kLanes; ++lane) {
            const int acts = atom < open[lane] ? 1 : 0;
            Float3 ofCentre = centre.corrections.at(lane);
            Float3 ofEnd = end.corrections.at(lane);
            const bool wasClose =
                shakeBond(lengths_[atom][lane], inverseMasses_[0][lane], inverseMasses_[atom][lane],
                          end.before.at(lane), end.steps.at(lane) - centre.steps.at(lane), ofCentre, ofEnd,
                          static_cast<float>(acts));
            centre.corrections.set(lane, ofCentre);
            end.corrections.set(lane, ofEnd);
            missed[lane] |= acts & (wasClose ? 0 : 1);
        }
    }

    int count_ = 0, largest_ = 0;
    std::array<int, kLanes> sizes_{};
    std::array<LaneAtoms, kRoom> atoms_;
    int slots_[kRoom][kLanes];
    float inverseMasses_[kRoom][kLanes], lengths_[kRoom][kLanes];
};

/// `work` is a copy, which no store can change, so it stays in registers.
[[gnu::flatten]] void advanceSoluteGroups(const UsualPass work, const Float3* coupledCorrections, int place,
                                          int end) {
    const int size = work.atoms.layout.groupSize;
    // Groups are in spatial order and their plans in the topology's, so the processor cannot foresee these
    // loads.
    for (const GroupIdentity group : std::span(work.atoms.identities + place, work.atoms.identities + end)) {
        const auto* plans = reinterpret_cast<const char*>(work.plans + group.shape * size);
        for (std::size_t byte = 0; byte < 2 * sizeof(ConstraintGroupPlan); byte += kCacheLine) {
            __builtin_prefetch(plans + byte);
        }
        __builtin_prefetch(work.atoms.places + group.global);
    }
    while (place < end) {
        StarBatch batch;
        for (; place < end && batch.room() >= size; ++place) {
            for (const ConstraintGroupPlan& plan :
                 std::span(work.plans + work.atoms.identities[place].shape * size, size)) {
                if (plan.size == 0) {
                    break;
                }
                batch.load(work, plan, place, coupledCorrections);
            }
        }
        batch.shake(work.context);
        batch.store(work);
    }
}

}  // namespace

void advanceSoluteOnCpu(const UsualPass& work, const Float3* coupledCorrections) {
    constexpr int kGroupsAtATime = 48;
    const Layout& layout = work.atoms.layout;
    const auto advance = [&](int item) {
        const int first = layout.firstSolute + item * kGroupsAtATime;
        advanceSoluteGroups(work, coupledCorrections, first,
                            std::min(first + kGroupsAtATime, layout.homeGroups));
    };
    launchOnCpu(divideRoundingUp(layout.homeGroups - layout.firstSolute, kGroupsAtATime), advance, 1);
}

}  // namespace lockstep
