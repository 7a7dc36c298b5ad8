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

Double3 edgesOf(const Box& box) {
    return {box.vectors.xx, box.vectors.yy, box.vectors.zz};
}

}  // namespace

Barostat::Barostat(const Dynamics& dynamics, const Box& box, const BarostatState& state)
    : settings_(dynamics.barostat),
      seed_(dynamics.seed),
      interval_(dynamics.intervals.barostat * dynamics.timeStep),
      box_(box),
      state_(state) {}

Double3 Barostat::averagedOverCoupledAxes(Double3 values) const {
    const double lateral = (values.x + values.y) / 2;
    return settings_.semiIsotropic ? Double3{lateral, lateral, values.z} : kOnes * (dot(values, kOnes) / 3);
}

/// The fluctuation of stochastic cell rescaling (Bernetti and Bussi 2020), as a logarithmic strain. The axes
/// that are coupled together share one draw.
Double3 Barostat::noise(std::int64_t step) const {
    constexpr int kApartFromThermostats = -1;
    Random random(seed_, step, kApartFromThermostats);
    const double lateral = random.normal() / std::sqrt(settings_.semiIsotropic ? 2 : 3);
    const Double3 draws{lateral, lateral, settings_.semiIsotropic ? random.normal() : lateral};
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
    box_ = box_.scaled(stretch);
    state_.energyAdded += 2 * dot(stretch - kOnes, diagonalOf(stress.virial));
    return byAxis([&](int axis) { return std::exp(-logarithm[axis]); });
}

Double3 Barostat::inverseBoxMasses() const {
    const Double3 edges = edgesOf(box_);
    return settings_.compressibility *
           (square(2 * kPi / settings_.time) / (3 * std::max({edges.x, edges.y, edges.z})));
}

/// Parrinello and Rahman (1981), with the box held to its shape along the axes that are coupled together.
void Barostat::accelerate(const Stress& stress) {
    const Triangle<double> inverse = box_.vectors.inverse();
    const Double3 excess = diagonalOf(stress.pressure) - settings_.pressure;
    // The diagonal of the transposed inverse box times the excess pressure.
    const Double3 push{
        inverse.xx * excess.x + inverse.yx * stress.pressure[3] + inverse.zx * stress.pressure[4],
        inverse.yy * excess.y + inverse.zy * stress.pressure[5], inverse.zz * excess.z};
    const Double3 edges = edgesOf(box_);
    const Double3 relative =
        averagedOverCoupledAxes(byAxis([&](int axis) { return push[axis] / edges[axis]; }));
    state_.edgeVelocities +=
        timesEach(timesEach(relative, edges), inverseBoxMasses()) * (box_.volume() * interval_);
}

Double3 Barostat::strain() const {
    const Double3 edges = edgesOf(box_);
    return byAxis([&](int axis) { return interval_ * state_.edgeVelocities[axis] / edges[axis]; });
}

void Barostat::drift() {
    box_ = box_.scaled(kOnes + strain());
}

double Barostat::energy() const {
    if (settings_.kind != BarostatKind::ParrinelloRahman) {
        return -state_.energyAdded;
    }
    const Double3 inverseMasses = inverseBoxMasses();
    const Double3 motion = byAxis([&](int axis) {
        return inverseMasses[axis] > 0 ? square(state_.edgeVelocities[axis]) / (2 * inverseMasses[axis]) : 0;
    });
    return (dot(motion, kOnes) + box_.volume() * dot(settings_.pressure, kOnes) / 3) / kBarPerPressureUnit;
}

}  // namespace lockstep
