#pragma once

namespace lockstep {

/// The parts of a free-energy change, each with a lambda of its own, in GROMACS's order.
enum class Lambda { Remainder, Mass, Coulomb, LennardJones, Bonded, Restraint, Count };
constexpr int kLambdas = static_cast<int>(Lambda::Count);

}  // namespace lockstep
