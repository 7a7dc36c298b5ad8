#include "app/io/tpr/free_energy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lockstep::tpr {
namespace {

/// The lambda from `list`: its entry `state` or, for a run given by init-lambda, the value at `fraction` of
/// the way along it.
double lambdaAlong(const std::vector<double>& list, int state, double fraction) {
    if (state >= 0) {
        return list[state];
    }
    const auto last = static_cast<double>(list.size() - 1);
    const double at = std::clamp(fraction, 0.0, 1.0) * last;
    const double below = std::floor(at);
    return std::lerp(list[static_cast<int>(below)], list[static_cast<int>(std::min(below + 1, last))],
                     at - below);
}

void readLambdas(Decoder& in, InputRecord& record) {
    constexpr int kStoredParts = kLambdas + 1;  // The last is simulated tempering's.
    const bool isOn = record.freeEnergy != FreeEnergy::No;
    const int state = in.version() >= 79 ? in.int32() : -1;
    const double fraction = in.float64("init-lambda");
    record.addExtraIf(in.float64("delta-lambda") != 0 && isOn,
                      "a lambda that changes during the run (delta-lambda)");
    const int states = in.count("lambda states", sizeof(double));
    in.require(!isOn || state < states, "init-lambda-state lies beyond the lambda lists");

    Perturbation& perturbation = record.perturbation;
    perturbation.lambdas.fill(fraction);
    perturbation.reportedApart[static_cast<int>(Lambda::Remainder)] = true;
    if (!isOn || states == 0 || in.version() < 79) {
        in.skipDoubles(std::int64_t{states} * (in.version() >= 79 ? kStoredParts : 1));
        in.skipFlags(in.version() >= 79 && states > 0 ? kStoredParts * kStoredParts : 0);
        return;
    }
    std::vector<double> list(states);
    for (double& lambda : perturbation.lambdas) {
        std::ranges::generate(list, [&] { return in.float64("a lambda"); });
        lambda = lambdaAlong(list, state, fraction);
        std::ranges::generate(perturbation.reportedApart, [&] { return in.flag(); });
        in.skipFlags(1);
    }
    in.skipDoubles(states);
    in.skipFlags(kStoredParts);
}

void readSoftCore(Decoder& in, InputRecord& record) {
    SoftCore& core = record.perturbation.softCore;
    const bool isOn = record.freeEnergy != FreeEnergy::No;
    core.alpha = in.real("sc-alpha");
    core.power = in.int32();
    const double distancePower = in.version() >= 79 ? in.real("sc-r-power") : 6;
    core.sigma = in.real("sc-sigma");
    core.softensCoulomb = in.version() < 79 || in.flag();
    record.addExtraIf(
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
