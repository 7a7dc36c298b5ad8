#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "app/step/potential.hpp"
#include "kernels/coupling/barostat.hpp"
#include "kernels/coupling/coupling.hpp"

namespace lockstep {

/// The energies of one step.
struct Energies {
    std::int64_t step = 0;
    NamedValues terms;
    NamedValues details;  ///< What only the energy file has: the box, tensors and each group's temperature.
    std::array<double, 6> virial{};    ///< xx, yy, zz, xy, xz, yz
    std::array<double, 6> pressure{};  ///< Likewise, in bar.
    double conserved = 0;  ///< The total energy less what the thermostat and the barostat have added.
    /// The root mean square of the constraints' relative errors, if there are any besides rigid water.
    std::optional<double> constraintError;

    /// A term or a detail. Throws `std::out_of_range` for one that the system lacks.
    [[nodiscard]] double operator[](std::string_view name) const;
    /// Counts what the barostat has done to the box, once it has seen this step.
    void includeBarostat(double energy);
};

/// Turns the kernels' sums into the figures that are reported.
class EnergyEvaluator {
public:
    explicit EnergyEvaluator(const System& system);

    [[nodiscard]] Energies compute(std::int64_t step, const EnergySums& sums, const Kinetics& kinetics,
                                   const Box& box) const;

private:
    void addDetails(const Kinetics& kinetics, const Box& box, Energies& energies) const;

    const System& system_;
    const Dynamics& dynamics_;
    PotentialEvaluator potential_;
    double mass_;
    double constraints_ = 0;  ///< How many there are, besides rigid water.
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
