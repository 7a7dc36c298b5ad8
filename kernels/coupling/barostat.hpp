#pragma once

#include <array>
#include <cstdint>

#include "kernels/coupling/coupling_state.hpp"
#include "kernels/model/system.hpp"

namespace lockstep {

/// One step's tensors, each as xx, yy, zz, xy, xz, yz.
struct Stress {
    std::array<double, 6> pressure{};  ///< bar
    std::array<double, 6> virial{};    ///< kJ/mol
};

/// The box and its pressure coupling. Positions are fractions of the box, so a barostat changes none of them.
/// Its state is a few numbers, which every rank computes identically on the host.
///
/// Berendsen and cell rescaling change the box right after the pressure is computed. Parrinello-Rahman takes
/// the pressure, scales the velocities in the next step, and changes the box after that.
class Barostat {
public:
    Barostat(const Dynamics& dynamics, const Box& box, const BarostatState& state);

    /// Rescales the box at the end of `step`, and returns what velocities must be multiplied by.
    Double3 rescale(std::int64_t step, const Stress& stress);

    // Parrinello-Rahman's three parts.
    void accelerate(const Stress& stress);
    /// The matrix that `drift` will multiply the box by, less the identity. It is also the drag on the atoms.
    [[nodiscard]] Triangle<double> strain() const;
    void drift();

    [[nodiscard]] const Box& box() const { return box_; }
    [[nodiscard]] const BarostatState& state() const { return state_; }
    /// What to add to the total energy for it to be conserved.
    [[nodiscard]] double energy() const;

private:
    /// Replaces the components that are coupled together by their mean.
    [[nodiscard]] Double3 averagedOverCoupledAxes(Double3 values) const;
    [[nodiscard]] Double3 noise(std::int64_t step) const;
    [[nodiscard]] Double3 inverseBoxMasses(Double3 compressibility) const;
    [[nodiscard]] bool isAnisotropic() const { return settings_.isotropy == Isotropy::None; }

    PressureCoupling settings_;
    std::int64_t seed_;
    double interval_;  ///< ps from one coupling to the next.
    Box box_;
    BarostatState state_;
};

}  // namespace lockstep
