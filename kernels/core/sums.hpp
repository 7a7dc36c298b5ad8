// Exact sums. Every sum whose order could depend on threads, ranks or timing is made in integers.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/lambda.hpp"
#include "kernels/core/term_kinds.hpp"
#include "kernels/core/vec3.hpp"

namespace lockstep {

/// A force in units of 1 / (the run's force scale) kJ/mol/nm.
using FixedForce = Vec3<std::int32_t>;
/// The same with headroom, for sums made by atomic adds, where no one thread can guard the range.
using WideForce = Vec3<std::int64_t>;

/// A scaled force is safe to convert while its magnitudes add up to less than this, just under 2^31.
constexpr float kForceLimit = 2.1e9F;
/// After a scaled force as strong as this, the next search widens the range of the forces by so many bits.
constexpr int kWideningBits = 4;
constexpr float kStrongForce = kForceLimit / (1 << kWideningBits);

LOCKSTEP_HD FixedForce roundForce(Float3 scaled) {
    return {roundToInt32(scaled.x), roundToInt32(scaled.y), roundToInt32(scaled.z)};
}

/// A marker for a force that is out of range, for kernels that cannot name the atom. The update then finds
/// the atom's total too large, and reports it.
LOCKSTEP_HD FixedForce overflowedForce() {
    return {INT32_MAX, INT32_MAX, INT32_MAX};
}

/// `force` in units that are 2^bits times as large. The marker above stays out of range.
LOCKSTEP_HD WideForce coarsened(FixedForce force, int bits) {
    const int shift = force.x == INT32_MAX ? 0 : bits;
    const auto rounded = [shift](std::int64_t units) { return (units + (1 << shift >> 1)) >> shift; };
    return {rounded(force.x), rounded(force.y), rounded(force.z)};
}

/// Adds to a sum that other threads may be adding to, and returns whether it stays in range.
LOCKSTEP_HD bool tryAddAtomically(std::int32_t& total, std::int32_t term) {
#ifdef __CUDA_ARCH__
    const std::int64_t before = atomicAdd(&total, term);
#else
    const std::int64_t before = __atomic_fetch_add(&total, term, __ATOMIC_RELAXED);
#endif
    return std::fabs(static_cast<float>(before + term)) < kForceLimit;
}

/// The maximum of lengths that many threads find, rounded up.
struct LongestLength {
    static constexpr float kStepsPerNm = 1024;
    std::uint64_t steps = 0;

    LOCKSTEP_HD void include(float length) {
        const auto own = static_cast<std::uint64_t>(std::ceil(length * kStepsPerNm));
#ifdef __CUDA_ARCH__
        // Rigid molecules all have the same length, and one lane can speak for them.
        const unsigned lanes = __activemask();
        const unsigned team =
            __match_any_sync(lanes, own) & __match_any_sync(lanes, reinterpret_cast<std::uintptr_t>(this));
        if (__ffs(static_cast<int>(team)) - 1 != static_cast<int>(threadIdx.x % warpSize)) {
            return;
        }
#endif
        raiseAtomically(steps, own);
    }
    [[nodiscard]] LOCKSTEP_HD float nm() const { return static_cast<float>(steps) / kStepsPerNm; }
};

/// `Count` sums in fixed point, with a resolution of 6e-8 and a range of 5e11.
template <int Count>
struct Sums {
    static constexpr bool kActive = true;
    static constexpr int kScaleBits = 24;
    static constexpr float kScale = 1 << kScaleBits;

    std::array<std::int64_t, Count> values{};

    LOCKSTEP_HD void add(int index, float term) {
        values[index] = addWrapping(values[index], roundToInt64(term * kScale));
    }
    [[nodiscard]] LOCKSTEP_HD double operator[](int index) const {
        return static_cast<double>(values[index]) / kScale;
    }

    /// Adds these sums to `total`, which other threads may be adding to.
    LOCKSTEP_HD void addTo(Sums& total) const {
        LOCKSTEP_UNROLL
        for (int index = 0; index < Count; ++index) {
            if (values[index] != 0) {
                addAtomically(total.values[index], values[index]);
            }
        }
    }
};

/// Stands in for the sums on steps that need none.
struct NoSums {
    static constexpr bool kActive = false;
};

/// The parts of the potential energy. The kinds of bonded term come first.
enum class EnergyTerm {
    Coulomb14 = kTermKinds,
    LennardJones,
    DispersionCorrection,
    Coulomb,
    CoulombReciprocal,
    LennardJonesReciprocal,
    Pull,
    PositionRestraint,
    FlatBottomedRestraint,
    Count
};
constexpr int kEnergyTerms = static_cast<int>(EnergyTerm::Count);

/// A symmetric tensor, as xx, yy, zz, xy, xz, yz.
struct SymmetricTensor {
    std::array<float, 6> elements{};

