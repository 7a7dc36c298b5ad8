// How the atoms move: the steps, the couplings, and how often things happen.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/core/box.hpp"
#include "kernels/model/lincs_settings.hpp"

namespace lockstep {

enum class IntegratorKind {
    LeapFrog,
    Langevin  ///< GROMACS's `sd`: leap-frog with friction and noise on every atom, and no other thermostat.
};

enum class ThermostatKind { VelocityRescale, Berendsen, NoseHoover };

struct CouplingGroup {
    double degreesOfFreedom = 0;
    double temperature = 0;
    double time = -1;  ///< ps; negative leaves the group uncoupled.
    std::string name = "System";
};

enum class BarostatKind { CellRescale, Berendsen, ParrinelloRahman };

/// Which axes a barostat scales together.
enum class Isotropy {
    Full,
    Semi,  ///< x and y, apart from z.
    None   ///< Each element of the box has a coupling of its own.
};

struct PressureCoupling {
    BarostatKind kind = BarostatKind::CellRescale;
    Isotropy isotropy = Isotropy::Full;
    double time = 1;          ///< ps
    Double3 pressure;         ///< bar
    Double3 compressibility;  ///< 1/bar
    double temperature = 0;   ///< Of the noise in cell rescaling.
    /// The elements xy, xz and yz of the same two, which count only without isotropy.
    Double3 shearPressure, shearCompressibility;
    Triangle<double> boxVelocity;  ///< Parrinello-Rahman's at the start, in nm/ps.

    /// Whether it can turn a rectangular box into a skewed one.
    [[nodiscard]] bool shears() const {
        return isotropy == Isotropy::None && shearCompressibility != Double3{};
    }
};

/// How many steps apart things happen; 0 is never.
struct Intervals {
    int energy = 100;
    int log = 0;
    int positions = 0;
    int velocities = 0;
    int forces = 0;
    int thermostat = 0;
    int momentumRemoval = 0;
    int barostat = 0;
    int energyFile = 0;
    int compressedPositions = 0;
};

struct Dynamics {
    IntegratorKind integrator = IntegratorKind::LeapFrog;
    std::int64_t firstStep = 0;
    std::int64_t steps = 0;  ///< -1 is unlimited.
    double startTime = 0;
    double timeStep = 0.002;
    bool continuation = true;  ///< If false, the state is constrained and its drift removed before step one.
    std::int64_t seed = 1;
    Intervals intervals;
    std::vector<CouplingGroup> couplingGroups;
    int momentumGroups = 1;
    ThermostatKind thermostat = ThermostatKind::VelocityRescale;
    PressureCoupling barostat;
    std::vector<Double3> accelerations;  ///< By acceleration group, in nm/ps^2; empty if all are zero.
    LincsSettings lincs;
    double compressedPrecision = 1000;  ///< Steps to the nm in a compressed trajectory.

    [[nodiscard]] double degreesOfFreedom() const;
    /// Whether the heat that enters the system is counted, so that there is a conserved energy.
    [[nodiscard]] bool countsHeat() const { return integrator != IntegratorKind::Langevin; }
    [[nodiscard]] double timeAt(std::int64_t step) const {
        return startTime + static_cast<double>(step) * timeStep;
    }
};

}  // namespace lockstep
