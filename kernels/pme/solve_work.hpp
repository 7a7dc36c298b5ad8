// From the charges on the mesh to the potential, but for the Fourier transforms in between.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/pme/mesh_block.hpp"
#include "kernels/pme/mesh_work.hpp"
#include "kernels/pme/pair_transforms.hpp"

namespace lockstep {

/// The integer charges of a slab, on their way into floating point.
struct SlabCharges {
    std::int32_t* charges = nullptr;
    float unit = 1;
    StepContext context;

    /// Returns the charge at `point`, and clears it.
    [[nodiscard]] LOCKSTEP_HD float take(int point) const {
        const auto charge = static_cast<float>(charges[point]);
        checkRange(charge);
        charges[point] = 0;
        return charge * unit;
    }

    LOCKSTEP_HD void checkRange(float charge) const {
        if (std::fabs(charge) > 0x1p30F) {
            context.report(FaultKind::MeshRange, 0);
        }
    }
};

/// A block of the modes of a real mesh.
struct Modes : MeshBlock {
    Int3 meshSize;
    const Geometry* geometry = nullptr;
    /// The mode that the transforms store at each place along x, then y, then z, in the whole mesh.
    const int* order = nullptr;

    [[nodiscard]] LOCKSTEP_HD Int3 modeAt(int number) const {
        const Int3 place = indexOf(number);
        return {order[place.x], order[meshSize.x + place.y], order[meshSize.x + meshSize.y + place.z]};
    }

    /// In cycles per nm.
    [[nodiscard]] LOCKSTEP_HD Float3 waveOf(Int3 index) const {
        const auto centred = [](int at, int period) { return 2 * at < period ? at : at - period; };
        return geometry->reciprocal.timesColumn(
            Int3{centred(index.x, meshSize.x), centred(index.y, meshSize.y), index.z}.as<float>());
    }
};

/// The potential of a unit charge in each mode, which changes only with the box. One item a mode.
template <class Transform>
struct TabulateInfluence {
    Modes modes;
    Transform transform;
    const float* moduli;  ///< The splines' squared moduli along x, then y, then z.
    float* influences;

    LOCKSTEP_HD void operator()(int mode) const {
        const Int3 size = modes.meshSize;
        const Int3 index = modes.modeAt(mode);
        const float waveSquared = squaredLength(modes.waveOf(index));
        const float modulus = moduli[index.x] * moduli[size.x + index.y] * moduli[size.x + size.y + index.z];
        influences[mode] = transform.influence(waveSquared, modulus) * modes.geometry->inverseVolume;
    }
};

/// Turns the transform of the charges into that of the potential. One item a mode.
///
/// The energy E is quadratic in the charges, so the mixture (1 - lambda) E(A) + lambda E(B) of two states is
/// E(mixed charges) + lambda (1 - lambda) E(B - A). Only the perturbed atoms are on the second grid. The
/// first has the mixture of the input's first step, which a changing lambda tops up from the second.
template <class Transform>
struct SolveMode {
    Modes modes;
    Transform transform;
    const float* influences = nullptr;
    Complex* spectrum = nullptr;
    Complex* changeSpectrum = nullptr;  ///< Of B - A; null without perturbed charges.
    float lambda = 0, lambdaChange = 0;

    template <class Total>
    LOCKSTEP_HD void operator()(int mode, Total& sums) const {
        const Complex change = changeSpectrum != nullptr ? changeSpectrum[mode] : Complex{};
        const Complex charge = spectrum[mode] + change * lambdaChange;
        if constexpr (Total::kActive) {
            addEnergy(mode, charge, change, sums);
        }
        spectrum[mode] = charge * influences[mode];
        if (changeSpectrum != nullptr) {
            changeSpectrum[mode] =
                change * influences[mode] * (lambda * (1 - lambda)) + spectrum[mode] * lambdaChange;
        }
    }

    LOCKSTEP_HD void addEnergy(int mode, Complex charge, Complex change, EnergySums& sums) const {
        const Int3 index = modes.modeAt(mode);
        // Most modes also stand for their mirror image, which a real transform does not store.
        const float weight = (index.z == 0 || 2 * index.z == modes.meshSize.z ? 0.5F : 1) * influences[mode];
        if (weight == 0) {
            return;
        }
        const auto overlap = [](Complex a, Complex b) { return a.real * b.real + a.imaginary * b.imaginary; };
        const float energy =
            weight * (overlap(charge, charge) + lambda * (1 - lambda) * overlap(change, change));
        sums.addEnergy(Transform::kTerm, energy);
        sums.addDhdl(Transform::kLambda,
                     weight * (2 * overlap(charge, change) + (1 - 2 * lambda) * overlap(change, change)));

        const Float3 wave = modes.waveOf(index);
        SymmetricTensor virial{{1, 1, 1, 0, 0, 0}};
        virial.addOuter(wave, wave * (-2 * transform.decayAt(squaredLength(wave))));
        sums.addVirial(virial, -0.5F * energy);
    }
};

}  // namespace lockstep
