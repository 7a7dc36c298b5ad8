#include "app/io/tpr/refusals.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep::tpr {
namespace {

bool isSwitch(Modifier modifier) {
    return modifier == Modifier::PotentialSwitch || modifier == Modifier::ForceSwitch;
}

void judgeDynamics(const InputRecord& record, Refusals& out) {
    const std::string integrator = fmt::format("{0} integrator (integrator = {0})", spell(record.integrator));
    out.refuseIf(!record.isDynamics(), integrator);
    out.omitIf(record.isDynamics() && record.integrator >= Integrator::VelocityVerlet, integrator);
    out.refuseIf(record.dynamics.firstStep < 0,
                 fmt::format("a negative first step (init-step = {})", record.dynamics.firstStep));
    out.omitIf(record.thermostat > Thermostat::Yes && record.thermostat != Thermostat::VelocityRescale,
               fmt::format("{0} thermostat (tcoupl = {0})", spell(record.thermostat)));
    out.omitIf(record.dynamics.intervals.momentumRemoval != 0 &&
                   record.momentumRemoval != MomentumRemoval::Linear &&
                   record.momentumRemoval != MomentumRemoval::None,
               fmt::format("centre-of-mass removal other than linear (comm-mode = {})",
                           spell(record.momentumRemoval)));
}

void judgeBarostat(const InputRecord& record, Refusals& out) {
    if (record.barostat == Barostat::None) {
        return;
    }
    out.omitIf(record.barostat == Barostat::Mttk, "MTTK barostat (pcoupl = MTTK)");
    out.omitIf(record.boxCoupling == BoxCoupling::SurfaceTension,
               "surface-tension coupling (pcoupltype = Surface-Tension)");
    out.omitIf(record.barostat == Barostat::CellRescale && record.boxCoupling == BoxCoupling::Anisotropic,
               "anisotropic C-rescale (pcoupl = C-rescale, pcoupltype = Anisotropic)");
}

void judgeGeometry(const InputRecord& record, Refusals& out) {
    out.refuseIf(!record.verletScheme,
                 "group cut-off scheme (cutoff-scheme = group; set it to Verlet and run gmx grompp again)");
    out.refuseIf(record.periodicity != Periodicity::Xyz,
                 fmt::format("boundaries other than fully periodic (pbc = {})", spell(record.periodicity)));
}

void judgeLennardJones(const InputRecord& record, bool hasCharges, Refusals& out) {
    if (record.vdwType == VdwType::Pme) {
        out.omitIf(!record.dispersionIsGeometric,
                   "LJ-PME's Lorentz-Berthelot mesh (lj-pme-comb-rule = Lorentz-Berthelot)");
        out.refuseIf(hasCharges && record.coulombType != CoulombType::Pme,
                     "LJ-PME without PME for the charges (vdwtype = PME)");
        out.refuseIf(isSwitch(record.vdwModifier),
                     fmt::format("switched LJ-PME (vdw-modifier = {})", spell(record.vdwModifier)));
    } else {
        out.refuseIf(record.vdwType != VdwType::Cutoff,
                     fmt::format("modified Lennard-Jones (vdwtype = {})", spell(record.vdwType)));
    }
    const Interactions& given = record.interactions;
    out.refuseIf(
        isSwitch(record.vdwModifier) && !(given.switchRadius >= 0 && given.switchRadius < given.cutoff),
        fmt::format("a switch that starts outside the cut-off (rvdw-switch = {:g})", given.switchRadius));
}

void judgeCoulombCutoff(const InputRecord& record, Refusals& out) {
    out.refuseIf(
        isSwitch(record.coulombModifier),
        fmt::format("switched electrostatics (coulomb-modifier = {})", spell(record.coulombModifier)));
    out.refuseIf(record.coulombCutoff < record.interactions.cutoff,
                 fmt::format("a Coulomb cut-off under that of Lennard-Jones (rcoulomb = {:g}, rvdw = {:g})",
                             record.coulombCutoff, record.interactions.cutoff));
}

void judgeElectrostatics(const InputRecord& record, bool hasCharges, Refusals& out) {
    switch (record.coulombType) {
        case CoulombType::Pme:
            judgeCoulombCutoff(record, out);
            out.omitIf(
                record.surfacePermittivity != 0,
                fmt::format("Ewald dipole correction (epsilon-surface = {:g})", record.surfacePermittivity));
            break;
        case CoulombType::Cutoff:
        case CoulombType::ReactionField:
        case CoulombType::ReactionFieldZero:
            if (hasCharges) {
                judgeCoulombCutoff(record, out);
            }
            break;
        default:
            out.refuseIf(true,
                         fmt::format("{0} electrostatics (coulombtype = {0})", spell(record.coulombType)));
    }
}

void judgePull(const InputRecord& record, const Topology& topology, Refusals& out) {
    const auto hasPerturbedMass = [&](const PullGroup& group) {
        return group.atoms.size() > 1 && std::ranges::any_of(group.atoms, [&](int atom) {
                   return topology.atomAt(atom).massPerLambda != 0;
               });
    };
    out.omitIf(record.perturbation.changes() && std::ranges::any_of(record.pull.groups, hasPerturbedMass),
               "the change of the masses in a pull group's centre (delta-lambda)");
}

}  // namespace

Refusals unsupportedSettings(const InputRecord& record, const Topology& topology) {
    Refusals out;
    judgeDynamics(record, out);
    judgeBarostat(record, out);
    judgeGeometry(record, out);
    judgeLennardJones(record, topology.hasCharges(), out);
    judgeElectrostatics(record, topology.hasCharges(), out);
    judgePull(record, topology, out);
    std::ranges::copy(record.extras.names, std::back_inserter(out.names));
    std::ranges::copy(record.extras.omissible, std::back_inserter(out.omissible));
    out.refuseIf(!record.stoppedAt.empty(),
                 record.stoppedAt + "; the settings stored after it were not read");
    return out;
}

std::vector<std::string> notesOn(const InputRecord& record) {
    std::vector<std::string> notes;
    if (record.writesDhdl) {
        notes.emplace_back("No dhdl.xvg is written (nstdhdl); dV/dlambda is in the log and the energy file.");
    }
    if (record.writesPullFiles) {
        notes.emplace_back("No pullx.xvg or pullf.xvg is written (pull-nstxout, pull-nstfout).");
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
