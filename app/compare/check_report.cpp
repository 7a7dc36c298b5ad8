#include "app/compare/check_report.hpp"

#include <fmt/format.h>

#include "app/report/table.hpp"

namespace lockstep::compare {
namespace {

/// Such as "HW1 of SOL".
std::string atomLabel(const Topology& topology, int index) {
    std::string label;
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        if (index >= firstAtom && index < firstAtom + molecule.size()) {
            const Atom& atom = molecule.atoms[index - firstAtom];
            label = fmt::format("{} of {}", atom.name, molecule.residues[atom.residue].name);
        }
    });
    return label;
}

/// Two significant digits or more, without an exponent.
std::string roughly(double value) {
    return value < 10 ? fmt::format("{:.2g}", value) : fmt::format("{:.0f}", value);
}

double shareOfLimit(const IntervalResult& interval) {
    return interval.gap ? interval.gap->shareOf(*interval.limit) : 0;
}

const char* outcomeOf(const IntervalResult& interval) {
    return interval.isOff ? "off" : (interval.whyUnjudged.empty() ? "sound" : "unjudged");
}

std::vector<std::string> intervalRow(const IntervalResult& interval) {
    std::vector<std::string> row{fmt::format("{} to {}", interval.from, interval.to), outcomeOf(interval)};
    if (const std::optional<StateGap>& gap = interval.gap) {
        for (const double value :
             {gap->positions.rms, gap->positions.largest, gap->velocities.rms, gap->velocities.largest}) {
            row.push_back(fmt::format("{:.1e}", value));
        }
        row.push_back(fmt::format("{:.2f}", shareOfLimit(interval)));
    }
    return row;
}

std::string describeIntervals(const TrajectoryCheck& check) {
    constexpr int kMostRows = 8;
    Table rows{{"Steps", "", "RMS (nm)", "Largest", "RMS (nm/ps)", "Largest", "Over limit"}};
    const IntervalResult* worstSound = nullptr;
    int others = 0;
    for (const IntervalResult& interval : check.intervals) {
        if (interval.isOff || !interval.whyUnjudged.empty()) {
            if (++others <= kMostRows || &interval == check.firstOff()) {
                rows.push_back(intervalRow(interval));
            }
        } else if (worstSound == nullptr || shareOfLimit(interval) > shareOfLimit(*worstSound)) {
            worstSound = &interval;
        }
    }
    if (others > kMostRows) {
        rows.push_back({"..."});
    }
    if (worstSound != nullptr) {
        rows.push_back(intervalRow(*worstSound));
        rows.back()[1] = fmt::format("worst of {} sound", std::ssize(check.intervals) - others);
    }
    return "How far the atoms end from the replay of each interval:\n" + formatTable(rows, "<<>", 2);
}

std::string describeOffAtoms(const Topology& topology, const TrajectoryCheck& check) {
    Table rows{{"Atom", "", "At (nm)", "Off by (nm)", "(nm/ps)"}};
    for (const OffAtom& off : check.worstAtoms) {
        rows.push_back({std::to_string(off.atom + 1), atomLabel(topology, off.atom),
                        fmt::format("{:.2f} {:.2f} {:.2f}", off.point.x, off.point.y, off.point.z),
                        fmt::format("{:.1e}", off.positionGap), fmt::format("{:.1e}", off.velocityGap)});
    }
    return fmt::format(
        "At step {}, {} atom(s) are beyond the limit for one atom. These are furthest off:\n{}",
        check.firstOff()->to, check.atomsOff, formatTable(rows, "><>", 2));
}

Json gapJson(const std::optional<StateGap>& gap) {
    return !gap ? Json()
                : Json{{"rms_nm", gap->positions.rms},
                       {"max_nm", gap->positions.largest},
                       {"rms_nm_per_ps", gap->velocities.rms},
                       {"max_nm_per_ps", gap->velocities.largest}};
}

Json firstOffJson(const Topology& topology, const TrajectoryCheck& check) {
    const IntervalResult* first = check.firstOff();
    if (first == nullptr) {
        return nullptr;
    }
    Json json{{"step", first->to},
              {"earliest_step", first->from},
              {"atom", check.worstAtoms.empty() ? Json() : Json(check.worstAtoms.front().atom + 1)},
              {"rank", nullptr},
              {"atoms_differing", check.atomsOff},
              {"atoms", Json::array()}};
    for (const OffAtom& off : check.worstAtoms) {
        json["atoms"].push_back({{"atom", off.atom + 1},
                                 {"name", atomLabel(topology, off.atom)},
                                 {"position", toJson(off.point)},
                                 {"off_nm", off.positionGap},
                                 {"off_nm_per_ps", off.velocityGap}});
    }
    return json;
}

}  // namespace

std::string describeCheck(const System& system, const TrajectoryCheck& check) {
    std::string text = check.intervals.empty() ? "" : describeIntervals(check);
    if (!check.worstAtoms.empty()) {
        text += describeOffAtoms(system.topology, check);
    }
    if (const std::optional<Sensitivity>& seen = check.sensitivity) {
        text += fmt::format(
            "The check would see forces that are wrong in a single step by {} kJ/mol/nm on every atom, or by "
            "{} "
            "on one\ntypical atom. From one step to the next, the forces change by {}.\n",
            roughly(seen->onAllAtoms), roughly(seen->onOneAtom), roughly(seen->forceChange));
    }
    return text;
}

void addCheck(const System& system, const TrajectoryCheck& check, Json& json) {
    json["verdict"] = nameOf(check.verdict());
    json["reason"] = check.reason();
    json["first_difference"] = firstOffJson(system.topology, check);
    json["sensitivity"] = nullptr;
    if (const std::optional<Sensitivity>& seen = check.sensitivity) {
        json["sensitivity"] = {{"force_on_all_atoms", seen->onAllAtoms},
                               {"force_on_one_atom", seen->onOneAtom},
                               {"force_change_per_step", seen->forceChange}};
    }
    json["intervals"] = Json::array();
    for (const IntervalResult& interval : check.intervals) {
        json["intervals"].push_back({{"from", interval.from},
                                     {"to", interval.to},
                                     {"result", outcomeOf(interval)},
                                     {"gap", gapJson(interval.gap)},
                                     {"limit", gapJson(interval.limit)},
                                     {"over_limit", interval.gap ? Json(shareOfLimit(interval)) : Json()}});
    }
}

}  // namespace lockstep::compare
