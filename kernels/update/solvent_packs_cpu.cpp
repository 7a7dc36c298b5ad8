// The CPU's update of the solvent, with a molecule in each lane of a vector.
#include "kernels/device/launch.hpp"
#include "kernels/simd/position_pack.hpp"
#include "kernels/update/usual_pass.hpp"

namespace lockstep {
namespace {

/// The molecules from `firstPlace` on, which must not be 0. Each is one group of `Atoms` atoms.
template <int Atoms>
class SolventPack {
public:
    LOCKSTEP_HD SolventPack(const UsualPass& work, int firstPlace)
        : work_(work), atoms_(work.atoms), firstPlace_(firstPlace) {}

    [[gnu::flatten]] void advance(const ConstraintGroupPlan& plan) const {
        const Advance& pass = work_.pass;
        const Metric metric = atoms_.metric();
        std::array<PositionPack, Atoms> positions;
        std::array<Vec3<FloatPack>, Atoms> before, velocities, steps, corrections;
        std::array<WordPack, Atoms> velocityGroups;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            const int member = plan.members[atom];
            positions[atom] = PositionPack::of(gather(atoms_.positions + slotOf(0, member)));
            before[atom] = between(metric, positions[0], positions[atom]);
            const auto old = gather(atoms_.velocities + slotOf(0, member));
            const auto [ofOld, ofChange] = scalesOf(member);
            velocityGroups[atom] = old[3].bits();
            velocities[atom] = pass.scaling.kicked({old[0], old[1], old[2]}, ofOld, ofChange,
                                                   forceOn(member, positions[atom].charge),
                                                   pass.kickFactor(atoms_, plan.inverseMasses[atom]));
            steps[atom] = velocities[atom] * pass.driftTime;
        }
        if constexpr (Atoms == 3) {
            reportUnless(settle(plan.water, before, steps, corrections), FaultKind::Constraint,
                         plan.members[0]);
        }
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Atoms; ++atom) {
            const int member = plan.members[atom];
            const Vec3<FloatPack> step = steps[atom] + corrections[atom];
            reportUnless(canMoveBy(metric, step), FaultKind::Displacement, member);
            const Vec3<FloatPack> velocity =
                multiplyAdd(corrections[atom], FloatPack(pass.rate()), velocities[atom]);
            const PositionPack position = moved(metric, positions[atom], step);
            scatter({velocity.x.bits(), velocity.y.bits(), velocity.z.bits(), velocityGroups[atom]},
                    atoms_.velocities + slotOf(0, member));
            scatter({position.x, position.y, position.z, position.charge.bits()},
                    atoms_.positions + slotOf(0, member));
        }
    }

private:
    [[nodiscard]] LOCKSTEP_HD int slotOf(int lane, int member) const {
        return (firstPlace_ + lane) * Atoms + member;
    }

    LOCKSTEP_HD static std::array<FloatPack, 4> gather(const auto* first) {
        return gatherFourWords([&](int lane) { return first + lane * Atoms; });
    }

    LOCKSTEP_HD static void scatter(const LaneRecords& records, auto* first) {
        LOCKSTEP_UNROLL
        for (int lane = 0; lane < kPackWidth; ++lane) {
            const WordQuad record = records[lane];
            std::memcpy(static_cast<void*>(first + lane * Atoms), &record, sizeof record);
        }
    }

    /// A force has only three words, so each is loaded with the word before it.
    LOCKSTEP_HD static Vec3<WordPack> gatherForces(const FixedForce* first) {
        const auto words = gatherFourWords([&](int lane) { return &first[lane * Atoms - 1].z; });
        return {words[1].bits(), words[2].bits(), words[3].bits()};
    }

    [[nodiscard]] LOCKSTEP_HD std::array<FloatPack, 2> scalesOf(int member) const {
        const VelocityScale* scales = work_.pass.scaling.scales;
        if (scales == nullptr) {
            return {VelocityScale{}.old, VelocityScale{}.change};
        }
        return gatherTwoWords(
            [&](int lane) { return scales + atoms_.velocities[slotOf(lane, member)].couplingGroup; });
    }

