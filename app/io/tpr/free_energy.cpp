#include "app/io/tpr/free_energy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lockstep::tpr {
namespace {

std::vector<LambdaValues> readLambdaStates(Decoder& in, int count, Perturbation& perturbation) {
    constexpr int kStoredParts = kLambdas + 1;  // The last is simulated tempering's.
    std::vector<LambdaValues> states(count);
    for (int part = 0; part < kLambdas; ++part) {
        for (LambdaValues& state : states) {
            state[part] = in.float64("a lambda");
        }
        std::ranges::generate(perturbation.reportedApart, [&] { return in.flag(); });
        in.skipFlags(1);
    }
    in.skipDoubles(count);
    in.skipFlags(kStoredParts);
    return states;
}

void readLambdas(Decoder& in, InputRecord& record) {
    Perturbation& perturbation = record.perturbation;
    LambdaPath& path = perturbation.path;
    const int state = in.version() >= 79 ? in.int32() : -1;
    path.start = in.float64("init-lambda");
    path.perStep = in.float64("delta-lambda");
    const int states = record.lambdaStates = in.count("lambda states", sizeof(double));
    perturbation.reportedApart[static_cast<int>(Lambda::Remainder)] = true;
    if (in.version() < 79) {
        in.skipDoubles(states);
    } else if (states > 0) {
        path.states = readLambdaStates(in, states, perturbation);
    }
    if (record.freeEnergy == FreeEnergy::No) {
        return;
    }
    in.require(state < states, "init-lambda-state lies beyond the lambda lists");
    if (state >= 0) {
        path.start = 1.0 * state / std::max(states - 1, 1);
    }
    if (perturbation.changes()) {
        perturbation.lambdas = path.at(record.dynamics.firstStep);
    } else if (state >= 0) {
        perturbation.lambdas = path.states[state];
    } else {
        perturbation.lambdas.fill(path.start);  // The lists then only name the foreign lambdas.
    }
    in.require(std::ranges::all_of(perturbation.lambdas, [](double lambda) { return std::isfinite(lambda); }),
               "delta-lambda is out of range");
}

void readSoftCore(Decoder& in, InputRecord& record) {
    SoftCore& core = record.perturbation.softCore;
    const bool isOn = record.freeEnergy != FreeEnergy::No;
    core.alpha = in.real("sc-alpha");
    core.power = in.int32();
    const double distancePower = in.version() >= 79 ? in.real("sc-r-power") : 6;
    core.sigma = in.real("sc-sigma");
    core.softensCoulomb = in.version() < 79 || in.flag();
    record.extras.refuseIf(
        isOn && core.alpha != 0 && (distancePower != 6 || core.power < 1 || core.power > 2),
        fmt::format("a soft core with sc-power = {} and sc-r-power = {:g}", core.power, distancePower));
}

void dropStateB(Topology& topology) {
    for (MoleculeType& molecule : topology.moleculeTypes) {
        for (Atom& atom : molecule.atoms) {
            atom.stateB.reset();
            atom.massPerLambda = 0;
        }
        for (BondedTerm& term : molecule.terms) {
            term.parametersB.reset();
        }
        for (Constraint& constraint : molecule.constraints) {
            constraint.lengthPerLambda = 0;
        }
    }
    for (BondedTerm& term : topology.intermolecularTerms) {
        term.parametersB.reset();
    }
    for (PositionRestraint& restraint : topology.positionRestraints) {
        restraint.springB.reset();
    }
}

}  // namespace

void readFreeEnergy(Decoder& in, InputRecord& record) {
    const int version = in.version();
    record.freeEnergy = readChoice<FreeEnergy>(in, "free-energy");
    readLambdas(in, record);
    readSoftCore(in, record);
    record.writesDhdl = in.int32() > 0 && record.freeEnergy != FreeEnergy::No;
    in.skipInts(version >= 79 ? 4 : 3);  // The other options for dH/dl output.
    in.skipDoubles(1);                   // dh-hist-spacing
    if (version >= 125) {
        SoftCore& core = record.perturbation.softCore;
        core.form = static_cast<SoftCore::Form>(in.index(2, "sc-function"));
        core.lennardJonesScale = in.real("sc-gapsys-scale-linpoint-lj");
        core.coulombScale = in.real("sc-gapsys-scale-linpoint-q");
        core.gapsysSigma = in.real("sc-gapsys-sigma-lj");
    }
    in.skipInts((version >= 83 && version < 90) || version >= 92 ? 1 : 0);  // calc-lambda-neighbors
}

void applyFreeEnergy(const InputRecord& record, System& system) {
    if (record.freeEnergy == FreeEnergy::No) {
        dropStateB(system.topology);
        return;
    }
    system.perturbation = record.perturbation;
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        for (Atom& atom : molecule.atoms) {
            atom.mass += record.perturbation[Lambda::Mass] * atom.massPerLambda;
        }
        for (Constraint& constraint : molecule.constraints) {
            constraint.length += record.perturbation[Lambda::Bonded] * constraint.lengthPerLambda;
        }
    }
}

}  // namespace lockstep::tpr
