#include "app/io/checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "app/io/checkpoint_format.hpp"
#include "app/io/input_file.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

/// Keeps the checkpoint at `path` under its `previousOf` name too. `path` stays in place, in case the run is
/// killed now.
void keepAsPrevious(const fs::path& path) {
    fs::remove(previousOf(path));
    std::error_code noLinks;
    fs::create_hard_link(path, previousOf(path), noLinks);
    if (noLinks) {
        fs::copy_file(path, previousOf(path));
    }
}

/// Makes a rename outlast a power cut, where the file system can.
void syncFolderOf(const fs::path& path) {
    const int folder = open(fs::absolute(path).parent_path().c_str(), O_RDONLY);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

}  // namespace

Checkpoint readCheckpoint(const fs::path& path) {
    try {
        InputFile file(path);
        requireCheckpointHeader(file.start());
        return decodeCheckpoint(file.whole());
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("cannot resume from {}: {}", path.string(), error.what()));
    }
}

void writeCheckpoint(const fs::path& path, const Checkpoint& checkpoint) {
    const std::string bytes = encodeCheckpoint(checkpoint);
    if (isStream(path)) {
        OutputFile(path, false).write(bytes);
        return;
    }
    const fs::path temporary = path.string() + ".tmp";
    try {
        OutputFile file(temporary, false);
        file.write(bytes);
        file.sync();
    } catch (const Error&) {
        std::error_code ignored;
        fs::remove(temporary, ignored);
        throw;
    }
    if (fs::exists(path)) {
        keepAsPrevious(path);
    }
    fs::rename(temporary, path);
    syncFolderOf(path);
}

fs::path previousOf(const fs::path& checkpoint) {
    return checkpoint.parent_path() / (checkpoint.stem().string() + "_prev.cpt");
}

}  // namespace lockstep
