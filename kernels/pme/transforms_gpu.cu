// The GPU's transforms, each of which works in shared memory. A small mesh takes three kernels: from the
// charges to the modes of each yz plane; along x and back, with the solve in between; and back to the planes.
// Larger planes would not fit beside the pair kernel, so they take one kernel along z and one along y, each
// way. How many lines a block takes changes no line's arithmetic.
#include "kernels/pme/transform_plans.cuh"
#include "kernels/pme/transforms.hpp"

namespace lockstep {
namespace {

constexpr int kMostThreads = 256;

/// Assigning to it stores the complex conjugate.
struct Conjugating {
    Complex& target;

    __device__ void operator=(Complex value) const {
        target = conjugate(value);
    }  // NOLINT(*-assign-operator)
};

/// The rows of this block.
template <bool Usual = false>
struct Rows {
    const RowPlan& plan;
    const MirroredModes* mirrored;
    Complex* const* stored;  ///< Where the modes of each row are in global memory.
    SharedLines<Usual> alongZ, alongY;
    int firstPoint;  ///< In the slab, or the first pair of points.

    __device__ Rows(const RowPlan& rowPlan, const SlabModes& modes, SharedRoom room = {})
        : plan(rowPlan),
          mirrored(room.copyOf(plan.mirrored, plan.mirroredCount.value())),
          stored(room.startsOf(modes, plan.z.first(), plan.z.share(modes.lines), plan.z.lines.value())),
          alongZ{room.take<Complex>(plan.z.lines.value() * plan.pitch()),
                 room.copyOf(plan.z.roots, plan.z.factors.length),
                 plan.pitch(),
                 1,
                 plan.z.lines,
                 plan.z.share(modes.lines)},
          alongY{alongZ.values,
                 room.copyOf(plan.y.roots, plan.alsoAlongY ? modes.lines : 0),
                 1,
                 plan.pitch(),
                 plan.y.lines,
                 plan.modesZ()},
          firstPoint((static_cast<int>(blockIdx.y) * modes.lines + plan.z.first()) * plan.z.factors.length) {}

    [[nodiscard]] __device__ int indexOf(int z, int y) const { return y * plan.z.factors.length + z; }

    /// Calls `visit(entry, y)` for each entry of `mirrored` and each row.
    __device__ void forEachMirrored(const auto& visit) const {
        forEachCell(alongZ.count, plan.mirroredCount, [&](int y, int entry) { visit(mirrored[entry], y); });
    }

