#pragma once

#include <vector>

#include "kernels/collective/collective_force.hpp"
#include "kernels/collective/pull_coordinates.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// GROMACS's pull code.
class PullForce final : public CollectiveForce {
public:
    PullForce(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping);

    [[nodiscard]] int mostSums() const override;
    void measure(const Stream& stream, const StepContext& context, bool searches,
                 const SumOverDomains& sumOverDomains) override;
    void apply(const Stream& stream, const StepContext& context) const override;

private:
    /// A group's run of `members_`.
    struct Members {
        int first = 0, count = 0;
    };
    struct Cylinder {
        int coordinate = 0;
        Members members;
    };

    [[nodiscard]] PullInputs inputsFor(const StepContext& context) const {
        return {atoms_, context, groups_.data()};
    }

    const AtomView& atoms_;
    bool centresImages_;
    std::vector<Members> centred_;  ///< By group; empty for one whose centre no coordinate needs.
    int centredMembers_ = 0;        ///< They come first in `members_`, and the cylinders' after them.
    std::vector<Cylinder> cylinders_;
    Buffer<PullMember> members_;
    Buffer<PullGroupState> groups_;
    Buffer<PullCoordinateState> states_;
    Buffer<PullSums> groupSums_, cylinderSums_;
    PullCoordinates coordinates_{};
};

}  // namespace lockstep