    /// Adds the outer product of `a` and `b`. Over any one interaction such products add up to a symmetric
    /// sum.
    LOCKSTEP_HD void addOuter(Float3 a, Float3 b) {
        elements = {std::fma(a.x, b.x, elements[0]), std::fma(a.y, b.y, elements[1]),
                    std::fma(a.z, b.z, elements[2]), std::fma(a.x, b.y, elements[3]),
                    std::fma(a.x, b.z, elements[4]), std::fma(a.y, b.z, elements[5])};
    }
};

/// Potential energies, the virial (-1/2 sum of r (x) F) and dH/dlambda for each lambda, in kJ/mol.
///
/// A decoupled atom that overlaps another has no force but a huge dH/dlambda. So those sums have a second
/// word for their whole numbers.
struct EnergySums : Sums<kEnergyTerms + 6 + 2 * kLambdas + 3 + 6> {
    /// Adds to an energy or to an element of the virial.
    LOCKSTEP_HD void addChecked(int index, float term) {
        noteIfLarge(kLargeEnergies, term);
        add(index, term);
    }

    LOCKSTEP_HD void addEnergy(EnergyTerm term, float energy) { addChecked(static_cast<int>(term), energy); }

    LOCKSTEP_HD void addVirial(const SymmetricTensor& tensor, float factor) {
        float magnitude = 0;  // One check for all six costs an energy step less.
        LOCKSTEP_UNROLL
        for (int element = 0; element < 6; ++element) {
            const float term = tensor.elements[element] * factor;
            magnitude += std::fabs(term);
            add(kEnergyTerms + element, term);
        }
        noteIfLarge(kLargeEnergies, magnitude);
    }

    /// Adds `value` x 2^`exponent` to an element of the virial without rounding it, so that the total does
    /// not depend on how it was divided into parts. The exponent must be at least -56.
    LOCKSTEP_HD void addVirialExactly(int element, std::int64_t value, int exponent) {
        noteIfLarge(kLargeEnergies, std::ldexp(static_cast<float>(value), exponent));
        const int dropped = -exponent - kScaleBits;
        const std::int64_t coarse = dropped > 0 ? value >> dropped : value << -dropped;
        values[kEnergyTerms + element] = addWrapping(values[kEnergyTerms + element], coarse);
        values[kFineVirial + element] +=
            dropped > 0 ? (value - (coarse << dropped)) << (kFineBits - dropped) : 0;
    }

    LOCKSTEP_HD void addDhdl(Lambda part, float term) {
        noteIfLarge(kLargeDhdl, term / kScale);
        const float whole = std::trunc(term);
        std::int64_t& wholes = values[kWholeDhdl + static_cast<int>(part)];
        wholes = addWrapping(wholes, roundToInt64(whole));
        add(kFractionalDhdl + static_cast<int>(part), term - whole);
    }

    /// Notes by what fraction of its length a solved constraint is off.
    LOCKSTEP_HD void addConstraintError(float relative) {
        add(kConstraintErrors, square(relative * kErrorGain));
    }

    [[nodiscard]] double squaredConstraintErrors() const {
        return (*this)[kConstraintErrors] / square(kErrorGain);
    }
    [[nodiscard]] double energy(EnergyTerm term) const { return (*this)[static_cast<int>(term)]; }
    [[nodiscard]] LOCKSTEP_HD double virial(int element) const {
        const std::int64_t carried = values[kFineVirial + element] >> kFineBits;
        return static_cast<double>(values[kEnergyTerms + element] + carried) / kScale;
    }

    /// Not a number if any dH/dlambda has left its range. No force depends on it, so the run may go on.
    [[nodiscard]] double dhdl(Lambda part) const {
        const auto whole = static_cast<double>(values[kWholeDhdl + static_cast<int>(part)]);
        return isInRange(kLargeDhdl) ? whole + (*this)[kFractionalDhdl + static_cast<int>(part)] : NAN;
    }

