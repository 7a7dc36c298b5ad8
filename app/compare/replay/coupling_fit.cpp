#include "app/compare/replay/coupling_fit.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep::compare {
namespace {

using Column = std::vector<double>;

double inner(const Column& a, const Column& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void addMultiple(double factor, const Column& from, Column& to) {
    std::ranges::transform(from, to, to.begin(), [&](double a, double b) { return b + factor * a; });
}

/// The components of the velocities of `a` less those of `b`, without virtual sites.
Column velocityDifferences(const Snapshot& a, const Snapshot& b, const std::vector<double>& masses) {
    Column differences;
    differences.reserve(3 * masses.size());
    for (std::size_t atom = 0; atom < masses.size(); ++atom) {
        if (masses[atom] > 0) {
            const Double3 difference = a.velocities[atom].as<double>() - b.velocities[atom].as<double>();
            differences.insert(differences.end(), {difference.x, difference.y, difference.z});
        }
    }
    return differences;
}

/// How the last velocities respond to the factors, as orthonormal responses (modified Gram-Schmidt) with the
/// change of the factors that causes each.
class LinearResponse {
public:
    void add(Column response, Column cause) {
        for (std::size_t known = 0; known < responses_.size(); ++known) {
            const double overlap = inner(responses_[known], response);
            addMultiple(-overlap, responses_[known], response);
            addMultiple(-overlap, causes_[known], cause);
        }
        if (const double norm = std::sqrt(inner(response, response)); norm > 0) {
            for (Column* column : {&response, &cause}) {
                std::ranges::transform(*column, column->begin(), [&](double value) { return value / norm; });
            }
            responses_.push_back(std::move(response));
            causes_.push_back(std::move(cause));
        }
    }

    /// Changes `factors` so as to remove as much of `missing` as possible. Returns the square of that part.
    double remove(const Column& missing, CouplingFactors& factors) const {
        double removed = 0;
        for (std::size_t known = 0; known < responses_.size(); ++known) {
            const double overlap = inner(responses_[known], missing);
            addMultiple(overlap, causes_[known], factors);
            removed += square(overlap);
        }
        return removed;
    }

private:
    std::vector<Column> responses_, causes_;
};

LinearResponse measureResponse(const Replayer& replayer, const CouplingFit& around,
                               const std::vector<double>& masses, double timesUsual) {
    LinearResponse response;
    for (std::size_t index = 0; index < around.factors.size(); ++index) {
        Column cause(around.factors.size());
        cause[index] = timesUsual * replayer.events().factors[index].usualSize();
        CouplingFactors changed = around.factors;
        changed[index] += cause[index];
        response.add(velocityDifferences(replayer.replayChanged(changed, index), around.end, masses),
                     std::move(cause));
    }
    return response;
}

CouplingFit fitFrom(CouplingFactors guess, double timesUsual, Replayer& replayer, const Snapshot& target,
                    const std::vector<double>& masses) {
    constexpr int kMostIterations = 8;
    constexpr double kLeastGain = 0.05;      // The share of the squared gap that is worth another replay.
    constexpr double kMostTimesUsual = 200;  // No coupling goes that far, and the replay might not be stable.
    CouplingFit fit{guess, replayer.replayAndKeep(guess)};
    const LinearResponse response = measureResponse(replayer, fit, masses, timesUsual);
    Column missing = velocityDifferences(target, fit.end, masses);
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
        if (response.remove(missing, guess) <= kLeastGain * inner(missing, missing)) {
            break;
        }
        for (std::size_t index = 0; index < guess.size(); ++index) {
            const double most = kMostTimesUsual * replayer.events().factors[index].usualSize();
            guess[index] = std::clamp(guess[index], -most, most);
        }
        Snapshot end = replayer.replay(guess);
        Column left = velocityDifferences(target, end, masses);
        if (inner(left, left) >= inner(missing, missing)) {
            break;
        }
        fit = {guess, std::move(end)};
        missing = std::move(left);
    }
    return fit;
}

}  // namespace

CouplingFit fitCouplings(Replayer& replayer, const Snapshot& target, const std::vector<double>& masses) {
    return fitFrom(replayer.firstGuess(), 1, replayer, target, masses);
}

CouplingFit refitCouplings(Replayer& replayer, const Snapshot& target, const std::vector<double>& masses,
                           const CouplingFit& fit) {
    constexpr double kTimesUsual = 20;
    return fit.factors.empty() ? fit : fitFrom(fit.factors, kTimesUsual, replayer, target, masses);
}

}  // namespace lockstep::compare
