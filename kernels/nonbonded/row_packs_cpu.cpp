// The CPU's pair kernel: a thread takes a row, and each lane of a vector one of its entries.
#include "kernels/device/launch.hpp"
#include "kernels/nonbonded/row_packs.hpp"
#include "kernels/nonbonded/row_sum.hpp"
#include "kernels/pairlist/position_pack.hpp"

namespace lockstep {
namespace {

/// A `SymmetricTensor` in each lane.
struct TensorPack {
    std::array<FloatPack, 6> elements;

    LOCKSTEP_HD_RARE void addOuter(const Vec3<FloatPack>& a, const Vec3<FloatPack>& b) {
        elements = {fma(a.x, b.x, elements[0]), fma(a.y, b.y, elements[1]), fma(a.z, b.z, elements[2]),
                    fma(a.x, b.y, elements[3]), fma(a.x, b.z, elements[4]), fma(a.y, b.z, elements[5])};
    }
};

/// Rounds each lane's energies by themselves.
struct PackSums {
    static constexpr bool kActive = true;
    EnergySums& sums;

    LOCKSTEP_HD_RARE void add(int index, FloatPack terms) const {
        for (int lane = 0; lane < kPackWidth; ++lane) {
            sums.addChecked(index, terms.lanes[lane]);
        }
    }
    void addEnergy(EnergyTerm term, FloatPack energy) const { add(static_cast<int>(term), energy); }
    LOCKSTEP_HD_RARE void addVirial(const TensorPack& tensor, float factor) const {
        for (int element = 0; element < 6; ++element) {
            add(kEnergyTerms + element, tensor.elements[element] * factor);
        }
    }
};

/// How a `RowSum` fetches its partners: one in each lane.
struct PackOfEntries {
    using Real = FloatPack;
    using Word = WordPack;
    using Fixed = WordPack;
    using Tensor = TensorPack;
    using Shapes = std::array<const PairShape*, kPackWidth>;

    LOCKSTEP_HD static Word read(const std::uint32_t* entries, int count) {
        return Word::load(entries, count);
    }
    LOCKSTEP_HD static PackMask isInUse(int count) { return PackMask::ofFirst(count); }

    template <int Size>
    LOCKSTEP_HD static PositionPack positionAt(const Position* positions, Word places, int member) {
        return GroupPack<Size>{positions, places}[member];
    }
    LOCKSTEP_HD static Shapes shapeAt(const PairInputs& inputs, Word places) {
        Shapes shapes;
        LOCKSTEP_UNROLL
        for (int lane = 0; lane < kPackWidth; ++lane) {
            shapes[lane] = inputs.shapes + (places - inputs.atoms.layout.firstSolute).lanes[lane];
        }
        return shapes;
    }
    LOCKSTEP_HD static Coefficients<Real> lookUp(const PairInputs& inputs, int ownType,
                                                 const Shapes& partners, int member) {
        const PairCoefficients* row = inputs.table + ownType * inputs.types;
        const auto [dispersion, repulsion] =
            gatherTwoWords([&](int lane) { return row + partners[lane]->types[member]; });
        return {dispersion, repulsion};
    }
    LOCKSTEP_HD static Coefficients<Real> lookUp(const PairInputs& inputs, int ownType, PairShape partner,
                                                 int member) {
        return inputs.table[ownType * inputs.types + partner.types[member]].as<Real>();
    }
};

template <class Row, class Total>
[[gnu::flatten]] void sumRow(const RowInputs& inputs, int place, Total sums) {
    const auto lanes = Row::of(inputs, place, 0, kPackWidth, sums);
    for (int member = 0; member < Row::kSize; ++member) {
        const int slot = place * Row::kSize + member;
        const Vec3<WordPack>& force = lanes.forces[member];
        inputs.output()[slot] = {force.x.signedSum(), force.y.signedSum(), force.z.signedSum()};
        if (!(lanes.loads[member].sum() < kForceLimit)) {
            inputs.context.report(FaultKind::ForceRange, slot);
        }
    }
}

}  // namespace

template <>
void sumRowsInPacks<kPackSet>(const RowInputs& inputs) {
    void (*plainRow)(const RowInputs&, int, NoSums) = nullptr;
    void (*energyRow)(const RowInputs&, int, PackSums) = nullptr;
    withRowFrame(inputs.atoms.layout.groupSize, inputs.rows.pbcMode, [&]<class Frame>() {
        const auto choose = [&]<PairForm Form>() {
            // Higher coefficients are zero and change no bit, so energy steps can share fewer kernels.
            constexpr PairForm kLong{Form.ewaldDegree > 0 ? kLongDegree : 0, Form.lennardJones};
            plainRow = sumRow<RowSum<GeneralFrame<Frame>, Form, PackOfEntries>, NoSums>;
            energyRow = sumRow<RowSum<GeneralFrame<Frame>, kLong, PackOfEntries>, PackSums>;
        };
        if constexpr (Frame::kPbcMode == PbcMode::PerPair) {
            withFirstCovering<>(inputs.form, choose);
        } else {
            withPairForm<Frame::kSize>(inputs.form, choose);
        }
    });
    const auto work = [&]<class Total>(int place, Total& sums) {
        if constexpr (Total::kActive) {
            energyRow(inputs, place, {sums});
        } else {
            plainRow(inputs, place, sums);
        }
    };
    launchSummingOnCpu(inputs.rows.count, work, inputs.context.sums());
}

}  // namespace lockstep
