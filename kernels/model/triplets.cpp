#include "kernels/model/triplets.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "kernels/model/clusters.hpp"

namespace lockstep {
namespace {

constexpr int kMaxUnitAtoms = 6;
constexpr double kFar = std::numeric_limits<double>::infinity();

/// A bond that can be trusted to stay near its length.
struct Link {
    int partner;
    double length;
};
using Links = std::vector<std::vector<Link>>;

Links linksOf(const MoleculeType& molecule, const std::vector<Cluster>& clusters) {
    // Elastic networks and coarse-grained bonds are longer or softer than this.
    constexpr double kLongest = 0.22;
    constexpr double kSoftest = 3e4;
    Links links(molecule.size());
    const auto link = [&](int a, int b, double length) {
        links[a].push_back({b, length});
        links[b].push_back({a, length});
    };
    for (const Cluster& cluster : clusters) {
        for (std::size_t member = 1; member < cluster.atoms.size(); ++member) {
            link(cluster.atoms[0], cluster.atoms[member], cluster.lengths[member]);
        }
    }
    for (const BondedTerm& term : molecule.terms) {
        if (term.isChemicalBond() && term.restLength() <= kLongest && term.stiffness() >= kSoftest) {
            link(term.atoms[0], term.atoms[1], term.restLength());
        }
    }
    return links;
}

int tripletsFor(std::size_t atoms) {
    return divideRoundingUp(static_cast<int>(atoms), 3);
}

/// The atoms of each unit. A unit that was merged into another is left empty.
std::vector<std::vector<int>> formUnits(const std::vector<Cluster>& clusters, const Links& links) {
    std::vector<std::vector<int>> units;
    std::vector<int> unitOf(links.size());
    for (const Cluster& cluster : clusters) {
        for (const int atom : cluster.atoms) {
            unitOf[atom] = static_cast<int>(units.size());
        }
        units.push_back(cluster.atoms);
    }
    const auto mergeWhere = [&](const auto& wanted) {
        for (int atom = 0; atom < std::ssize(links); ++atom) {
            for (const Link& link : links[atom]) {
                std::vector<int>& mine = units[unitOf[atom]];
                std::vector<int>& other = units[unitOf[link.partner]];
                if (&mine != &other && mine.size() + other.size() <= kMaxUnitAtoms &&
                    wanted(link.partner, mine.size(), other.size())) {
                    for (const int moved : other) {
                        unitOf[moved] = unitOf[atom];
                        mine.push_back(moved);
                    }
                    other.clear();
                }
            }
        }
    };
    // An atom at the end of a branch has only one unit to join, so it goes first.
    mergeWhere([&](int partner, auto, auto other) { return other == 1 && links[partner].size() == 1; });
    mergeWhere([](int, auto mine, auto other) { return mine % 3 != 0 && (mine + other) % 3 == 0; });
    for (int pass = 0; pass < 2; ++pass) {
        mergeWhere([](int, auto mine, auto other) {
            return tripletsFor(mine + other) < tripletsFor(mine) + tripletsFor(other);
        });
    }
    return units;
}

using PathLengths = std::array<std::array<double, kMaxUnitAtoms>, kMaxUnitAtoms>;

PathLengths shortestPaths(const std::vector<int>& unit, const Links& links) {
    PathLengths paths{};
    for (std::size_t a = 0; a < unit.size(); ++a) {
        for (std::size_t b = 0; b < unit.size(); ++b) {
            const auto link = std::ranges::find(links[unit[a]], unit[b], &Link::partner);
            paths[a][b] = link == links[unit[a]].end() ? kFar : link->length;
        }
        paths[a][a] = 0;
    }
    for (std::size_t via = 0; via < unit.size(); ++via) {
        for (std::size_t a = 0; a < unit.size(); ++a) {
            for (std::size_t b = 0; b < unit.size(); ++b) {
                paths[a][b] = std::min(paths[a][b], paths[a][via] + paths[via][b]);
            }
        }
    }
    return paths;
}

/// The members of `unit` whose bits are set in `chosen`, around the anchor that gives the least reach.
Triplet tripletOf(const std::vector<int>& unit, const PathLengths& paths, unsigned chosen) {
    std::vector<int> members;
    for (unsigned rest = chosen; rest != 0; rest &= rest - 1) {
        members.push_back(std::countr_zero(rest));
    }
    const auto reachFrom = [&](int anchor) {
        return paths[anchor][*std::ranges::max_element(members, {}, [&](int b) { return paths[anchor][b]; })];
    };
    const auto anchor = std::ranges::min_element(members, {}, reachFrom);
    Triplet triplet{{}, reachFrom(*anchor)};
    std::rotate(members.begin(), anchor, anchor + 1);
    for (const int member : members) {
        triplet.atoms.push_back(unit[member]);
    }
    return triplet;
}

std::vector<Triplet> cutUnit(const std::vector<int>& unit, const Links& links) {
    const PathLengths paths = shortestPaths(unit, links);
    const unsigned everyone = (1U << unit.size()) - 1;
    if (unit.size() <= 3) {
        return {tripletOf(unit, paths, everyone)};
    }
    std::vector<Triplet> best;
    double leastReach = kFar;
    for (unsigned half = 1; half < everyone; half += 2) {
        if (std::popcount(half) <= 3 && std::popcount(everyone & ~half) <= 3) {
            const std::vector halves{tripletOf(unit, paths, half), tripletOf(unit, paths, everyone & ~half)};
            if (halves[0].reach + halves[1].reach < leastReach) {
                leastReach = halves[0].reach + halves[1].reach;
                best = halves;
            }
        }
    }
    return best;
}

}  // namespace

std::vector<Triplet> cutIntoTriplets(const MoleculeType& molecule) {
    const std::vector<Cluster> clusters = findClusters(molecule);
    const Links links = linksOf(molecule, clusters);
    std::vector<Triplet> triplets;
    for (const std::vector<int>& unit : formUnits(clusters, links)) {
        if (!unit.empty()) {
            std::vector<Triplet> cut = cutUnit(unit, links);
            cut.front().startsUnit = true;
            std::ranges::move(cut, std::back_inserter(triplets));
        }
    }
    return triplets;
}

}  // namespace lockstep
