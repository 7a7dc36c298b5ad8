#include <fftw3.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <mutex>

#include "kernels/core/arithmetic.hpp"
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

/// A measured plan would depend on timing.
constexpr unsigned kFlags = FFTW_ESTIMATE;

/// One thread's two arrays, each with room for `count` modes. FFTW's vector code is
/// up to three times faster from one aligned array to another than within the whole spectrum.
class Scratch {
public:
    explicit Scratch(int count) : count_(count) {}

    [[nodiscard]] int count() const { return count_; }
    [[nodiscard]] fftwf_complex* first() const { return first_.get(); }
    [[nodiscard]] fftwf_complex* second() const { return second_.get(); }
    [[nodiscard]] float* firstAsReal() const { return first_.get()[0]; }

private:
    using Array = std::unique_ptr<fftwf_complex[], void (*)(void*)>;

    int count_;
    Array first_{fftwf_alloc_complex(count_), fftwf_free};
    Array second_{fftwf_alloc_complex(count_), fftwf_free};
};

void copyModes(const void* from, std::ptrdiff_t count, void* to) {
    std::memcpy(to, from, count * sizeof(Complex));
}

/// Shares `work(index, scratch)` out among the threads.
template <class Work>
void shareOut(int count, int scratchModes, const Work& work) {
#pragma omp parallel
    {
        thread_local Scratch scratch(0);
        if (scratch.count() < scratchModes) {
            scratch = Scratch(scratchModes);
        }
#pragma omp for schedule(static) nowait
        for (int index = 0; index < count; ++index) {
            work(index, scratch);
        }
    }
}

/// Of `count` interleaved lines, from the first array of a scratch to the second.
Plan planInterleaved(int length, int count, int direction) {
    const Scratch scratch(length * count);
    const std::scoped_lock lock(plannerMutex);
    return Plan(fftwf_plan_many_dft(1, &length, count, scratch.first(), nullptr, count, 1, scratch.second(),
                                    nullptr, count, 1, direction, kFlags));
}

/// Of `count` successive lines, between reals in the first array of a scratch and modes in the second.
Plan planReal(int length, int count, int direction) {
    const int modes = length / 2 + 1;
    const Scratch scratch(modes * count);
    const std::scoped_lock lock(plannerMutex);
    return Plan(direction == FFTW_FORWARD
                    ? fftwf_plan_many_dft_r2c(1, &length, count, scratch.firstAsReal(), nullptr, 1, length,
                                              scratch.second(), nullptr, 1, modes, kFlags)
                    : fftwf_plan_many_dft_c2r(1, &length, count, scratch.second(), nullptr, 1, modes,
                                              scratch.firstAsReal(), nullptr, 1, length, kFlags));
}

/// Transforms `count` neighbouring lines whose points are `stride` apart, by a plan for `width` of them.
void transformBundle(const Plan& plan, int width, const Scratch& scratch, const Lines& bundle,
                     std::ptrdiff_t stride) {
    for (std::ptrdiff_t point = 0; point < bundle.length; ++point) {
        copyModes(bundle.modes + point * stride, bundle.count, scratch.first() + point * width);
    }
    fftwf_execute_dft(plan.get(), scratch.first(), scratch.second());
    for (std::ptrdiff_t point = 0; point < bundle.length; ++point) {
        copyModes(scratch.second() + point * width, bundle.count, bundle.modes + point * stride);
    }
}

/// Transforms each yz plane, then the lines along x. Threads share out whole planes and bundles of lines,
/// each done by serial plans, so their number cannot change a bit.
class CpuFft final : public Fft {
public:
    explicit CpuFft(Int3 size)
        : size_(size),
          modesZ_(size.z / 2 + 1),
          meshPlane_(size.y * size.z),
          spectrumPlane_(size.y * modesZ_),
          scratchModes_(std::max(size.x, size.y) * modesZ_),
          forwardX_(planInterleaved(size.x, modesZ_, FFTW_FORWARD)),
          forwardY_(planInterleaved(size.y, modesZ_, FFTW_FORWARD)),
          forwardZ_(planReal(size.z, size.y, FFTW_FORWARD)),
          backwardX_(planInterleaved(size.x, modesZ_, FFTW_BACKWARD)),
          backwardY_(planInterleaved(size.y, modesZ_, FFTW_BACKWARD)),
          backwardZ_(planReal(size.z, size.y, FFTW_BACKWARD)) {}

