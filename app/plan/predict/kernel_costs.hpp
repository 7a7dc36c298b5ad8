#pragma once

#include <array>
#include <string_view>

namespace lockstep::plan {

/// The parts of a step whose time follows one count each.
enum class Kernel { Pairs, Bonded, MeshAtoms, MeshPoints, Update, Search, Count };
constexpr int kKernels = static_cast<int>(Kernel::Count);

/// The name in files of what each one's time follows.
inline constexpr std::array<std::string_view, kKernels> kKernelUnits{
    "pair", "bonded_term", "mesh_atom", "mesh_point", "atom", "searched_pair"};

/// A number for each kernel.
struct PerKernel {
    std::array<double, kKernels> values{};

    double& operator[](Kernel kernel) { return values[static_cast<int>(kernel)]; }
    double operator[](Kernel kernel) const { return values[static_cast<int>(kernel)]; }
};

}  // namespace lockstep::plan
