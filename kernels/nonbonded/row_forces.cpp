#include "kernels/nonbonded/row_forces.hpp"

#include <omp.h>

#include <bit>

#include "kernels/device/launch.hpp"
#include "kernels/nonbonded/own_pairs.hpp"

namespace lockstep {

void ThreadForces::reset(int slots) {
    sums_.reserve(Stream(Side::Host), slots);
    blocks_ = 0;
}

ForceQuad* ThreadForces::sumsFor(const Rows& rows, int first, int end, int groupSize) {
    std::uint64_t reached = 0;
    for (const RowLength& length : std::span(rows.lengths + first, rows.lengths + end)) {
        reached |= length.blocks;
    }
    const std::ptrdiff_t slotsPerBlock = std::ptrdiff_t{rows.placesPerBlock()} * groupSize;
    for (std::uint64_t fresh = reached & ~blocks_; fresh != 0; fresh &= fresh - 1) {
        std::fill_n(sums_.data() + std::countr_zero(fresh) * slotsPerBlock, slotsPerBlock, ForceQuad{});
    }
    blocks_ |= reached;
    return sums_.data();
}

RowForces::RowForces(const std::vector<PairCoefficients>& table, int types)
    : paddedTypes_(divideRoundingUp(types, 2 * kWidestPack) * 2 * kWidestPack),
      coefficients_(std::size_t{2} * types * paddedTypes_) {
    for (std::size_t index = 0; index < table.size(); ++index) {
        float* row = &coefficients_[index / types * 2 * paddedTypes_];
        row[index % types] = table[index].dispersion;
        row[paddedTypes_ + index % types] = table[index].repulsion;
    }
}

void RowForces::compute(const PairInputs& inputs, const Rows& rows) {
    threads_.resize(omp_get_max_threads());
    for (ThreadForces& thread : threads_) {
        thread.reset(Rows::kBlocks * rows.placesPerBlock() * inputs.atoms.layout.groupSize);
    }
    dispatch<1, 3, 4>(inputs.atoms.layout.groupSize, [&](auto size) {
        const auto start = [&](int place, auto& sums) {
            LOCKSTEP_UNROLL
            for (int member = 0; member < size.value; ++member) {
                startPairForce<size.value>(inputs, place * size.value + member, sums);
            }
        };
        launchSummingOnCpu(rows.count, start, inputs.context.sums());
    });
    const RowInputs all{inputs, rows, coefficients_.data(), paddedTypes_, threads_.data()};
    withInstructionSet([&](auto set) { sumRowsInPacks<set.value>(all); });
    collect(all);
}

void RowForces::collect(const RowInputs& inputs) const {
    constexpr int kSlotsAtATime = 256;
    const int size = inputs.atoms.layout.groupSize;
    const int slotsPerBlock = inputs.rows.placesPerBlock() * size;
    const int parts = divideRoundingUp(slotsPerBlock, kSlotsAtATime);
    const auto collectPart = [&](int item) {
        const int block = item / parts;
        const int first = block * slotsPerBlock + item % parts * kSlotsAtATime;
        const int count =
            std::min({kSlotsAtATime, (block + 1) * slotsPerBlock - first, inputs.rows.count * size - first});
        std::array<ForceQuad, kSlotsAtATime> totals{};
        for (const ThreadForces& thread : threads_) {
            const ForceQuad* sums = thread.sumsWith(block);
            for (int index = 0; sums != nullptr && index < count; ++index) {
                totals[index].words += sums[first + index].words;
            }
        }
        FixedForce* output = inputs.output() + first;
        for (int index = 0; index < count; ++index) {
            const WordQuad words = totals[index].words;
            const WideForce total =
                output[index].as<std::int64_t>() +
                Vec3<std::uint32_t>{words[0], words[1], words[2]}.as<std::int32_t>().as<std::int64_t>();
            output[index] = total.as<std::int32_t>();
            if (output[index].as<std::int64_t>() != total) {
                inputs.context.report(FaultKind::ForceRange, first + index);
            }
        }
    };
    launchOnCpu(Rows::kBlocks * parts, collectPart, 2);
}

}  // namespace lockstep
