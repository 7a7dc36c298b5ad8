#include "kernels/pme/mode_solver.hpp"

#include <algorithm>
#include <complex>

#include "kernels/device/launch.hpp"
#include "kernels/pme/aliases.hpp"

namespace lockstep {

namespace {

template <int Order>
void appendModuli(int points, std::vector<float>& moduli) {
    const Spline<Order, double> spline(0);
    const auto modulus = [&](int mode) {
        std::complex<double> sum;
        for (int point = 0; point < Order; ++point) {
            sum += spline.weights[point] * std::polar(1.0, 2 * kPi * mode * point / points);
        }
        return std::norm(sum);
    };
    for (int mode = 0; mode < points; ++mode) {
        // A spline of odd order vanishes at the Nyquist mode, which takes the value on either side of it.
        const bool vanishes = Order % 2 == 1 && 2 * mode == points;
        moduli.push_back(static_cast<float>(modulus(vanishes ? mode - 1 : mode)));
    }
}

void appendLeastSquaresModuli(int order, int points, std::vector<float>& moduli) {
    for (int mode = 0; mode < points; ++mode) {
        const double cycles = static_cast<double>(std::min(mode, points - mode)) / points;
        moduli.push_back(static_cast<float>(leastSquaresModulus(order, cycles)));
    }
}

std::vector<float> splineModuli(const Interactions& interactions) {
    std::vector<float> moduli;
    withSplineOrder(interactions.splineOrder, [&]<int Order>() {
        for (int axis = 0; axis < 3; ++axis) {
            if (interactions.compactScreening) {
                appendLeastSquaresModuli(Order, interactions.meshSize[axis], moduli);
            } else {
                appendModuli<Order>(interactions.meshSize[axis], moduli);
            }
        }
    });
    return moduli;
}

}  // namespace

ModeSolver::ModeSolver(const Stream& stream, const System& system, MeshBlock modes,
                       std::span<Complex* const> spectra)
    : stream_(stream),
      moduli_(stream, splineModuli(system.interactions)),
      influences_(stream, modes.count()),
      coulombFactor_(system.interactions.coulombFactor),
      work_{
          .modes = {modes, system.interactions.meshSize, {}, ScreeningTransform<float>(system.interactions)},
          .influences = influences_.data(),
          .spectrum = spectra[0]} {
    if (spectra.size() > 1) {
        work_.changeSpectrum = spectra[1];
        work_.lambda = static_cast<float>((*system.perturbation)[Lambda::Coulomb]);
    }
    setBox(system.box);
}

void ModeSolver::setBox(const Box& box) {
    Modes& modes = work_.modes;
    modes.reciprocal = reciprocalOf(box);
    const auto prefactor = static_cast<float>(coulombFactor_ / (kPi * box.volume()));
    launch(stream_, modes.count(), TabulateInfluence{modes, prefactor, moduli_.data(), influences_.data()});
    stream_.synchronize();  // A captured graph is launched in another stream.
}

void ModeSolver::solve(const StepContext& context) const {
    launchSumming(stream_, work_.modes.count(), work_, context.sums());
}

}  // namespace lockstep
