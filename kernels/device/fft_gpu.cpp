#include <cufft.h>
#include <fmt/format.h>

#include "kernels/core/error.hpp"
#include "kernels/device/fft.hpp"

namespace lockstep {
namespace {

void checkCufft(cufftResult status) {
    if (status == CUFFT_ALLOC_FAILED) {
        throw Error(ExitCode::RunFailed,
                    "the GPU is out of memory for the FFT. Give the mesh a GPU of its own with -npme 1, or "
                    "use -pme cpu");
    }
    if (status != CUFFT_SUCCESS) {
        throw Error(ExitCode::RunFailed,
                    fmt::format("cuFFT failed with status {}", static_cast<int>(status)));
    }
}

class CufftPlan {
public:
    CufftPlan(Int3 size, cufftType type, const Stream& stream) {
        checkCufft(cufftPlan3d(&handle_, size.x, size.y, size.z, type));
        checkCufft(cufftSetStream(handle_, stream.handle()));
    }
    CufftPlan(Lines lines, cufftType type, const Stream& stream) {
        if (type == CUFFT_C2C) {
            int* const length = &lines.length;
            checkCufft(cufftPlanMany(&handle_, 1, length, length, lines.count, 1, length, lines.count, 1,
                                     type, lines.count));
        } else {
            checkCufft(cufftPlan1d(&handle_, lines.length, type, lines.count));
        }
        checkCufft(cufftSetStream(handle_, stream.handle()));
    }
    CufftPlan(const CufftPlan&) = delete;
    CufftPlan& operator=(const CufftPlan&) = delete;
    ~CufftPlan() { cufftDestroy(handle_); }

    [[nodiscard]] cufftHandle handle() const { return handle_; }

private:
    cufftHandle handle_ = 0;
};

class GpuFft final : public Fft {
public:
    GpuFft(Int3 size, const Stream& stream)
        : forward_(size, CUFFT_R2C, stream), backward_(size, CUFFT_C2R, stream) {}

    void forward(float* mesh, Complex* spectrum) override {
        checkCufft(cufftExecR2C(forward_.handle(), mesh, reinterpret_cast<cufftComplex*>(spectrum)));
    }

    void backward(Complex* spectrum, float* mesh) override {
        checkCufft(cufftExecC2R(backward_.handle(), reinterpret_cast<cufftComplex*>(spectrum), mesh));
    }

private:
    CufftPlan forward_, backward_;
};

class GpuRealLines final : public LineFft {
public:
    GpuRealLines(const Lines& lines, const Stream& stream)
        : reals_(lines.reals),
          modes_(reinterpret_cast<cufftComplex*>(lines.modes)),
          forward_(lines, CUFFT_R2C, stream),
          backward_(lines, CUFFT_C2R, stream) {}

    void forward() override { checkCufft(cufftExecR2C(forward_.handle(), reals_, modes_)); }
    void backward() override { checkCufft(cufftExecC2R(backward_.handle(), modes_, reals_)); }

private:
    float* reals_;
    cufftComplex* modes_;
    CufftPlan forward_, backward_;
};

class GpuComplexLines final : public LineFft {
public:
    GpuComplexLines(const Lines& lines, const Stream& stream)
        : modes_(reinterpret_cast<cufftComplex*>(lines.modes)), plan_(lines, CUFFT_C2C, stream) {}

    void forward() override { checkCufft(cufftExecC2C(plan_.handle(), modes_, modes_, CUFFT_FORWARD)); }
    void backward() override { checkCufft(cufftExecC2C(plan_.handle(), modes_, modes_, CUFFT_INVERSE)); }

private:
    cufftComplex* modes_;
    CufftPlan plan_;
};

}  // namespace

std::unique_ptr<LineFft> planLinesOnGpu(const Lines& lines, const Stream& stream) {
    if (lines.reals != nullptr) {
        return std::make_unique<GpuRealLines>(lines, stream);
    }
    return std::make_unique<GpuComplexLines>(lines, stream);
}

std::unique_ptr<Fft> planFftOnGpu(Int3 size, const Stream& stream) {
    return std::make_unique<GpuFft>(size, stream);
}

}  // namespace lockstep
