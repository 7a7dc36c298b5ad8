#include <cufft.h>
#include <fmt/format.h>

#include "kernels/core/error.hpp"
#include "kernels/device/fft.hpp"

namespace lockstep {
namespace {

void check(cufftResult status) {
    if (status != CUFFT_SUCCESS) {
        throw Error(ExitCode::RunFailed,
                    fmt::format("cuFFT failed with status {}", static_cast<int>(status)));
    }
}

class Plan {
public:
    Plan(Int3 size, cufftType type, const Stream& stream) {
        check(cufftPlan3d(&handle_, size.x, size.y, size.z, type));
        check(cufftSetStream(handle_, stream.handle()));
    }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan() { cufftDestroy(handle_); }

    [[nodiscard]] cufftHandle handle() const { return handle_; }

private:
    cufftHandle handle_ = 0;
};

class GpuFft final : public Fft {
public:
    GpuFft(Int3 size, const Stream& stream)
        : forward_(size, CUFFT_R2C, stream), backward_(size, CUFFT_C2R, stream) {}

    void forward(float* mesh, Complex* spectrum) override {
        check(cufftExecR2C(forward_.handle(), mesh, reinterpret_cast<cufftComplex*>(spectrum)));
    }

    void backward(Complex* spectrum, float* mesh) override {
        check(cufftExecC2R(backward_.handle(), reinterpret_cast<cufftComplex*>(spectrum), mesh));
    }

private:
    Plan forward_, backward_;
};

}  // namespace

std::unique_ptr<Fft> planFftOnGpu(Int3 size, const Stream& stream) {
    return std::make_unique<GpuFft>(size, stream);
}

}  // namespace lockstep
