// Energies that depend on the volume alone and exert no force.
#pragma once

#include <array>

#include "kernels/core/sums.hpp"
#include "kernels/model/system.hpp"

namespace lockstep {

/// The correction terms, in kJ/mol. The virial is that of one diagonal element.
struct Corrections {
    double dispersionEnergy = 0;
    double dispersionVirial = 0;
    double dispersionSelfEnergy = 0;  ///< Of LJ-PME.
    double coulombSelfEnergy = 0;
    double netChargeEnergy = 0;
};

/// What those terms add to each diagonal element of the virial, in a form that a kernel can evaluate.
struct VirialCorrection {
    double timesVolume = 0, timesSquaredVolume = 0;

    /// The whole virial, as xx, yy, zz, xy, xz, yz.
    [[nodiscard]] LOCKSTEP_HD std::array<double, 6> addedTo(const EnergySums& sums, double volume) const {
        const double correction = (timesVolume + timesSquaredVolume / volume) / volume;
        std::array<double, 6> virial{};
        LOCKSTEP_UNROLL
        for (int element = 0; element < 6; ++element) {
            virial[element] = sums.virial(element) + (element < 3 ? correction : 0);
        }
        return virial;
    }
};

class CorrectionModel {
public:
    explicit CorrectionModel(const System& system);

    [[nodiscard]] Corrections at(double volume, const Lambdas& lambdas) const;
    [[nodiscard]] VirialCorrection virialAt(const Lambdas& lambdas) const;
    /// The dH/dlambda of each term, by its own lambda.
    [[nodiscard]] Corrections dhdlAt(double volume) const { return dhdl_.at(volume); }

private:
    /// A weighted sum over the end states.
    struct Sum {
        Corrections constant, timesVolume;
        double gaussianNetCharge = 0;  ///< `timesVolume.netChargeEnergy` under the input's own screening.

        void addDispersion(const System& system, EndState state, double weight);
        void addCoulomb(const System& system, EndState state, double weight);
        template <int Power>
        void addTail(const System& system, double coefficient, bool withVirial);
        [[nodiscard]] Corrections at(double volume) const;
    };

    Sum mixed_, dhdl_;
};

}  // namespace lockstep
