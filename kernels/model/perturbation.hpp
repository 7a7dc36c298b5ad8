// A free-energy input: a fixed mixture of the topology's states A and B.
#pragma once

#include <array>

#include "kernels/core/lambda.hpp"

namespace lockstep {

/// What keeps a pair finite while one of its atoms vanishes.
struct SoftCore {
    enum class Form { Beutler, Gapsys };
    Form form = Form::Beutler;

    // Beutler's: sc-alpha, sc-power, sc-sigma and sc-coul.
    double alpha = 0;
    int power = 1;
    double sigma = 0.3;
    bool softensCoulomb = false;

    // Gapsys's: the two scales of the linear point, and the sigma of pairs that have none.
    double lennardJonesScale = 0, coulombScale = 0, gapsysSigma = 0;
};

struct Perturbation {
    std::array<double, kLambdas> lambdas{};  ///< Each is the weight of state B.
    /// Which lambdas have a dH/dlambda term of their own. The others count as part of `Remainder`.
    std::array<bool, kLambdas> reportedApart{};
    SoftCore softCore;

    [[nodiscard]] double operator[](Lambda part) const { return lambdas[static_cast<int>(part)]; }
};

}  // namespace lockstep
