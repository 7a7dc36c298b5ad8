#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/core/random.hpp"
#include "kernels/coupling/coupling_state.hpp"
#include "kernels/model/dynamics.hpp"

namespace lockstep {

/// One step's tensors, each as xx, yy, zz, xy, xz, yz.
struct Stress {
    std::array<double, 6> pressure{};  ///< bar
    std::array<double, 6> virial{};    ///< kJ/mol

    /// The pressure of one kJ/mol of kinetic energy in an element.
    LOCKSTEP_HD static double barPerEnergy(double volume) { return 2 * kBarPerPressureUnit / volume; }

    /// `halfSteps` is the sum of the kinetic energies before and after the step.
    LOCKSTEP_HD static Stress of(const std::array<double, 6>& virial, const KineticSum& halfSteps,
                                 double volume) {
        Stress stress{.virial = virial};
        LOCKSTEP_UNROLL
        for (int element = 0; element < 6; ++element) {
            stress.pressure[element] = (halfSteps[element] / 2 - virial[element]) * barPerEnergy(volume);
        }
        return stress;
    }
};

/// The box and its pressure coupling. Positions are fractions of the box, so a barostat changes none of them.
///
/// Berendsen and cell rescaling change the box right after the pressure is computed. Parrinello-Rahman takes
/// the pressure, scales the velocities in the next step, and changes the box after that.
class Barostat {
public:
    Barostat() = default;
    Barostat(const Dynamics& dynamics, const Box& box, const BarostatState& state)
        : settings_(dynamics.barostat),
          seed_(dynamics.seed),
          interval_(dynamics.intervals.barostat * dynamics.timeStep),
          box_(box),
          state_(state) {}

    /// Rescales the box at the end of `step`, and returns what velocities must be multiplied by.
    LOCKSTEP_HD_RARE Double3 rescale(std::int64_t step, const Stress& stress) {
        const Double3 excess = averagedOverCoupledAxes(diagonalOf(stress.pressure)) - settings_.pressure;
        const Double3 relaxation =
            timesEach(settings_.compressibility, excess) * (interval_ / (3 * settings_.time));
        const bool stochastic = settings_.kind == BarostatKind::CellRescale;
        const Double3 logarithm = stochastic ? relaxation + noise(step) : Double3{};
        const Double3 stretch =
            stochastic ? byAxis([&](int axis) { return std::exp(logarithm[axis]); }) : ones() + relaxation;
        // The box stays lower-triangular, so each element below the diagonal also takes the strain of its
        // mirror.
        const Double3 shear =
            timesEach(settings_.shearCompressibility, shearOf(stress.pressure) - settings_.shearPressure) *
            (isAnisotropic() ? 2 * interval_ / (3 * settings_.time) : 0);
        box_ = {box_.vectors * Triangle<double>::of(stretch, shear)};
        state_.energyAdded +=
            2 * (dot(stretch - ones(), diagonalOf(stress.virial)) + dot(shear, shearOf(stress.virial)));
        return byAxis([&](int axis) { return std::exp(-logarithm[axis]); });
    }

    /// Parrinello and Rahman (1981), with the box held to its shape along the axes that are coupled together.
    LOCKSTEP_HD_RARE void accelerate(const Stress& stress) {
        const Triangle<double> inverse = box_.vectors.inverse();
        const Double3 excess = diagonalOf(stress.pressure) - settings_.pressure;
        const auto [xy, xz, yz] = shearOf(stress.pressure) - settings_.shearPressure;
        // The transposed inverse box times the excess pressure: its diagonal, and the sums of mirrored
        // elements.
        const Double3 push{inverse.xx * excess.x + inverse.yx * xy + inverse.zx * xz,
                           inverse.yy * excess.y + inverse.zy * yz, inverse.zz * excess.z};
        const Double3 shearPush{
            (inverse.xx + inverse.yy) * xy + inverse.yx * excess.y + inverse.zx * yz + inverse.zy * xz,
            (inverse.xx + inverse.zz) * xz + inverse.yx * yz + inverse.zx * excess.z,
            (inverse.yy + inverse.zz) * yz + inverse.zy * excess.z};
        const Double3 edges = box_.vectors.diagonal();
        const Double3 relative =
            averagedOverCoupledAxes(byAxis([&](int axis) { return push[axis] / edges[axis]; }));
        const auto acceleration = Triangle<double>::of(
            timesEach(timesEach(relative, edges), inverseBoxMasses(settings_.compressibility)),
            isAnisotropic() ? timesEach(shearPush, inverseBoxMasses(settings_.shearCompressibility))
                            : Double3{});
        state_.boxVelocity = state_.boxVelocity + acceleration * (box_.volume() * interval_);
    }

