#include "kernels/pme/error_model.hpp"

#include "kernels/pme/aliases.hpp"
#include "kernels/pme/screening_transform.hpp"

namespace lockstep {
namespace {

/// The number of evenly spread waves that represent a mesh's modes along each axis.
constexpr int kSamples = 16;

/// One of those waves along one axis. The arrays hold it and its two nearest aliases.
struct AxisWave {
    std::array<double, 3> cycles{};  ///< Per spacing.
    std::array<double, 3> response{};
    double modulus = 0;
};

std::array<AxisWave, kSamples> sampleAxis(const Interactions& interactions) {
    const int order = interactions.splineOrder;
    std::array<AxisWave, kSamples> waves;
    for (int sample = 0; sample < kSamples; ++sample) {
        const double cycles = (sample + 0.5) / kSamples - 0.5;
        AxisWave& wave = waves[sample];
        wave.cycles = {cycles, cycles - 1, cycles + 1};
        std::ranges::transform(wave.cycles, wave.response.begin(),
                               [&](double alias) { return splineResponse(order, alias); });
        wave.modulus = interactions.compactScreening ? leastSquaresModulus(order, cycles)
                                                     : square(sumOverAliases(order, cycles, 1));
    }
    return waves;
}

/// The squared error of the force between two unit charges, integrated over their separation. It comes from
/// aliasing: each mode takes charge from all its aliases, and acts through all of them.
double squaredMeshError(const Interactions& interactions, const Box& box) {
    const ScreeningTransform<double> screening(interactions);
    const Triangle<double> reciprocal = box.vectors.inverse();
    const Double3 points = interactions.meshSize.as<double>();
    const auto errorOfMode = [&](const AxisWave& x, const AxisWave& y, const AxisWave& z) {
        double influence = 0;
        double spread = 0;
        double gathered = 0;
        double overlap = 0;
        double exact = 0;
        for (int alias = 0; alias < 27; ++alias) {
            const Int3 at{alias / 9, alias / 3 % 3, alias % 3};
            const double waveSquared = squaredLength(
                reciprocal.timesColumn(timesEach({x.cycles[at.x], y.cycles[at.y], z.cycles[at.z]}, points)));
            const double weight = square(x.response[at.x] * y.response[at.y] * z.response[at.z]);
            const double share = screening.at(waveSquared);
            if (alias == 0) {
                influence = share / (waveSquared * x.modulus * y.modulus * z.modulus);
            }
            spread += weight;
            gathered += weight * waveSquared;
            overlap += weight * share;
            exact += square(share) / waveSquared;
        }
        return 4 * (square(influence) * spread * gathered - 2 * influence * overlap + exact);
    };

    const std::array<AxisWave, kSamples> waves = sampleAxis(interactions);
    double sum = 0;
    for (const AxisWave& x : waves) {
        for (const AxisWave& y : waves) {
            // Opposite waves contribute alike.
            for (int z = 0; z < kSamples / 2; ++z) {
                sum += 2 * errorOfMode(x, y, waves[z]);
            }
        }
    }
    return std::max(sum, 0.0) * product(points * (1.0 / kSamples)) / box.volume();
}

/// The same for what a Gaussian leaves beyond the cut-off (Kolafa and Perram 1992).
double squaredCutoffError(const Interactions& interactions) {
    const double cutoff = interactions.cutoff;
    return interactions.compactScreening ? 0
                                         : 4 * std::exp(-2 * square(interactions.beta() * cutoff)) / cutoff;
}

}  // namespace

double estimateForceError(const Interactions& interactions, const Box& box) {
    return std::sqrt(squaredMeshError(interactions, box) + squaredCutoffError(interactions));
}

}  // namespace lockstep