    /// `forceWithSites`, checked. Most often the only parts are the interior's and the mesh's, and both are
    /// weak.
    [[nodiscard]] LOCKSTEP_HD Vec3<FloatPack> forceOn(int member, FloatPack charge) const {
        const bool hasOtherParts = atoms_.boundaryForces != nullptr || atoms_.returned.firstCopy != nullptr ||
                                   atoms_.firstBonded == 0 || atoms_.fieldCharges != nullptr ||
                                   work_.pass.fromSites != nullptr;
        if (hasOtherParts || atoms_.widening > 0) {
            return forceLaneByLane(member);
        }
        const auto toFloats = [](const Vec3<WordPack>& words) {
            return Vec3{FloatPack::ofSigned(words.x), FloatPack::ofSigned(words.y),
                        FloatPack::ofSigned(words.z)};
        };
        const Vec3<WordPack> pairs = gatherForces(atoms_.interiorForces + slotOf(0, member));
        const Vec3<WordPack> mesh = atoms_.meshForces != nullptr
                                        ? gatherForces(atoms_.meshForces + slotOf(0, member))
                                        : Vec3<WordPack>{};
        const Vec3<FloatPack> sum = toFloats(
            {addWrapping(pairs.x, mesh.x), addWrapping(pairs.y, mesh.y), addWrapping(pairs.z, mesh.z)});
        const Vec3<FloatPack> force = multiplyAdd(atoms_.field.as<FloatPack>(), charge, sum);
        // If one part and the sum are both weak, the sum has not wrapped around.
        const PackMask isWeak = sumOfMagnitudes(toFloats(mesh)) + sumOfMagnitudes(sum) < kStrongForce &&
                                sumOfMagnitudes(force) < kStrongForce;
        return isWeak.holdsEverywhere() ? force : forceLaneByLane(member);
    }

    [[nodiscard, gnu::noinline]] Vec3<FloatPack> forceLaneByLane(int member) const {
        Vec3<FloatPack> forces;
        for (int lane = 0; lane < kPackWidth; ++lane) {
            const Float3 force = forceWithSites(atoms_, work_.pass.fromSites, firstPlace_ + lane, member);
            work_.context.checkForce(sumOfMagnitudes(force), slotOf(lane, member));
            forces.x.lanes[lane] = force.x;
            forces.y.lanes[lane] = force.y;
            forces.z.lanes[lane] = force.z;
        }
        return forces;
    }

    LOCKSTEP_HD void reportUnless(PackMask isSound, FaultKind kind, int member) const {
        for (unsigned lanes = isSound.failingBits(); lanes != 0; lanes &= lanes - 1) {
            work_.context.report(kind, slotOf(__builtin_ctz(lanes), member));
        }
    }

    const UsualPass& work_;
    const AtomView& atoms_;
    int firstPlace_;
};

template <int Atoms>
int advancePacks(const UsualPass& work, const ConstraintGroupPlan& plan) {
    constexpr int kPacksAtATime = 4;
    const int molecules = work.atoms.layout.firstSolute;
    const int packs = (molecules - 1) / kPackWidth;
    const int first = molecules - packs * kPackWidth;
    launchOnCpu(
        packs, [&](int pack) { SolventPack<Atoms>(work, first + pack * kPackWidth).advance(plan); },
        kPacksAtATime);
    return first;
}

}  // namespace

template <>
int advanceSolventInPacks<kPackSet>(const UsualPass& work) {
    const Layout& layout = work.atoms.layout;
    if (layout.firstSolute == 0) {
        return 0;
    }
    const ConstraintGroupPlan& plan = work.plans[work.atoms.solventShape * layout.groupSize];
    if (layout.groupSize == 3 && plan.kind == ConstraintGroupKind::Settle) {
        return advancePacks<3>(work, plan);
    }
    if (layout.groupSize == 1 && plan.kind == ConstraintGroupKind::Free) {
        return advancePacks<1>(work, plan);
    }
    return layout.firstSolute;
}

}  // namespace lockstep
