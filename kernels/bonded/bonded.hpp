#pragma once

#include "kernels/bonded/bonded_work.hpp"
#include "kernels/bonded/term_tables.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Every kind of bonded term and restraint, on the side of `stream`.
class Bonded {
public:
    Bonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping)
        : Bonded(stream, atoms, system, packTerms(system, grouping)) {}

    /// Rebuilds the local topology after a repartition, and returns its terms. Waits for the stream.
    int selectTerms();
    /// Overwrites the bonded forces.
    void compute(const StepContext& context);

private:
    Bonded(const Stream& stream, const AtomView& atoms, const System& system, const TermTables& tables);

    template <bool General>
    void computeTerms(const StepContext& context) const;
    template <class Restraint>
    void restrain(const Buffer<Restraint>& restraints, const StepContext& context) const;

    const Stream& stream_;
    const AtomView& atoms_;
    Jagged<PackedTerm> shapeTerms_;
    Buffer<PackedTerm> intermolecularTerms_;
    Buffer<Parameters> perturbations_;
    Buffer<PackedRestraint> restraints_;
    Buffer<PackedFlatBottom> flatBottoms_;
    Buffer<MapNode> mapNodes_;
    int mapSide_;
    MixedPotential listed_, nonbonded_;
    bool isGeneral_;

    Buffer<int> cursors_;
    Buffer<PackedTerm> localTerms_;
    int localCount_ = 0;
};

}  // namespace lockstep