    /// Whether the energies and the virial are sound. It does not depend on which rank or thread added which
    /// term.
    [[nodiscard]] LOCKSTEP_HD bool energiesAreInRange() const { return isInRange(kLargeEnergies); }

private:
    static constexpr int kFractionalDhdl = kEnergyTerms + 6;
    static constexpr int kWholeDhdl = kFractionalDhdl + kLambdas;
    // These add up the magnitudes of the large terms, in units of `kLarge`. They may fill half a sum's range.
    // Smaller terms would have to be millions, all of one sign, to fill the other half.
    static constexpr int kLargeEnergies = kWholeDhdl + kLambdas;
    static constexpr int kLargeDhdl = kLargeEnergies + 1;
    static constexpr int kConstraintErrors = kLargeDhdl + 1;
    static constexpr int kFineVirial = kConstraintErrors + 1;  ///< What lies below the sums' resolution.
    static constexpr int kFineBits = 32;
    static constexpr float kErrorGain =
        0x1p14F;  ///< Lifts the square of a rounding error above the resolution.
    static constexpr float kLarge = 0x1p16F;
    static constexpr float kHalfRange = 0x1p62F / kScale;

    /// A term that is not a number counts as the whole range.
    LOCKSTEP_HD void noteIfLarge(int guard, float term) {
        if (!(std::fabs(term) < kLarge)) {
            values[guard] += roundToInt32(std::fmin(std::fabs(term), kHalfRange) / kLarge);
        }
    }

    [[nodiscard]] LOCKSTEP_HD bool isInRange(int guard) const {
        return values[guard] < static_cast<std::int64_t>(kHalfRange / kLarge);
    }
};

enum class FaultKind {
    ForceRange,
    MeshRange,
    Constraint,
    Displacement,
    GroupOverstretched,
    StrayCharge,
    EmptyCylinder
};

/// The earliest fault that any kernel has met, in one word so that an atomic maximum keeps it.
struct FaultRecord {
    std::uint64_t word = 0;  ///< The complement of: step (32 bits), kind (3), slot (29). Zero is no fault.

    LOCKSTEP_HD void report(std::uint32_t step, FaultKind kind, int slot) {
        raiseAtomically(word, ~(std::uint64_t{step} << 32U | static_cast<std::uint64_t>(kind) << kSlotBits |
                                static_cast<std::uint64_t>(slot)));
    }

    [[nodiscard]] LOCKSTEP_HD bool occurred() const { return word != 0; }
    [[nodiscard]] std::uint32_t step() const { return static_cast<std::uint32_t>(~word >> 32U); }
    [[nodiscard]] FaultKind kind() const { return static_cast<FaultKind>(~word >> kSlotBits & 7U); }
    [[nodiscard]] int slot() const { return static_cast<int>(~word & ((1U << kSlotBits) - 1)); }

    static constexpr unsigned kSlotBits = 29;
};

/// The energy sums and the earliest fault: all that kernels report besides forces.
struct GlobalSums {
    EnergySums sums;
    FaultRecord fault;
    std::uint64_t metStrongForce = 0;  ///< 1 if so.

    void merge(const GlobalSums& other) {
        other.sums.addTo(sums);
        raiseAtomically(fault.word, other.fault.word);
        raiseAtomically(metStrongForce, other.metStrongForce);
    }
};

/// What a kernel needs to know about the step it belongs to.
struct StepContext {
    GlobalSums* globalSums = nullptr;  ///< On the kernel's own side.
    std::int64_t sinceOrigin = 0;
    bool wantsEnergy = false;
    const std::int64_t* origin = nullptr;  ///< The step that is counted from; null is 0.
    Lambdas lambdas;
    bool virialOnly = false;  ///< Only a barostat reads this step's sums, so a kernel may leave out energies.

    [[nodiscard]] LOCKSTEP_HD std::int64_t step() const {
        return sinceOrigin + (origin != nullptr ? *origin : 0);
    }

    /// Where energies go, or null on a step that needs none.
    [[nodiscard]] EnergySums* sums() const { return wantsEnergy ? &globalSums->sums : nullptr; }
    LOCKSTEP_HD void report(FaultKind kind, int slot) const {
        globalSums->fault.report(static_cast<std::uint32_t>(step()), kind, slot);
    }
    /// Checks the `sumOfMagnitudes` of a scaled force that is the same in every layout: one term, or the
    /// total on an atom.
    LOCKSTEP_HD void checkForce(float magnitude, int slot) const {
        if (!(magnitude < kStrongForce)) [[unlikely]] {
            raiseAtomically(globalSums->metStrongForce, 1);
            if (!(magnitude < kForceLimit)) {
                report(FaultKind::ForceRange, slot);
            }
        }
    }
};

}  // namespace lockstep
