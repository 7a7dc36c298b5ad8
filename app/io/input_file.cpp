#include "app/io/input_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::size_t offset;
    std::string_view bytes;
    std::string_view kind;
};

constexpr std::array kSignatures = std::to_array<Signature>({
    {0, "\x1f\x8b", "compressed with gzip (gunzip unpacks it)"},
    {0, "BZh", "compressed with bzip2 (bunzip2 unpacks it)"},
    {1, "7zXZ", "compressed with xz (unxz unpacks it)"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd (unzstd unpacks it)"},
    {0, "PK\x03\x04", "a zip archive (unzip unpacks it)"},
    {257, "ustar", "a tar archive (tar -xf unpacks it)"},
    {0, "version https://git-lfs", "a Git LFS pointer (git lfs pull fetches the file)"},
    {0, "LOCKSTEP CPT", "a Lockstep checkpoint (give it to -cpi)"},
    {0, "\x00\x02\x9f\x29"sv, "a GROMACS checkpoint (gmx grompp -t makes a .tpr that starts from it)"},
    {8, "VERSION", "a GROMACS run input (give it to -s)"},
    {0, "\x00\x00\x07\xc9"sv, "a .trr trajectory"},
    {0, "\x00\x00\x07\xcb"sv, "an .xtc trajectory"},
    {0, "\xff\xff\x26\xfd", "an .edr energy file"},
});

bool isText(std::string_view bytes) {
    return std::ranges::none_of(
        bytes, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t'; });
}

/// Whether `text` starts like a .gro file: a title, then the number of atoms on a line of its own.
bool isGro(std::string_view text) {
    const std::string_view rest = text.substr(text.find('\n') + 1);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    return line.find_first_not_of("0123456789 \r") == std::string_view::npos &&
           line.find_first_not_of(" \r") != std::string_view::npos;
}

/// The kind of file that begins with `start`, or empty if it is unknown.
std::string_view kindOf(std::string_view start) {
    for (const auto& [offset, bytes, kind] : kSignatures) {
        if (start.substr(std::min(offset, start.size())).starts_with(bytes)) {
            return kind;
        }
    }
    if (start.empty()) {
        return "empty";
    }
    if (isText(start)) {
        return isGro(start) ? "a .gro configuration (gmx grompp -c makes a .tpr from it)" : "a text file";
    }
    return "";
}

void require(bool condition, const std::string& problem) {
    if (!condition) {
        throw Error(ExitCode::BadInput, problem);
    }
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) {
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(path, failure);
    require(!failure, failure.message());
    require(!is_directory(status), "it is a directory");
    // Opening a pipe would wait for its writer.
    require(is_regular_file(status), "it is not a regular file");
    stream_.open(path, std::ios::binary | std::ios::ate);
    size_ = stream_.tellg();
    require(size_ >= 0, "it cannot be opened; check its permissions");
}

std::string InputFile::start() {
    constexpr std::int64_t kStartBytes = 4096;
    return read(std::min(size_, kStartBytes));
}

std::string InputFile::read(std::int64_t bytes) {
    std::string contents(bytes, '\0');
    require(stream_.seekg(0).read(contents.data(), bytes).good(), "reading failed before the end");
    return contents;
}

std::string describeWrongFile(std::string_view start, std::string_view wanted) {
    const std::string_view kind = kindOf(start);
    return kind.empty() ? fmt::format("it is not {}", wanted) : fmt::format("it is {}, not {}", kind, wanted);
}

}  // namespace lockstep
