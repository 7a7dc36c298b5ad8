// The CPU's bonded kernel: a thread takes a chunk, and each lane of a vector one term of a kind.
#include <bit>

#include "kernels/bonded/thread_sums.hpp"
#include "kernels/device/launch.hpp"
#include "kernels/simd/position_pack.hpp"

namespace lockstep {
namespace {

/// Computes a chunk's unperturbed terms, up to `kPackWidth` of one kind at a time. It does for each what
/// `OneTerm` does.
class TermPack {
public:
    TermPack(const BondedInputs& inputs, ThreadSums& chunkSums, EnergySums* sums)
        : inputs_(inputs), chunkSums_(chunkSums), sums_(sums) {}

    /// Takes the first of `terms`. Returns false, and does nothing, if the formula of `kind` takes no packs.
    [[nodiscard]] bool compute(TermKind kind, std::span<const PackedTerm> terms) {
        load(terms);
        const auto typeOf = [&](int lane) { return inputs_.types[terms_[lane].type].parameters.data(); };
        const auto low = gatherFourWords(typeOf);
        const auto high = gatherTwoWords([&](int lane) { return typeOf(lane) + 4; });
        const ParametersOf<FloatPack> p{low[0], low[1], low[2], low[3], high[0], high[1]};
        if (isPair14(kind)) {
            locate(2);
            const PlainPair<FloatPack> pair = plainPair(squaredLength(points_[1]), p[0], p[1], p[2]);
            forces_[1] = points_[1] * pair.strength;
            forces_[0] = -forces_[1];
            addForces(2);
            addEnergy(static_cast<EnergyTerm>(TermKind::Pair14), pair.lennardJones);
            addEnergy(EnergyTerm::Coulomb14, pair.coulomb);
            return true;
        }
        return withCommonFormula(kind, p, [&](auto atoms, const auto& formula) {
            locate(atoms);
            [&]<int... Atom>(std::integer_sequence<int, Atom...>) {
                const auto result = formula({points_[Atom]...});
                ((forces_[Atom] = result.forces[Atom]), ...);
                addEnergy(static_cast<EnergyTerm>(kind), result.energy);
            }(std::make_integer_sequence<int, atoms.value>{});
            addForces(atoms);
        });
    }

private:
    static constexpr int kMostAtoms = 4;

    void load(std::span<const PackedTerm> terms) {
        count_ = std::min<int>(kPackWidth, terms.size());
        terms_ = terms.data();
        if (count_ < kPackWidth) {
            std::ranges::fill(padded_, terms.front());
            std::ranges::copy(terms, padded_.begin());
            terms_ = padded_.data();
        }
        numbers_ = gatherFourWords([&](int lane) { return terms_[lane].atoms.data(); });
    }

    [[nodiscard]] LOCKSTEP_HD int slotOf(int lane, int atom) const {
        return inputs_.chunks.slots[terms_[lane].atoms[atom]];
    }

    [[gnu::noinline, gnu::flatten]] void locate(int atoms) {
        PositionPack previous;
        for (int atom = 0; atom < atoms; ++atom) {
            const PositionPack position =
                PositionPack::gather([&](int lane) { return inputs_.atoms.positions + slotOf(lane, atom); });
            if (atom > 0) {
                const Vec3<FloatPack> wrapped = between(inputs_.atoms.metric(), previous, position);
                points_[atom] = points_[atom - 1] +
                                (inputs_.isGeneral ? inputs_.atoms.nearestImage().of(wrapped) : wrapped);
            }
            previous = position;
        }
    }

    /// Out of line, so that it reads its arguments from memory, which is faster than taking vectors apart.
    [[gnu::noinline]] void addRecords(const native::Words& indices, const LaneRecords& records) const {
        using Signed [[gnu::vector_size(16)]] = std::int32_t;
        ThreadSums& chunkSums = chunkSums_;
        LOCKSTEP_UNROLL
        for (int lane = 0; lane < kPackWidth; ++lane) {
            const auto force = Signed(records[lane]);
            chunkSums[indices[lane]] += ThreadSums::Sum{force[0], force[1], force[2], force[3]};
        }
    }

