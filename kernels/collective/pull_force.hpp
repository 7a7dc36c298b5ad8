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
    void findWork(const Stream& stream) override;
    void measure(const Stream& stream, const StepContext& context, bool searches,
                 const SumOverDomains& sumOverDomains) override;
    void apply(const Stream& stream, const StepContext& context) const override;

private:
    [[nodiscard]] int groupCount() const { return static_cast<int>(groups_.size()); }
    [[nodiscard]] const PullMember* membersOf(int run) const { return atHome_.data() + starts_[run]; }
    [[nodiscard]] int countOf(int run) const { return starts_[run + 1] - starts_[run]; }
    [[nodiscard]] PullInputs inputsFor(const StepContext& context) const {
        return {atoms_, context, groups_.data()};
    }

    const AtomView& atoms_;
    bool centresImages_;
    std::vector<int> cylinders_;      ///< The coordinates that have one.
    KeyedTable<PullMember> members_;  ///< A group whose centre no coordinate needs has none in its run.
    Buffer<PullMember> atHome_;
    std::vector<int> starts_;  ///< By run: where it begins in `atHome_`.
    Buffer<int> cursors_;
    Buffer<PullGroupState> groups_;
    Buffer<PullCoordinateState> states_;
    Buffer<PullSums> groupSums_, cylinderSums_;
    PullCoordinates coordinates_{};
};

}  // namespace lockstep
