#include "kernels/pme/mesh.hpp"

#include <algorithm>
#include <complex>

#include "kernels/device/launch.hpp"
#include "kernels/model/force_scale.hpp"
#include "kernels/pme/aliases.hpp"
#include "kernels/pme/fused_solve.hpp"
#include "kernels/pme/perturbed_source.hpp"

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

/// Leaves a mesh point room for far more of the largest charge than can crowd around it.
float chooseChargeScale(const System& system) {
    constexpr double kHeadroom = 64;
    double largest = 1;
    for (const MoleculeType& molecule : system.topology.moleculeTypes) {
        for (const Atom& atom : molecule.atoms) {
            largest = std::max({largest, std::abs(atom.charge), std::abs(atom.in(EndState::B).charge)});
        }
    }
    const double atomsPerPoint = std::max(1.0, 1.0 * system.atoms() / product(system.interactions.meshSize));
    return scaleForRange(kHeadroom * largest * atomsPerPoint);
}

}  // namespace

Mesh::Grid::Grid(const Stream& stream, const System& system) {
    const Int3 size = system.interactions.meshSize;
    charges = Buffer<std::int32_t>(stream, product(size));
    values = Buffer<float>(stream, product(size));
    spectrum = Buffer<Complex>(stream, product(Int3{size.x, size.y, size.z / 2 + 1}));
    view = {.size = size,
            .order = system.interactions.splineOrder,
            .chargeScale = chooseChargeScale(system),
            .forceScale = chooseForceScale(system),
            .charges = charges.data(),
            .values = values.data()};
}

Mesh::Mesh(const Stream& stream, const System& system)
    : stream_(stream),
      moduli_(stream, splineModuli(system.interactions)),
      coulombFactor_(system.interactions.coulombFactor) {
    const Modes modes{.size = system.interactions.meshSize,
                      .screening = ScreeningTransform<float>(system.interactions)};
    influences_ = Buffer<float>(stream, modes.count());
    solveMode_ = {.modes = modes,
                  .influences = influences_.data(),
                  .spectrum = grids_.emplace_back(stream, system).spectrum.data()};
    if (system.topology.hasPerturbedCharges()) {
        solveMode_.changeSpectrum = grids_.emplace_back(stream, system).spectrum.data();
        solveMode_.lambda = static_cast<float>((*system.perturbation)[Lambda::Coulomb]);
    }
    bool fuses = false;
    if constexpr (kWithCuda) {
        fuses = stream.onDevice() && grids_.size() == 1 && canFuseSolve(modes.size);
    }
    fft_ = fuses ? nullptr : planFft(modes.size, stream);
    setBox(system.box);
}

void Mesh::setBox(const Box& box) {
    Modes& modes = solveMode_.modes;
    modes.reciprocal = box.vectors.inverse().scaledToFloat(1);
    const auto prefactor = static_cast<float>(coulombFactor_ / (kPi * box.volume()));
    launch(stream_, modes.count(), TabulateInfluence{modes, prefactor, moduli_.data(), influences_.data()});
    stream_.synchronize();  // A recorded step follows another stream.
}

std::unique_ptr<MeshSource> Mesh::makeSource(const Grid& grid) const {
    if constexpr (kWithCuda) {
        if (stream_.onDevice()) {
            return makeMeshSourceOnGpu(grid.view, stream_);
        }
    }
    return makeMeshSourceOnCpu(grid.view);
}

std::unique_ptr<MeshSource> Mesh::makeSource() const {
    if (grids_.size() == 1) {
        return makeSource(grids_[0]);
    }
    return std::make_unique<PerturbedSource>(stream_, makeSource(grids_[0]), makeSource(grids_[0]),
                                             makeSource(grids_[1]));
}

void Mesh::solve(const StepContext& context) {
    if constexpr (kWithCuda) {
        if (!fft_) {
            solveFused(stream_, grids_[0].view, solveMode_, context);
            return;
        }
    }
    for (const Grid& grid : grids_) {
        launch(stream_, product(grid.view.size), TakeCharges{grid.view, context});
        fft_->forward(grid.values.data(), grid.spectrum.data());
    }
    launchSumming(stream_, solveMode_.modes.count(), solveMode_, context.sums());
    for (const Grid& grid : grids_) {
        fft_->backward(grid.spectrum.data(), grid.values.data());
    }
}

}  // namespace lockstep