    [[gnu::noinline]] void addForces(int atoms) {
        const PackMask isUsed = PackMask::ofFirst(count_);
        for (int atom = 0; atom < atoms; ++atom) {
            const Vec3<FloatPack> scaled = forces_[atom] * inputs_.atoms.forceScale;
            const FloatPack magnitudes = sumOfMagnitudes(scaled);
            for (unsigned lanes = (magnitudes < kStrongForce).failingBits() & isUsed.bits(); lanes != 0;
                 lanes &= lanes - 1) {
                const int lane = std::countr_zero(lanes);
                inputs_.context.checkForce(magnitudes.lanes[lane], slotOf(lane, atom));
            }
            // Spare lanes take a number that no chunk has.
            const native::Words indices =
                chunkSums_.indexOf(numbers_[atom].bits().lanes | native::Words(~isUsed.lanes));
            const LaneRecords records(roundToInt32(scaled.x), roundToInt32(scaled.y), roundToInt32(scaled.z),
                                      0);
            addRecords(indices, records);
        }
        for (int lane = 0; sums_ != nullptr && lane < count_; ++lane) {
            const auto inLane = [lane](const Vec3<FloatPack>& pack) {
                return Float3{pack.x.lanes[lane], pack.y.lanes[lane], pack.z.lanes[lane]};
            };
            SymmetricTensor virial;
            for (int atom = 1; atom < atoms; ++atom) {
                virial.addOuter(inLane(points_[atom]), inLane(forces_[atom]));
            }
            if (!terms_[lane].isCopy) {
                sums_->addVirial(virial, -0.5F);
            }
        }
    }

    [[gnu::noinline]] void addEnergy(EnergyTerm term, FloatPack energies) const {
        for (int lane = 0; sums_ != nullptr && lane < count_; ++lane) {
            if (!terms_[lane].isCopy) {
                sums_->addEnergy(term, energies.lanes[lane]);
            }
        }
    }

    const BondedInputs& inputs_;
    ThreadSums& chunkSums_;
    EnergySums* sums_;
    int count_ = 0;
    const PackedTerm* terms_ = nullptr;  ///< One for each lane. Spare lanes repeat the first.
    std::array<PackedTerm, kPackWidth> padded_;
    // By atom.
    std::array<FloatPack, kMostAtoms> numbers_;  ///< Integers, as they were gathered.
    Points<kMostAtoms, FloatPack> points_, forces_;
};

[[gnu::noinline]] void computeChunk(const BondedInputs& inputs, int chunk, EnergySums* sums) {
    const Chunks& chunks = inputs.chunks;
    // The positions are scattered, and another core or the GPU has just written them.
    for (const int slot : std::span(chunks.slots + chunks.firstAtomOf(chunk), chunks.atomsIn(chunk))) {
        __builtin_prefetch(inputs.atoms.positions + slot);
    }
    ThreadSums chunkSums(chunks, chunk);
    TermPack pack(inputs, chunkSums, sums);
    for (int kind = 0; kind < kTermKinds; ++kind) {
        std::span terms = JaggedView<PackedTerm>{chunks.starts, chunks.terms}[chunk * kTermKinds + kind];
        while (!terms.empty() && pack.compute(static_cast<TermKind>(kind), terms)) {
            terms = terms.subspan(std::min<std::size_t>(kPackWidth, terms.size()));
        }
        if (!terms.empty()) {
            computeSingly(inputs, terms, chunkSums, sums);
        }
    }
    chunkSums.store(inputs);
}

}  // namespace

template <>
void computeChunksInPacks<kPackSet>(const BondedInputs& inputs) {
    const auto work = [&]<class Total>(int chunk, Total& sums) {
        if constexpr (Total::kActive) {
            computeChunk(inputs, chunk, &sums);
        } else {
            computeChunk(inputs, chunk, nullptr);
        }
    };
    launchSummingOnCpu(inputs.chunks.count(), work, inputs.context.sums(), 1);
}

}  // namespace lockstep
