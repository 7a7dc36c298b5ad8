#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/tally.hpp"
#include "kernels/model/corrections.hpp"

namespace lockstep {

/// Figures by GROMACS's names, in its order.
using NamedValues = std::vector<std::pair<std::string, double>>;

struct Potential {
    NamedValues terms;
    double total = 0;
    std::array<double, 6> virial{};          ///< xx, yy, zz, xy, xz, yz
    std::optional<double> dispersionVirial;  ///< Its part of each diagonal element, if there is a correction.
    NamedValues slopes;                      ///< Along the lambdas of a free-energy input.
};

/// Turns the kernels' sums into the terms of the potential energy.
class PotentialBook {
public:
    explicit PotentialBook(const System& system);

    /// `kineticSlope` is that of the kinetic energy along the masses' lambda.
    [[nodiscard]] Potential balance(const EnergySums& sums, double volume, double kineticSlope) const;

private:
    [[nodiscard]] NamedValues slopesOf(const EnergySums& sums, double volume, double kineticSlope) const;

    CorrectionModel corrections_;
    std::vector<std::pair<const char*, EnergyTerm>>
        terms_;  ///< Those that the system has, in GROMACS's order.
    std::optional<Perturbation> perturbation_;
    bool correctsDispersion_;
};

}  // namespace lockstep
