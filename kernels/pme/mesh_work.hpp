#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/tally.hpp"
#include "kernels/core/units.hpp"
#include "kernels/device/fft.hpp"
#include "kernels/pme/screening_transform.hpp"
#include "kernels/pme/stencil.hpp"

namespace lockstep {

/// Positions with their charges, and room for a force on each.
struct MeshAtoms {
    std::span<Position> positions;
    std::span<FixedForce> forces;
};

/// The charge of a perturbed atom, whose position carries none.
struct PerturbedCharge {
    int slot = 0;
    float mixed = 0;   ///< At the input's lambda.
    float change = 0;  ///< From state A to state B.
};

struct MeshView {
    Int3 size;
    int order = 4;
    Triangle<float> reciprocal;  ///< The inverse of the box, in 1/nm.
    float chargeScale = 1;
    float forceScale = 1;
    std::int32_t* charges = nullptr;  ///< Times `chargeScale`; all zero between steps.
    float* values = nullptr;          ///< The charges before the transforms, the potential after them.

    // The atoms of one source.
    int slots = 0;
    const Position* positions = nullptr;
    FixedForce* forces = nullptr;

    void setAtoms(MeshAtoms atoms) {
        slots = static_cast<int>(atoms.positions.size());
        positions = atoms.positions.data();
        forces = atoms.forces.data();
    }

    LOCKSTEP_HD void storeForce(int slot, float charge, Float3 gradient) const {
        const Float3 points = size.as<float>();
        const Float3 scaled =
            reciprocal.timesColumn({gradient.x * points.x, gradient.y * points.y, gradient.z * points.z}) *
            (-charge * forceScale);
        forces[slot] = sumOfMagnitudes(scaled) < kForceLimit ? roundForce(scaled) : overflowedForce();
    }
};

/// Moves some atoms' charges onto the mesh and their forces off it. The two sides traverse the atoms
/// differently.
class MeshSource {
public:
    virtual ~MeshSource() = default;

    /// The atoms from now on. Only these two calls allocate.
    virtual void setAtoms(MeshAtoms atoms) = 0;
    /// A source of an input that has no such charges ignores this.
    virtual void setPerturbedCharges(const std::vector<PerturbedCharge>& /*charges*/) {}
    /// Must come between `setAtoms` and `spread`, once the positions are there.
    virtual void regroup() = 0;
    virtual void spread() = 0;
    /// Overwrites the forces. `reciprocal` is that of the present box.
    virtual void gather(const Triangle<float>& reciprocal) = 0;
};

std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh);
std::unique_ptr<MeshSource> makeMeshSourceOnGpu(const MeshView& mesh, const Stream& stream);

template <class Body>
void withSplineOrder(int order, const Body& body) {
    dispatch<4, 5, 6>(order, [&](auto constant) { body.template operator()<decltype(constant)::value>(); });
}

/// Turns the integer charges into floating point and clears them. One item a mesh point.
struct TakeCharges {
    MeshView mesh;
    StepContext context;

    LOCKSTEP_HD void operator()(int point) const {
        const auto scaled = static_cast<float>(mesh.charges[point]);
        if (std::fabs(scaled) > 0x1p30F) {
            context.report(FaultKind::MeshRange, 0);
        }
        mesh.values[point] = scaled * (1 / mesh.chargeScale);
        mesh.charges[point] = 0;
    }
};

/// Turns the transform of the charges into that of the potential. One item a mode.
///
/// The energy E is quadratic in the charges, so the mixture (1 - lambda) E(A) + lambda E(B) of two states is
/// E(mixed charges) + lambda (1 - lambda) E(B - A). Only the perturbed atoms are on the second mesh.
struct SolveMode {
    Int3 size;
    Triangle<float> reciprocal;
    ScreeningTransform<float> screening;
    float prefactor;      ///< Coulomb's constant / (pi V)
    const float* moduli;  ///< The splines' squared moduli along x, then y, then z.
    Complex* spectrum;
    Complex* changeSpectrum = nullptr;  ///< Of B - A; null without perturbed charges.
    float lambda = 0;

    template <class Total>
    LOCKSTEP_HD void operator()(int mode, Total& sums) const {
        if (mode == 0) {
            spectrum[0] = {};
            if (changeSpectrum != nullptr) {
                changeSpectrum[0] = {};
            }
            return;
        }
        const int modesZ = size.z / 2 + 1;
        const Int3 index{mode / modesZ / size.y, mode / modesZ % size.y, mode % modesZ};
        const auto centred = [](int at, int period) { return 2 * at < period ? at : at - period; };
        const Float3 wave = reciprocal.timesColumn(
            Int3{centred(index.x, size.x), centred(index.y, size.y), index.z}.as<float>());
        const float waveSquared = squaredLength(wave);
        const float modulus = moduli[index.x] * moduli[size.x + index.y] * moduli[size.x + size.y + index.z];
        const float influence = prefactor * screening.at(waveSquared) / (waveSquared * modulus);
        const Complex charge = spectrum[mode];
        spectrum[mode] = {charge.real * influence, charge.imaginary * influence};
        const float changeWeight = lambda * (1 - lambda);
        Complex change;
        if (changeSpectrum != nullptr) {
            change = changeSpectrum[mode];
            changeSpectrum[mode] = {change.real * influence * changeWeight,
                                    change.imaginary * influence * changeWeight};
        }

        if constexpr (Total::kActive) {
            // Most modes also stand for their mirror image, which a real transform does not store.
            const float share = index.z == 0 || 2 * index.z == size.z ? 0.5F : 1;
            const auto overlap = [](Complex a, Complex b) {
                return a.real * b.real + a.imaginary * b.imaginary;
            };
            const float energy =
                share * influence * (overlap(charge, charge) + changeWeight * overlap(change, change));
            sums.addSlope(Lambda::Coulomb,
                          share * influence *
                              (2 * overlap(charge, change) + (1 - 2 * lambda) * overlap(change, change)));
            SymmetricTensor virial{{1, 1, 1, 0, 0, 0}};
            virial.addOuter(wave, wave * (-2 * (screening.decayAt(waveSquared) + 1 / waveSquared)));
            sums.addEnergy(EnergyTerm::CoulombReciprocal, energy);
            sums.addVirial(virial, -0.5F * energy);
        }
    }
};

}  // namespace lockstep
