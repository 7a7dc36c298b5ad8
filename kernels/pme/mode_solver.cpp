#include "kernels/pme/mode_solver.hpp"

#include <algorithm>
#include <complex>

#include "kernels/device/launch.hpp"
#include "kernels/pme/aliases.hpp"
#include "kernels/pme/grids.hpp"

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

template <class Transform>
void solveModes(const Stream& stream, SolveMode<Transform> work, const StepContext& context) {
    if (work.spectrum != nullptr) {
        work.lambda = context.lambdas[Transform::kLambda];
        work.lambdaChange = context.lambdas.changeOf(Transform::kLambda);
        launchSumming(stream, work.modes.count(), work, context.sums());
    }
}

}  // namespace

ModeSolver::ModeSolver(const Stream& stream, const System& system, const Geometry* geometry, MeshBlock modes,
                       const std::vector<int>& order, std::span<Complex* const> spectra)
    : stream_(stream),
      order_(stream, order),
      modes_{modes, system.interactions.meshSize, geometry, order_.data()},
      moduli_(stream, splineModuli(system.interactions)) {
    const std::vector<GridKind> grids = gridsOf(system);
    const auto spectrumOf = [&](GridKind kind) {
        const auto found = std::ranges::find(grids, kind);
        return found != grids.end() ? spectra[found - grids.begin()] : nullptr;
    };
    prepare(coulomb_, system.interactions, spectrumOf(GridKind::Charge), spectrumOf(GridKind::ChargeChange));
    prepare(dispersion_, system.interactions, spectrumOf(GridKind::Dispersion),
            spectrumOf(GridKind::DispersionChange));
    followBox();
    stream_.synchronize();
}

template <class Transform>
void ModeSolver::prepare(Part<Transform>& part, const Interactions& interactions, Complex* spectrum,
                         Complex* changeSpectrum) {
    if (spectrum != nullptr) {
        part.influences.reserve(stream_, modes_.count());
        part.work = {modes_, Transform(interactions), part.influences.data(), spectrum, changeSpectrum};
    }
}

template <class Transform>
void ModeSolver::tabulate(const Part<Transform>& part) const {
    if (part.work.spectrum != nullptr) {
        launch(stream_, modes_.count(),
               TabulateInfluence<Transform>{modes_, part.work.transform, moduli_.data(),
                                            part.influences.data()});
    }
}

void ModeSolver::followBox() const {
    tabulate(coulomb_);
    tabulate(dispersion_);
}

void ModeSolver::solve(const StepContext& context) const {
    solveModes(stream_, coulomb_.work, context);
    solveModes(stream_, dispersion_.work, context);
}

}  // namespace lockstep
