#include "app/io/tpr/refusals.hpp"

#include <fmt/format.h>

namespace lockstep::tpr {
namespace {

using Names = std::vector<std::string>;

bool isSwitch(Modifier modifier) {
    return modifier == Modifier::PotentialSwitch || modifier == Modifier::ForceSwitch;
}

void judgeDynamics(const InputRecord& record, Names& names) {
    if (record.integrator != Integrator::LeapFrog) {
        names.push_back(fmt::format("{0} integrator (integrator = {0})", spell(record.integrator)));
    }
    if (record.dynamics.firstStep < 0) {
        names.push_back(fmt::format("a negative first step (init-step = {})", record.dynamics.firstStep));
    }
    if (record.thermostat > Thermostat::Yes && record.thermostat != Thermostat::VelocityRescale) {
        names.push_back(fmt::format("{0} thermostat (tcoupl = {0})", spell(record.thermostat)));
    }
    if (record.barostat == Barostat::Mttk) {
        names.emplace_back("MTTK barostat (pcoupl = MTTK)");
    }
    if (record.barostat != Barostat::None && record.boxCoupling > BoxCoupling::SemiIsotropic) {
        names.push_back(
            fmt::format("pressure coupling other than isotropic or semi-isotropic (pcoupltype = {})",
                        spell(record.boxCoupling)));
    }
    if (record.dynamics.intervals.momentumRemoval != 0 && record.momentumRemoval != MomentumRemoval::Linear &&
        record.momentumRemoval != MomentumRemoval::None) {
        names.push_back(fmt::format("centre-of-mass removal other than linear (comm-mode = {})",
                                    spell(record.momentumRemoval)));
    }
    if (record.freeEnergy > FreeEnergy::Static) {
        names.push_back(
            fmt::format("a lambda that changes during the run (free-energy = {})", spell(record.freeEnergy)));
    }
}

void judgeGeometry(const InputRecord& record, Names& names) {
    if (!record.verletScheme) {
        names.emplace_back(
            "group cut-off scheme (cutoff-scheme = group; set it to Verlet and run gmx grompp again)");
    }
    if (record.periodicity != Periodicity::Xyz) {
        names.push_back(
            fmt::format("boundaries other than fully periodic (pbc = {})", spell(record.periodicity)));
    }
}

void judgeLennardJones(const InputRecord& record, Names& names) {
    if (record.vdwType == VdwType::Pme) {
        names.emplace_back("LJ-PME (vdwtype = PME)");
    } else if (record.vdwType != VdwType::Cutoff) {
        names.push_back(fmt::format("modified Lennard-Jones (vdwtype = {})", spell(record.vdwType)));
    }
    if (const Interactions& given = record.interactions;
        isSwitch(record.vdwModifier) && !(given.switchRadius >= 0 && given.switchRadius < given.cutoff)) {
        names.push_back(
            fmt::format("a switch that starts outside the cut-off (rvdw-switch = {:g})", given.switchRadius));
    }
}

void judgeCoulombCutoff(const InputRecord& record, Names& names) {
    if (isSwitch(record.coulombModifier)) {
        names.push_back(
            fmt::format("switched electrostatics (coulomb-modifier = {})", spell(record.coulombModifier)));
    }
    if (record.coulombCutoff < record.interactions.cutoff) {
        names.push_back(
            fmt::format("a Coulomb cut-off under that of Lennard-Jones (rcoulomb = {:g}, rvdw = {:g})",
                        record.coulombCutoff, record.interactions.cutoff));
    }
}

void judgeMesh(const InputRecord& record, Names& names) {
    judgeCoulombCutoff(record, names);
    if (record.slabCorrection) {
        names.emplace_back("Ewald slab correction (ewald-geometry = 3dc)");
    }
    if (record.surfacePermittivity != 0) {
        names.push_back(
            fmt::format("Ewald dipole correction (epsilon-surface = {:g})", record.surfacePermittivity));
    }
}

void judgeElectrostatics(const InputRecord& record, bool hasCharges, Names& names) {
    const std::string_view type = spell(record.coulombType);
    switch (record.coulombType) {
        case CoulombType::Pme:
            judgeMesh(record, names);
            break;
        case CoulombType::Cutoff:
        case CoulombType::ReactionField:
        case CoulombType::ReactionFieldZero:
            if (hasCharges) {
                judgeCoulombCutoff(record, names);
            }
            break;
        default:
            names.push_back(fmt::format("{0} electrostatics (coulombtype = {0})", type));
    }
}

}  // namespace

std::vector<std::string> unsupportedSettings(const InputRecord& record, bool hasCharges) {
    Names names;
    judgeDynamics(record, names);
    judgeGeometry(record, names);
    judgeLennardJones(record, names);
    judgeElectrostatics(record, hasCharges, names);
    names.insert(names.end(), record.extras.begin(), record.extras.end());
    if (!record.stoppedAt.empty()) {
        names.push_back(record.stoppedAt + "; the settings stored after it were not read");
    }
    return names;
}

std::vector<std::string> notesOn(const InputRecord& record) {
    Names notes;
    if (record.writesDhdl) {
        notes.emplace_back("No dhdl.xvg is written (nstdhdl); dV/dlambda is in the log and the energy file.");
    }
    if (record.energyGroups > 1) {
        notes.emplace_back("Energies are not split by group (energygrps).");
    }
    if (record.interactive) {
        notes.emplace_back("The run takes no interactive connection (IMD-group).");
    }
    return notes;
}

}  // namespace lockstep::tpr
