#pragma once

#include <memory>

#include "kernels/core/vec3.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

struct alignas(8) Complex {
    float real = 0, imaginary = 0;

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

}  // namespace lockstep
