#include "kernels/model/dispersion_mesh.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep {

double dispersionChargeOf(const Topology& topology, int type) {
    return std::sqrt(std::max(topology.lennardJones(type, type).c6, 0.0));
}

bool hasPerturbedDispersion(const Topology& topology) {
    return topology.sumOverAtoms([&](const Atom& atom) {
        return std::abs(dispersionChargeOf(topology, atom.type) -
                        dispersionChargeOf(topology, atom.in(EndState::B).type));
    }) > 0;
}

double dispersionBetaOf(const Interactions& interactions) {
    const auto pairsShare = [](double x) { return std::exp(-x * x) * (1 + x * x + square(x * x) / 2); };
    return whereItFallsTo(interactions.dispersionTolerance.value(), pairsShare) /
           interactions.lennardJonesEnd();
}

// With s = (beta r)^2, the share is (1 - exp(-s) (1 + s + s^2 / 2)) / r^6. That cancels near zero, so this
// sums the rest of the exponential's series instead.
DispersionShare dispersionShareAt(double distance, double beta) {
    constexpr int kTerms = 120;
    const double s = square(beta * distance);
    double fromFourth = 0;  // The sum of s^(n - 4) / n! from n = 4 on.
    for (int n = kTerms; n >= 4; --n) {
        fromFourth = (1 + s * fromFourth) / n;
    }
    fromFourth /= 6;
    const double factor = std::pow(beta, 6) * std::exp(-s);
    return {factor * (1.0 / 6 + s * fromFourth), 6 * square(beta) * factor * fromFourth};
}

}  // namespace lockstep
