// The functions stand in file order. A run of skipped fields is skipped by type, which need not be their
// order; comments give their .mdp names, unless they are obsolete.
#include "app/io/tpr/input_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/io/tpr/free_energy.hpp"
#include "app/io/tpr/modules.hpp"
#include "app/io/tpr/pull.hpp"
#include "app/io/tpr/sampling.hpp"

namespace lockstep::tpr {
namespace {

/// If `isOn`, records that reading stopped at `feature`. Returns `isOn`; if true, the caller must read no
/// further.
bool stopIf(bool isOn, std::string_view feature, InputRecord& record) {
    if (isOn) {
        record.stoppedAt = feature;
    }
    return isOn;
}

void readRunControl(Decoder& in, InputRecord& record) {
    const int version = in.version();
    record.periodicity = readChoice<Periodicity>(in, "pbc");
    in.skipFlags(1);  // periodic-molecules: every term here takes the nearest image anyway.
    record.integrator = readChoice<Integrator>(in, "integrator");
    record.stepsOffset = in.offset();
    record.dynamics.steps = in.int64();
    record.dynamics.firstStep = in.int64();
    in.skipInts(1);  // simulation-part
    if (version >= 122 && in.flag()) {
        record.extras.omitIf(true, "multiple time stepping (mts = yes)");
        in.skipInts(std::int64_t{2} * in.count("time-step levels"));
    }
    in.skipReals(version >= 131 ? 1 : 0);  // mass-repartition-factor
    if (version >= 129) {
        const bool available = in.int32() != 0;
        const double temperature = in.real("ensemble-temperature");
        record.ensembleTemperature = available ? std::optional(temperature) : std::nullopt;
    }
}

void readIntervals(Decoder& in, InputRecord& record) {
    const int version = in.version();
    Intervals& intervals = record.dynamics.intervals;
    if (version < 139) {
        intervals.energy = in.int32();
    }
    if (version >= 81) {
        record.verletScheme = in.index(2, "cutoff-scheme") == (version >= 94 ? 0 : 1);
    }
    in.skipInts(1);
    record.list.lifetime = in.int32();
    in.skipInts(1);
    in.skipReals(1);  // rtpi
    intervals.momentumRemoval = in.int32();
    record.momentumRemoval = readChoice<MomentumRemoval>(in, "comm-mode");
    in.skipInts(version < 100 ? 3 : 2);  // nstcgsteep, nbfgscorr
    if (version < 139) {
        record.outputIntervalsOffset = in.offset();
        for (int* interval : {&intervals.log, &intervals.positions, &intervals.velocities, &intervals.forces,
                              &intervals.energyFile, &intervals.compressedPositions}) {
            *interval = in.int32();
        }
    }
    record.dynamics.startTime = in.float64("tinit");
    record.dynamics.timeStep = in.float64("dt");
    if (version < 139) {
        record.dynamics.compressedPrecision = in.real("compressed-x-precision");
    }
}

void readPairList(Decoder& in, InputRecord& record) {
    const int version = in.version();
    ListRequest& list = record.list;
    list.driftTolerance = version >= 81 ? in.real("verlet-buffer-tolerance") : 0;
    list.pressureTolerance = version >= 133 ? in.real("verlet-buffer-pressure-tolerance") : -1;
    list.radius = in.real("rlist");
    if (version < 108) {
        const double longRadius = in.real("rlistlong");
        record.extras.refuseIf(list.radius > 0 && (longRadius == 0 || longRadius > list.radius),
                               "twin-range cut-offs (rlistlong above rlist)");
    }
    in.skipInts(version >= 82 && version != 90 ? 1 : 0);
}

Modifier readModifier(Decoder& in, std::string_view option, bool verletScheme) {
    const Modifier modifier = in.version() >= 81 ? readChoice<Modifier>(in, option) : Modifier::None;
    if (modifier == Modifier::Default) {
        return verletScheme ? Modifier::PotentialShift : Modifier::None;
    }
    return modifier;
}

void readPairPotentials(Decoder& in, InputRecord& record) {
    record.coulombType = readChoice<CoulombType>(in, "coulombtype");
    record.coulombModifier = readModifier(in, "coulomb-modifier", record.verletScheme);
    in.skipReals(1);  // rcoulomb-switch
    record.coulombCutoff = in.real("rcoulomb");
    record.vdwType = readChoice<VdwType>(in, "vdwtype");
    record.vdwModifier = readModifier(in, "vdw-modifier", record.verletScheme);
    record.interactions.switchRadius = in.real("rvdw-switch");
    record.interactions.cutoff = in.real("rvdw");
    // The model lists the corrections in the file's order.
    record.interactions.dispersionCorrection = static_cast<DispersionCorrection>(in.index(5, "DispCorr"));
    record.permittivity = in.real("epsilon-r");
    record.continuumPermittivity = in.real("epsilon-rf");
    in.skipReals(1);  // table-extension
    if (in.version() < 113) {
        in.skipInts(2);
        in.skipReals(2);
        record.extras.refuseIf(in.int32() > 0, "implicit solvent (implicit-solvent = GBSA)");
        in.skipReals(6);
        in.skipInts(1);
    }
}

void readMesh(Decoder& in, InputRecord& record) {
    const int version = in.version();
    in.skipReals(version >= 81 ? 1 : 0);  // fourierspacing
    record.interactions.meshSize = {in.int32(), in.int32(), in.int32()};
    record.interactions.splineOrder = in.int32();
    record.interactions.ewaldTolerance = in.real("ewald-rtol");
    record.dispersionTolerance = version >= 93 ? in.real("ewald-rtol-lj") : 0;
    record.slabCorrection = in.index(2, "ewald-geometry") == 1;
    record.surfacePermittivity = in.real("epsilon-surface");
    in.skipFlags(version < 100 ? 1 : 0);
    record.dispersionIsGeometric = version < 93 || in.int32() == 0;
}

/// Reads a symmetric matrix.
void readTensor(Decoder& in, std::string_view option, Double3& diagonal, Double3& shear) {
    const std::vector<Double3> rows = in.vectors(3, option);
    diagonal = {rows[0].x, rows[1].y, rows[2].z};
    shear = {rows[1].x, rows[2].x, rows[2].y};
}

void readCoupling(Decoder& in, InputRecord& record) {
    const int version = in.version();
    record.dynamics.continuation = in.flag();
    record.thermostat = readChoice<Thermostat>(in, "tcoupl");
    in.skipFlags(version >= 79 ? 1 : 0);  // print-nose-hoover-chain-variables
    record.dynamics.intervals.thermostat = in.int32();
    record.barostat = readChoice<Barostat>(in, "pcoupl");
    record.boxCoupling = readChoice<BoxCoupling>(in, "pcoupltype");
    record.dynamics.intervals.barostat = in.int32();
    PressureCoupling& barostat = record.dynamics.barostat;
    barostat.time = in.real("tau-p");
    readTensor(in, "ref-p", barostat.pressure, barostat.shearPressure);
    readTensor(in, "compressibility", barostat.compressibility, barostat.shearCompressibility);
    record.referenceScaling = readChoice<ReferenceScaling>(in, "refcoord-scaling");
    const int centres = version >= 135 ? in.count("restraint centres") : 1;
    for (std::vector<Double3>& state : record.restraintCentres) {
        state = in.vectors(centres, "posres-com");
    }
    in.skipInts(version < 79 ? 1 : 0);
    in.skipReals(1);  // shake-tol
}

/// Reads the options of restraints, minimisers and constraint solvers. Those of restraints are skipped, as
/// the interaction lists show any in use. An input that asks for SHAKE gets LINCS at its most exact.
void readSolverOptions(Decoder& in, InputRecord& record) {
    in.skipInts(5);                           // disre, disre-weighting, nstdisreout, nstorireout, niter
    in.skipFlags(2);                          // disre-mixed, shake-sor
    in.skipReals(in.version() < 79 ? 5 : 4);  // disre-fc, disre-tau, orire-fc, orire-tau
    in.skipReals(3);                          // emstep, emtol, fcstep
    const bool usesLincs = in.int32() == 0;
    LincsSettings lincs{.order = in.int32()};
    in.skipReals(1);  // lincs-warnangle
    lincs.corrections = in.int32();
    in.skipReals(1);  // bd-fric
    if (usesLincs) {
        constexpr int kMost = 100;
        record.dynamics.lincs = {std::clamp(lincs.order, 0, kMost), std::clamp(lincs.corrections, 0, kMost)};
    }
}

void readSeedAndFlow(Decoder& in, InputRecord& record) {
    record.dynamics.seed = in.version() >= 97 ? in.int64() : in.int32();
    record.extras.omitIf(in.anyRealIsSet(9, "deform"), "box deformation (deform)");
    record.extras.omitIf(in.anyRealIsSet(1, "cos-acceleration"), "cosine acceleration (cos-acceleration)");
    in.skipInts(4);   // userint
    in.skipReals(4);  // userreal
}

void readInteractiveGroup(Decoder& in, InputRecord& record) {
    record.interactive = in.version() >= 99 && in.flag();
    if (record.interactive) {
        in.skipInts(in.count("interactive atoms"));
    }
}

void readGroupOptions(Decoder& in, InputRecord& record) {
    std::vector<CouplingGroup>& groups = record.dynamics.couplingGroups;
    groups.resize(in.index(kMostGroups + 1, "the number of coupling groups"));
    in.skipInts(1);  // nh-chain-length
    const int accelerated = in.version() < 123 || in.version() >= 126 ? in.count("acc-grps") : 0;
    const int frozen = in.count("freezegrps");
    record.energyGroups = in.count("energygrps");
    for (const auto field :
         {&CouplingGroup::degreesOfFreedom, &CouplingGroup::temperature, &CouplingGroup::time}) {
        for (CouplingGroup& group : groups) {
            group.*field = in.real("a coupling group's setting");
        }
    }
    for (int group = 0; group < frozen; ++group) {
        std::uint8_t& axes = record.frozenAxes.emplace_back();
        for (const unsigned axis : {1U, 2U, 4U}) {
            axes |= in.int32() != 0 ? axis : 0;
        }
    }
    record.dynamics.accelerations = in.vectors(accelerated, "accelerate");
    record.extras.refuseIf(in.anyIntIsSet(std::int64_t{record.energyGroups} * record.energyGroups),
                           "energy-group exclusions or tables (energygrp-excl, energygrp-table)");
    record.extras.omitIf(in.anyIntIsSet(std::ssize(groups)), "simulated annealing (annealing)");
    std::int64_t annealingPoints = 0;
    for (std::size_t group = 0; group < groups.size(); ++group) {
        annealingPoints += in.count("annealing points");
    }
    in.skipReals(2 * annealingPoints);
}

void readWalls(Decoder& in, InputRecord& record) {
    const int walls = in.int32();
    record.extras.refuseIf(walls > 0, fmt::format("walls (nwall = {})", walls));
    in.skipInts(3);   // wall-type, wall-atomtype
    in.skipReals(4);  // wall-r-linpot, wall-density, wall-ewald-zfac
}

}  // namespace

InputRecord readInputRecord(Decoder& in, int atoms) {
    InputRecord record;
    readRunControl(in, record);
    readIntervals(in, record);
    readPairList(in, record);
    readPairPotentials(in, record);
    readMesh(in, record);
    readCoupling(in, record);
    readFreeEnergy(in, record);
    skipEnsembles(in, record);
    readSolverOptions(in, record);
    readSeedAndFlow(in, record);
    if (stopIf(in.version() >= 77 && in.version() < 106 && in.flag(), "adaptive resolution (adress = yes)",
               record)) {
        return record;
    }
    readPull(in, atoms, record);
    skipAwh(in, record);
    skipRotation(in, record);
    readInteractiveGroup(in, record);
    readGroupOptions(in, record);
    readWalls(in, record);
    if (in.version() < 111) {
        readOldElectricField(in, record);
    }
    skipSwapping(in, record);
    if (stopIf(in.flag(), "QM/MM (QMMM = yes)", record)) {
        return record;
    }
    in.skipInts(2);
    in.skipReals(1);
    if (in.version() >= 111) {
        readModules(in, record);
    }
    return record;
}

}  // namespace lockstep::tpr
