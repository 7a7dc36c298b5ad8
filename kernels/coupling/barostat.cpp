#include "kernels/coupling/barostat.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/random.hpp"

namespace lockstep {
namespace {

constexpr Double3 kOnes{1, 1, 1};

template <class OnAxis>
Double3 byAxis(const OnAxis& onAxis) {
    return {onAxis(0), onAxis(1), onAxis(2)};
}

Double3 diagonalOf(const std::array<double, 6>& tensor) {
    return {tensor[0], tensor[1], tensor[2]};
}

Double3 shearOf(const std::array<double, 6>& tensor) {
    return {tensor[3], tensor[4], tensor[5]};
}

}  // namespace

Barostat::Barostat(const Dynamics& dynamics, const Box& box, const BarostatState& state)
    : settings_(dynamics.barostat),
      seed_(dynamics.seed),
      interval_(dynamics.intervals.barostat * dynamics.timeStep),
      box_(box),
      state_(state) {}

Double3 Barostat::averagedOverCoupledAxes(Double3 values) const {
    if (isAnisotropic()) {
        return values;
    }
    const double lateral = (values.x + values.y) / 2;
    return settings_.isotropy == Isotropy::Semi ? Double3{lateral, lateral, values.z}
                                                : kOnes * (dot(values, kOnes) / 3);
}

/// The fluctuation of stochastic cell rescaling (Bernetti and Bussi 2020), as a logarithmic strain. The axes
/// that are coupled together share one draw.
Double3 Barostat::noise(std::int64_t step) const {
    constexpr int kApartFromThermostats = -1;
    Random random(seed_, step, kApartFromThermostats);
    const bool isSemi = settings_.isotropy == Isotropy::Semi;
    const double lateral = random.normal() / std::sqrt(isSemi ? 2 : 3);
    const Double3 draws{lateral, lateral, isSemi ? random.normal() : lateral};
    const double variance = 2 * kBoltzmann * settings_.temperature * kBarPerPressureUnit * interval_ /
                            (3 * settings_.time * box_.volume());
    return byAxis(
        [&](int axis) { return draws[axis] * std::sqrt(variance * settings_.compressibility[axis]); });
}

Double3 Barostat::rescale(std::int64_t step, const Stress& stress) {
    const Double3 excess = averagedOverCoupledAxes(diagonalOf(stress.pressure)) - settings_.pressure;
    const Double3 relaxation =
        timesEach(settings_.compressibility, excess) * (interval_ / (3 * settings_.time));
    const bool stochastic = settings_.kind == BarostatKind::CellRescale;
    const Double3 logarithm = stochastic ? relaxation + noise(step) : Double3{};
    const Double3 stretch =
        stochastic ? byAxis([&](int axis) { return std::exp(logarithm[axis]); }) : kOnes + relaxation;
    // The box stays lower-triangular, so each element below the diagonal also takes the strain of its mirror.
    const Double3 shear =
        timesEach(settings_.shearCompressibility, shearOf(stress.pressure) - settings_.shearPressure) *
        (isAnisotropic() ? 2 * interval_ / (3 * settings_.time) : 0);
    box_ = {box_.vectors * Triangle<double>::of(stretch, shear)};
    state_.energyAdded +=
        2 * (dot(stretch - kOnes, diagonalOf(stress.virial)) + dot(shear, shearOf(stress.virial)));
    return byAxis([&](int axis) { return std::exp(-logarithm[axis]); });
}

Double3 Barostat::inverseBoxMasses(Double3 compressibility) const {
    const Double3 edges = box_.vectors.diagonal();
    return compressibility * (square(2 * kPi / settings_.time) / (3 * std::max({edges.x, edges.y, edges.z})));
}

/// Parrinello and Rahman (1981), with the box held to its shape along the axes that are coupled together.
void Barostat::accelerate(const Stress& stress) {
    const Triangle<double> inverse = box_.vectors.inverse();
    const Double3 excess = diagonalOf(stress.pressure) - settings_.pressure;
    const auto [xy, xz, yz] = shearOf(stress.pressure) - settings_.shearPressure;
    // The transposed inverse box times the excess pressure: its diagonal, and the sums of mirrored elements.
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
        isAnisotropic() ? timesEach(shearPush, inverseBoxMasses(settings_.shearCompressibility)) : Double3{});
    state_.boxVelocity = state_.boxVelocity + acceleration * (box_.volume() * interval_);
}

Triangle<double> Barostat::strain() const {
    if (isAnisotropic()) {
        return box_.vectors.inverse() * state_.boxVelocity * interval_;
    }
    const Double3 speeds = state_.boxVelocity.diagonal();
    const Double3 edges = box_.vectors.diagonal();
    return Triangle<double>::of(byAxis([&](int axis) { return interval_ * speeds[axis] / edges[axis]; }), {});
}

void Barostat::drift() {
    box_ = isAnisotropic() ? Box{box_.vectors + state_.boxVelocity * interval_}
                           : box_.scaled(kOnes + strain().diagonal());
}

double Barostat::energy() const {
    if (settings_.kind != BarostatKind::ParrinelloRahman) {
        return -state_.energyAdded;
    }
    const auto kineticEnergy = [&](Double3 speeds, Double3 compressibility) {
        const Double3 inverseMasses = inverseBoxMasses(compressibility);
        return dot(kOnes, byAxis([&](int axis) {
                       return inverseMasses[axis] > 0 ? square(speeds[axis]) / (2 * inverseMasses[axis]) : 0;
                   }));
    };
    const double motion = kineticEnergy(state_.boxVelocity.diagonal(), settings_.compressibility) +
                          kineticEnergy(state_.boxVelocity.shear(), settings_.shearCompressibility);
    return (motion + box_.volume() * dot(settings_.pressure, kOnes) / 3) / kBarPerPressureUnit;
}

}  // namespace lockstep
