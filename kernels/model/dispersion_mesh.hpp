// LJ-PME with the geometric rule (Essmann et al. 1995). The mesh carries the smooth part of a dispersion
// -a b / r^6, where a and b are the two atoms' *dispersion charges*. Within the cut-off that part is taken
// away again, so that near pairs have exactly the topology's Lennard-Jones terms.
#pragma once

#include "kernels/model/system.hpp"

namespace lockstep {

/// The square root of the C6 between two atoms of `type`.
double dispersionChargeOf(const Topology& topology, int type);

/// Whether an atom's dispersion charge differs between the end states.
bool hasPerturbedDispersion(const Topology& topology);

/// The splitting parameter, in 1/nm.
double dispersionBetaOf(const Interactions& interactions);

/// The mesh's share of r^-6, and minus its derivative over r.
struct DispersionShare {
    double value = 0, strength = 0;
};
DispersionShare dispersionShareAt(double distance, double beta);

}  // namespace lockstep