    /// The matrix that `drift` will multiply the box by, less the identity. It is also the drag on the atoms.
    [[nodiscard]] LOCKSTEP_HD_RARE Triangle<double> strain() const {
        if (isAnisotropic()) {
            return box_.vectors.inverse() * state_.boxVelocity * interval_;
        }
        const Double3 speeds = state_.boxVelocity.diagonal();
        const Double3 edges = box_.vectors.diagonal();
        return Triangle<double>::of(byAxis([&](int axis) { return interval_ * speeds[axis] / edges[axis]; }),
                                    {});
    }

    LOCKSTEP_HD_RARE void drift() {
        box_ = isAnisotropic() ? Box{box_.vectors + state_.boxVelocity * interval_}
                               : box_.scaled(ones() + strain().diagonal());
    }

    [[nodiscard]] LOCKSTEP_HD const Box& box() const { return box_; }
    [[nodiscard]] LOCKSTEP_HD const BarostatState& state() const { return state_; }
    [[nodiscard]] LOCKSTEP_HD bool hasInertia() const {
        return settings_.kind == BarostatKind::ParrinelloRahman;
    }

    /// What to add to the total energy for it to be conserved.
    [[nodiscard]] double energy() const {
        if (!hasInertia()) {
            return -state_.energyAdded;
        }
        const auto kineticEnergy = [&](Double3 speeds, Double3 compressibility) {
            const Double3 inverseMasses = inverseBoxMasses(compressibility);
            return dot(ones(), byAxis([&](int axis) {
                           return inverseMasses[axis] > 0 ? square(speeds[axis]) / (2 * inverseMasses[axis])
                                                          : 0;
                       }));
        };
        const double motion = kineticEnergy(state_.boxVelocity.diagonal(), settings_.compressibility) +
                              kineticEnergy(state_.boxVelocity.shear(), settings_.shearCompressibility);
        return (motion + box_.volume() * dot(settings_.pressure, ones()) / 3) / kBarPerPressureUnit;
    }

private:
    LOCKSTEP_HD static Double3 ones() { return {1, 1, 1}; }

    template <class OnAxis>
    LOCKSTEP_HD static Double3 byAxis(const OnAxis& onAxis) {
        return {onAxis(0), onAxis(1), onAxis(2)};
    }

    LOCKSTEP_HD static Double3 diagonalOf(const std::array<double, 6>& tensor) {
        return {tensor[0], tensor[1], tensor[2]};
    }
    LOCKSTEP_HD static Double3 shearOf(const std::array<double, 6>& tensor) {
        return {tensor[3], tensor[4], tensor[5]};
    }

    /// Replaces the components that are coupled together by their mean.
    [[nodiscard]] LOCKSTEP_HD Double3 averagedOverCoupledAxes(Double3 values) const {
        if (isAnisotropic()) {
            return values;
        }
        const double lateral = (values.x + values.y) / 2;
        return settings_.isotropy == Isotropy::Semi ? Double3{lateral, lateral, values.z}
                                                    : ones() * (dot(values, ones()) / 3);
    }

    /// The fluctuation of stochastic cell rescaling (Bernetti and Bussi 2020), as a logarithmic strain. The
    /// axes that are coupled together share one draw.
    [[nodiscard]] LOCKSTEP_HD Double3 noise(std::int64_t step) const {
        constexpr int kApartFromThermostats = -1;
        Random random(seed_, step, kApartFromThermostats);
        const bool isSemi = settings_.isotropy == Isotropy::Semi;
        const double lateral = random.normal() / std::sqrt(isSemi ? 2.0 : 3.0);
        const Double3 draws{lateral, lateral, isSemi ? random.normal() : lateral};
        const double variance = 2 * kBoltzmann * settings_.temperature * kBarPerPressureUnit * interval_ /
                                (3 * settings_.time * box_.volume());
        return byAxis(
            [&](int axis) { return draws[axis] * std::sqrt(variance * settings_.compressibility[axis]); });
    }

    [[nodiscard]] LOCKSTEP_HD Double3 inverseBoxMasses(Double3 compressibility) const {
        const Double3 edges = box_.vectors.diagonal();
        return compressibility *
               (square(2 * kPi / settings_.time) / (3 * std::max({edges.x, edges.y, edges.z})));
    }

    [[nodiscard]] LOCKSTEP_HD bool isAnisotropic() const { return settings_.isotropy == Isotropy::None; }

    PressureCoupling settings_;
    std::int64_t seed_ = 0;
    double interval_ = 0;  ///< ps from one coupling to the next.
    Box box_;
    BarostatState state_;
};

}  // namespace lockstep
