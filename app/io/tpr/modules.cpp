#include "app/io/tpr/modules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "app/io/tpr/key_values.hpp"

namespace lockstep::tpr {
namespace {

void adoptOutputControl(KeyValues& settings, InputRecord& record) {
    const auto interval = [&](const std::string& option) {
        constexpr double kLongest = std::numeric_limits<int>::max();
        return static_cast<int>(std::clamp(settings["/output-control/" + option], 0.0, kLongest));
    };
    Intervals& intervals = record.dynamics.intervals;
    intervals.energy = interval("nstcalcenergy");
    intervals.log = interval("nstlog");
    intervals.positions = interval("nstxout");
    intervals.velocities = interval("nstvout");
    intervals.forces = interval("nstfout");
    intervals.energyFile = interval("nstenergy");
    intervals.compressedPositions = interval("nstxout-compressed");
    record.dynamics.compressedPrecision = settings["/output-control/x-compression-precision"];
}

}  // namespace

void readOldElectricField(Decoder& in, InputRecord& record) {
    const auto readValues = [&](int count) {
        std::vector<double> values(count);
        std::ranges::generate(values, [&] { return in.real("the electric field"); });
        in.skipReals(count);
        values.resize(std::max(count, 3));
        return values;
    };
    for (ElectricField& field : record.interactions.electricField) {
        const int amplitudes = in.count("field amplitudes");
        const int times = in.count("field times");
        field.amplitude = readValues(amplitudes)[0];
        const std::vector<double> timing = readValues(times);
        field = times == 3 ? ElectricField{field.amplitude, timing[0], timing[1], timing[2]}
                           : ElectricField{field.amplitude, timing[0]};
    }
}

void readModules(Decoder& in, InputRecord& record) {
    KeyValues settings = readKeyValues(in);
    for (int axis = 0; axis < 3; ++axis) {
        const auto value = [&](const char* name) {
            const double found =
                settings[fmt::format("/applied-forces/electric-field/{}/{}", "xyz"[axis], name)];
            in.require(std::isfinite(found), "the electric field is not finite");
            return found;
        };
        record.interactions.electricField[axis] = {value("E0"), value("omega"), value("t0"), value("sigma")};
    }
    constexpr std::string_view kPrefix = "/applied-forces/";
    for (const auto& [path, value] : settings) {
        if (value != 0 && path.starts_with(kPrefix) && path.ends_with("/active")) {
            const std::string name = path.substr(kPrefix.size(), path.rfind('/') - kPrefix.size());
            const std::string feature = fmt::format("the {0} module ({0}-active = yes)", name);
            // These only add a bias. The others take the place of a part of the force field.
            const bool isBias = name == "colvars" || name == "density-guided-simulation";
            record.extras.omitIf(isBias, feature);
            record.extras.refuseIf(!isBias, feature);
        }
    }
    if (in.version() >= 139) {
        adoptOutputControl(settings, record);
    }
    if (in.version() >= 117) {
        readKeyValues(in);  // The private data of active modules.
    }
}

}  // namespace lockstep::tpr
