#include "kernels/model/triplets.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "kernels/model/constraint_groups.hpp"
#include "kernels/model/site_formulas.hpp"

namespace lockstep {
namespace {

constexpr int kMaxPieceAtoms = 9;
constexpr int kMaxPairedAtoms = 6;  ///< Of a piece that is made of two.
constexpr double kFar = std::numeric_limits<double>::infinity();

/// A bond that can be trusted to stay near its length.
struct Link {
    int partner;
    double length;
};
using Links = std::vector<std::vector<Link>>;

/// A bound on the distance between two atoms, if one or two links join them.
double linkedDistance(const Links& links, int from, int to) {
    double least = kFar;
    for (const Link& first : links[from]) {
        least = first.partner == to ? std::min(least, first.length) : least;
        for (const Link& second : links[first.partner]) {
            least = second.partner == to ? std::min(least, first.length + second.length) : least;
        }
    }
    return least;
}

/// A bound on the distance from a site to its atom i. It is not finite if the links give none.
double armOf(const VirtualSite& site, const Links& links) {
    const auto [i, j, k, l] = ruleParentsOf(site);
    const auto [a, b, c] = site.parameters;
    const double ij = linkedDistance(links, i, j);
    const double ik = linkedDistance(links, i, k);
    switch (site.kind) {
        case SiteKind::OnLine:
            return std::abs(a) * ij;
        case SiteKind::OnLineAtDistance:
            return std::abs(a);
        case SiteKind::InPlane:
            return std::abs(a) * ij + std::abs(b) * ik;
        case SiteKind::InPlaneAtDistance:
            return std::abs(b);
        case SiteKind::InPlaneAtAngle:
            return std::hypot(a, b);
        case SiteKind::OutOfPlane:
            return std::abs(a) * ij + std::abs(b) * ik + std::abs(c) * ij * ik;
        case SiteKind::InSpaceAtDistance:
        case SiteKind::OnNormal:
            return std::abs(c);
        case SiteKind::Centre: {
            double arm = 0;
            for (std::size_t parent = 1; parent < site.weights.size(); ++parent) {
                arm += std::abs(site.weights[parent]) * linkedDistance(links, i, site.parents()[parent]);
            }
            return arm;
        }
    }
    return kFar;
}

Links linksOf(const MoleculeType& molecule, const std::vector<ConstraintGroup>& constraintGroups) {
    // Elastic networks and coarse-grained bonds are longer or softer than this.
    constexpr double kLongest = 0.22;
    constexpr double kSoftest = 3e4;
    Links links(molecule.size());
    const auto link = [&](int a, int b, double length) {
        links[a].push_back({b, length});
        links[b].push_back({a, length});
    };
    std::vector<bool> isCoupled(molecule.size());
    for (const ConstraintGroup& constraintGroup : constraintGroups) {
        isCoupled[constraintGroup.atoms[0]] = constraintGroup.kind == ConstraintGroupKind::Coupled;
        for (std::size_t member = 1; member < constraintGroup.atoms.size(); ++member) {
            link(constraintGroup.atoms[0], constraintGroup.atoms[member], constraintGroup.lengths[member]);
        }
    }
    for (const Constraint& constraint : molecule.constraints) {
        if (isCoupled[constraint.atoms[0]] && constraint.length <= kLongest) {
            link(constraint.atoms[0], constraint.atoms[1], constraint.length);
        }
    }
    for (const BondedTerm& term : molecule.terms) {
        if (term.isChemicalBond() && term.restLength() <= kLongest && term.stiffness() >= kSoftest) {
            link(term.atoms[0], term.atoms[1], term.restLength());
        }
    }
    for (const VirtualSite& site : molecule.sites) {
        if (const double arm = armOf(site, links); arm <= kLongest) {
            link(site.atoms[0], site.atoms[1], arm);
        }
    }
    return links;
}

int tripletsFor(std::size_t atoms) {
    return divideRoundingUp(static_cast<int>(atoms), 3);
}

using PathLengths = std::array<std::array<double, kMaxPieceAtoms>, kMaxPieceAtoms>;

PathLengths shortestPaths(const std::vector<int>& piece, const Links& links) {
    PathLengths paths{};
    for (std::size_t a = 0; a < piece.size(); ++a) {
        for (std::size_t b = 0; b < piece.size(); ++b) {
            const auto link = std::ranges::find(links[piece[a]], piece[b], &Link::partner);
            paths[a][b] = link == links[piece[a]].end() ? kFar : link->length;
        }
        paths[a][a] = 0;
    }
    for (std::size_t via = 0; via < piece.size(); ++via) {
        for (std::size_t a = 0; a < piece.size(); ++a) {
            for (std::size_t b = 0; b < piece.size(); ++b) {
                paths[a][b] = std::min(paths[a][b], paths[a][via] + paths[via][b]);
            }
        }
    }
    return paths;
}

/// The members of `piece` whose bits are set in `chosen`, around the anchor that gives the least reach.
Triplet tripletOf(const std::vector<int>& piece, const PathLengths& paths, unsigned chosen) {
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
        triplet.atoms.push_back(piece[member]);
    }
    return triplet;
}

double summedSquaredReach(const std::vector<Triplet>& triplets) {
    return std::accumulate(triplets.begin(), triplets.end(), 0.0,
                           [](double sum, const Triplet& triplet) { return sum + square(triplet.reach); });
}

/// Cuts the members whose bits are set in `members` into as few triplets as can be, with the least sum of
/// squared reaches.
std::vector<Triplet> cutMembers(const std::vector<int>& piece, const PathLengths& paths, unsigned members) {
    if (std::popcount(members) <= 3) {
        return {tripletOf(piece, paths, members)};
    }
    std::vector<Triplet> best;
    const unsigned first = members & -members;
    for (unsigned chosen = first; chosen < members; chosen += 2 * first) {
        const unsigned rest = members & ~chosen;
        if ((chosen & ~members) == 0 && std::popcount(chosen) <= 3 &&
            tripletsFor(std::popcount(rest)) < tripletsFor(std::popcount(members))) {
            std::vector<Triplet> cut = cutMembers(piece, paths, rest);
            cut.insert(cut.begin(), tripletOf(piece, paths, chosen));
            if (best.empty() || summedSquaredReach(cut) < summedSquaredReach(best)) {
                best = std::move(cut);
            }
        }
    }
    return best;
}

std::vector<Triplet> cutPiece(const std::vector<int>& piece, const Links& links) {
    return cutMembers(piece, shortestPaths(piece, links), (1U << piece.size()) - 1);
}

/// Merges a piece with two of its neighbours where that saves a triplet, as in ethanol's CH3, CH2 and OH.
void mergeChains(std::vector<std::vector<int>>& pieces, std::vector<int>& pieceOf, const Links& links) {
    // A triplet that reaches farther has too many partners.
    constexpr double kLongestReach = 0.27;
    const auto tryMerging = [&](int middle, int left, int right) {
        std::vector<int> merged;
        int triplets = 0;
        for (const int piece : {middle, left, right}) {
            merged.insert(merged.end(), pieces[piece].begin(), pieces[piece].end());
            triplets += tripletsFor(pieces[piece].size());
        }
        if (merged.size() > kMaxPieceAtoms || tripletsFor(merged.size()) == triplets ||
            std::ranges::max(cutPiece(merged, links), {}, &Triplet::reach).reach > kLongestReach) {
            return false;
        }
        for (const int atom : merged) {
            pieceOf[atom] = middle;
        }
        pieces[middle] = std::move(merged);
        pieces[left] = pieces[right] = {};
        return true;
    };
    for (int middle = 0; middle < std::ssize(pieces); ++middle) {
        std::set<int> neighbours;
        for (const int atom : pieces[middle]) {
            for (const Link& link : links[atom]) {
                neighbours.insert(pieceOf[link.partner]);
            }
        }
        neighbours.erase(middle);
        bool isMerged = false;
        for (const int left : neighbours) {
            for (const int right : neighbours) {
                isMerged = isMerged || (left < right && tryMerging(middle, left, right));
            }
        }
    }
}

/// The atoms of each piece. A piece that was merged into another is left empty.
std::vector<std::vector<int>> formPieces(const std::vector<ConstraintGroup>& constraintGroups,
                                         const Links& links) {
    std::vector<std::vector<int>> pieces;
    std::vector<int> pieceOf(links.size());
    for (const ConstraintGroup& constraintGroup : constraintGroups) {
        for (const int atom : constraintGroup.atoms) {
            pieceOf[atom] = static_cast<int>(pieces.size());
        }
        pieces.push_back(constraintGroup.atoms);
    }
    const auto mergeWhere = [&](const auto& wanted) {
        for (int atom = 0; atom < std::ssize(links); ++atom) {
            for (const Link& link : links[atom]) {
                std::vector<int>& mine = pieces[pieceOf[atom]];
                std::vector<int>& other = pieces[pieceOf[link.partner]];
                if (&mine != &other && mine.size() + other.size() <= kMaxPairedAtoms &&
                    wanted(link.partner, mine.size(), other.size())) {
                    for (const int moved : other) {
                        pieceOf[moved] = pieceOf[atom];
                        mine.push_back(moved);
                    }
                    other.clear();
                }
            }
        }
    };
    // An atom at the end of a branch has only one piece to join, so it goes first.
    mergeWhere([&](int partner, auto, auto other) { return other == 1 && links[partner].size() == 1; });
    mergeWhere([](int, auto mine, auto other) { return mine % 3 != 0 && (mine + other) % 3 == 0; });
    for (int pass = 0; pass < 2; ++pass) {
        mergeWhere([](int, auto mine, auto other) {
            return tripletsFor(mine + other) < tripletsFor(mine) + tripletsFor(other);
        });
    }
    mergeChains(pieces, pieceOf, links);
    return pieces;
}

/// The pieces of each unit, in order: those that virtual sites tie together, or else one alone.
std::map<int, std::vector<int>> formUnits(const MoleculeType& molecule,
                                          const std::vector<std::vector<int>>& pieces) {
    std::vector<int> pieceOf(molecule.size());
    for (int piece = 0; piece < std::ssize(pieces); ++piece) {
        for (const int atom : pieces[piece]) {
            pieceOf[atom] = piece;
        }
    }
    std::vector<int> joinedTo(pieces.size());
    std::iota(joinedTo.begin(), joinedTo.end(), 0);
    const auto firstOfUnit = [&](int piece) {
        while (joinedTo[piece] != piece) {
            piece = joinedTo[piece];
        }
        return piece;
    };
    for (const VirtualSite& site : molecule.sites) {
        for (const int parent : site.parents()) {
            const int one = firstOfUnit(pieceOf[site.atoms[0]]);
            const int other = firstOfUnit(pieceOf[parent]);
            joinedTo[std::max(one, other)] = std::min(one, other);
        }
    }
    std::map<int, std::vector<int>> units;
    for (int piece = 0; piece < std::ssize(pieces); ++piece) {
        if (!pieces[piece].empty()) {
            units[firstOfUnit(piece)].push_back(piece);
        }
    }
    return units;
}

}  // namespace

std::vector<Triplet> cutIntoTriplets(const MoleculeType& molecule) {
    const std::vector<ConstraintGroup> constraintGroups = splitCoupled(findConstraintGroups(molecule));
    const Links links = linksOf(molecule, constraintGroups);
    const std::vector<std::vector<int>> pieces = formPieces(constraintGroups, links);
    std::vector<Triplet> triplets;
    for (const auto& [first, unit] : formUnits(molecule, pieces)) {
        for (const int piece : unit) {
            std::vector<Triplet> cut = cutPiece(pieces[piece], links);
            cut.front().startsUnit = piece == first;
            std::ranges::move(cut, std::back_inserter(triplets));
        }
    }
    return triplets;
}

}  // namespace lockstep
