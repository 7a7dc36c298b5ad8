// The GPU's transforms, each of which works in shared memory. A small mesh takes three kernels: from the
// charges to the modes of each yz plane; along x and back, with the solve in between; and back to the planes.
// Larger planes would not fit beside the pair kernel, so they take one kernel along z and one along y, each
// way. How many lines a block takes changes no line's arithmetic.
#include "kernels/device/launch.cuh"
#include "kernels/device/line_transform.cuh"
#include "kernels/pme/transforms.hpp"

namespace lockstep {
namespace {

constexpr int kMostThreads = 512;

/// How blocks take the lines along z of a plane.
struct RowPlan {
    Factors y, z;  ///< Along an even z, of half the points: two real numbers make one complex.
    int pointsZ = 0;
    int rows = 0;             ///< For each block.
    bool alsoAlongY = false;  ///< Only if a block has all rows, and their points are paired.

    [[nodiscard]] LOCKSTEP_HD bool pairsPoints() const { return pointsZ % 2 == 0; }
    [[nodiscard]] LOCKSTEP_HD int modesZ() const { return pointsZ / 2 + 1; }
    /// The stride between rows. It is odd, so that neighbouring rows lie in different banks.
    [[nodiscard]] LOCKSTEP_HD int pitch() const { return pairsPoints() ? modesZ() | 1 : pointsZ; }

    // Where things are in shared memory, after the values.
    [[nodiscard]] LOCKSTEP_HD int rootsZ() const { return rows * pitch(); }
    [[nodiscard]] LOCKSTEP_HD int rootsY() const { return rootsZ() + pointsZ; }
    [[nodiscard]] std::size_t bytes() const {
        return (rootsY() + (alsoAlongY ? y.length : 0)) * sizeof(Complex);
    }
};

/// How blocks take neighbouring lines along x or y.
struct ColumnPlan {
    Factors along;
    int width = 0;  ///< The lines of each block.

    // Where things are in shared memory, after the values.
    [[nodiscard]] LOCKSTEP_HD int roots() const { return along.length * width; }
    [[nodiscard]] LOCKSTEP_HD int influences() const { return roots() + along.length; }
    [[nodiscard]] std::size_t bytes() const { return influences() * sizeof(Complex); }
    [[nodiscard]] std::size_t bytesToSolve() const { return bytes() + roots() * sizeof(float); }

    /// This block's among `count` lines, and the first of them.
    [[nodiscard]] __device__ SharedLines linesOf(int count) const {
        return {min(width, count - first()), 1, width, roots(), 1};
    }
    [[nodiscard]] __device__ int first() const { return static_cast<int>(blockIdx.x) * width; }
    [[nodiscard]] __device__ Complex& at(int place, int line) const {
        return sharedMemory()[place * width + line];
    }
};

/// Shares out `store(row, column, load(row, column))` among the block, with `InFlight` loads under way.
template <int InFlight, class Load, class Store>
__device__ __forceinline__ void moveCells(int rows, int columns, const Load& load, const Store& store) {
    const SmallDivisor perRow(columns);
    const auto threads = static_cast<int>(blockDim.x);
#pragma unroll 1
    for (int first = static_cast<int>(threadIdx.x); first < rows * columns; first += InFlight * threads) {
        std::array<decltype(load(0, 0)), InFlight> values;
        const auto forEachTurn = [&](const auto& visit) {
#pragma unroll
            for (int turn = 0; turn < InFlight; ++turn) {
                if (const int cell = first + turn * threads; cell < rows * columns) {
                    visit(values[turn], perRow.into(cell), cell - perRow.into(cell) * columns);
                }
            }
        };
        forEachTurn([&](auto& value, int row, int column) { value = load(row, column); });
        forEachTurn([&](auto& value, int row, int column) { store(row, column, value); });
    }
}

/// The rows of this block.
class Rows {
public:
    __device__ Rows(const RowPlan& plan, const SlabModes& modes)
        : plan_(plan), modes_(modes), first_(static_cast<int>(blockIdx.x) * plan.rows) {
        tabulateRoots(plan.pointsZ, plan.rootsZ());
        if (plan.alsoAlongY) {
            tabulateRoots(plan.y.length, plan.rootsY());
        }
    }