    /// Converts between the transform of a line's pairs of points and the modes of the real line, which has
    /// one more. Going forward, it doubles them.
    template <bool Forward>
    __device__ void convertRealModes(const auto& source, const auto& sink) const {
        forEachMirrored([&](MirroredModes modes, int y) {
            const bool isFirst = modes.lower == 0;
            Complex lower = source(modes.lower, y);
            Complex upper = source(Forward && isFirst ? 0 : modes.upper, y);
            if (!Forward && isFirst) {
                // These two are real, but for the highest modes of a triclinic box, whose mirror images
                // differ in length.
                lower.imaginary = upper.imaginary = 0;
            }
            const Complex even = lower + conjugate(upper);
            const Complex odd = timesMinusI(modes.root * (lower - conjugate(upper)));
            sink(modes.lower, y) = even + odd;
            sink(modes.upper, y) = conjugate(even - odd);
        });
    }
};

template <bool Usual>
__global__ void __launch_bounds__(kMostThreads, 4)
    transformRows(const __grid_constant__ RowPlan plan, const __grid_constant__ SlabCharges charges,
                  const __grid_constant__ SlabModes modes) {
    const Rows<Usual> rows(plan, modes);
    int2* pairs = reinterpret_cast<int2*>(charges.charges) + rows.firstPoint;
    float largest = 0;
    const auto halfCharges = [&](int z, int y) {
        const int2 pair = pairs[rows.indexOf(z, y)];
        const Complex both{static_cast<float>(pair.x), static_cast<float>(pair.y)};
        largest = fmaxf(largest, fmaxf(fabsf(both.real), fabsf(both.imaginary)));
        return both * (charges.unit / 2);
    };
    awaitInputs();
    rows.alongZ.template forward<true>(plan.z.factors, halfCharges, rows.alongZ);
    forEachInBlock(rows.indexOf(0, rows.alongZ.count), [&](int index) { pairs[index] = {}; });
    __syncthreads();
    if (plan.alsoAlongY) {
        rows.template convertRealModes<true>(rows.alongZ, rows.alongZ);
        __syncthreads();
        rows.alongY.forward(plan.y.factors, rows.alongY,
                            [&](int y, int z) -> Complex& { return rows.stored[y][z]; });
    } else {
        rows.template convertRealModes<true>(rows.alongZ,
                                             [&](int z, int y) -> Complex& { return rows.stored[y][z]; });
    }
    charges.checkRange(largest);
}

template <bool Usual>
__global__ void __launch_bounds__(kMostThreads, 4)
    restoreRows(const __grid_constant__ RowPlan plan, const __grid_constant__ SlabModes modes,
                float* values) {
    const Rows<Usual> rows(plan, modes);
    Complex* pairs = reinterpret_cast<Complex*>(values) + rows.firstPoint;
    awaitInputs();
    if (plan.alsoAlongY) {
        rows.alongY.backward(plan.y.factors, [&](int y, int z) { return rows.stored[y][z]; }, rows.alongY);
        __syncthreads();
        rows.template convertRealModes<false>(rows.alongZ, rows.alongZ);
    } else {
        rows.template convertRealModes<false>([&](int z, int y) { return rows.stored[y][z]; }, rows.alongZ);
    }
    __syncthreads();
    rows.alongZ.template backward<true>(plan.z.factors, rows.alongZ,
                                        [&](int z, int y) { return Conjugating{pairs[rows.indexOf(z, y)]}; });
}

/// Rows of an odd length are transformed as complex ones, and their modes are stored in their natural order.
__global__ void __launch_bounds__(kMostThreads, 4)
    transformOddRows(const __grid_constant__ RowPlan plan, const __grid_constant__ SlabCharges charges,
                     const __grid_constant__ SlabModes modes) {
    const Rows<> rows(plan, modes);
    awaitInputs();
    forEachInBlock(rows.indexOf(0, rows.alongZ.count), [&](int index) {
        rows.alongZ.values[index] = {charges.take(rows.firstPoint + index), 0};
    });
    __syncthreads();
    rows.alongZ.forward(plan.z.factors, rows.alongZ, rows.alongZ);
    __syncthreads();
    rows.forEachMirrored([&](MirroredModes mode, int y) {
        if (mode.upper < plan.modesZ()) {
            rows.stored[y][mode.upper] = rows.alongZ(mode.lower, y);
        }
    });
}

__global__ void __launch_bounds__(kMostThreads, 4)
    restoreOddRows(const __grid_constant__ RowPlan plan, const __grid_constant__ SlabModes modes,
                   float* values) {
    const Rows<> rows(plan, modes);
    awaitInputs();
    rows.forEachMirrored([&](MirroredModes mode, int y) {
        const int z = mode.upper;
        rows.alongZ(mode.lower, y) =
            z < plan.modesZ() ? rows.stored[y][z] * mirrorWeight(z, plan.pointsZ) : Complex{};
    });
    __syncthreads();
    rows.alongZ.backward(plan.z.factors, rows.alongZ, rows.alongZ);
    __syncthreads();
    forEachInBlock(rows.indexOf(0, rows.alongZ.count),
                   [&](int index) { values[rows.firstPoint + index] = rows.alongZ.values[index].real; });
}

/// Transforms across the lines of each plane, in place. The first kernel of the way back must conjugate, and
/// so has a `sign` of -1 for the imaginary parts.
template <bool Forward>
__global__ void __launch_bounds__(kMostThreads, 4)
    transformAcross(const __grid_constant__ AxisPlan plan, const __grid_constant__ SlabModes modes,
                    float sign) {
    SharedRoom room;
    const SharedLines lines = plan.columnsIn<false>(room, modes.lineLength);
    Complex* const* starts = room.startsOf(modes, 0, modes.lines, modes.lines);
    const auto stored = [&](int place, int line) -> Complex& { return starts[place][plan.first() + line]; };
    awaitInputs();
    if constexpr (Forward) {
        lines.forward(plan.factors, stored, stored);
    } else {
        const auto signedModes = [&](int place, int line) {
            const Complex mode = stored(place, line);
            return Complex{mode.real, sign * mode.imaginary};
        };
        lines.backward(plan.factors, signedModes, stored);
    }
}

template <bool Usual, class Total>
__global__ void __launch_bounds__(kMostThreads, Total::kActive ? 2 : 4)
    solveAlongX(const __grid_constant__ AxisPlan plan,
                const __grid_constant__ SolveMode<CoulombTransform> solve, Total* total) {
    const int columns = solve.modes.size.y * solve.modes.size.z;
    SharedRoom room;
    const SharedLines lines = plan.columnsIn<Usual>(room, columns);
    auto* influences = room.take<float>(plan.cells());
    const auto modeAt = [&](int x, int line) { return x * columns + plan.first() + line; };
    const auto stored = [&](int x, int line) -> Complex& { return solve.spectrum[modeAt(x, line)]; };
    const auto influence = [&](int x, int line) -> float& { return influences[x * lines.stride + line]; };
    const auto forEachMode = [&](const auto& visit) {
        forEachCell(plan.factors.length, plan.lines, [&](int x, int line) {
            if (line < lines.count) {
                visit(x, line);
            }
        });
    };
    forEachMode([&](int x, int line) {
        __pipeline_memcpy_async(&influence(x, line), &solve.influences[modeAt(x, line)], sizeof(float));
    });
    awaitInputs();

    lines.forward(plan.factors, stored, lines);
    if constexpr (Total::kActive) {
        __syncthreads();
        Total sums{};
        forEachMode([&](int x, int line) { solve.addEnergy(modeAt(x, line), lines(x, line), {}, sums); });
        addWarpSums(sums, total);
        __syncthreads();
    }
    lines.backward(
        plan.factors, [&](int x, int line) { return conjugate(lines(x, line) * influence(x, line)); },
        stored);
}

/// The size of the fewest equal parts of `count` lines, each of which takes about `room` or less.
SmallDivisor linesToFit(int count, std::size_t bytesEach, std::size_t room) {
    const int most = std::max(1, static_cast<int>(room / bytesEach));
    return SmallDivisor(divideRoundingUp(count, divideRoundingUp(count, most)));
}

class GpuTransforms final : public MeshTransforms {
public:
    GpuTransforms(const MeshSlabs& slabs, int member, const Stream& stream, Factors x, Factors y, Factors z)
        : stream_(stream),
          roots_{Buffer(stream, rootsOfUnity(x.length)), Buffer(stream, rootsOfUnity(y.length)),
                 Buffer(stream, rootsOfUnity(z.length))},
          mirrored_(stream, MirroredModes::of(z, slabs.size.z)),
          columns_(slabs.columnsOf(member).count() / x.length),
          alongX_{x, roots_[0].data(), SmallDivisor(kWidth)},
          rows_{.z = {z, roots_[2].data(), SmallDivisor(y.length)},
                .y = {y, roots_[1].data(), SmallDivisor(modesOf(slabs.size).size.z)},
                .pointsZ = slabs.size.z,
                .mirrored = mirrored_.data(),
                .mirroredCount = SmallDivisor(static_cast<int>(mirrored_.size())),
                .alsoAlongY = true} {
        constexpr std::size_t kMostPlaneBytes = 32 * 1024;
        if (rows_.pairsPoints() && std::max(rows_.bytes(), bytesToSolve()) <= kMostPlaneBytes) {
            columnThreads_ = kMostThreads / 2;
            return;
        }
        // Such a block fits beside the pair kernel. A thin slab takes smaller ones, to have enough of them.
        const bool isThin = slabs.members > 2;
        const std::size_t room = isThin ? 5000 : 20000;
        rowThreads_ = columnThreads_ = isThin ? kMostThreads / 2 : kMostThreads;
        rows_.alsoAlongY = false;
        startsEarly_ = slabs.members > 1;
        rows_.z.lines = linesToFit(y.length, rows_.bytesPerRow(), room);
        rows_.y.lines = linesToFit(rows_.modesZ(), y.length * sizeof(Complex), room);
        alongX_.lines = linesToFit(kWidth, x.length * (sizeof(Complex) + sizeof(float)), room);
    }

