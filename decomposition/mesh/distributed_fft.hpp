#pragma once

#include "decomposition/mesh/redistribution.hpp"
#include "kernels/device/fft.hpp"

namespace lockstep {

/// `Fft` for a mesh that a team shares. Like cuFFTMp, it chooses the blocks and owns the arrays, and leaves
/// the spectrum transposed.
class DistributedFft {
public:
    struct Spectrum {
        MeshBlock block;
        Complex* modes = nullptr;
    };

    virtual ~DistributedFft() = default;

    [[nodiscard]] virtual MeshBlock pointsOf(int member) const = 0;
    /// This rank's points.
    [[nodiscard]] virtual float* values() const = 0;
    /// This rank's modes, in one block or several.
    [[nodiscard]] virtual std::vector<Spectrum> spectrum() const = 0;

    // Both are collective over the team, and ordered against the stream of the plan.
    virtual void forward() = 0;
    virtual void backward() = 0;

    /// Appends the messages that this rank sends in one forward and one backward transform.
    virtual void listMessages(std::vector<Message>& messages) const = 0;
};

/// The number of channel tags that a plan uses.
constexpr int kFftTags = 2 * MeshBlocks::kLanes;

/// Plans an FFT made of local transforms and transposes. Commit the team's transport before the first
/// transform.
std::unique_ptr<DistributedFft> planDistributedFft(const MeshTeam& team, int firstTag, Int3 size,
                                                   const Stream& stream);

}  // namespace lockstep
