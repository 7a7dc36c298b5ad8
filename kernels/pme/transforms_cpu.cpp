#include <fftw3.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <mutex>

#include "kernels/pme/transforms.hpp"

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

/// FFTW's unit of work is one yz plane, or the columns of one y. Each goes through the same serial plan in
/// the same scratch, whichever rank and thread has it.
class CpuTransforms final : public MeshTransforms {
public:
    CpuTransforms(Int3 size, int lines)
        : size_(size),
          lines_(lines),
          modesZ_(modesOf(size).size.z),
          scratchModes_(std::max(size.x, size.y) * modesZ_),
          forwardX_(planInterleaved(size.x, modesZ_, FFTW_FORWARD)),
          forwardY_(planInterleaved(size.y, modesZ_, FFTW_FORWARD)),
          forwardZ_(planReal(size.z, size.y, FFTW_FORWARD)),
          backwardX_(planInterleaved(size.x, modesZ_, FFTW_BACKWARD)),
          backwardY_(planInterleaved(size.y, modesZ_, FFTW_BACKWARD)),
          backwardZ_(planReal(size.z, size.y, FFTW_BACKWARD)) {}

    void transformPlanes(const SlabCharges& charges, const SlabModes& modes) const override {
        const int points = size_.y * size_.z;
        shareOut(modes.planes, scratchModes_, [&](int x, const Scratch& scratch) {
            for (int point = 0; point < points; ++point) {
                scratch.firstAsReal()[point] = charges.take(x * points + point);
            }
            fftwf_execute_dft_r2c(forwardZ_.get(), scratch.firstAsReal(), scratch.second());
            fftwf_execute_dft(forwardY_.get(), scratch.second(), scratch.first());
            for (int y = 0; y < size_.y; ++y) {
                copyModes(lineOf(scratch.first(), y), modesZ_, modes.line(x, y));
            }
        });
    }

    void transformColumns(Complex* columns, Direction direction) const override {
        const Plan& plan = direction == Direction::Forward ? forwardX_ : backwardX_;
        shareOut(lines_, scratchModes_, [&](int y, const Scratch& scratch) {
            for (int x = 0; x < size_.x; ++x) {
                copyModes(lineOf(columns, x * lines_ + y), modesZ_, lineOf(scratch.first(), x));
            }
            fftwf_execute_dft(plan.get(), scratch.first(), scratch.second());
            for (int x = 0; x < size_.x; ++x) {
                copyModes(lineOf(scratch.second(), x), modesZ_, lineOf(columns, x * lines_ + y));
            }
        });
    }

    void restorePlanes(const SlabModes& modes, float* values) const override {
        const std::ptrdiff_t points = std::ptrdiff_t{size_.y} * size_.z;
        shareOut(modes.planes, scratchModes_, [&](int x, const Scratch& scratch) {
            for (int y = 0; y < size_.y; ++y) {
                copyModes(modes.line(x, y), modesZ_, lineOf(scratch.first(), y));
            }
            fftwf_execute_dft(backwardY_.get(), scratch.first(), scratch.second());
            fftwf_execute_dft_c2r(backwardZ_.get(), scratch.second(), scratch.firstAsReal());
            std::copy_n(scratch.firstAsReal(), points, values + x * points);
        });
    }

private:
    template <class Mode>
    [[nodiscard]] Mode* lineOf(Mode* modes, std::ptrdiff_t line) const {
        return modes + line * modesZ_;
    }

    Int3 size_;
    int lines_;  ///< Along y, of the member's columns.
    int modesZ_, scratchModes_;
    Plan forwardX_, forwardY_, forwardZ_, backwardX_, backwardY_, backwardZ_;
};

}  // namespace

std::unique_ptr<MeshTransforms> planTransformsOnCpu(const MeshSlabs& slabs, int member) {
    return std::make_unique<CpuTransforms>(slabs.size, slabs.columnsOf(member).size.y);
}

}  // namespace lockstep
