#include "app/io/checkpoint_format.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>

#include "app/io/encoder.hpp"
#include "app/io/input_file.hpp"
#include "kernels/core/error.hpp"
#include "kernels/model/force_scale.hpp"
#include "kernels/model/limits.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kMagic = "LOCKSTEP CPT";
constexpr std::uint32_t kFormatVersion = 1;

void requireSound(bool condition, std::string_view problem) {
    if (!condition) {
        throw Error(ExitCode::BadInput, fmt::format("it is damaged: {}", problem));
    }
}

// A Writer and a Reader take the same calls, so that `layOut` states each field once for both.

class Writer {
public:
    explicit Writer(Encoder& out) : out_(out) {}

    template <class... Values>
    void fields(const Values&... values) {
        (field(values), ...);
    }

    /// The length of `list`, then `layOutEntry` for each entry.
    template <class List, class LayOut>
    void list(const List& list, std::size_t /*bytesPerEntry*/, const LayOut& layOutEntry) {
        out_.int64(list.size());
        for (const auto& entry : list) {
            layOutEntry(entry);
        }
    }

    template <class LayOut>
    void section(std::string_view tag, const LayOut& layOutBody) {
        out_.bytes += tag;
        out_.int64(0);
        const std::size_t start = out_.bytes.size();
        layOutBody();
        Encoder size;
        size.int64(out_.bytes.size() - start);
        out_.bytes.replace(start - size.bytes.size(), size.bytes.size(), size.bytes);
    }

    /// A section that is there only if `value` is.
    template <class T, class LayOut>
    void optionalSection(std::string_view tag, const std::optional<T>& value, const LayOut& layOutValue) {
        if (value) {
            section(tag, [&] { layOutValue(*value); });
        }
    }

    /// A section whose fields keep their defaults unless it `isNeeded`.
    template <class LayOut>
    void sectionIf(std::string_view tag, bool isNeeded, const LayOut& layOutBody) {
        if (isNeeded) {
            section(tag, layOutBody);
        }
    }

private:
    template <class T>
    void field(const T& value) {
        if constexpr (std::is_same_v<T, std::filesystem::path>) {
            out_.string(value.native());
        } else if constexpr (sizeof(T) == 4) {
            out_.int32(std::bit_cast<std::uint32_t>(value));
        } else {
            out_.int64(std::bit_cast<std::uint64_t>(value));
        }
    }

    Encoder& out_;
};

/// Decodes a checkpoint. Skips unknown sections, and whatever follows the known fields of a section.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    void findSections() {
        while (!rest_.empty()) {
            const std::string_view tag = take(4);
            sections_[tag] = take(next<std::uint64_t>());
        }
    }

    template <class T>
    T next() {
        if constexpr (std::is_same_v<T, std::filesystem::path>) {
            const std::size_t size = next<std::uint32_t>();
            return take(size + -size % 4).substr(0, size);
        } else {
            std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits = 0;
            for (const char byte : take(sizeof(T))) {
                bits = bits << 8U | static_cast<unsigned char>(byte);
            }
            const auto value = std::bit_cast<T>(bits);
            if constexpr (std::is_floating_point_v<T>) {
                requireSound(std::isfinite(value), "a number is not finite");
            }
            return value;
        }
    }

    template <class... Values>
    void fields(Values&... values) {
        ((values = next<Values>()), ...);
    }

    template <class List, class LayOut>
    void list(List& list, std::size_t bytesPerEntry, const LayOut& layOutEntry) {
        const auto count = next<std::uint64_t>();
        requireSound(count <= rest_.size() / bytesPerEntry, "a list is longer than its section");
        list.resize(count);
        for (auto& entry : list) {
            layOutEntry(entry);
        }
    }

    template <class LayOut>
    void section(std::string_view tag, const LayOut& layOutBody) {
        requireSound(sections_.contains(tag), fmt::format("it lacks the section {}", tag));
        rest_ = sections_[tag];
        layOutBody();
    }

    template <class T, class LayOut>
    void optionalSection(std::string_view tag, std::optional<T>& value, const LayOut& layOutValue) {
        if (sections_.contains(tag)) {
            section(tag, [&] { layOutValue(value.emplace()); });
        }
    }

    template <class LayOut>
    void sectionIf(std::string_view tag, bool /*isNeeded*/, const LayOut& layOutBody) {
        if (sections_.contains(tag)) {
            section(tag, layOutBody);
        }
    }

private:
    std::string_view take(std::uint64_t size) {
        requireSound(size <= rest_.size(), "it ends too soon");
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    std::string_view rest_;
    std::map<std::string_view, std::string_view> sections_;
};

