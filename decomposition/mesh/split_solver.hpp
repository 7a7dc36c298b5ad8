#pragma once

#include <list>

#include "decomposition/mesh/distributed_fft.hpp"
#include "kernels/pme/mesh.hpp"
#include "kernels/pme/mode_solver.hpp"

namespace lockstep {

/// Reports charge that lay outside the footprint, and so was never sent. One item a mesh point.
struct ReportStrayCharge {
    const std::int32_t* charges;
    FaultRecord* fault;

    LOCKSTEP_HD void operator()(int point) const {
        if (charges[point] != 0) {
            // The step is unknown. Reporting the last possible one lets any other fault take precedence.
            fault->report(UINT32_MAX, FaultKind::StrayCharge, 0);
        }
    }
};

/// From charges to potential, where a team shares the mesh. Each member has spread some atoms on its own
/// `Mesh`. Charges reach their owners as integers, so who spread which atom changes no bit.
class SplitSolver {
public:
    SplitSolver(const MeshTeam& team, const Stream& stream, const System& system, const Mesh& mesh);

    /// Queues what a change of the geometry calls for.
    void followBox() const;
    /// Sets the footprint of each member. The transport must be committed next.
    void setFootprints(const std::vector<PointSet>& footprints);

    // The three parts of a step, each collective over the team.
    void collectCharges();
    void solve(const StepContext& context);
    void returnPotential();

    /// What this rank sends in the first and last part of a step, and in the second.
    [[nodiscard]] const std::vector<Message>& haloMessages(Direction direction) const {
        return haloMessages_[static_cast<int>(direction)];
    }
    [[nodiscard]] const std::vector<Message>& transposeMessages() const { return transposeMessages_; }

    /// Reports a fault if any step so far put charge outside a footprint. Call it before the footprints
    /// change.
    void findStrayCharge(GlobalSums* globalSums) const;

private:
    struct Grid {
        Grid(const MeshTeam& team, int firstTag, const Stream& stream, const MeshView& spread);

        std::unique_ptr<DistributedFft> fft;
        Buffer<std::int32_t> charges;
        MeshView whole, owned;
        Redistribution halo;
    };

    const Stream& stream_;
    int own_;
    std::list<Grid> grids_;
    std::vector<ModeSolver> modes_;
    std::vector<PointSet> footprints_;
    std::array<std::vector<Message>, 2> haloMessages_;
    std::vector<Message> transposeMessages_;
};

}  // namespace lockstep
