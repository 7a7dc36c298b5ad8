#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "app/step/potential_book.hpp"

namespace lockstep {

/// The energies of one step.
struct Energies {
    std::int64_t step = 0;
    NamedValues terms;
    NamedValues details;  ///< What only the energy file has: the box, tensors and each group's temperature.
    std::array<double, 6> virial{};  ///< xx, yy, zz, xy, xz, yz
    double conserved = 0;            ///< The total energy less what the thermostat has added.

    /// Throws `std::out_of_range` for a term that the system lacks.
    [[nodiscard]] double operator[](std::string_view name) const;
};

/// Turns the kernels' sums into the figures that are reported.
class EnergyBook {
public:
    explicit EnergyBook(const System& system);

    [[nodiscard]] Energies balance(std::int64_t step, const EnergySums& sums, double kinetic,
                                   double thermostatEnergy) const;

private:
    PotentialBook potential_;
    double volume_, degreesOfFreedom_;
    bool hasThermostat_;
};

/// The least-squares slope of the conserved energy over time.
class DriftMeter {
public:
    void add(double time, double energy);
    [[nodiscard]] bool hasSlope() const { return timeSpread_ > 0; }
    [[nodiscard]] double slope() const { return jointSpread_ / timeSpread_; }

private:
    double count_ = 0, meanTime_ = 0, meanEnergy_ = 0, timeSpread_ = 0, jointSpread_ = 0;
};

}  // namespace lockstep
