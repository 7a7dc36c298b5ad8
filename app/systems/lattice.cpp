#include "app/systems/lattice.hpp"

#include <algorithm>
#include <cmath>

#include "app/systems/draws.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

Error noRoom() {
    return {ExitCode::BadInput, "the molecules do not fit in the box; ask for more atoms"};
}

/// The smallest nearly cubic grid of at least `sites` cells. It grows along z first, as chains lie along z.
Int3 smallestSize(int sites) {
    Int3 size{1, 1, 1};
    while (product(size) < sites) {
        size = {size.y, size.z, size.x + 1};
    }
    return size;
}

/// The cell of a grid of `size` that comes `index`th, with z running fastest.
Int3 cellAt(int index, Int3 size) {
    return {index / (size.y * size.z), index / size.z % size.y, index % size.z};
}

/// `count` of the numbers below `total`, in rising order, every such set being equally likely.
std::vector<int> choose(int count, int total, Random& random) {
    if (count > total) {
        throw noRoom();
    }
    std::vector<int> chosen;
    for (int candidate = 0; candidate < total; ++candidate) {
        const int missing = count - static_cast<int>(chosen.size());
        if (random.uniform() * (total - candidate) < missing) {
            chosen.push_back(candidate);
        }
    }
    return chosen;
}

}  // namespace

Lattice::Lattice(int sites, double volume, std::int64_t seed)
    : size_(smallestSize(sites)),
      spacing_(std::cbrt(volume / product(size_))),
      seed_(seed),
      random_(randomFor(Draw::Sites, seed)),
      taken_(product(size_)) {}

std::vector<Double3> Lattice::placeChains(int count) {
    // A berth is the room for one chain: its hole, and a wall one site thick. The shortest box omits the wall
    // at the chain's end.
    constexpr Int3 kChainCell = kChainHole + Int3{1, 1, 1};
    const Int3 berths{size_.x / kChainCell.x, size_.y / kChainCell.y,
                      size_.z == kChainHole.z ? 1 : size_.z / kChainCell.z};
    std::vector<Double3> centres;
    for (const int index : choose(count, product(berths), random_)) {
        const Int3 berth = cellAt(index, berths);
        const Int3 corner{berth.x * size_.x / berths.x, berth.y * size_.y / berths.y,
                          berth.z * size_.z / berths.z};
        Double3 sum;
        for (int site = 0; site < product(kChainHole); ++site) {
            sum += claim(corner + cellAt(site, kChainHole));
        }
        centres.push_back(sum * (1.0 / product(kChainHole)));
    }
    return centres;
}

Double3 Lattice::placeIon() {
    const Int3 site = cellAt(static_cast<int>(random_.uniform() * product(size_)), size_);
    return placeIonNear(centreOf(site));
}

Double3 Lattice::placeIonNear(Double3 target) {
    for (int reach = 2; reach < size_.x; ++reach) {
        const Int3 cube{2 * reach + 1, 2 * reach + 1, 2 * reach + 1};
        const Int3 corner = siteAt(target) - Int3{reach, reach, reach};
        std::vector<Int3> candidates;
        for (int index = 0; index < product(cube); ++index) {
            if (const Int3 site = corner + cellAt(index, cube); hasRoomForIon(site)) {
                candidates.push_back(site);
            }
        }
        if (!candidates.empty()) {
            const auto distance = [&](Int3 site) { return squaredLength(centreOf(site) - target); };
            return claim(wrapped(std::ranges::min(candidates, {}, distance)));
        }
    }
    throw noRoom();
}

std::vector<Double3> Lattice::placeSolvent(int count) {
    std::vector<int> freeSites;
    for (int index = 0; index < product(size_); ++index) {
        if (!taken_[index]) {
            freeSites.push_back(index);
        }
    }
    std::vector<Double3> places;
    for (const int choice : choose(count, static_cast<int>(freeSites.size()), random_)) {
        places.push_back(claim(cellAt(freeSites[choice], size_)));
    }
    return places;
}

Double3 Lattice::iceMirror(Double3 place) const {
    const Int3 site = siteAt(place);
    const auto sign = [&](Draw direction, Int3 lineStart) {
        return randomFor(direction, seed_, indexOf(lineStart)).uniform() < 0.5 ? -1.0 : 1.0;
    };
    return {sign(Draw::IceAlongX, {0, site.y, site.z}), sign(Draw::IceAlongY, {site.x, 0, site.z}), 1};
}

Int3 Lattice::wrapped(Int3 site) const {
    const Int3 positive = site + size_;
    return {positive.x % size_.x, positive.y % size_.y, positive.z % size_.z};
}

int Lattice::indexOf(Int3 site) const {
    const Int3 inside = wrapped(site);
    return (inside.x * size_.y + inside.y) * size_.z + inside.z;
}

bool Lattice::hasRoomForIon(Int3 site) const {
    constexpr std::array<Int3, 4> kSteps{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    return std::ranges::none_of(
        kSteps, [&](Int3 step) { return taken_[indexOf(site + step)] || taken_[indexOf(site - step)]; });
}

Double3 Lattice::claim(Int3 site) {
    taken_[indexOf(site)] = true;
    // On a perfect lattice the forces would cancel, and say nothing about the code that computes them.
    constexpr double kJitter = 0.04;  // Of the spacing.
    const auto offset = [&] { return kJitter * (random_.uniform() - 0.5); };
    return centreOf(site) + Double3{offset(), offset(), offset()} * spacing_;
}

}  // namespace lockstep