/// Lists the fields in file order, for reading and writing. Their types are part of the format: each is
/// stored at its own width.
void layOut(auto& file, auto& checkpoint) {
    auto& state = checkpoint.state;
    auto& lists = state.lists;
    auto& box = state.atoms.box.vectors;
    file.section("INPT", [&] { file.fields(checkpoint.inputIdentity); });
    file.section("STEP", [&] { file.fields(state.atoms.step, state.reachedStep, checkpoint.part); });
    file.section("LIST", [&] {
        file.fields(lists.searchInterval, lists.pruneInterval, lists.outerRadius, lists.innerRadius);
    });
    file.optionalSection("TUNE", checkpoint.tunedSplit, [&](auto& split) {
        auto& size = split.meshSize;
        file.fields(size.x, size.y, size.z, split.splineOrder, split.screening.broadShare);
    });
    if (checkpoint.tunedSplit) {
        file.optionalSection("NEAR", checkpoint.tunedSplit->coulombCutoff,
                             [&](auto& cutoff) { file.fields(cutoff, lists.nearRadius); });
    }
    file.section("CELL", [&] { file.fields(box.xx, box.yx, box.yy, box.zx, box.zy, box.zz); });
    file.section("POSN", [&] {
        file.list(state.atoms.positions, 12, [&](auto& point) { file.fields(point.x, point.y, point.z); });
    });
    file.section("VELO", [&] {
        file.list(state.atoms.velocities, 12, [&](auto& speed) { file.fields(speed.x, speed.y, speed.z); });
    });
    file.section("BATH", [&] {
        file.list(state.baths, 80, [&](auto& bath) {
            auto& [xx, yy, zz, xy, xz, yz, dhdl] = bath.kinetic.values;
            file.fields(xx, yy, zz, xy, xz, yz, dhdl, bath.energyAdded, bath.friction, bath.frictionIntegral);
        });
    });
    file.section("BARO", [&] {
        auto& speeds = state.barostat.boxVelocity;
        file.fields(state.barostat.energyAdded, speeds.xx, speeds.yy, speeds.zz);
    });
    auto& shearing = state.barostat.boxVelocity;
    file.sectionIf("SHER", shearing.shear() != Double3{},
                   [&] { file.fields(shearing.yx, shearing.zx, shearing.zy); });
    file.sectionIf("WIDE", state.widening > 0, [&] { file.fields(state.widening); });
    file.section("OUTS", [&] {
        file.list(checkpoint.outputs, 24, [&](auto& output) {
            file.fields(output.kind, output.path, output.mark.size, output.mark.tailChecksum);
        });
    });
}

void requireSensible(const Checkpoint& checkpoint) {
    const SavedState& state = checkpoint.state;
    const ListPlan& lists = state.lists;
    const Triangle<double>& box = state.atoms.box.vectors;
    requireSound(checkpoint.part > 0 && checkpoint.part < 1 << 30, "its part number is out of range");
    requireSound(lists.searchInterval > 0 && lists.pruneInterval > 0 && lists.innerRadius > 0 &&
                     lists.outerRadius >= lists.innerRadius && lists.outerRadius <= kLongestLength,
                 "its pair-list settings are invalid");
    requireSound(state.atoms.step >= 0 && state.reachedStep >= state.atoms.step &&
                     state.reachedStep - state.atoms.step <= lists.searchInterval &&
                     state.reachedStep < std::int64_t{1} << 62U,
                 "its steps are out of range");
    requireSound(state.widening >= 0 && state.widening <= kMostWidening, "its range of forces is invalid");
    requireSound(box.xx > 0 && box.yy > 0 && box.zz > 0, "its box has an edge that is not positive");
    requireSound(boxBeyondLimits(state.atoms.box).empty(), "its box is out of range");
    requireSound(state.atoms.positions.size() == state.atoms.velocities.size(),
                 "its positions and velocities differ in number");
    if (const std::optional<TunedSplit>& split = checkpoint.tunedSplit) {
        const double share = split->screening.broadShare;
        requireSound(meshBeyondKernels(split->appliedTo({})).empty() && share >= 0 && share <= 1,
                     "its tuned PME settings are invalid");
        const std::optional<double> cutoff = split->coulombCutoff;
        requireSound(
            !cutoff || (*cutoff > 0 && lists.nearRadius >= *cutoff && lists.nearRadius <= lists.innerRadius),
            "its Coulomb cut-off is invalid");
    }
}

}  // namespace

std::string encodeCheckpoint(const Checkpoint& checkpoint) {
    Encoder out{std::string(kMagic)};
    out.int32(kFormatVersion);
    Writer writer(out);
    layOut(writer, checkpoint);
    out.int64(checksumOf(out.bytes));
    return std::move(out.bytes);
}

void requireCheckpointHeader(std::string_view bytes) {
    if (!bytes.starts_with(kMagic)) {
        requireSound(bytes.empty() || !kMagic.starts_with(bytes), "it ends too soon");
        throw Error(ExitCode::BadInput, describeWrongFile(bytes, "a Lockstep checkpoint"));
    }
    const auto version = Reader(bytes.substr(kMagic.size())).next<std::uint32_t>();
    if (version > kFormatVersion) {
        throw Error(ExitCode::BadInput,
                    fmt::format("it has format version {}, from a newer Lockstep; this one reads up to {}",
                                version, kFormatVersion));
    }
}

Checkpoint decodeCheckpoint(std::string_view bytes) {
    constexpr std::size_t kHeaderBytes = kMagic.size() + sizeof kFormatVersion;
    requireCheckpointHeader(bytes);
    requireSound(bytes.size() >= kHeaderBytes + sizeof(std::uint64_t), "it ends too soon");
    const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(std::uint64_t));
    requireSound(Reader(bytes.substr(checked.size())).next<std::uint64_t>() == checksumOf(checked),
                 "its checksum does not match, so it was cut short or changed");

    Reader reader(checked.substr(kHeaderBytes));
    reader.findSections();
    Checkpoint checkpoint;
    layOut(reader, checkpoint);
    requireSensible(checkpoint);
    return checkpoint;
}

}  // namespace lockstep
