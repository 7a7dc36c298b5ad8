// The CPU's bonded kernel: a thread takes a chunk, and each lane of a vector one term of a kind.
#include <bit>

#include "kernels/bonded/thread_sums.hpp"
#include "kernels/device/launch.hpp"
#include "kernels/simd/position_pack.hpp"

namespace lockstep {
namespace {

/// Up to `kPackWidth` unperturbed terms of one kind. It does for each what `OneTerm` does.
class TermPack {
public:
    TermPack(const BondedInputs& inputs, std::span<const PackedTerm> terms, ThreadSums& chunkSums,
             EnergySums* sums)
        : inputs_(inputs),
          count_(std::min<int>(kPackWidth, terms.size())),
          chunkSums_(chunkSums),
          sums_(sums) {
        for (int lane = 0; lane < kPackWidth; ++lane) {
            terms_[lane] = &terms[lane < count_ ? lane : 0];
        }
    }

    /// Returns false, and does nothing, if the formula of `kind` takes no packs.
    [[nodiscard]] bool compute(TermKind kind) const {
        const auto typeOf = [&](int lane) { return inputs_.types[terms_[lane]->type].parameters.data(); };
        const auto low = gatherFourWords(typeOf);
        const auto high = gatherTwoWords([&](int lane) { return typeOf(lane) + 4; });
        const ParametersOf<FloatPack> p{low[0], low[1], low[2], low[3], high[0], high[1]};
        if (isPair14(kind)) {
            const Points<2, FloatPack> points = locate<2>();
            const PlainPair<FloatPack> pair = plainPair(squaredLength(points[1]), p[0], p[1], p[2]);
            const Vec3<FloatPack> push = points[1] * pair.strength;
            addForces(points, Points<2, FloatPack>{-push, push});
            addEnergy(static_cast<EnergyTerm>(TermKind::Pair14), pair.lennardJones);
            addEnergy(EnergyTerm::Coulomb14, pair.coulomb);
            return true;
        }
        return withCommonFormula(kind, p, [&](auto atoms, const auto& formula) {
            const auto points = locate<atoms.value>();
            const auto result = formula(points);
            addForces(points, result.forces);
            addEnergy(static_cast<EnergyTerm>(kind), result.energy);
        });
    }

private:
    [[nodiscard]] LOCKSTEP_HD int slotOf(int lane, int atom) const {
        return inputs_.chunks.slots[terms_[lane]->atoms[atom]];
    }

    template <int Atoms>
    [[nodiscard]] Points<Atoms, FloatPack> locate() const {
        Points<Atoms, FloatPack> points;
        locate(points);
        return points;
    }

    [[gnu::noinline, gnu::flatten]] void locate(std::span<Vec3<FloatPack>> points) const {
        PositionPack previous;
        for (int atom = 0; atom < std::ssize(points); ++atom) {
            const PositionPack position =
                PositionPack::gather([&](int lane) { return inputs_.atoms.positions + slotOf(lane, atom); });
            if (atom > 0) {
                const Vec3<FloatPack> wrapped = between(inputs_.atoms.metric(), previous, position);
                points[atom] = points[atom - 1] +
                               (inputs_.isGeneral ? inputs_.atoms.nearestImage().of(wrapped) : wrapped);
            }
            previous = position;
        }
    }

    [[gnu::noinline]] void addForces(std::span<const Vec3<FloatPack>> points,
                                     std::span<const Vec3<FloatPack>> forces) const {
        using Signed [[gnu::vector_size(16)]] = std::int32_t;
        for (int atom = 0; atom < std::ssize(forces); ++atom) {
            const Vec3<FloatPack> scaled = forces[atom] * inputs_.atoms.forceScale;
            const FloatPack magnitudes = sumOfMagnitudes(scaled);
            const unsigned isWeak = (magnitudes < kStrongForce).bits();
            for (unsigned lanes = ~isWeak & ((1U << count_) - 1); lanes != 0; lanes &= lanes - 1) {
                const int lane = std::countr_zero(lanes);
                inputs_.context.checkForce(magnitudes.lanes[lane], slotOf(lane, atom));
            }
            const LaneRecords records(roundToInt32(scaled.x), roundToInt32(scaled.y), roundToInt32(scaled.z),
                                      0);
            for (int lane = 0; lane < count_; ++lane) {
                chunkSums_.of(terms_[lane]->atoms[atom]) +=
                    __builtin_convertvector(Signed(records[lane]), ThreadSums::Sum);
            }
        }
        for (int lane = 0; sums_ != nullptr && lane < count_; ++lane) {
            const auto inLane = [lane](const Vec3<FloatPack>& pack) {
                return Float3{pack.x.lanes[lane], pack.y.lanes[lane], pack.z.lanes[lane]};
            };
            SymmetricTensor virial;
            for (int atom = 1; atom < std::ssize(forces); ++atom) {
                virial.addOuter(inLane(points[atom]), inLane(forces[atom]));
            }
            if (!terms_[lane]->isCopy) {
                sums_->addVirial(virial, -0.5F);
            }
        }
    }

    [[gnu::noinline]] void addEnergy(EnergyTerm term, FloatPack energies) const {
        for (int lane = 0; sums_ != nullptr && lane < count_; ++lane) {
            if (!terms_[lane]->isCopy) {
                sums_->addEnergy(term, energies.lanes[lane]);
            }
        }
    }

    const BondedInputs& inputs_;
    int count_;
    std::array<const PackedTerm*, kPackWidth> terms_{};  ///< Spare lanes repeat the first.
    ThreadSums& chunkSums_;
    EnergySums* sums_;
};

[[gnu::noinline]] void computeChunk(const BondedInputs& inputs, int chunk, EnergySums* sums) {
    const Chunks& chunks = inputs.chunks;
    // The positions are scattered, and another core or the GPU has just written them.
    for (const int slot : std::span(chunks.slots + chunks.firstAtomOf(chunk), chunks.atomsIn(chunk))) {
        __builtin_prefetch(inputs.atoms.positions + slot);
    }
    ThreadSums chunkSums(chunks, chunk);
    for (int kind = 0; kind < kTermKinds; ++kind) {
        std::span terms = JaggedView<PackedTerm>{chunks.starts, chunks.terms}[chunk * kTermKinds + kind];
        while (!terms.empty() &&
               TermPack(inputs, terms, chunkSums, sums).compute(static_cast<TermKind>(kind))) {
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