    [[nodiscard]] __device__ int count() const { return min(plan_.rows, plan_.y.length - first_); }
    [[nodiscard]] __device__ Complex& at(int y, int z) const { return sharedMemory()[y * plan_.pitch() + z]; }
    /// The index in the slab of a point, or of a pair of them.
    [[nodiscard]] __device__ int indexOf(int y, int z) const {
        return (static_cast<int>(blockIdx.y) * plan_.y.length + first_ + y) * plan_.z.length + z;
    }
    [[nodiscard]] __device__ Complex& stored(int y, int z) const {
        return modes_.line(static_cast<int>(blockIdx.y), first_ + y)[z];
    }

    __device__ void transformAlongY(bool forward) const {
        if (plan_.alsoAlongY) {
            transformLines({plan_.modesZ(), 1, plan_.pitch(), plan_.rootsY(), 1}, plan_.y, forward);
        } else {
            __syncthreads();
        }
    }
    __device__ void transformAlongZ(bool forward) const {
        transformLines({count(), plan_.pitch(), 1, plan_.rootsZ(), plan_.pairsPoints() ? 2 : 1}, plan_.z,
                       forward);
    }

    /// Converts between the transform of a line's pairs of points and the modes of the real line, which has
    /// one more. Going forward, it doubles them.
    __device__ void convertRealModes(bool forward) const {
        const int half = plan_.z.length;
        moveCells<1>(
            half / 2 + 1, count(), [&](int low, int /*y*/) { return sharedMemory()[plan_.rootsZ() + low]; },
            [&](int low, int y, Complex root) {
                Complex& lower = at(y, plan_.z.placeOf(low));
                Complex& upper = at(y, plan_.z.placeOf(half - low));
                if (!forward && low == 0) {
                    // These two are real, but for the highest modes of a triclinic box, whose mirror images
                    // differ in length.
                    lower.imaginary = upper.imaginary = 0;
                }
                const Complex mirrored = conjugate(forward && low == 0 ? lower : upper);
                const Complex even = lower + mirrored;
                const Complex odd = timesMinusI(root * (lower - mirrored));
                lower = even + odd;
                upper = conjugate(even - odd);
            });
    }

private:
    const RowPlan& plan_;
    const SlabModes& modes_;
    int first_;
};

__global__ void __launch_bounds__(kMostThreads, 2)
    transformRows(const __grid_constant__ RowPlan plan, const __grid_constant__ SlabCharges charges,
                  const __grid_constant__ SlabModes modes) {
    const Rows rows(plan, modes);
    awaitPredecessor();
    if (!plan.pairsPoints()) {
        moveCells<1>(
            rows.count(), plan.pointsZ, [&](int y, int z) { return charges.take(rows.indexOf(y, z)); },
            [&](int y, int z, float charge) { rows.at(y, z) = {charge, 0}; });
        rows.transformAlongZ(true);
        moveCells<1>(
            rows.count(), plan.modesZ(), [&](int y, int z) { return rows.at(y, plan.z.placeOf(z)); },
            [&](int y, int z, Complex value) { rows.stored(y, z) = value; });
        return;
    }
    auto* pairs = reinterpret_cast<int2*>(charges.charges);
    moveCells<4>(
        rows.count(), plan.z.length, [&](int y, int z) { return pairs[rows.indexOf(y, z)]; },
        [&](int y, int z, int2 pair) {
            rows.at(y, z) = {charges.valueOf(pair.x) / 2, charges.valueOf(pair.y) / 2};
            pairs[rows.indexOf(y, z)] = {};
        });
    rows.transformAlongZ(true);
    rows.convertRealModes(true);
    rows.transformAlongY(true);
    moveCells<2>(
        rows.count(), plan.modesZ(), [&](int y, int z) { return rows.at(y, z); },
        [&](int y, int z, Complex value) { rows.stored(y, z) = value; });
}

__global__ void __launch_bounds__(kMostThreads, 2)
    restoreRows(const __grid_constant__ RowPlan plan, const __grid_constant__ SlabModes modes,
                float* values) {
    const Rows rows(plan, modes);
    awaitPredecessor();
    if (!plan.pairsPoints()) {
        moveCells<1>(
            rows.count(), plan.pointsZ,
            [&](int y, int z) {
                return z < plan.modesZ() ? rows.stored(y, z) * mirrorWeight(z, plan.pointsZ) : Complex{};
            },
            [&](int y, int z, Complex value) { rows.at(y, plan.z.placeOf(z)) = value; });
        rows.transformAlongZ(false);
        moveCells<1>(
            rows.count(), plan.pointsZ, [&](int y, int z) { return rows.at(y, z).real; },
            [&](int y, int z, float value) { values[rows.indexOf(y, z)] = value; });
        return;
    }
    moveCells<4>(
        rows.count(), plan.modesZ(), [&](int y, int z) { return rows.stored(y, z); },
        [&](int y, int z, Complex value) { rows.at(y, z) = value; });
    rows.transformAlongY(false);
    rows.convertRealModes(false);
    rows.transformAlongZ(false);
    moveCells<2>(
        rows.count(), plan.z.length, [&](int y, int z) { return conjugate(rows.at(y, z)); },
        [&](int y, int z, Complex value) { reinterpret_cast<Complex*>(values)[rows.indexOf(y, z)] = value; });
}

/// Transforms across the lines of each plane, in place. The first kernel of the way back must `conjugate`.
__global__ void __launch_bounds__(kMostThreads, 2)
    transformAcross(const __grid_constant__ ColumnPlan plan, const __grid_constant__ SlabModes modes,
                    bool forward, bool conjugates) {
    const SharedLines lines = plan.linesOf(modes.lineLength);
    const auto stored = [&](int place, int line) -> Complex& {
        return modes.line(static_cast<int>(blockIdx.y), place)[plan.first() + line];
    };
    tabulateRoots(plan.along.length, plan.roots());
    awaitPredecessor();
    moveCells<4>(
        plan.along.length, lines.count, [&](int place, int line) { return stored(place, line); },
        [&](int place, int line, Complex value) {
            plan.at(place, line) = conjugates ? conjugate(value) : value;
        });
    transformLines(lines, plan.along, forward);
    moveCells<2>(
        plan.along.length, lines.count, [&](int place, int line) { return plan.at(place, line); },
        [&](int place, int line, Complex value) { stored(place, line) = value; });
}

template <class Total>
__global__ void __launch_bounds__(kMostThreads / 2, Total::kActive ? 2 : 4)
    solveAlongX(const __grid_constant__ ColumnPlan plan,
                const __grid_constant__ SolveMode<CoulombTransform> solve, Total* total) {
    const int length = plan.along.length;
    const int columns = solve.modes.size.y * solve.modes.size.z;
    const SharedLines lines = plan.linesOf(columns);
    const auto modeAt = [&](int x, int line) { return x * columns + plan.first() + line; };
    float* influences = &sharedMemory()[plan.influences()].real;
    tabulateRoots(length, plan.roots());
    moveCells<4>(
        length, lines.count, [&](int x, int line) { return solve.influences[modeAt(x, line)]; },
        [&](int x, int line, float influence) { influences[x * plan.width + line] = influence; });
    awaitPredecessor();
    moveCells<4>(
        length, lines.count, [&](int x, int line) { return solve.spectrum[modeAt(x, line)]; },
        [&](int x, int line, Complex value) { plan.at(x, line) = value; });
    transformLines(lines, plan.along, true);

    Total sums{};
    moveCells<1>(
        length, lines.count, [&](int x, int line) { return plan.at(x, line); },
        [&](int x, int line, Complex charge) {
            if constexpr (Total::kActive) {
                solve.addEnergy(modeAt(x, line), charge, {}, sums);
            }
            plan.at(x, line) = conjugate(charge * influences[x * plan.width + line]);
        });
    addWarpSums(sums, total);

    transformLines(lines, plan.along, false);
    moveCells<2>(
        length, lines.count, [&](int x, int line) { return plan.at(x, line); },
        [&](int x, int line, Complex value) { solve.spectrum[modeAt(x, line)] = value; });
}

/// The size of the fewest equal parts of `count` lines, each of which takes about `room` or less.
int linesToFit(int count, std::size_t bytesEach, std::size_t room) {
    const int most = std::max(1, static_cast<int>(room / bytesEach));
    return divideRoundingUp(count, divideRoundingUp(count, most));
}

class GpuTransforms final : public MeshTransforms {
public:
    GpuTransforms(const MeshSlabs& slabs, int member, const Stream& stream, Factors x, Factors y, Factors z)
        : stream_(stream),
          columns_(slabs.columnsOf(member).count() / x.length),
          startsEarly_(MeshView::isSmall(slabs.size) && slabs.members == 1),
          rows_{y, z, slabs.size.z, y.length, true},
          alongY_{y},
          alongX_{x, kWidth} {
        constexpr std::size_t kMostPlaneBytes = 32 * 1024;
        if (rows_.pairsPoints() && std::max(rows_.bytes(), alongX_.bytesToSolve()) <= kMostPlaneBytes) {
            rowThreads_ = MeshView::isSmall(slabs.size) ? kMostThreads : kMostThreads / 2;
            columnThreads_ = kMostThreads / 2;
            return;
        }
        // Up to three such blocks fit beside the pair kernel.
        constexpr std::size_t kRoom = 11600;
        rowThreads_ = columnThreads_ = kMostThreads / 4;
        rows_.alsoAlongY = false;
        rows_.rows = linesToFit(y.length, rows_.pitch() * sizeof(Complex), kRoom);
        alongY_.width = linesToFit(rows_.modesZ(), y.length * sizeof(Complex), kRoom);
        alongX_.width = linesToFit(kWidth, x.length * (sizeof(Complex) + sizeof(float)), kRoom);
    }

