#pragma once

#include <memory>

#include "kernels/core/vec3.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

struct alignas(8) Complex {
    float real = 0, imaginary = 0;

    LOCKSTEP_HD Complex operator+(Complex b) const { return {real + b.real, imaginary + b.imaginary}; }
    LOCKSTEP_HD Complex operator*(float factor) const { return {real * factor, imaginary * factor}; }
};

/// Unnormalised three-dimensional transforms of a real mesh whose z index runs fastest. The spectrum holds
/// the modes 0 to size.z / 2 along z. A plan gives the same bits on every call and for any number of threads.
class Fft {
public:
    virtual ~Fft() = default;

    virtual void forward(float* mesh, Complex* spectrum) = 0;
    /// Destroys `spectrum`.
    virtual void backward(Complex* spectrum, float* mesh) = 0;
};

std::unique_ptr<Fft> planFftOnCpu(Int3 size);
std::unique_ptr<Fft> planFftOnGpu(Int3 size, const Stream& stream);

/// A plan whose transforms are queued on `stream`.
inline std::unique_ptr<Fft> planFft(Int3 size, const Stream& stream) {
    if constexpr (kWithCuda) {
        if (stream.onDevice()) {
            return planFftOnGpu(size, stream);
        }
    }
    return planFftOnCpu(size);
}

/// The same along many lines, for a mesh that ranks share.
class LineFft {
public:
    virtual ~LineFft() = default;

    virtual void forward() = 0;
    virtual void backward() = 0;
};

/// `count` lines of `length` points each. Real lines lie one after the other, and so do their length / 2 + 1
/// modes. Complex lines are interleaved, and are transformed in place.
struct Lines {
    int length = 0, count = 0;
    Complex* modes = nullptr;
    float* reals = nullptr;  ///< Null for complex lines.
};

std::unique_ptr<LineFft> planLinesOnCpu(const Lines& lines);
std::unique_ptr<LineFft> planLinesOnGpu(const Lines& lines, const Stream& stream);

inline std::unique_ptr<LineFft> planLines(const Lines& lines, const Stream& stream) {
    if constexpr (kWithCuda) {
        if (stream.onDevice() && lines.count > 0) {
            return planLinesOnGpu(lines, stream);
        }
    }
    return planLinesOnCpu(lines);
}

}  // namespace lockstep
