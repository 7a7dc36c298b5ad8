// The multiple-choice .mdp options. Values are the file's, and spellings are those of `gmx dump`.
#pragma once

#include <array>
#include <string_view>

#include "app/io/tpr/decoder.hpp"

namespace lockstep::tpr {

// Each enum names only the values that the reader tells apart; `kSpellings` covers them all.
enum class Periodicity { Xyz };
enum class Integrator { LeapFrog = 0, Langevin = 9, VelocityVerlet = 10, AveragedVelocityVerlet = 11 };
enum class MomentumRemoval { Linear, Angular, None, LinearWithCorrection };
enum class CoulombType { Cutoff = 0, ReactionField = 1, Pme = 3, ReactionFieldZero = 16 };
enum class VdwType { Cutoff = 0, Pme = 5 };
enum class Modifier { Default, PotentialShift, None, PotentialSwitch, ExactCutoff, ForceSwitch };
enum class Thermostat { None = 0, Berendsen = 1, NoseHoover = 2, Yes = 3, VelocityRescale = 6 };
enum class Barostat { None, Berendsen, ParrinelloRahman, Yes, Mttk, CellRescale };
enum class BoxCoupling { Isotropic, SemiIsotropic, Anisotropic, SurfaceTension };
enum class ReferenceScaling { No, All, CentreOfMass };
enum class FreeEnergy { No, Yes, Static };
enum class PullType { Umbrella = 0, ConstantForce = 2, FlatBottom = 3, FlatBottomHigh = 4, External = 5 };
enum class PullShape { Distance, Direction, Cylinder, PeriodicDirection };

template <class Choice>
inline constexpr std::array<std::string_view, 0> kSpellings{};

template <>
inline constexpr auto kSpellings<Periodicity> = std::to_array<std::string_view>({"xyz", "no", "xy", "screw"});

template <>
inline constexpr auto kSpellings<Integrator> = std::to_array<std::string_view>(
    {"md", "steep", "cg", "bd", "sd2", "nm", "l-bfgs", "tpi", "tpic", "sd", "md-vv", "md-vv-avek", "mimic"});

template <>
inline constexpr auto kSpellings<MomentumRemoval> =
    std::to_array<std::string_view>({"Linear", "Angular", "None", "Linear-acceleration-correction"});

template <>
inline constexpr auto kSpellings<CoulombType> = std::to_array<std::string_view>(
    {"Cut-off", "Reaction-Field", "Generalized-Reaction-Field", "PME", "Ewald", "P3M-AD", "Poisson", "Switch",
     "Shift", "User", "obsolete", "obsolete", "obsolete", "PME-User", "PME-Switch", "PME-User-Switch",
     "Reaction-Field-zero", "FMM"});

template <>
inline constexpr auto kSpellings<VdwType> =
    std::to_array<std::string_view>({"Cut-off", "Switch", "Shift", "User", "obsolete", "PME"});

template <>
inline constexpr auto kSpellings<Modifier> =
    std::to_array<std::string_view>({"Potential-shift-Verlet", "Potential-shift", "None", "Potential-switch",
                                     "Exact-cutoff", "Force-switch"});

template <>
inline constexpr auto kSpellings<Thermostat> = std::to_array<std::string_view>(
    {"No", "Berendsen", "Nose-Hoover", "Berendsen", "Andersen", "Andersen-massive", "V-rescale"});

template <>
inline constexpr auto kSpellings<Barostat> = std::to_array<std::string_view>(
    {"No", "Berendsen", "Parrinello-Rahman", "Berendsen", "MTTK", "C-rescale"});

template <>
inline constexpr auto kSpellings<BoxCoupling> =
    std::to_array<std::string_view>({"Isotropic", "Semiisotropic", "Anisotropic", "Surface-Tension"});

template <>
inline constexpr auto kSpellings<ReferenceScaling> = std::to_array<std::string_view>({"No", "All", "COM"});

template <>
inline constexpr auto kSpellings<FreeEnergy> =
    std::to_array<std::string_view>({"no", "yes", "static", "slow-growth", "expanded"});

template <>
inline constexpr auto kSpellings<PullType> = std::to_array<std::string_view>(
    {"umbrella", "constraint", "constant-force", "flat-bottom", "flat-bottom-high", "external-potential"});

template <>
inline constexpr auto kSpellings<PullShape> = std::to_array<std::string_view>(
    {"distance", "direction", "cylinder", "direction-periodic", "direction-relative", "angle", "dihedral",
     "angle-axis", "transformation"});

template <class Choice>
Choice readChoice(Decoder& in, std::string_view option) {
    return static_cast<Choice>(in.index(std::ssize(kSpellings<Choice>), option));
}

template <class Choice>
constexpr std::string_view spell(Choice choice) {
    return kSpellings<Choice>[static_cast<int>(choice)];
}

}  // namespace lockstep::tpr
