#include "app/systems/builtin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/systems/lattice.hpp"
#include "app/systems/molecules.hpp"
#include "app/systems/velocities.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/units.hpp"

namespace lockstep {
namespace {

struct Recipe {
    std::string_view name;
    Species (*solvent)();
    bool hasChains;
    int fewestAtoms;
    double density;  ///< g/cm^3
    double temperature;
    double timeStep;
    double cutoff;
};

constexpr std::array<Recipe, 3> kRecipes{{
    {"argon", argonAtom, false, 100, 1.374, 94, 0.005, 1.0},
    {"water", waterMolecule, false, 300, 0.998, 300, 0.002, 0.9},
    {"polymer", waterMolecule, true, 400, 1.010, 300, 0.002, 0.9},
}};

constexpr int kMostAtoms = 100'000'000;

const Recipe& findRecipe(std::string_view name, int atoms) {
    const auto* recipe = std::ranges::find(kRecipes, name, &Recipe::name);
    if (recipe == kRecipes.end()) {
        throw Error(ExitCode::BadInput,
                    fmt::format("there is no built-in system \"{}\"; choose argon, water or polymer", name));
    }
    if (atoms < recipe->fewestAtoms || atoms > kMostAtoms) {
        throw Error(ExitCode::BadInput, fmt::format("{} needs between {} and {} atoms, not {}", name,
                                                    recipe->fewestAtoms, kMostAtoms, atoms));
    }
    return *recipe;
}

struct Ingredient {
    Species species;
    int count = 0;

    [[nodiscard]] int atoms() const { return count * species.type.size(); }
};

struct Mixture {
    Ingredient chains, solvent, sodium, chloride;
};

Mixture mix(const Recipe& recipe, int atoms) {
    const auto share = [](int total, int each) { return (total + each / 2) / each; };
    Mixture mixture{{polymerChain()}, {recipe.solvent()}, {sodiumIon()}, {chlorideIon()}};
    if (recipe.hasChains) {
        constexpr int kAtomsPerChain = 600;      // 6% of the atoms, like a protein in a roomy box.
        constexpr int kAtomsPerSaltPair = 1100;  // 0.15 mol/l
        mixture.chains.count = share(atoms, kAtomsPerChain);
        mixture.sodium.count = std::max(share(atoms, kAtomsPerSaltPair), 1);
        const auto chainCharge = static_cast<int>(mixture.chains.species.cations.size());
        mixture.chloride.count = mixture.sodium.count + chainCharge * mixture.chains.count;
    }
    const int soluteAtoms = mixture.chains.atoms() + mixture.sodium.atoms() + mixture.chloride.atoms();
    mixture.solvent.count = share(atoms - soluteAtoms, mixture.solvent.species.type.size());
    return mixture;
}

/// Numbers the atom types that occur in order of appearance, and fills their table.
void tabulateAtomTypes(Topology& topology) {
    std::vector<int> present;
    for (MoleculeType& molecule : topology.moleculeTypes) {
        for (Atom& atom : molecule.atoms) {
            if (std::ranges::count(present, atom.type) == 0) {
                present.push_back(atom.type);
            }
            atom.type = static_cast<int>(std::ranges::find(present, atom.type) - present.begin());
        }
    }
    topology.atomTypes = static_cast<int>(present.size());
    for (const int a : present) {
        for (const int b : present) {
            topology.lennardJonesTable.push_back(builtinLennardJones(a, b));
        }
    }
}

Topology topologyOf(const Recipe& recipe, const Mixture& mixture) {
    Topology topology{.name = std::string(recipe.name)};
    for (const Ingredient* ingredient :
         {&mixture.chains, &mixture.solvent, &mixture.sodium, &mixture.chloride}) {
        if (ingredient->count > 0) {
            topology.blocks.push_back({static_cast<int>(topology.blocks.size()), ingredient->count});
            topology.moleculeTypes.push_back(ingredient->species.type);
        }
    }
    tabulateAtomTypes(topology);
    if (recipe.hasChains) {
        topology.chargeScale14 = kChainChargeScale14;
        topology.couplingGroups.resize(mixture.chains.atoms(), 0);
        topology.couplingGroups.resize(std::lround(topology.sumOverAtoms([](const Atom&) { return 1; })), 1);
    }
    return topology;
}

/// Sodium, then chloride. Each chloride starts near a positive charge, because the lattice's water screens
/// nothing, and the energy of distant charges would turn into heat.
std::vector<Double3> placeIons(const Mixture& mixture, const std::vector<Double3>& chainPlaces,
                               Lattice& lattice) {
    std::vector<Double3> places(mixture.sodium.count);
    std::ranges::generate(places, [&] { return lattice.placeIon(); });
    for (int sodium = 0; sodium < mixture.sodium.count; ++sodium) {
        places.push_back(lattice.placeIonNear(places[sodium]));
    }
    for (const Double3& chain : chainPlaces) {
        for (const Double3& cation : mixture.chains.species.cations) {
            places.push_back(lattice.placeIonNear(chain + cation));
        }
    }
    return places;
}

/// Sets the box, and the positions in the order of `topologyOf`.
void pack(const Mixture& mixture, double density, std::int64_t seed, System& system) {
    constexpr double kDensityUnit = 602.214076;  // u/nm^3 in 1 g/cm^3
    const int ions = mixture.sodium.count + mixture.chloride.count;
    Lattice lattice(mixture.chains.count * product(Lattice::kChainHole) + ions + mixture.solvent.count,
                    system.topology.totalMass() / (density * kDensityUnit), seed);
    system.box = lattice.box();

    const auto put = [&](const Species& species, Double3 place, Double3 mirror) {
        for (const Double3& atom : species.shape) {
            system.positions.push_back(place +
                                       Double3{atom.x * mirror.x, atom.y * mirror.y, atom.z * mirror.z});
        }
    };
    const std::vector<Double3> chainPlaces = lattice.placeChains(mixture.chains.count);
    for (const Double3& place : chainPlaces) {
        put(mixture.chains.species, place, {1, 1, 1});
    }
    const std::vector<Double3> ionPlaces = placeIons(mixture, chainPlaces, lattice);
    for (const Double3& place : lattice.placeSolvent(mixture.solvent.count)) {
        put(mixture.solvent.species, place, lattice.iceMirror(place));
    }
    system.positions.insert(system.positions.end(), ionPlaces.begin(), ionPlaces.end());
}

/// The first size from `least` on that has no prime factor above 7.
int fastTransformSize(double least) {
    for (auto size = static_cast<int>(std::ceil(least));; ++size) {
        int rest = size;
        for (const int prime : {2, 3, 5, 7}) {
            while (rest % prime == 0) {
                rest /= prime;
            }
        }
        if (rest == 1) {
            return size;
        }
    }
}

Interactions interactionsOf(const Recipe& recipe, const System& system) {
    constexpr double kRoomForBuffer = 0.1;  // nm
    const double longestCutoff = std::floor((system.box.smallestHeight() / 2 - kRoomForBuffer) * 100) / 100;
    Interactions interactions{.cutoff = std::min(recipe.cutoff, longestCutoff),
                              .coulombFactor = kCoulombConstant,
                              .dispersionCorrection = DispersionCorrection::EnergyAndPressure,
                              .usesMesh = system.topology.hasCharges()};
    if (interactions.usesMesh) {
        // A mesh that shrinks with the cut-off keeps the accuracy.
        const double spacing = 0.12 * interactions.cutoff / recipe.cutoff;
        const Double3 points = system.box.heights() * (1 / spacing);
        interactions.meshSize = {fastTransformSize(points.x), fastTransformSize(points.y),
                                 fastTransformSize(points.z)};
    }
    return interactions;
}

std::vector<CouplingGroup> couplingGroupsOf(const Recipe& recipe, const Topology& topology) {
    constexpr double kCouplingSteps = 120;  // grompp wants at least five thermostat intervals.
    std::vector<CouplingGroup> groups(recipe.hasChains ? 2 : 1,
                                      {0, recipe.temperature, kCouplingSteps * recipe.timeStep});
    double total = 0;
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const auto freedom = static_cast<double>(3 * molecule.atoms.size() - molecule.constraints.size() -
                                                 3 * molecule.settles.size());
        groups[recipe.hasChains ? topology.couplingGroups[firstAtom] : 0].degreesOfFreedom += freedom;
        total += freedom;
    });
    // Centre-of-mass removal takes three degrees of freedom, which the groups share.
    for (CouplingGroup& group : groups) {
        group.degreesOfFreedom -= 3 * group.degreesOfFreedom / total;
    }
    return groups;
}