    void arrange(std::span<int> x, std::span<int> y, std::span<int> z) const override {
        const auto scramble = [](const AxisPlan& axis, std::span<int> modes) {
            for (int mode = 0; mode < std::ssize(modes); ++mode) {
                modes[axis.factors.placeOf(mode)] = mode;
            }
        };
        scramble(alongX_, x);
        scramble(rows_.y, y);
        if (rows_.pairsPoints()) {
            scramble(rows_.z, z);
        }
    }

    void transformPlanes(const SlabCharges& charges, const SlabModes& modes) const override {
        launchKernel(rows_.isUsual()       ? transformRows<true>
                     : rows_.pairsPoints() ? transformRows<false>
                                           : transformOddRows,
                     stream_, rowShape(modes), rows_, charges, modes);
        if (!rows_.alsoAlongY) {
            launchAcross(rows_.y, modes, Direction::Forward);
        }
    }

    void transformColumns(Complex* columns, Direction direction) const override {
        const int length = alongX_.factors.length;
        launchAcross(
            alongX_,
            {.kept = columns, .planes = 1, .lines = length, .lineLength = columns_, .linesEach = length},
            direction, -1);
    }

    [[nodiscard]] bool solveColumns(const SolveMode<CoulombTransform>& solve,
                                    const StepContext& context) const override {
        const LaunchShape shape{dim3(divideRoundingUp(columns_, alongX_.lines.value())), columnThreads_,
                                bytesToSolve(), startsEarly_};
        if (context.wantsEnergy) {
            launchKernel(solveAlongX<false, EnergySums>, stream_, shape, alongX_, solve, context.sums());
        } else {
            launchKernel(alongX_.factors.isUsual() ? solveAlongX<true, NoSums> : solveAlongX<false, NoSums>,
                         stream_, shape, alongX_, solve, nullptr);
        }
        return true;
    }

