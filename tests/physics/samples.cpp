#include "tests/physics/samples.hpp"

#include "app/io/tpr/tpr.hpp"
#include "app/systems/builtin.hpp"
#include "kernels/pme/tuning.hpp"
#include "tests/input/fixtures.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// Tilts the box, and the atoms with it.
System sheared(System system) {
    const Triangle<double> toFractions = system.box.vectors.inverse();
    Triangle<double>& vectors = system.box.vectors;
    vectors.yx = 0.2 * vectors.xx;
    vectors.zx = -0.15 * vectors.xx;
    vectors.zy = 0.1 * vectors.yy;
    for (Double3& position : system.positions) {
        position = vectors.rowTimes(toFractions.rowTimes(position));
    }
    return system;
}

}  // namespace

System loadFixture(const std::string& name) {
    return readTpr(fixture(name)).system;
}

System charmmLike() {
    System system = loadFixture("polymer");
    Interactions& interactions = system.interactions;
    interactions.cutoff = 1.2;
    interactions.switchRadius = 1;
    interactions.lennardJonesSwitch = Switch::Force;
    interactions.shiftLennardJones = false;
    interactions.meshSize = {24, 24, 24};
    Topology& topology = system.topology;
    const int hydrogen = topology.moleculeTypes[topology.blocks[1].type].atoms[1].type;
    for (int type = 0; type < topology.atomTypes; ++type) {
        topology.lennardJonesTable[hydrogen * topology.atomTypes + type] =
            topology.lennardJonesTable[type * topology.atomTypes + hydrogen] =
                topology.lennardJones(type, type).c6 > 0 && type != hydrogen ? LennardJones{4.4e-5, 1.4e-9}
                                                                             : LennardJones{};
    }
    return system;
}

System tuned(System system) {
    const std::optional<TunedSplit> split = tuneSplit(system);
    REQUIRE(split);
    system.interactions = split.value_or(TunedSplit{}).appliedTo(system.interactions);
    return system;
}

System liquidArgon(int atoms) {
    System system = buildSystem("argon", atoms, 1);
    system.dynamics.steps = 400;
    system = atFrame(system, run(system, Side::Host).frames.back());
    system.dynamics.continuation = true;
    system.dynamics.intervals.thermostat = system.dynamics.intervals.momentumRemoval = 0;
    return system;
}

const std::vector<Sample>& everyGeometry() {
    static const std::vector<Sample> samples = [] {
        const System argon = liquidArgon(1000);
        const std::vector<Sample> roomy{{"argon", argon},
                                        {"triclinic argon", sheared(argon)},
                                        {"polymer", loadFixture("polymer")},
                                        {"triclinic polymer", loadFixture("polymer-triclinic")}};
        std::vector<Sample> all = roomy;
        for (Sample sample : roomy) {
            sample.name += " at twice the cut-off";
            sample.system.interactions.cutoff = sample.system.box.smallestHeight() / 2;
            all.push_back(sample);
            if (!sample.system.box.isRectangular()) {
                sample.name += " between images";
                sample.system.interactions.cutoff = 0.999 * sample.system.box.longestCutoff();
                all.push_back(sample);
            }
        }
        return all;
    }();
    return samples;
}

System atFrame(System system, const Snapshot& frame) {
    system.box = frame.box;
    for (int atom = 0; atom < system.atoms(); ++atom) {
        system.positions[atom] = frame.box.toPoint(frame.positions[atom]);
        system.velocities[atom] = frame.velocities[atom].as<double>();
    }
    return system;
}

}  // namespace lockstep::test