Dynamics dynamicsOf(const Recipe& recipe, const Topology& topology, std::int64_t seed) {
    return {.steps = 10'000,
            .timeStep = recipe.timeStep,
            .continuation = false,
            .seed = seed,
            .intervals =
                {.energy = 100, .log = 1000, .thermostat = 20, .momentumRemoval = 100, .energyFile = 1000},
            .couplingGroups = couplingGroupsOf(recipe, topology)};
}

/// Keeps only the digits that a .gro file has, so that an export is the very same system.
void roundAsGro(System& system) {
    const auto rounded = [](Double3 vector, double perUnit) {
        const auto round = [perUnit](double value) { return std::round(value * perUnit) / perUnit; };
        return Double3{round(vector.x), round(vector.y), round(vector.z)};
    };
    system.box = Box::rectangular(rounded(system.box.heights(), 1e5));
    for (int atom = 0; atom < system.atoms(); ++atom) {
        system.positions[atom] = rounded(system.positions[atom], 1e3);
        system.velocities[atom] = rounded(system.velocities[atom], 1e4);
    }
}

}  // namespace

System buildSystem(std::string_view name, int atoms, std::int64_t seed) {
    const Recipe& recipe = findRecipe(name, atoms);
    const Mixture mixture = mix(recipe, atoms);
    System system{.topology = topologyOf(recipe, mixture)};
    pack(mixture, recipe.density, seed, system);
    system.interactions = interactionsOf(recipe, system);
    system.list = {.pressureTolerance = 0.5, .radius = system.interactions.cutoff};  // grompp's defaults
    system.dynamics = dynamicsOf(recipe, system.topology, seed);
    system.velocities = drawVelocities(system, recipe.temperature);
    roundAsGro(system);
    return system;
}

}  // namespace lockstep
