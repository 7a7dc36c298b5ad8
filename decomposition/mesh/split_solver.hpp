#pragma once

#include <map>

#include "comm/transport/message_group.hpp"
#include "decomposition/mesh/overlap.hpp"
#include "kernels/pme/mesh.hpp"
#include "kernels/pme/slab_solver.hpp"

namespace lockstep {

/// The ranks that share a mesh, which are successive among those of `transport`.
struct MeshTeam {
    /// Of the first grid's modes. Lower ones are for the links to the PP ranks.
    static constexpr int kFirstTag = 10;

    Transport& transport;
    int firstRank = 0, size = 1;
    int own = 0;  ///< Counted from `firstRank`.
};

/// From charges to potential, where a team shares the mesh. Each member has spread some atoms on its own
/// footprint. Charges reach their slabs as integers, so who spread which atom changes no bit.
class SplitSolver {
public:
    SplitSolver(const MeshTeam& team, const Stream& stream, const System& system, const Mesh& mesh);

    /// Queues what a change of the geometry calls for.
    void followBox() const { solver_.followBox(); }
    /// Sets each member's footprint, once the mesh holds this one's. The transport must be
    /// committed before the next step.
    void setFootprints(std::span<const Footprint> footprints);

    // A step, in this order. Each group of messages must start and finish between the calls around it.
    [[nodiscard]] MessageGroup& chargesToSlabs() { return chargesToSlabs_; }
    void sumCharges(const StepContext& context) const;
    void transformPlanes(const StepContext& context) const { solver_.transformPlanes(slabs_, context); }
    [[nodiscard]] MessageGroup& modesToColumns() { return modesToColumns_; }
    void solveColumns(const StepContext& context) const { solver_.solveColumns(context); }
    [[nodiscard]] MessageGroup& modesToPlanes() { return modesToPlanes_; }
    void restorePlanes() const { solver_.restorePlanes(slabs_); }
    void sharePotential() const;
    [[nodiscard]] MessageGroup& potentialToFootprints() { return potentialToFootprints_; }

private:
    struct Grid {
        Buffer<std::int32_t> slabCharges, guestCharges;  ///< The guests are other members' runs in this slab.
        Buffer<float> slabValues, guestValues;
        std::vector<HeldRuns> allRuns, runsInSlab;  ///< In batches, each of which is one kernel.
    };

    void planRuns(int index, std::span<const Footprint> footprints);
    /// Makes room for these messages, either way, on the channel of that grid and `use`.
    MessageGroup::Member connect(int member, int grid, int use, ConstBytes out, Bytes in);
    /// Adds a run that has points to the last batch, or to a new one if that is full.
    void append(const HeldRun& run, std::vector<HeldRuns>& batches) const;

    MeshTeam team_;
    const Stream& stream_;
    const Mesh& mesh_;
    MeshSlabs division_;
    SlabSolver solver_;
    std::vector<Grid> grids_;
    std::vector<MeshView> slabs_;
    std::map<std::pair<int, int>, std::unique_ptr<Channel>> channels_;  ///< By rank and tag.
    MessageGroup chargesToSlabs_, modesToColumns_, modesToPlanes_, potentialToFootprints_;
};

}  // namespace lockstep
