#include "kernels/pme/mesh.hpp"

#include <algorithm>
#include <complex>

#include "kernels/device/launch.hpp"
#include "kernels/model/force_scale.hpp"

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

std::vector<float> splineModuli(const Interactions& interactions) {
    std::vector<float> moduli;
    withSplineOrder(interactions.splineOrder, [&]<int Order>() {
        for (int axis = 0; axis < 3; ++axis) {
            appendModuli<Order>(interactions.meshSize[axis], moduli);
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
            largest = std::max(largest, std::abs(atom.charge));
        }
    }
    const double atomsPerPoint = std::max(1.0, 1.0 * system.atoms() / product(system.interactions.meshSize));
    return scaleForRange(kHeadroom * largest * atomsPerPoint);
}

}  // namespace

Mesh::Mesh(const Stream& stream, const System& system)
    : stream_(stream), coulombFactor_(system.interactions.coulombFactor) {
    const Interactions& interactions = system.interactions;
    const Int3 size = interactions.meshSize;

    charges_ = Buffer<std::int32_t>(stream, product(size));
    values_ = Buffer<float>(stream, product(size));
    spectrum_ = Buffer<Complex>(stream, product(Int3{size.x, size.y, size.z / 2 + 1}));
    moduli_ = Buffer(stream, splineModuli(interactions));
    view_ = {.size = size,
             .order = interactions.splineOrder,

             .chargeScale = chooseChargeScale(system),
             .forceScale = chooseForceScale(system),
             .charges = charges_.data(),
             .values = values_.data()};
    solveMode_ = {.size = size,

                  .damping = static_cast<float>(square(kPi / interactions.beta())),

                  .moduli = moduli_.data(),
                  .spectrum = spectrum_.data()};
    fft_ = planFft(size, stream);
    setBox(system.box);
}

void Mesh::setBox(const Box& box) {
    view_.reciprocal = solveMode_.reciprocal = box.vectors.inverse().scaledToFloat(1);
    solveMode_.prefactor = static_cast<float>(coulombFactor_ / (kPi * box.volume()));
}

std::unique_ptr<MeshSource> Mesh::makeSource() const {
    if constexpr (kWithCuda) {
        if (stream_.onDevice()) {
            return makeMeshSourceOnGpu(view_, stream_);
        }
    }
    return makeMeshSourceOnCpu(view_);
}

void Mesh::solve(const StepContext& context) {
    launch(stream_, product(view_.size), TakeCharges{view_, context});
    fft_->forward(values_.data(), spectrum_.data());
    launchSumming(stream_, static_cast<int>(spectrum_.size()), solveMode_, context.sums());
    fft_->backward(spectrum_.data(), values_.data());
}

}  // namespace lockstep
