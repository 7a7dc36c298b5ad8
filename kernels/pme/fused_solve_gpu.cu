// The transforms and the solve in three kernels, each of which works in shared memory: from the charges to
// the modes of each yz plane; along x and back, with the solve in between; and back to the planes.
#include "kernels/device/launch.cuh"
#include "kernels/device/line_transform.cuh"
#include "kernels/pme/fused_solve.hpp"

namespace lockstep {
namespace {

constexpr int kMostThreads = 512;
constexpr int kColumns = 16;  ///< The columns that a block transforms along x.

struct Plan {
    Factors x, y, z;  ///< Along z, of half the points: two real numbers make one complex.
    Complex* spectrum = nullptr;

    static std::optional<Plan> of(Int3 size) {
        const std::array axes{Factors::of(size.x), Factors::of(size.y), Factors::of(size.z / 2)};
        return axes[0] && axes[1] && axes[2] && size.z % 2 == 0
                   ? std::optional(Plan{*axes[0], *axes[1], *axes[2]})
                   : std::nullopt;
    }

    [[nodiscard]] LOCKSTEP_HD int modesZ() const { return z.length + 1; }
    [[nodiscard]] LOCKSTEP_HD int planeModes() const { return y.length * modesZ(); }
    /// The stride between lines. It is odd, so that neighbouring lines lie in different banks.
    [[nodiscard]] LOCKSTEP_HD int pitch() const { return modesZ() | 1; }

    // Where things are in shared memory, after the values.
    [[nodiscard]] LOCKSTEP_HD int rootsX() const { return x.length * kColumns; }
    [[nodiscard]] LOCKSTEP_HD int influences() const { return rootsX() + x.length; }
    [[nodiscard]] LOCKSTEP_HD int rootsY() const { return y.length * pitch(); }
    [[nodiscard]] LOCKSTEP_HD int rootsZ() const { return rootsY() + y.length; }
    [[nodiscard]] std::size_t columnBytes() const {
        return influences() * sizeof(Complex) + rootsX() * sizeof(float);
    }
    [[nodiscard]] std::size_t planeBytes() const { return (rootsZ() + 2 * z.length) * sizeof(Complex); }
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

/// The yz plane of this block.
class Plane {
public:
    __device__ explicit Plane(const Plan& plan) : plan_(plan) {
        tabulateRoots(plan.y.length, plan.rootsY());
        tabulateRoots(2 * plan.z.length, plan.rootsZ());
    }

    [[nodiscard]] __device__ Complex& at(int y, int z) const { return sharedMemory()[y * plan_.pitch() + z]; }
    /// The index in the mesh of a pair of points, and that in the spectrum of a mode.
    [[nodiscard]] __device__ int pairAt(int y, int z) const { return lineAt(y) * plan_.z.length + z; }
    [[nodiscard]] __device__ int modeAt(int y, int z) const { return lineAt(y) * plan_.modesZ() + z; }

    __device__ void transformAlongY(bool forward) const {
        transformLines({plan_.modesZ(), 1, plan_.pitch(), plan_.rootsY(), 1}, plan_.y, forward);
    }
    __device__ void transformAlongZ(bool forward) const {
        transformLines({plan_.y.length, plan_.pitch(), 1, plan_.rootsZ(), 2}, plan_.z, forward);
    }

