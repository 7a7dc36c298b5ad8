#include "app/io/edr.hpp"

#include <array>
#include <string_view>

#include "app/io/encoder.hpp"

namespace lockstep {
namespace {

constexpr int kEdrVersion = 5;

std::string_view unitOf(std::string_view name) {
    // Units by the start of the name. The first match counts.
    constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"Temperature", "K"},
        {"T-", "K"},
        {"Pres", "bar"},
        {"Box-", "nm"},
        {"Volume", "nm^3"},
        {"Density", "kg/m^3"},
        {"#Surf*SurfTen", "bar nm"},
    });
    for (const auto& [start, unit] : kUnits) {
        if (name.starts_with(start)) {
            return unit;
        }
    }
    return "kJ/mol";
}

/// The terms of a frame. Unlike in the log, their names carry no unit.
NamedValues columnsOf(const Energies& energies) {
    NamedValues columns = energies.terms;
    columns.insert(columns.end(), energies.details.begin(), energies.details.end());
    for (auto& [name, value] : columns) {
        name = name.substr(0, name.find(" (bar)"));
    }
    return columns;
}

}  // namespace

std::string encodeEdrHeader(const Energies& energies) {
    constexpr int kMagic = -55555;
    const NamedValues columns = columnsOf(energies);
    Encoder out;
    out.int32(kMagic);
    out.int32(kEdrVersion);
    out.int32(columns.size());
    for (const auto& [name, value] : columns) {
        out.string(name);
        out.string(unitOf(name));
    }
    return std::move(out.bytes);
}

std::string encodeEdrFrame(const Energies& energies, const Dynamics& dynamics) {
    constexpr double kPrecisionMark = -2e10;  // Readers learn the width of a real from it.
    constexpr int kMagic = -7777777;
    const NamedValues columns = columnsOf(energies);
    Encoder out;
    out.float32(kPrecisionMark);
    out.int32(kMagic);
    out.int32(kEdrVersion);
    out.float64(dynamics.timeAt(energies.step));
    out.int64(energies.step);
    out.int32(0);  // The samples that are summed,
    out.int64(0);  // and the steps that they span.
    out.float64(dynamics.timeStep);
    out.int32(columns.size());
    out.int64(0);  // No further blocks.
    out.int32(columns.size() * 4 *
              sizeof(float));  // The terms' size in an older version, which readers check.
    out.int64(0);              // Reserved.
    for (const auto& [name, value] : columns) {
        out.float32(value);
    }
    return std::move(out.bytes);
}

}  // namespace lockstep
