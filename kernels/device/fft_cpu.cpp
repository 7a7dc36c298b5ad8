#include <fftw3.h>

#include <cstddef>
#include <mutex>

#include <vector>

#include "kernels/device/fft.hpp"

namespace lockstep {
namespace {

/// FFTW's planner is not thread-safe, and ranks may be threads.
std::mutex plannerMutex;

struct PlanDeleter {
    void operator()(fftwf_plan plan) const {
        const std::scoped_lock lock(plannerMutex);
        fftwf_destroy_plan(plan);
    }
};

using Plan = std::unique_ptr<fftwf_plan_s, PlanDeleter>;

fftwf_complex* forFftw(Complex* values) {
    return reinterpret_cast<fftwf_complex*>(values);
}

/// Transforms each yz plane, then the lines along x. Threads share out whole planes and bundles of lines,
/// each done by one serial plan, so their number cannot change a bit.
class CpuFft final : public Fft {
public:
    explicit CpuFft(Int3 size)
        : size_(size),
          modesZ_(size.z / 2 + 1),
          meshPlane_(size.y * size.z),
          spectrumPlane_(size.y * modesZ_) {
        // A measured plan would depend on timing, and planes need not start on a SIMD boundary.
        constexpr unsigned kFlags = FFTW_ESTIMATE | FFTW_UNALIGNED;
        std::vector<float> mesh(meshPlane_);
        std::vector<Complex> spectrum(static_cast<std::size_t>(size.x) * spectrumPlane_);
        fftwf_complex* modes = forFftw(spectrum.data());
        const auto planLines = [&](int direction) {
            return fftwf_plan_many_dft(1, &size_.x, modesZ_, modes, nullptr, spectrumPlane_, 1, modes,
                                       nullptr, spectrumPlane_, 1, direction, kFlags);
        };
        const std::scoped_lock lock(plannerMutex);
        planeForward_.reset(fftwf_plan_dft_r2c_2d(size.y, size.z, mesh.data(), modes, kFlags));
        planeBackward_.reset(fftwf_plan_dft_c2r_2d(size.y, size.z, modes, mesh.data(), kFlags));
        linesForward_.reset(planLines(FFTW_FORWARD));
        linesBackward_.reset(planLines(FFTW_BACKWARD));
    }

    void forward(float* mesh, Complex* spectrum) override {
#pragma omp parallel for
        for (std::ptrdiff_t x = 0; x < size_.x; ++x) {
            fftwf_execute_dft_r2c(planeForward_.get(), mesh + x * meshPlane_,
                                  forFftw(spectrum + x * spectrumPlane_));
        }
        transformLines(linesForward_, spectrum);
    }

    void backward(Complex* spectrum, float* mesh) override {
        transformLines(linesBackward_, spectrum);
#pragma omp parallel for
        for (std::ptrdiff_t x = 0; x < size_.x; ++x) {
            fftwf_execute_dft_c2r(planeBackward_.get(), forFftw(spectrum + x * spectrumPlane_),
                                  mesh + x * meshPlane_);
        }
    }

private:
    void transformLines(const Plan& plan, Complex* spectrum) const {
#pragma omp parallel for
        for (std::ptrdiff_t y = 0; y < size_.y; ++y) {
            fftwf_complex* lines = forFftw(spectrum + y * modesZ_);
            fftwf_execute_dft(plan.get(), lines, lines);
        }
    }

    Int3 size_;
    int modesZ_, meshPlane_, spectrumPlane_;
    Plan planeForward_, planeBackward_, linesForward_, linesBackward_;
};

}  // namespace

std::unique_ptr<Fft> planFftOnCpu(Int3 size) {
    return std::make_unique<CpuFft>(size);
}

}  // namespace lockstep