    void arrange(std::span<int> x, std::span<int> y, std::span<int> z) const override {
        const auto scramble = [](const Factors& factors, std::span<int> modes) {
            for (int mode = 0; mode < std::ssize(modes); ++mode) {
                modes[factors.placeOf(mode)] = mode;
            }
        };
        scramble(alongX_.along, x);
        scramble(rows_.y, y);
        if (rows_.pairsPoints()) {
            scramble(rows_.z, z);
        }
    }

    void transformPlanes(const SlabCharges& charges, const SlabModes& modes) const override {
        launchKernel(transformRows, stream_, rowShape(modes), rows_, charges, modes);
        if (!rows_.alsoAlongY) {
            launchAcross(alongY_, modes, true, false);
        }
    }

    void transformColumns(Complex* columns, Direction direction) const override {
        const int length = alongX_.along.length;
        launchAcross(
            alongX_,
            {.kept = columns, .planes = 1, .lines = length, .lineLength = columns_, .linesEach = length},
            direction == Direction::Forward, direction == Direction::Backward);
    }

    [[nodiscard]] bool solveColumns(const SolveMode<CoulombTransform>& solve,
                                    const StepContext& context) const override {
        const LaunchShape shape{dim3(divideRoundingUp(columns_, alongX_.width)), columnThreads_,
                                alongX_.bytesToSolve(), startsEarly_};
        if (context.wantsEnergy) {
            launchKernel(solveAlongX<EnergySums>, stream_, shape, alongX_, solve, context.sums());
        } else {
            launchKernel(solveAlongX<NoSums>, stream_, shape, alongX_, solve, nullptr);
        }
        return true;
    }

