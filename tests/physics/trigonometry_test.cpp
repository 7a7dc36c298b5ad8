#include "kernels/bonded/trigonometry.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

namespace lockstep::test {
namespace {

TEST_CASE("The bonded terms' trigonometry is as accurate as it says", "[forces][cpu]") {
    double worst = 0;
    for (int step = -100'000; step <= 100'000; ++step) {
        const auto angle = static_cast<float>(step * 3e-4);
        const auto [cosine, sine] = cosineAndSine(angle);
        const float x = 3 * cosine;
        const float y = 3 * sine;
        worst = std::max({worst, std::abs(cosine - std::cos(double{angle})),
                          std::abs(sine - std::sin(double{angle})),
                          std::abs(arcTangent(y, x) - std::atan2(double{y}, double{x}))});
    }
    CHECK(worst < 4e-7);
    CHECK(arcTangent(0.0F, 0.0F) == 0);
    CHECK(arcTangent(0.0F, -1.0F) == static_cast<float>(kPi));
}

}  // namespace
}  // namespace lockstep::test
