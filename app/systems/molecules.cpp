#include "app/systems/molecules.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/core/units.hpp"

namespace lockstep {
namespace {

enum AtomType {
    Argon,
    Sodium,
    Chloride,
    WaterOxygen,
    WaterHydrogen,
    Carbon,
    Nitrogen,
    Hydrogen,
    PolarHydrogen
};

struct AtomParameters {
    double mass, sigma, epsilon;
};

constexpr std::array<AtomParameters, 9> kAtomParameters{{
    {39.948, 0.3405, 0.996},   // Argon
    {22.990, 0.2400, 0.400},   // Sodium
    {35.453, 0.4400, 0.420},   // Chloride
    {15.9994, 0.3166, 0.650},  // WaterOxygen
    {1.008, 0, 0},             // WaterHydrogen
    {12.011, 0.3400, 0.400},   // Carbon
    {14.007, 0.3200, 0.700},   // Nitrogen
    {1.008, 0.2000, 0.080},    // Hydrogen
    {1.008, 0.1000, 0.060},    // PolarHydrogen
}};

Species emptySpecies(const std::string& name) {
    return {{.name = name, .residues = {{name}}}};
}

int addAtom(Species& species, const std::string& name, AtomType type, double charge, Double3 place) {
    species.type.atoms.push_back({name, kAtomParameters[type].mass, charge, type});
    species.type.exclusions.emplace_back();
    species.shape.push_back(place);
    return species.type.size() - 1;
}

Species singleAtom(const std::string& name, AtomType type, double charge) {
    Species species = emptySpecies(name);
    addAtom(species, name, type, charge, {});
    return species;
}

/// C is a carbon and N a protonated nitrogen.
constexpr std::string_view kBackbone = "CCCNCCCCNCCC";
constexpr int kLinks = static_cast<int>(kBackbone.size());
constexpr double kBackboneBond = 0.152;

bool isNitrogen(int link) {
    return link >= 0 && link < kLinks && kBackbone[link] == 'N';
}

// A tetrahedral atom's bonds have these components across and along the zigzag.
constexpr double kAcross = std::numbers::inv_sqrt3;
constexpr double kAlong = std::numbers::sqrt2 * std::numbers::inv_sqrt3;

/// Adds one backbone atom and then its hydrogens, and returns the first.
int addLink(Species& chain, int link) {
    const double side = link % 2 == 0 ? 1 : -1;
    const Double3 place =
        Double3{0, side * kAcross / 2, (link - (kLinks - 1) / 2.0) * kAlong} * kBackboneBond;
    std::vector<Double3> directions{{kAlong, side * kAcross, 0}, {-kAlong, side * kAcross, 0}};
    if (link == 0 || link == kLinks - 1) {
        directions.push_back({0, -side * kAcross, link == 0 ? -kAlong : kAlong});
    }

    // Each amine's unit charge is shared with the links beside it.
    const bool isAmine = isNitrogen(link);
    const double sharedCharge = isNitrogen(link - 1) || isNitrogen(link + 1) ? 0.3 : 0;
    const double linkCharge = isAmine ? 0.4 : sharedCharge;
    const double hydrogenCharge = isAmine ? 0.32 : 0.06;
    const double hydrogenBond = isAmine ? 0.101 : 0.109;

    const std::string number = std::to_string(link + 1);
    const int centre = addAtom(chain, kBackbone[link] + number, isAmine ? Nitrogen : Carbon,
                               linkCharge - hydrogenCharge * static_cast<double>(directions.size()), place);
    if (isAmine) {
        chain.cations.push_back(place);
    }
    char letter = 'A';
    for (const Double3& direction : directions) {
        const int hydrogen = addAtom(chain, 'H' + number + letter++, isAmine ? PolarHydrogen : Hydrogen,
                                     hydrogenCharge, place + direction * hydrogenBond);
        chain.type.constraints.push_back({{centre, hydrogen}, hydrogenBond});
    }
    return centre;
}

using Path = std::vector<int>;

/// Every walk along one to three bonds, once in each direction.
std::vector<Path> shortPaths(const MoleculeType& molecule) {
    std::vector<Path> bonds;
    const auto addBond = [&](const auto& bond) {
        bonds.push_back({bond.atoms[0], bond.atoms[1]});
        bonds.push_back({bond.atoms[1], bond.atoms[0]});
    };
    std::ranges::for_each(molecule.terms, addBond);
    std::ranges::for_each(molecule.constraints, addBond);

    std::vector<Path> paths = bonds;
    for (std::size_t next = 0; next < paths.size() && paths[next].size() < 4; ++next) {
        for (const Path& bond : bonds) {
            Path path = paths[next];
            if (bond[0] == path.back() && std::ranges::count(path, bond[1]) == 0) {
                path.push_back(bond[1]);
                paths.push_back(path);
            }
        }
    }
    return paths;
}

/// The angle that a path of three atoms spans, or the dihedrals and 1-4 pair of one of four.
void addTermsAlong(const Path& path, MoleculeType& molecule) {
    const int firstType = molecule.atoms[path.front()].type;
    const int lastType = molecule.atoms[path.back()].type;
    const auto isHeavy = [](int type) { return type == Carbon || type == Nitrogen; };
    const bool isBackbone = isHeavy(firstType) && isHeavy(lastType);
    std::array<int, kMostTermAtoms> atoms{};
    std::ranges::copy(path, atoms.begin());

    if (path.size() == 3) {
        const double degrees = isBackbone ? 111 : 109;
        molecule.terms.push_back(
            {TermKind::Angle, atoms, {degrees * kRadiansPerDegree, isBackbone ? 500.0 : 330.0}});
    } else if (path.size() == 4) {
        molecule.terms.push_back({TermKind::ProperDihedral, atoms, {0, 0.65, 3}});
        if (isBackbone) {
            molecule.terms.push_back({TermKind::ProperDihedral, atoms, {0, 1.2, 1}});  // Favours trans.
        }
        const LennardJones full = builtinLennardJones(firstType, lastType);
        molecule.terms.push_back(
            {TermKind::Pair14, {path.front(), path.back()}, {full.c6 / 2, full.c12 / 2}});
    }
}

/// Holds each amine hydrogen on its own side of the backbone. These phases are neither 0 nor 180 degrees, so
/// that the sign of a dihedral matters.
void addImpropers(const std::vector<int>& backbone, MoleculeType& molecule) {
    for (int link = 0; link < kLinks; ++link) {
        if (!isNitrogen(link)) {
            continue;
        }
        const int nitrogen = backbone[link];
        const double phase = (link % 2 == 0 ? 60 : -60) * kRadiansPerDegree;
        for (const int hydrogen : {1, 2}) {
            molecule.terms.push_back({TermKind::ImproperDihedral,
                                      {backbone[link - 1], backbone[link + 1], nitrogen, nitrogen + hydrogen},
                                      {hydrogen == 1 ? phase : -phase, 10, 1}});
        }
    }
}

}  // namespace

Species argonAtom() {
    return singleAtom("AR", Argon, 0);
}

Species sodiumIon() {
    return singleAtom("NA", Sodium, 1);
}

Species chlorideIon() {
    return singleAtom("CL", Chloride, -1);
}

Species waterMolecule() {
    constexpr double kHydrogenCharge = 0.4238;
    constexpr double kOxygenHydrogen = 0.1;
    constexpr double kHydrogenHydrogen = 0.1633;
    const double splay = std::asin(kHydrogenHydrogen / (2 * kOxygenHydrogen)) - kPi / 4;
    const double along = kOxygenHydrogen * std::cos(splay);
    const double aside = -kOxygenHydrogen * std::sin(splay);

    Species water = emptySpecies("SOL");
    addAtom(water, "OW", WaterOxygen, -2 * kHydrogenCharge, {});
    addAtom(water, "HW1", WaterHydrogen, kHydrogenCharge, {along, aside, 0});
    addAtom(water, "HW2", WaterHydrogen, kHydrogenCharge, {aside, along, 0});
    water.type.settles = {{{0, 1, 2}, kOxygenHydrogen, kHydrogenHydrogen}};
    water.type.exclusions = {{1, 2}, {0, 2}, {0, 1}};
    return water;
}

Species polymerChain() {
    Species chain = emptySpecies("POL");
    MoleculeType& molecule = chain.type;
    std::vector<int> backbone{addLink(chain, 0)};
    for (int link = 1; link < kLinks; ++link) {
        backbone.push_back(addLink(chain, link));
        molecule.terms.push_back(
            {TermKind::Bond, {backbone[link - 1], backbone[link]}, {kBackboneBond, 250000}});
    }
    for (const Path& path : shortPaths(molecule)) {
        molecule.exclusions[path.front()].push_back(path.back());
        if (path.front() < path.back()) {
            addTermsAlong(path, molecule);
        }
    }
    addImpropers(backbone, molecule);
    std::ranges::for_each(molecule.exclusions, std::ranges::sort);
    std::ranges::stable_sort(molecule.terms, {}, &BondedTerm::kind);
    return chain;
}

LennardJones builtinLennardJones(int typeA, int typeB) {
    // The Lorentz-Berthelot rule.
    const double sigma = (kAtomParameters[typeA].sigma + kAtomParameters[typeB].sigma) / 2;
    const double epsilon = std::sqrt(kAtomParameters[typeA].epsilon * kAtomParameters[typeB].epsilon);
    const double sigma6 = square(sigma * sigma * sigma);
    return {4 * epsilon * sigma6, 4 * epsilon * square(sigma6)};
}

}  // namespace lockstep
