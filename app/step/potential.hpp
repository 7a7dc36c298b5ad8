#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/sums.hpp"
#include "kernels/model/corrections.hpp"

namespace lockstep {

/// Figures by GROMACS's names, in its order.
using NamedValues = std::vector<std::pair<std::string, double>>;

struct Potential {
    NamedValues terms;
    double total = 0;
    std::array<double, 6> virial{};          ///< xx, yy, zz, xy, xz, yz
    std::optional<double> dispersionVirial;  ///< Its part of each diagonal element, if there is a correction.
    NamedValues dhdl;                        ///< Along the lambdas of a free-energy input.
};

/// Turns the kernels' sums into the terms of the potential energy.
class PotentialEvaluator {
public:
    explicit PotentialEvaluator(const System& system);

    /// `kineticDhdl` is that of the kinetic energy along the masses' lambda.
    [[nodiscard]] Potential compute(const EnergySums& sums, double volume, double kineticDhdl,
                                    const Lambdas& lambdas = {}) const;

private:
    [[nodiscard]] NamedValues dhdlOf(const EnergySums& sums, double volume, double kineticDhdl) const;

    CorrectionModel corrections_;
    std::vector<std::pair<const char*, EnergyTerm>>
        terms_;  ///< Those that the system has, in GROMACS's order.
    std::optional<Perturbation> perturbation_;
    bool correctsDispersion_;
};

}  // namespace lockstep
