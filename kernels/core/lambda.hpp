#pragma once

#include <array>

#include "kernels/core/host_device.hpp"

namespace lockstep {

/// The parts of a free-energy change, each with a lambda of its own, in GROMACS's order.
enum class Lambda { Remainder, Mass, Coulomb, LennardJones, Bonded, Restraint, Count };
constexpr int kLambdas = static_cast<int>(Lambda::Count);

/// The lambdas of one step. Each is the weight of state B.
struct Lambdas {
    std::array<float, kLambdas> values{};
    /// Since the input's first step, for which masses, lengths and other parameters are mixed in advance.
    std::array<float, kLambdas> changes{};

    [[nodiscard]] LOCKSTEP_HD float operator[](Lambda part) const { return values[static_cast<int>(part)]; }
    [[nodiscard]] LOCKSTEP_HD float changeOf(Lambda part) const { return changes[static_cast<int>(part)]; }
};

/// The two ends of the change, at lambda 0 and 1. An input without free energy is in state A.
enum class EndState { A, B };

template <class Real>
LOCKSTEP_HD Real weightOf(EndState state, Real lambda) {
    return state == EndState::B ? lambda : 1 - lambda;
}

/// The derivative of `weightOf` by lambda.
template <class Real>
LOCKSTEP_HD Real weightDerivativeOf(EndState state) {
    return state == EndState::B ? 1 : -1;
}

}  // namespace lockstep
