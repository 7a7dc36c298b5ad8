#include "app/io/tpr/function_types.hpp"

namespace lockstep::tpr {
namespace {

/// A name for a term of the energy file, which has no parameters or list entries but still takes up a code.
FunctionType energy(std::string_view name, int since = 0) {
    return {.name = name, .since = since};
}

FunctionType site(std::string_view name, int atoms, int reals, SiteKind kind, int since = 0) {
    return {name, "virtual sites", atoms, reals, 0, Use::Site, since, TermKind::Count, kind};
}

/// Every type there has been, in file order, with its record as `version` lays it out.
std::vector<FunctionType> allFunctionTypes(int version) {
    using enum Use;
    const auto stateBSince = [version](int since, int reals) { return version >= since ? 2 * reals : reals; };
    const int bornReals = version < 113 ? 5 : 0;
    return {
        {"BONDS", "harmonic bonds", 2, 4, 0, Term, 0, TermKind::Bond},
        {"G96BONDS", "GROMOS bonds", 2, 4, 0, Term, 0, TermKind::QuarticBond},
        {"MORSE", "Morse bonds", 2, stateBSince(79, 3)},
        {"CUBICBONDS", "cubic bonds", 2, 3},
        {"CONNBONDS", "connections", 2, 0, 0, Connection},
        {"HARMONIC", "harmonic potentials", 2, 4, 0, Term, 0, TermKind::HarmonicPotential},
        {"FENEBONDS", "FENE bonds", 2, 2},
        {"TABBONDS", "tabulated bonds", 2, 2, 1},
        {"TABBONDSNC", "tabulated bonds without exclusions", 2, 2, 1},
        {"RESTRAINTPOT", "restraint potentials", 2, 8, 0, Term, 0, TermKind::RestraintPotential},
        {"ANGLES", "harmonic angles", 3, 4, 0, Term, 0, TermKind::Angle},
        {"G96ANGLES", "GROMOS angles", 3, 4, 0, Term, 0, TermKind::CosineAngle},
        {"RESTRANGLES", "restricted bending angles", 3, stateBSince(134, 2), 0, Term, 98,
         TermKind::RestrictedAngle},
        {"LINEAR_ANGLES", "linear angles", 3, 4, 0, Refused, 76},
        {"CROSS_BOND_BOND", "bond-bond cross terms", 3, 3},
        {"CROSS_BOND_ANGLE", "bond-angle cross terms", 3, 4},
        {"UREY_BRADLEY", "Urey-Bradley angles", 3, stateBSince(79, 4), 0, Term, 0, TermKind::UreyBradley},
        {"QANGLES", "quartic angles", 3, 6},
        {"TABANGLES", "tabulated angles", 3, 2, 1},
        {"PDIHS", "periodic dihedrals", 4, 4, 1, Term, 0, TermKind::ProperDihedral},
        {"RBDIHS", "Ryckaert-Bellemans dihedrals", 4, 12, 0, Term, 0, TermKind::RyckaertBellemans},
        {"RESTRDIHS", "restricted dihedrals", 4, stateBSince(134, 2), 0, Term, 98,
         TermKind::RestrictedDihedral},
        {"CBTDIHS", "combined bending-torsion dihedrals", 4, stateBSince(134, 6), 0, Term, 98,
         TermKind::BendingTorsion},
        {"FOURDIHS", "Fourier dihedrals", 4, 12, 0, Term, 0, TermKind::FourierDihedral},
        {"IDIHS", "harmonic impropers", 4, 4, 0, Term, 0, TermKind::HarmonicImproper},
        {"PIDIHS", "periodic impropers", 4, 4, 1, Term, 0, TermKind::ImproperDihedral},
        {"TABDIHS", "tabulated dihedrals", 4, 2, 1},
        {"CMAP", "dihedral correction maps", 5, 0, 2, Term, 0, TermKind::CorrectionMap},
        {"GB12", "generalized Born 1-2 pairs", 2, bornReals, 0, Obsolete},
        {"GB13", "generalized Born 1-3 pairs", 2, bornReals, 0, Obsolete},
        {"GB14", "generalized Born 1-4 pairs", 2, bornReals, 0, Obsolete},
        energy("GBPOL"),
        energy("NPSOLVATION"),
        {"LJ14", "1-4 pairs", 2, 4, 0, Term, 0, TermKind::Pair14},
        energy("COUL14"),
        {"LJC14_Q", "1-4 pairs with their own charges", 2, 5, 0, Term, 0, TermKind::ChargedPair14},
        {"LJC_NB", "listed non-bonded pairs", 2, 4, 0, Term, 0, TermKind::ListedPair},
        {"LJ_SR", "Lennard-Jones pairs", 0, 2, 0, LennardJones},
        {"BHAM", "Buckingham pairs", 0, 3},
        energy("LJ_LR"),
        energy("BHAM_LR"),
        energy("DISPCORR"),
        energy("COUL_SR"),
        energy("COUL_LR"),
        energy("RF_EXCL"),
        energy("COUL_RECIP"),
        energy("LJ_RECIP", 93),
        energy("DPD"),
        {"POLARIZATION", "polarization", 2, 1},
        {"WATERPOL", "water polarization", 5, 6},
        {"THOLE", "Thole polarization", 4, version < 127 ? 4 : 3},
        {"ANHARM_POL", "anharmonic polarization", 2, 3, 0, Refused, 76},
        {"POSRES", "position restraints", 1, 12, 0, PositionRestraint},
        {"FBPOSRES", "flat-bottomed position restraints", 1, 5, 1, FlatBottom, 90},
        {"DISRES", "distance restraints", 2, 4, 2, Omissible},
        energy("DISRESVIOL"),
        {"ORIRES", "orientation restraints", 2, 3, 3, Omissible},
        energy("ORDEV"),
        {"ANGRES", "angle restraints", 4, 4, 1, Omissible},
        {"ANGRESZ", "angle restraints to the z axis", 2, 4, 1, Omissible},
        {"DIHRES", "dihedral restraints", 4, stateBSince(82, 3), version < 82 ? 2 : 0,
         version < 82 ? Refused : Term, 0, TermKind::DihedralRestraint},
        energy("DIHRESVIOL"),
        {"CONSTR", "constraints", 2, 2, 0, Constraint},
        {"CONSTRNC", "constraints without exclusions", 2, 2, 0, Constraint},
        {"SETTLE", "rigid water", 3, 2, 0, Settle},
        site("VSITE1", 2, 0, SiteKind::Centre, 121),
        site("VSITE2", 3, 1, SiteKind::OnLine),
        site("VSITE2FD", 3, 1, SiteKind::OnLineAtDistance, 118),
        site("VSITE3", 4, 2, SiteKind::InPlane),
        site("VSITE3FD", 4, 2, SiteKind::InPlaneAtDistance),
        site("VSITE3FAD", 4, 2, SiteKind::InPlaneAtAngle),
        site("VSITE3OUT", 4, 3, SiteKind::OutOfPlane),
        site("VSITE4FD", 5, 3, SiteKind::InSpaceAtDistance),
        site("VSITE4FDN", 5, 3, SiteKind::OnNormal),
        {"VSITEN", "virtual sites at the centre of many atoms", 2, 1, 1, CentrePart},
        energy("COM_PULL"),
        energy("DENSITYFIT", 117),
        energy("EQM"),
        energy("ENNPOT", 137),
        energy("EPOT"),
        energy("EKIN"),
        energy("ETOT"),
        energy("ECONS"),
        energy("TEMP"),
        energy("VTEMP"),
        energy("PDISPCORR"),
        energy("PRES"),
        energy("DHDL_CON"),
        energy("DVDL"),
        energy("DKDL"),
        energy("DVCOUL", 79),
        energy("DVVDW", 79),
        energy("DVBOND", 79),
        energy("DVRESTR", 79),
        energy("DVTEMP", 79),
    };
}

}  // namespace

std::vector<FunctionType> functionTypesOf(int version) {
    std::vector<FunctionType> types = allFunctionTypes(version);
    std::erase_if(types, [version](const FunctionType& type) { return type.since > version; });
    return types;
}

}  // namespace lockstep::tpr