    void restorePlanes(const SlabModes& modes, float* values) const override {
        if (!rows_.alsoAlongY) {
            launchAcross(rows_.y, modes, Direction::Backward);
        }
        launchKernel(rows_.isUsual()       ? restoreRows<true>
                     : rows_.pairsPoints() ? restoreRows<false>
                                           : restoreOddRows,
                     stream_, rowShape(modes), rows_, modes, values);
    }

private:
    static constexpr int kWidth = 16;

    [[nodiscard]] std::size_t bytesToSolve() const {
        return alongX_.columnBytes() + alongX_.cells() * sizeof(float);
    }

    [[nodiscard]] LaunchShape rowShape(const SlabModes& modes) const {
        return {dim3(divideRoundingUp(modes.lines, rows_.z.lines.value()), modes.planes), rowThreads_,
                rows_.bytes(), startsEarly_};
    }

    void launchAcross(const AxisPlan& plan, const SlabModes& modes, Direction direction,
                      float sign = 1) const {
        const LaunchShape shape{dim3(divideRoundingUp(modes.lineLength, plan.lines.value()), modes.planes),
                                columnThreads_, plan.columnBytes() + modes.lines * sizeof(Complex*),
                                startsEarly_};
        launchKernel(direction == Direction::Forward ? transformAcross<true> : transformAcross<false>,
                     stream_, shape, plan, modes, sign);
    }

    const Stream& stream_;
    std::array<Buffer<Complex>, 3> roots_;
    Buffer<MirroredModes> mirrored_;
    int columns_;
    bool startsEarly_ = true;
    AxisPlan alongX_;
    RowPlan rows_;
    int rowThreads_ = kMostThreads, columnThreads_ = kMostThreads;
};

}  // namespace

std::unique_ptr<MeshTransforms> planTransformsOnGpu(const MeshSlabs& slabs, int member,
                                                    const Stream& stream) {
    constexpr int kLongestEdge = 1200;  // Such lines, with their tables, fit any block.
    const Int3 size = slabs.size;
    const std::array axes{Factors::of(size.x), Factors::of(size.y),
                          Factors::of(size.z % 2 == 0 ? size.z / 2 : size.z)};
    if (!axes[0] || !axes[1] || !axes[2] || std::max({size.x, size.y, size.z}) > kLongestEdge) {
        return nullptr;
    }
    return std::make_unique<GpuTransforms>(slabs, member, stream, *axes[0], *axes[1], *axes[2]);
}

}  // namespace lockstep
