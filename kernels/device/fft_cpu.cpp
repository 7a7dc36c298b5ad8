#include <fftw3.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <mutex>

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

/// One thread's two arrays, each with room for a plane of the spectrum or of the mesh. FFTW's vector code is
/// up to three times faster from one aligned array to another than within the whole spectrum.
class Scratch {
public:
    explicit Scratch(Int3 size)
        : count_(static_cast<std::size_t>(std::max(size.x, size.y)) * (size.z / 2 + 1)) {}

    [[nodiscard]] fftwf_complex* first() const { return first_.get(); }
    [[nodiscard]] fftwf_complex* second() const { return second_.get(); }
    [[nodiscard]] float* firstAsReal() const { return first_.get()[0]; }

private:
    using Array = std::unique_ptr<fftwf_complex[], void (*)(void*)>;

    std::size_t count_;
    Array first_{fftwf_alloc_complex(count_), fftwf_free};
    Array second_{fftwf_alloc_complex(count_), fftwf_free};
};

/// Transforms each yz plane, then the lines along x. Threads share out whole planes and bundles of lines,
/// each done by serial plans, so their number cannot change a bit.
class CpuFft final : public Fft {
public:
    explicit CpuFft(Int3 size)
        : size_(size),
          modesZ_(size.z / 2 + 1),
          meshPlane_(size.y * size.z),
          spectrumPlane_(size.y * modesZ_) {
        // A measured plan would depend on timing.
        constexpr unsigned kFlags = FFTW_ESTIMATE;
        const Scratch scratch(size);
        const auto planAcrossZ = [&](int length, int direction) {
            return Plan(fftwf_plan_many_dft(1, &length, modesZ_, scratch.first(), nullptr, modesZ_, 1,
                                            scratch.second(), nullptr, modesZ_, 1, direction, kFlags));
        };
        const std::scoped_lock lock(plannerMutex);
        forwardZ_.reset(fftwf_plan_many_dft_r2c(1, &size.z, size.y, scratch.firstAsReal(), nullptr, 1, size.z,
                                                scratch.second(), nullptr, 1, modesZ_, kFlags));
        backwardZ_.reset(fftwf_plan_many_dft_c2r(1, &size.z, size.y, scratch.second(), nullptr, 1, modesZ_,
                                                 scratch.firstAsReal(), nullptr, 1, size.z, kFlags));
        forwardY_ = planAcrossZ(size.y, FFTW_FORWARD);
        backwardY_ = planAcrossZ(size.y, FFTW_BACKWARD);
        forwardX_ = planAcrossZ(size.x, FFTW_FORWARD);
        backwardX_ = planAcrossZ(size.x, FFTW_BACKWARD);
    }

    void forward(float* mesh, Complex* spectrum) override {
        shareOut(size_.x, [&](std::ptrdiff_t x, const Scratch& scratch) {
            std::copy_n(mesh + x * meshPlane_, meshPlane_, scratch.firstAsReal());
            fftwf_execute_dft_r2c(forwardZ_.get(), scratch.firstAsReal(), scratch.second());
            fftwf_execute_dft(forwardY_.get(), scratch.second(), scratch.first());
            copyModes(scratch.first(), spectrumPlane_, spectrum + x * spectrumPlane_);
        });
        transformAlongX(forwardX_, spectrum);
    }

    void backward(Complex* spectrum, float* mesh) override {
        transformAlongX(backwardX_, spectrum);
        shareOut(size_.x, [&](std::ptrdiff_t x, const Scratch& scratch) {
            copyModes(spectrum + x * spectrumPlane_, spectrumPlane_, scratch.first());
            fftwf_execute_dft(backwardY_.get(), scratch.first(), scratch.second());
            fftwf_execute_dft_c2r(backwardZ_.get(), scratch.second(), scratch.firstAsReal());
            std::copy_n(scratch.firstAsReal(), meshPlane_, mesh + x * meshPlane_);
        });
    }

private:
    static void copyModes(const void* from, int count, void* to) {
        std::memcpy(to, from, count * sizeof(Complex));
    }

    template <class Work>
    void shareOut(int count, const Work& work) const {
#pragma omp parallel
        {
            const Scratch scratch(size_);
#pragma omp for nowait
            for (int index = 0; index < count; ++index) {
                work(index, scratch);
            }
        }
    }

    void transformAlongX(const Plan& plan, Complex* spectrum) const {
        shareOut(size_.y, [&](std::ptrdiff_t y, const Scratch& scratch) {
            Complex* lines = spectrum + y * modesZ_;
            for (std::ptrdiff_t x = 0; x < size_.x; ++x) {
                copyModes(lines + x * spectrumPlane_, modesZ_, scratch.first() + x * modesZ_);
            }
            fftwf_execute_dft(plan.get(), scratch.first(), scratch.second());
            for (std::ptrdiff_t x = 0; x < size_.x; ++x) {
                copyModes(scratch.second() + x * modesZ_, modesZ_, lines + x * spectrumPlane_);
            }
        });
    }

    Int3 size_;
    int modesZ_, meshPlane_, spectrumPlane_;
    Plan forwardX_, forwardY_, forwardZ_, backwardX_, backwardY_, backwardZ_;
};

}  // namespace

std::unique_ptr<Fft> planFftOnCpu(Int3 size) {
    return std::make_unique<CpuFft>(size);
}

}  // namespace lockstep
