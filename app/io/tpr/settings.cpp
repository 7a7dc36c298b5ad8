#include "app/io/tpr/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "app/io/tpr/free_energy.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/units.hpp"

namespace lockstep::tpr {
namespace {

void require(bool condition, std::string_view problem) {
    if (!condition) {
        throw Error(ExitCode::BadInput, fmt::format("the file is damaged: {}", problem));
    }
}

/// The k of a reaction field, or 0 for a plain cut-off.
double reactionFieldOf(const InputRecord& record) {
    const double outside = record.continuumPermittivity;
    const double contrast =
        outside == 0 ? 0.5 : (outside - record.permittivity) / (2 * outside + record.permittivity);
    return record.coulombType == CoulombType::Cutoff ? 0 : contrast / std::pow(record.coulombCutoff, 3);
}

Switch switchOf(Modifier modifier) {
    if (modifier == Modifier::ForceSwitch) {
        return Switch::Force;
    }
    return modifier == Modifier::PotentialSwitch ? Switch::Potential : Switch::None;
}

Interactions interactionsOf(const InputRecord& record, bool hasCharges) {
    Interactions interactions = record.interactions;
    interactions.shiftLennardJones = record.vdwModifier == Modifier::PotentialShift;
    interactions.shiftCoulomb = record.coulombModifier == Modifier::PotentialShift;
    interactions.coulombFactor = record.permittivity == 0 ? 0 : kCoulombConstant / record.permittivity;
    interactions.usesMesh = record.coulombType == CoulombType::Pme || record.vdwType == VdwType::Pme;
    interactions.correctsSlab = record.coulombType == CoulombType::Pme && record.slabCorrection;
    if (record.vdwType == VdwType::Pme) {
        interactions.dispersionTolerance = record.dispersionTolerance;
    }
    interactions.lennardJonesSwitch = switchOf(record.vdwModifier);
    if (!interactions.usesMesh && hasCharges) {
        interactions.reactionField = reactionFieldOf(record);
        interactions.shiftCoulomb = interactions.shiftCoulomb || record.coulombType != CoulombType::Cutoff;
    }
    if ((record.coulombType == CoulombType::Pme || hasCharges) &&
        record.coulombCutoff > interactions.cutoff) {
        interactions.lennardJonesCutoff = std::exchange(interactions.cutoff, record.coulombCutoff);
    }
    return interactions;
}

ThermostatKind kindOf(Thermostat thermostat) {
    if (thermostat == Thermostat::NoseHoover) {
        return ThermostatKind::NoseHoover;
    }
    // v-rescale also stands in for Andersen's thermostats.
    return thermostat > Thermostat::Yes ? ThermostatKind::VelocityRescale : ThermostatKind::Berendsen;
}

PressureCoupling barostatOf(const InputRecord& record) {
    PressureCoupling barostat = record.dynamics.barostat;
    barostat.kind = BarostatKind::Berendsen;
    // Berendsen's stands in for anisotropic C-rescale, and Parrinello-Rahman's for MTTK.
    if (record.barostat == Barostat::CellRescale && record.boxCoupling != BoxCoupling::Anisotropic) {
        barostat.kind = BarostatKind::CellRescale;
    } else if (record.barostat == Barostat::ParrinelloRahman || record.barostat == Barostat::Mttk) {
        barostat.kind = BarostatKind::ParrinelloRahman;
    }
    if (record.barostat != Barostat::None && record.boxCoupling == BoxCoupling::Anisotropic) {
        barostat.isotropy = Isotropy::None;
    } else {
        barostat.isotropy =
            record.boxCoupling == BoxCoupling::SemiIsotropic ? Isotropy::Semi : Isotropy::Full;
        barostat.shearPressure = barostat.shearCompressibility = {};
    }
    const std::vector<CouplingGroup>& groups = record.dynamics.couplingGroups;
    barostat.temperature = record.ensembleTemperature.value_or(groups.empty() ? 0 : groups[0].temperature);
    return barostat;
}

/// The run's `Dynamics`. `grouped` holds the groups as they were read from the topology.
Dynamics dynamicsOf(const InputRecord& record, const Dynamics& grouped) {
    Dynamics dynamics = record.dynamics;
    dynamics.momentumGroups = grouped.momentumGroups;
    for (std::size_t group = 0;
         group < std::min(dynamics.couplingGroups.size(), grouped.couplingGroups.size()); ++group) {
        dynamics.couplingGroups[group].name = grouped.couplingGroups[group].name;
    }
    dynamics.thermostat = kindOf(record.thermostat);
    dynamics.barostat = barostatOf(record);
    Intervals& intervals = dynamics.intervals;
    if (record.momentumRemoval == MomentumRemoval::None) {
        intervals.momentumRemoval = 0;
    }
    if (record.barostat == Barostat::None || record.boxCoupling == BoxCoupling::SurfaceTension) {
        intervals.barostat = 0;
    }
    if (std::ranges::count(dynamics.accelerations, Double3{}) == std::ssize(dynamics.accelerations)) {
        dynamics.accelerations.clear();
    }
    if (record.integrator == Integrator::Langevin) {
        dynamics.integrator = IntegratorKind::Langevin;
        intervals.thermostat = 0;
    } else if (record.thermostat == Thermostat::None) {
        intervals.thermostat = 0;
        for (CouplingGroup& group : dynamics.couplingGroups) {
            group.time = -1;
        }
    }
    // GROMACS also takes a negative interval to mean never.
    for (int* interval : {&intervals.energy, &intervals.log, &intervals.positions, &intervals.velocities,
                          &intervals.forces, &intervals.thermostat, &intervals.momentumRemoval,
                          &intervals.energyFile, &intervals.compressedPositions}) {
        *interval = std::max(*interval, 0);
    }
    return dynamics;
}

/// Completes the position restraints' reference points. Until now, `offset` holds each as the file stores it.
void placeRestraints(const InputRecord& record, Topology& topology) {
    const auto place = [&](RestraintSpring& spring, int atom, const std::vector<Double3>& centres) {
        if (record.referenceScaling == ReferenceScaling::All) {
            std::swap(spring.fraction, spring.offset);
        } else if (record.referenceScaling == ReferenceScaling::CentreOfMass) {
            const std::size_t group =
                centres.size() > 1 && !topology.momentumGroups.empty() ? topology.momentumGroups[atom] : 0;
            require(group < centres.size(), "a position restraint has no centre");
            spring.fraction = centres[group];
        }
    };
    for (PositionRestraint& restraint : topology.positionRestraints) {
        RestraintSpring stateB = restraint.springB.value_or(restraint.spring);
        place(restraint.spring, restraint.atom, record.restraintCentres[0]);
        place(stateB, restraint.atom, record.restraintCentres[1]);
        restraint.springB =
            stateB != restraint.spring && !restraint.flatRadius ? std::optional(stateB) : std::nullopt;
    }
}

/// Until now, `Topology::frozenAxes` holds each atom's freeze group, as the file stores it.
void freezeAtoms(const InputRecord& record, System& system) {
    std::vector<std::uint8_t>& frozen = system.topology.frozenAxes;
    if (std::ranges::count(record.frozenAxes, 0) == std::ssize(record.frozenAxes)) {
        frozen.clear();
        return;
    }
    frozen.resize(system.atoms());
    for (int atom = 0; atom < system.atoms(); ++atom) {
        require(frozen[atom] < record.frozenAxes.size(), "an atom is in an unknown freeze group");
        frozen[atom] = record.frozenAxes[frozen[atom]];
        const auto moves = [&](unsigned axis) {
            return record.dynamics.continuation || (frozen[atom] & axis) == 0 ? 1.0 : 0.0;
        };
        system.velocities[atom] = timesEach(system.velocities[atom], {moves(1), moves(2), moves(4)});
    }
}

void checkPull(const System& system) {
    for (const PullCoordinate& coordinate : system.pull.coordinates) {
        for (const int group : coordinate.groups) {
            const std::vector<double> weights = weightedMassesOf(system.pull.groups[group], system.topology);
            require(weights.empty() || std::accumulate(weights.begin(), weights.end(), 0.0) > 0,
                    "a pull group has no mass");
        }
    }
}

void checkRun(const InputRecord& record) {
    constexpr std::int64_t kMostSteps = std::int64_t{1} << 61U;  // So that a sum of two cannot overflow.
    const Dynamics& dynamics = record.dynamics;
    require(dynamics.timeStep > 0, "dt is not positive");
    require(dynamics.steps >= -1 && dynamics.steps <= kMostSteps, "nsteps is out of range");
    require(dynamics.firstStep >= -kMostSteps && dynamics.firstStep <= kMostSteps,
            "init-step is out of range");
    require(record.thermostat == Thermostat::None || dynamics.intervals.thermostat > 0,
            "nsttcouple is not positive");
    require(
        record.barostat == Barostat::None || (dynamics.intervals.barostat > 0 && dynamics.barostat.time > 0),
        "nstpcouple or tau-p is not positive");
    require(dynamics.intervals.compressedPositions <= 0 || dynamics.compressedPrecision > 0,
            "compressed-x-precision is not positive");
}

void checkPairs(const InputRecord& record) {
    require(record.interactions.cutoff > 0, "rvdw is not positive");
    require(record.list.lifetime > 0, "nstlist is not positive");
    require(record.list.driftTolerance > 0 || record.list.radius >= record.interactions.cutoff,
            "rlist is below the cut-off");
    require(record.permittivity >= 0, "epsilon-r is negative");
    require(record.continuumPermittivity >= 0, "epsilon-rf is negative");
}

void checkCouplingGroups(const System& system) {
    const std::vector<CouplingGroup>& groups = system.dynamics.couplingGroups;
    const auto exists = [&](int group) { return group < std::ssize(groups); };
    require(exists(0) && std::ranges::all_of(system.topology.couplingGroups, exists),
            "an atom is in an unknown coupling group");
    const std::vector<Double3>& accelerations = system.dynamics.accelerations;
    require(accelerations.empty() ||
                std::ranges::all_of(system.topology.accelerationGroups,
                                    [&](int group) { return group < std::ssize(accelerations); }),
            "an atom is in an unknown acceleration group");
    for (const CouplingGroup& group : groups) {
        require(group.degreesOfFreedom >= 0, "a group has negative degrees of freedom");
        require(group.time < 0 || group.temperature >= 0, "ref-t is negative");
    }
}

}  // namespace

void applySettings(const InputRecord& record, System& system) {
    placeRestraints(record, system.topology);
    applyFreeEnergy(record, system);
    system.interactions = interactionsOf(record, system.topology.hasCharges());
    system.list = record.list;
    system.pull = record.pull;
    freezeAtoms(record, system);
    system.dynamics = dynamicsOf(record, system.dynamics);

    // Other boundaries, schemes and integrators have other rules, and are refused by name instead.
    if (record.periodicity == Periodicity::Xyz) {
        const Triangle<double>& box = system.box.vectors;
        require(box.xx > 0 && box.yy > 0 && box.zz > 0, "the box has an edge that is not positive");
    }
    if (record.verletScheme) {
        checkPairs(record);
    }
    if (record.isDynamics()) {
        checkPull(system);
        checkRun(record);
    }
    if (record.isDynamics() && record.stoppedAt.empty()) {
        checkCouplingGroups(system);
    }
}

std::vector<std::pair<std::string, std::string>> describeSettings(const InputRecord& record) {
    const auto number = [](double value) { return fmt::format("{:g}", value); };
    const auto word = [](auto choice) { return std::string(spell(choice)); };
    return {
        {"integrator", word(record.integrator)},
        {"dt", number(record.dynamics.timeStep)},
        {"nsteps", std::to_string(record.dynamics.steps)},
        {"cutoff-scheme", record.verletScheme ? "Verlet" : "Group"},
        {"pbc", word(record.periodicity)},
        {"coulombtype", word(record.coulombType)},
        {"rcoulomb", number(record.coulombCutoff)},
        {"vdw-type", word(record.vdwType)},
        {"vdw-modifier", word(record.vdwModifier)},
        {"rvdw", number(record.interactions.cutoff)},
        {"tcoupl", word(record.thermostat)},
        {"pcoupl", word(record.barostat)},
        {"free-energy", word(record.freeEnergy)},
        {"continuation", record.dynamics.continuation ? "true" : "false"},
    };
}

}  // namespace lockstep::tpr
