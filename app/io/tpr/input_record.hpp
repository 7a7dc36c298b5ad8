// The input record: the .mdp options as grompp stored them, before any check that Lockstep supports them.
#pragma once

#include <string>
#include <vector>

#include "app/io/tpr/choices.hpp"
#include "app/io/tpr/decoder.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::tpr {

/// The names of features that Lockstep lacks.
struct Refusals {
    std::vector<std::string> names;
    std::vector<std::string> omissible;  ///< Those of `names` without which a step still means something.

    void refuseIf(bool isOn, std::string_view feature) {
        if (isOn) {
            names.emplace_back(feature);
        }
    }
    void omitIf(bool isOn, std::string_view feature) {
        refuseIf(isOn, feature);
        if (isOn) {
            omissible.emplace_back(feature);
        }
    }
};

struct InputRecord {
    // Options that the model holds as they are.
    Dynamics dynamics;
    Interactions interactions;
    ListRequest list;
    Perturbation perturbation;
    Pull pull;

    Periodicity periodicity = Periodicity::Xyz;
    Integrator integrator = Integrator::LeapFrog;
    MomentumRemoval momentumRemoval = MomentumRemoval::None;
    Thermostat thermostat = Thermostat::None;
    Barostat barostat = Barostat::None;
    BoxCoupling boxCoupling = BoxCoupling::Isotropic;
    std::optional<double> ensembleTemperature;
    ReferenceScaling referenceScaling = ReferenceScaling::No;
    std::array<std::vector<Double3>, 2>
        restraintCentres;  ///< By state and centre-of-mass group, as fractions.
    FreeEnergy freeEnergy = FreeEnergy::No;
    int lambdaStates = 0;
    bool writesDhdl = false;
    bool writesPullFiles = false;
    std::vector<std::uint8_t> frozenAxes;  ///< By freeze group.

    bool verletScheme = false;
    CoulombType coulombType = CoulombType::Cutoff;
    Modifier coulombModifier = Modifier::None;
    double coulombCutoff = 0;
    double permittivity = 1;           ///< Relative; 0 is infinite.
    double continuumPermittivity = 0;  ///< Of the reaction field; likewise.
    bool slabCorrection = false;
    double dispersionTolerance = 0;
    bool dispersionIsGeometric = true;
    double surfacePermittivity = 0;
    VdwType vdwType = VdwType::Cutoff;
    Modifier vdwModifier = Modifier::None;

    std::int64_t stepsOffset = 0;            ///< Where in the file nsteps is.
    std::int64_t outputIntervalsOffset = 0;  ///< Likewise for nstlog; 0 in a file that keeps it elsewhere.
    int energyGroups = 1;
    bool interactive = false;

    /// The features that are on, and whose settings are not kept.
    Refusals extras;
    /// If not empty, reading ended at this feature, whose settings have a layout that the reader does not
    /// know.
    std::string stoppedAt;

    /// Whether it is molecular dynamics, which Lockstep runs or can stand in for.
    [[nodiscard]] bool isDynamics() const {
        return integrator == Integrator::LeapFrog ||
               (integrator >= Integrator::Langevin && integrator <= Integrator::AveragedVelocityVerlet);
    }
};

InputRecord readInputRecord(Decoder& in, int atoms);

}  // namespace lockstep::tpr
