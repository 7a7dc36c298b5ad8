// Packs molecules on a simple cubic lattice, which leaves no close contacts and so needs no minimisation.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/box.hpp"
#include "kernels/core/random.hpp"

namespace lockstep {

class Lattice {
public:
    /// The sites that one polymer chain displaces.
    static constexpr Int3 kChainHole{1, 2, 6};

    /// The smallest nearly cubic lattice of at least `sites` sites, stretched to `volume` nm^3.
    Lattice(int sites, double volume, std::int64_t seed);

    [[nodiscard]] Box box() const { return Box::rectangular(size_.as<double>() * spacing_); }

    // These claim sites and return places in nm. Chains come first and the solvent last.

    /// The centres of chain-shaped holes that do not touch.
    std::vector<Double3> placeChains(int count);
    /// A site with no chain or other ion next to it, since ions are larger than a site.
    Double3 placeIon();
    /// The same, as near to `target` as possible.
    Double3 placeIonNear(Double3 target);
    /// Any free sites. The rest stay vacant.
    std::vector<Double3> placeSolvent(int count);

    /// The signs by which to mirror a water at `place`. They are constant along each line of sites in x and
    /// y, so that every such link holds exactly one hydrogen, as in square ice.
    [[nodiscard]] Double3 iceMirror(Double3 place) const;

private:
    [[nodiscard]] Int3 siteAt(Double3 place) const { return (place * (1 / spacing_)).as<int>(); }
    [[nodiscard]] Double3 centreOf(Int3 site) const {
        return (site.as<double>() + Double3{0.5, 0.5, 0.5}) * spacing_;
    }
    [[nodiscard]] Int3 wrapped(Int3 site) const;
    [[nodiscard]] int indexOf(Int3 site) const;
    [[nodiscard]] bool hasRoomForIon(Int3 site) const;
    Double3 claim(Int3 site);

    Int3 size_;
    double spacing_;
    std::int64_t seed_;
    Random random_;
    std::vector<bool> taken_;
};

}  // namespace lockstep
