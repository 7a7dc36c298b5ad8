#pragma once

#include "kernels/bonded/bonded_work.hpp"
#include "kernels/bonded/term_tables.hpp"
#include "kernels/device/key_sort.hpp"

namespace lockstep {

/// Every kind of bonded term and restraint, on the side of `stream`.
class Bonded {
public:
    Bonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping)
        : Bonded(stream, atoms, system, packTerms(system, grouping), grouping.groupCount()) {}

    /// Rebuilds the local topology after a repartition, and returns its terms. May wait for the stream.
    int selectTerms();
    /// Overwrites the bonded forces.
    void compute(const StepContext& context);

private:
    Bonded(const Stream& stream, const AtomView& atoms, const System& system, const TermTables& tables,
           int groupCount);

    void numberGroups();
    void fillChunks();
    template <class Restraint>
    void restrain(const KeyedTable<Restraint>& restraints, const StepContext& context) const;

    const Stream& stream_;
    const AtomView& atoms_;
    Jagged<PackedTerm> shapeTerms_;
    KeyedTable<PackedTerm> intermolecularTerms_;
    Buffer<TermType> types_;
    Buffer<Parameters> perturbations_;
    KeyedTable<PackedRestraint> restraints_;
    KeyedTable<PackedFlatBottom> flatBottoms_;
    Buffer<MapNode> mapNodes_;
    int mapSide_;
    MixedPotential listed_, nonbonded_;
    bool isGeneral_;
    int groupCount_;  ///< Of the whole system.

    // The local topology.
    KeySort byGlobal_;
    Buffer<int> globals_, numbers_, slots_, starts_, cursors_;
    Buffer<PackedTerm> localTerms_;
    Chunks chunks_;
    int localCount_ = 0;
};

}  // namespace lockstep