    void restorePlanes(const SlabModes& modes, float* values) const override {
        if (!rows_.alsoAlongY) {
            launchAcross(alongY_, modes, false, false);
        }
        launchKernel(restoreRows, stream_, rowShape(modes), rows_, modes, values);
    }

private:
    static constexpr int kWidth = 16;

    [[nodiscard]] LaunchShape rowShape(const SlabModes& modes) const {
        return {dim3(divideRoundingUp(modes.lines, rows_.rows), modes.planes), rowThreads_, rows_.bytes(),
                startsEarly_};
    }

    void launchAcross(const ColumnPlan& plan, const SlabModes& modes, bool forward, bool conjugates) const {
        const LaunchShape shape{dim3(divideRoundingUp(modes.lineLength, plan.width), modes.planes),
                                columnThreads_, plan.bytes(), startsEarly_};
        launchKernel(transformAcross, stream_, shape, plan, modes, forward, conjugates);
    }

    const Stream& stream_;
    int columns_;
    bool startsEarly_;
    RowPlan rows_;
    ColumnPlan alongY_, alongX_;
    int rowThreads_ = 0, columnThreads_ = 0;
};

}  // namespace

std::unique_ptr<MeshTransforms> planTransformsOnGpu(const MeshSlabs& slabs, int member,
                                                    const Stream& stream) {
    constexpr int kLongestEdge = 2048;  // One such line, with its roots and influences, fits any block.
    const Int3 size = slabs.size;
    const std::array axes{Factors::of(size.x), Factors::of(size.y),
                          Factors::of(size.z % 2 == 0 ? size.z / 2 : size.z)};
    if (!axes[0] || !axes[1] || !axes[2] || std::max({size.x, size.y, size.z}) > kLongestEdge) {
        return nullptr;
    }
    return std::make_unique<GpuTransforms>(slabs, member, stream, *axes[0], *axes[1], *axes[2]);
}

}  // namespace lockstep