    void forward(float* mesh, Complex* spectrum) override {
        shareOut(size_.x, scratchModes_, [&](std::ptrdiff_t x, const Scratch& scratch) {
            std::copy_n(mesh + x * meshPlane_, meshPlane_, scratch.firstAsReal());
            fftwf_execute_dft_r2c(forwardZ_.get(), scratch.firstAsReal(), scratch.second());
            fftwf_execute_dft(forwardY_.get(), scratch.second(), scratch.first());
            copyModes(scratch.first(), spectrumPlane_, spectrum + x * spectrumPlane_);
        });
        transformAlongX(forwardX_, spectrum);
    }

    void backward(Complex* spectrum, float* mesh) override {
        transformAlongX(backwardX_, spectrum);
        shareOut(size_.x, scratchModes_, [&](std::ptrdiff_t x, const Scratch& scratch) {
            copyModes(spectrum + x * spectrumPlane_, spectrumPlane_, scratch.first());
            fftwf_execute_dft(backwardY_.get(), scratch.first(), scratch.second());
            fftwf_execute_dft_c2r(backwardZ_.get(), scratch.second(), scratch.firstAsReal());
            std::copy_n(scratch.firstAsReal(), meshPlane_, mesh + x * meshPlane_);
        });
    }

private:
    void transformAlongX(const Plan& plan, Complex* spectrum) const {
        shareOut(size_.y, scratchModes_, [&](std::ptrdiff_t y, const Scratch& scratch) {
            transformBundle(plan, modesZ_, scratch, {size_.x, modesZ_, spectrum + y * modesZ_},
                            spectrumPlane_);
        });
    }

    Int3 size_;
    int modesZ_, meshPlane_, spectrumPlane_, scratchModes_;
    Plan forwardX_, forwardY_, forwardZ_, backwardX_, backwardY_, backwardZ_;
};

/// Likewise takes lines in bundles. The last may be short, and its plan then also transforms what is left in
/// the scratch.
class CpuLines final : public LineFft {
public:
    explicit CpuLines(const Lines& lines)
        : lines_(lines),
          forward_((lines.reals != nullptr ? planReal : planInterleaved)(lines.length, kWidth, FFTW_FORWARD)),
          backward_(
              (lines.reals != nullptr ? planReal : planInterleaved)(lines.length, kWidth, FFTW_BACKWARD)) {}

    void forward() override { transform(forward_); }
    void backward() override { transform(backward_); }

private:
    static constexpr int kWidth = 16;

    void transform(const Plan& plan) const {
        const int length = lines_.length;
        const int modes = length / 2 + 1;
        shareOut(
            divideRoundingUp(lines_.count, kWidth), length * kWidth, [&](int bundle, const Scratch& scratch) {
                const std::ptrdiff_t first = std::ptrdiff_t{bundle} * kWidth;
                const std::ptrdiff_t count = std::min<std::ptrdiff_t>(kWidth, lines_.count - first);
                if (lines_.reals == nullptr) {
                    transformBundle(plan, kWidth, scratch,
                                    {length, static_cast<int>(count), lines_.modes + first}, lines_.count);
                } else if (plan == forward_) {
                    std::copy_n(lines_.reals + first * length, count * length, scratch.firstAsReal());
                    fftwf_execute_dft_r2c(plan.get(), scratch.firstAsReal(), scratch.second());
                    copyModes(scratch.second(), count * modes, lines_.modes + first * modes);
                } else {
                    copyModes(lines_.modes + first * modes, count * modes, scratch.second());
                    fftwf_execute_dft_c2r(plan.get(), scratch.second(), scratch.firstAsReal());
                    std::copy_n(scratch.firstAsReal(), count * length, lines_.reals + first * length);
                }
            });
    }

    Lines lines_;
    Plan forward_, backward_;
};

}  // namespace

std::unique_ptr<LineFft> planLinesOnCpu(const Lines& lines) {
    return std::make_unique<CpuLines>(lines);
}

std::unique_ptr<Fft> planFftOnCpu(Int3 size) {
    return std::make_unique<CpuFft>(size);
}

}  // namespace lockstep
