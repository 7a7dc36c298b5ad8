// A simulation as plain data: what a .tpr file or a built-in system describes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <vector>

#include "kernels/core/box.hpp"
#include "kernels/model/dynamics.hpp"
#include "kernels/model/perturbation.hpp"
#include "kernels/model/pull.hpp"
#include "kernels/model/screening.hpp"
#include "kernels/model/topology.hpp"

namespace lockstep {

enum class DispersionCorrection { None, EnergyAndPressure, Energy, AllEnergyAndPressure, AllEnergy };

enum class Switch { None, Force, Potential };

/// Along one axis: a static field, a wave or a Gaussian pulse of one.
struct ElectricField {
    double amplitude = 0;  ///< V/nm
    double frequency = 0;  ///< rad/ps
    double peakTime = 0;
    double width = 0;  ///< ps; 0 is no pulse.

    /// The force on a unit charge, in kJ/mol/nm.
    [[nodiscard]] double forceAt(double time) const;
};

/// The non-bonded potential.
struct Interactions {
    double cutoff = 1;
    std::optional<double> lennardJonesCutoff;  ///< If it is shorter.
    bool shiftLennardJones = true;
    Switch lennardJonesSwitch = Switch::None;
    double switchRadius = 0;
    bool shiftCoulomb = true;
    double coulombFactor = 0;  ///< Coulomb's constant over the relative permittivity.
    DispersionCorrection dispersionCorrection = DispersionCorrection::None;
    bool usesMesh = false;  ///< Particle-mesh Ewald.
    Int3 meshSize;
    int splineOrder = 4;
    double ewaldTolerance = 1e-5;                      ///< erfc(beta * cutoff)
    std::optional<CompactScreening> compactScreening;  ///< If it replaces the Gaussian.
    /// If that screening ends before `cutoff`. Pairs between the two have only their Lennard-Jones term.
    std::optional<double> coulombCutoff;
    /// With LJ-PME, which needs `usesMesh`: the share of the dispersion at the cut-off that the mesh leaves
    /// out.
    std::optional<double> dispersionTolerance;
    bool correctsSlab = false;  ///< Takes away what a slab feels of its images along z.

    /// Without a mesh, charges have the potential 1/r + k r^2 - c. This is k, which is 0 for a plain cut-off.
    /// With neither, there are no charges.
    std::optional<double> reactionField;
    std::array<ElectricField, 3> electricField;

    [[nodiscard]] double lennardJonesEnd() const { return lennardJonesCutoff.value_or(cutoff); }
    [[nodiscard]] double coulombEnd() const { return coulombCutoff.value_or(cutoff); }
    /// The c of the reaction field.
    [[nodiscard]] double reactionFieldShift() const {
        return shiftCoulomb ? 1 / cutoff + reactionField.value_or(0) * square(cutoff) : 0;
    }
    /// The Ewald splitting parameter, in 1/nm.
    [[nodiscard]] double beta() const;
};

/// The x from 0 to 10 at which a falling `function` reaches `value`.
double whereItFallsTo(double value, double (*function)(double));

/// What the input asks of the pair list.
struct ListRequest {
    /// The buffer tolerance, in kJ/mol/ps per atom. Unless it is positive, `radius` and `lifetime` are
    /// binding.
    double driftTolerance = 0.005;
    double pressureTolerance = -1;  ///< bar; off unless positive.
    double radius = 0;
    int lifetime = 10;
};

struct System {
    Topology topology;
    Interactions interactions;
    ListRequest list;
    Dynamics dynamics;
    std::optional<Perturbation> perturbation;  ///< Of a free-energy input.
    Pull pull;
    Box box;
    std::vector<Double3> positions;
    std::vector<Double3> velocities;  ///< Half a step before the positions.

    [[nodiscard]] int atoms() const { return static_cast<int>(positions.size()); }

    /// The weight of state B at the input's first step.
    [[nodiscard]] double lambda(Lambda part) const { return perturbation ? (*perturbation)[part] : 0; }

    [[nodiscard]] Lambdas lambdasAt(std::int64_t step) const;

    /// The external electric force on a unit charge.
    [[nodiscard]] Double3 fieldAt(std::int64_t step) const {
        const auto along = [&](int axis) {
            return interactions.electricField[axis].forceAt(dynamics.timeAt(step));
        };
        return {along(0), along(1), along(2)};
    }

    /// The temperature to size buffers and number ranges for: the highest that is set or that the atoms start
    /// at.
    [[nodiscard]] double expectedTemperature() const;
};

}  // namespace lockstep
