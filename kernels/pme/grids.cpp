#include "kernels/pme/grids.hpp"

#include <cmath>

#include "kernels/model/dispersion_mesh.hpp"

namespace lockstep {

std::vector<GridKind> gridsOf(const System& system) {
    std::vector grids{GridKind::Charge};
    if (system.topology.hasPerturbedCharges()) {
        grids.push_back(GridKind::ChargeChange);
    }
    if (system.interactions.dispersionTolerance) {
        grids.push_back(GridKind::Dispersion);
        if (hasPerturbedDispersion(system.topology)) {
            grids.push_back(GridKind::DispersionChange);
        }
    }
    return grids;
}

double listedValueOf(const Atom& atom, GridKind grid, const System& system) {
    const NonbondedState b = atom.in(EndState::B);
    if (grid == GridKind::Charge) {
        return atom.stateB ? std::lerp(atom.charge, b.charge, system.lambda(Lambda::Coulomb)) : 0;
    }
    if (grid == GridKind::ChargeChange) {
        return b.charge - atom.charge;
    }
    const double inA = dispersionChargeOf(system.topology, atom.type);
    const double inB = dispersionChargeOf(system.topology, b.type);
    return grid == GridKind::Dispersion ? std::lerp(inA, inB, system.lambda(Lambda::LennardJones))
                                        : inB - inA;
}

}  // namespace lockstep
