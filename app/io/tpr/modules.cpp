#include "app/io/tpr/modules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "app/io/tpr/key_values.hpp"

namespace lockstep::tpr {
namespace {

std::string electricField(char axis) {
    return fmt::format("electric field (electric-field-{})", axis);
}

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
    record.energyFileInterval = interval("nstenergy");
    record.compressedInterval = interval("nstxout-compressed");
}

}  // namespace

void readOldElectricField(Decoder& in, InputRecord& record) {
    for (const char axis : {'x', 'y', 'z'}) {
        const int amplitudes = in.count("field amplitudes");
        const std::int64_t times = in.count("field times");
        record.addExtraIf(in.anyRealIsSet(amplitudes, "the electric field"), electricField(axis));
        in.skipReals(amplitudes + 2 * times);
    }
}

void readModules(Decoder& in, InputRecord& record) {
    KeyValues settings = readKeyValues(in);
    for (const char axis : {'x', 'y', 'z'}) {
        const double amplitude = settings[fmt::format("/applied-forces/electric-field/{}/E0", axis)];
        record.addExtraIf(amplitude != 0, electricField(axis));
    }
    constexpr std::string_view kPrefix = "/applied-forces/";
    for (const auto& [path, value] : settings) {
        if (value != 0 && path.starts_with(kPrefix) && path.ends_with("/active")) {
            const std::string name = path.substr(kPrefix.size(), path.rfind('/') - kPrefix.size());
            record.addExtraIf(true, fmt::format("the {0} module ({0}-active = yes)", name));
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
