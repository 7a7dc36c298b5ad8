#include "app/mdrun/disk_space.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace lockstep::mdrun {
namespace {

namespace fs = std::filesystem;

/// Says by how much `bytes` exceed the room for `path`. Empty if they fit, or if the file system does not
/// tell.
std::string shortfall(const fs::path& path, double bytes, bool replaces) {
    std::error_code unknown;
    const fs::space_info disk =
        fs::space(fs::exists(path) ? path : fs::absolute(path).parent_path(), unknown);
    if (unknown || disk.capacity == 0 || isStream(path)) {
        return "";
    }
    const std::uintmax_t usable = geteuid() == 0 ? disk.free : disk.available;
    const auto room = static_cast<double>(usable + (replaces && fs::exists(path) ? fs::file_size(path) : 0));
    return bytes <= room
               ? ""
               : fmt::format("it needs {:.3f} MB, and its disk has {:.3f} MB free", bytes / 1e6, room / 1e6);
}

void requireRoomFor(const fs::path& path, double bytes, bool replaces) {
    if (const std::string problem = shortfall(path, bytes, replaces); !problem.empty()) {
        throw Error(ExitCode::RunFailed, fmt::format("cannot write '{}': {}. Make room, or write elsewhere",
                                                     path.string(), problem));
    }
}

/// How many vectors (positions, velocities, forces) the run will write to the trajectory for each atom.
double vectorsAhead(const Schedule& schedule) {
    const std::int64_t steps = schedule.lastStep.value_or(schedule.reportsFrom) - schedule.reportsFrom;
    const Intervals& intervals = schedule.intervals;
    std::int64_t vectors = 0;
    for (const int interval : {intervals.positions, intervals.velocities, intervals.forces}) {
        vectors += interval > 0 ? steps / interval : 0;
    }
    return static_cast<double>(vectors);
}

}  // namespace

OutputPlan withDiskSpaceChecked(const Job& job, OutputPlan plan) {
    // Bytes for each atom, at the least.
    constexpr double kVector = 12;
    constexpr double kConfigurationLine = 69;
    const OutputOptions& output = job.options.output;
    const int atoms = job.input.system.atoms();
    for (const std::optional<fs::path>& path : {plan.configuration, output.json, output.trace}) {
        if (path && !output.backup && fs::exists(*path) && access(path->c_str(), W_OK) != 0) {
            throw Error(ExitCode::BadInput,
                        fmt::format("cannot write '{}': it is read-only", path->string()));
        }
    }
    if (plan.configuration) {
        requireRoomFor(*plan.configuration, kConfigurationLine * atoms, !output.backup);
    }
    if (job.plan.schedule.savesLastStep) {
        requireRoomFor(output.checkpoint, 2 * kVector * atoms, false);
    }
    if (const auto found = plan.growing.find(OutputKind::Trajectory); found != plan.growing.end()) {
        const auto& [path, appendsAt] = found->second;
        const double bytes = kVector * atoms * vectorsAhead(job.plan.schedule);
        if (const std::string problem = shortfall(path, bytes, !output.backup && !appendsAt);
            !problem.empty()) {
            plan.notes.push_back(fmt::format("WARNING: {} will not fit: {}.", path.string(), problem));
        }
    }
    return plan;
}

}  // namespace lockstep::mdrun
