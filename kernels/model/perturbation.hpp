// A free-energy input: a mixture of the topology's states A and B.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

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

using LambdaValues = std::array<double, kLambdas>;

/// The way that the lambdas take from state A to state B, at an even pace.
struct LambdaPath {
    double start = 0;  ///< The share of the way that is behind at step 0.
    double perStep = 0;
    /// Evenly spaced points on the way. Without any, every lambda is the share of the way.
    std::vector<LambdaValues> states;

    [[nodiscard]] LambdaValues at(std::int64_t step) const;
};

struct Perturbation {
    LambdaValues lambdas{};  ///< At the input's first step. Each is the weight of state B.
    LambdaPath path;
    /// Which lambdas have a dH/dlambda term of their own. The others count as part of `Remainder`.
    std::array<bool, kLambdas> reportedApart{};
    SoftCore softCore;

    [[nodiscard]] bool changes() const { return path.perStep != 0; }
    [[nodiscard]] double operator[](Lambda part) const { return lambdas[static_cast<int>(part)]; }
};

}  // namespace lockstep