    /// Converts between the transform of a line's pairs of points and the modes of the real line, which has
    /// one more. Going forward, it doubles them.
    __device__ void convertRealModes(bool forward) const {
        const int half = plan_.z.length;
        moveCells<1>(
            half / 2 + 1, plan_.y.length,
            [&](int low, int /*y*/) { return sharedMemory()[plan_.rootsZ() + low]; },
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
    [[nodiscard]] __device__ int lineAt(int y) const {
        return static_cast<int>(blockIdx.x) * plan_.y.length + y;
    }

    const Plan& plan_;
};

__global__ void __launch_bounds__(kMostThreads, 2)
    transformPlanes(const __grid_constant__ Plan plan, const __grid_constant__ TakeCharges charges) {
    const Plane plane(plan);
    auto* pairs = reinterpret_cast<int2*>(charges.mesh.charges);
    awaitPredecessor();
    moveCells<4>(
        plan.y.length, plan.z.length, [&](int y, int z) { return pairs[plane.pairAt(y, z)]; },
        [&](int y, int z, int2 pair) {
            plane.at(y, z) = {charges.valueOf(pair.x) / 2, charges.valueOf(pair.y) / 2};
            pairs[plane.pairAt(y, z)] = {};
        });
    plane.transformAlongZ(true);
    plane.convertRealModes(true);
    plane.transformAlongY(true);
    moveCells<2>(
        plan.y.length, plan.modesZ(), [&](int y, int z) { return plane.at(y, z); },
        [&](int y, int z, Complex value) { plan.spectrum[plane.modeAt(y, z)] = value; });
}

template <class Total>
__global__ void __launch_bounds__(kMostThreads / 2, Total::kActive ? 2 : 4)
    solveColumns(const __grid_constant__ Plan plan, const __grid_constant__ SolveMode<CoulombTransform> solve,
                 Total* total) {
    const int first = static_cast<int>(blockIdx.x) * kColumns;
    const SharedLines lines{min(kColumns, plan.planeModes() - first), 1, kColumns, plan.rootsX(), 1};
    const auto at = [](int x, int column) -> Complex& { return sharedMemory()[x * kColumns + column]; };
    const auto mode = [&](int x, int column) -> Complex& {
        return plan.spectrum[x * plan.planeModes() + first + column];
    };
    const auto indexOf = [&](int x, int column) {
        const int y = SmallDivisor(plan.modesZ()).into(first + column);
        return Int3{plan.x.modeAt(x), plan.y.modeAt(y), plan.z.modeAt(first + column - y * plan.modesZ())};
    };
    float* influences = &sharedMemory()[plan.influences()].real;
    tabulateRoots(plan.x.length, plan.rootsX());
    moveCells<4>(
        plan.x.length, lines.count,
        [&](int x, int column) { return solve.influences[solve.modes.numberOf(indexOf(x, column))]; },
        [&](int x, int column, float influence) { influences[x * kColumns + column] = influence; });
    awaitPredecessor();
    moveCells<4>(
        plan.x.length, lines.count, [&](int x, int column) { return mode(x, column); },
        [&](int x, int column, Complex value) { at(x, column) = value; });
    transformLines(lines, plan.x, true);

    Total sums{};
    moveCells<1>(
        plan.x.length, lines.count, [&](int x, int column) { return at(x, column); },
        [&](int x, int column, Complex charge) {
            if constexpr (Total::kActive) {
                solve.addEnergy(indexOf(x, column), charge, {}, sums);
            }
            at(x, column) = conjugate(charge * influences[x * kColumns + column]);
        });
    addWarpSums(sums, total);

    transformLines(lines, plan.x, false);
    moveCells<2>(
        plan.x.length, lines.count, [&](int x, int column) { return at(x, column); },
        [&](int x, int column, Complex value) { mode(x, column) = value; });
}

__global__ void __launch_bounds__(kMostThreads, 2)
    restorePlanes(const __grid_constant__ Plan plan, Complex* pairs) {
    const Plane plane(plan);
    awaitPredecessor();
    moveCells<4>(
        plan.y.length, plan.modesZ(), [&](int y, int z) { return plan.spectrum[plane.modeAt(y, z)]; },
        [&](int y, int z, Complex value) { plane.at(y, z) = value; });
    plane.transformAlongY(false);
    plane.convertRealModes(false);
    plane.transformAlongZ(false);
    moveCells<2>(
        plan.y.length, plan.z.length, [&](int y, int z) { return conjugate(plane.at(y, z)); },
        [&](int y, int z, Complex value) { pairs[plane.pairAt(y, z)] = value; });
}

}  // namespace

bool canFuseSolve(Int3 size) {
    // Beside the pair kernel, larger planes are faster with cuFFT.
    constexpr std::size_t kMostBytes = 32 * 1024;
    const std::optional<Plan> plan = Plan::of(size);
    return plan && std::max(plan->planeBytes(), plan->columnBytes()) <= kMostBytes;
}

void solveFused(const Stream& stream, const MeshView& mesh, const SolveMode<CoulombTransform>& solve,
                const StepContext& context) {
    Plan plan = *Plan::of(mesh.size);
    plan.spectrum = solve.spectrum;
    const LaunchShape planes{dim3(plan.x.length), mesh.isSmall() ? kMostThreads : kMostThreads / 2,
                             plan.planeBytes(), mesh.isSmall()};
    const LaunchShape columns{dim3(divideRoundingUp(plan.planeModes(), kColumns)), kMostThreads / 2,
                              plan.columnBytes(), mesh.isSmall()};
    launchChained(transformPlanes, stream, planes, plan, TakeCharges{mesh, context});
    if (context.wantsEnergy) {
        launchChained(solveColumns<EnergySums>, stream, columns, plan, solve, context.sums());
    } else {
        launchChained(solveColumns<NoSums>, stream, columns, plan, solve, nullptr);
    }
    launchChained(restorePlanes, stream, planes, plan, reinterpret_cast<Complex*>(mesh.values));
}

}  // namespace lockstep
