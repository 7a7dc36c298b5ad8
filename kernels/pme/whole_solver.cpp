#include "kernels/pme/whole_solver.hpp"

#include "kernels/device/launch.hpp"
#include "kernels/pme/fused_solve.hpp"

namespace lockstep {

namespace {

std::vector<Complex*> equalParts(std::span<Complex> whole, std::size_t count) {
    std::vector<Complex*> parts(count);
    for (std::size_t part = 0; part < count; ++part) {
        parts[part] = whole.data() + part * (whole.size() / count);
    }
    return parts;
}

}  // namespace

WholeSolver::WholeSolver(const Stream& stream, const System& system, const Mesh& mesh)
    : stream_(stream),
      grids_(mesh.grids()),
      storage_(stream, grids_.size() * modesOf(grids_[0].size).count()),
      spectra_(equalParts(storage_.span(), grids_.size())),
      modes_(stream, system, grids_[0].geometry, modesOf(grids_[0].size), spectra_) {
    bool fuses = false;
    if constexpr (kWithCuda) {
        fuses = stream.onDevice() && grids_.size() == 1 && canFuseSolve(grids_[0].size);
    }
    fft_ = fuses ? nullptr : planFft(grids_[0].size, stream);
}

void WholeSolver::solve(const StepContext& context) {
    if constexpr (kWithCuda) {
        if (!fft_) {
            solveFused(stream_, grids_[0], modes_.work(), context);
            return;
        }
    }
    for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
        launch(stream_, product(grids_[grid].size), TakeCharges{grids_[grid], context});
        fft_->forward(grids_[grid].values, spectra_[grid]);
    }
    modes_.solve(context);
    for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
        fft_->backward(spectra_[grid], grids_[grid].values);
    }
}

}  // namespace lockstep
