#include <catch2/generators/catch_generators.hpp>
#include <random>
#include <sstream>

#include "app/compare/deviation.hpp"
#include "app/io/trr.hpp"
#include "app/io/xtc.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::compare {
namespace {

/// Atoms in chains of five, in a skewed box.
Snapshot chains(int atoms) {
    std::mt19937 random(atoms);
    Snapshot snapshot{.step = 7, .box = {{30, 10, 28, -10, 14, 24}}};
    for (Position position; std::ssize(snapshot.positions) < atoms; snapshot.positions.push_back(position)) {
        const unsigned shift = snapshot.positions.size() % 5 == 0 ? 0 : 9;
        position.x += random() >> shift;
        position.y += random() >> shift;
        position.z += random() >> shift;
    }
    return snapshot;
}

TrajectoryFrame firstFrameOf(const std::string& bytes) {
    std::istringstream stream(bytes);
    return *TrajectoryReader(stream, "test").next();
}

TEST_CASE("What is packed comes back, at any size and precision") {
    const Snapshot snapshot = chains(GENERATE(1, 9, 10, 333));
    const double precision = GENERATE(10.0, 1e3, 1e4, 1e6);
    const TrajectoryFrame plain = firstFrameOf(encodeTrrFrame(snapshot, 0.5, 0, {.positions = true}));
    const TrajectoryFrame packed = firstFrameOf(encodeXtcFrame(snapshot, 0.5, precision, {}));
    CHECK(packed.step == 7);
    CHECK(packed.time == 0.5);
    const FrameGap gap = *FrameGap::between(plain, packed);
    CHECK(gap.differsIn == nullptr);
    CHECK(gap.largest < 1 / precision + 1e-5);
}

TEST_CASE("A damaged frame is refused or read, and nothing else") {
    const Snapshot snapshot = chains(40);
    const std::string whole = GENERATE_REF(encodeTrrFrame(snapshot, 0, 0, {.positions = true}),
                                           encodeXtcFrame(snapshot, 0, 1000, {}));
    for (std::size_t index = 0; index < whole.size(); ++index) {
        CHECK_THROWS_AS(firstFrameOf(whole.substr(0, index)), Error);
        for (const char byte : {'\x00', '\x7f', '\x80', '\xff'}) {
            std::string damaged = whole;
            damaged[index] = byte;
            try {
                const TrajectoryFrame frame = firstFrameOf(damaged);
                CHECK((frame.positions.empty() || std::ssize(frame.positions) == frame.atoms));
            } catch (const Error& error) {
                CHECK(error.code() == ExitCode::BadInput);
            }
        }
    }
}

TEST_CASE("Distances are to the nearest image in a skewed box") {
    const TrajectoryFrame a{
        .atoms = 1, .box = {{{4, 0, 0}, {2, 3, 0}, {-2, 1, 3}}}, .positions = {{0, 0, 0}}};
    TrajectoryFrame b = a;
    b.positions = {a.box[0] * 2 - a.box[1] + a.box[2] * 3};
    CHECK(FrameGap::between(a, b)->differsIn == nullptr);
    b.positions = {{1.875, 1.25, 0}};  // Nearer to b than to the origin, though within half of each edge.
    CHECK(FrameGap::between(a, b)->largest == length(Double3{0.125, 1.75, 0}));
}

TEST_CASE("A control tells chaos from a fault, until it saturates") {
    const auto verdictOn = [](const std::vector<std::pair<double, double>>& growth) {
        const auto gapOf = [](double rms) {
            return FrameGap{true, rms, rms, 1e-6, rms > 0 ? "positions" : nullptr};
        };
        std::vector<Deviation> deviations;
        deviations.reserve(growth.size());
        for (const auto& [rms, control] : growth) {
            deviations.push_back({std::ssize(deviations), 0, gapOf(rms), gapOf(control)});
        }
        return judge(deviations).verdict;
    };
    CHECK(verdictOn({{0, 0}, {3e-6, 1e-6}, {1e-3, 2e-4}, {0.3, 0.2}}) == Verdict::Pass);
    CHECK(verdictOn({{0, 0}, {1e-4, 1e-6}, {1e-2, 2e-4}, {0.3, 0.2}}) == Verdict::Fail);
    CHECK(verdictOn({{0, 0}, {1e-7, 0}}) == Verdict::Fail);
    CHECK(verdictOn({{0, 0}, {0.3, 0.2}}) == Verdict::Unavailable);
}

}  // namespace
}  // namespace lockstep::compare
