#include "app/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "kernels/core/error.hpp"
#include "kernels/core/hash.hpp"

namespace lockstep {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t kTailBytes = 4096;

fs::path resolve(const fs::path& path) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

/// The bytes that lead up to `end`, or none if the file is shorter.
std::string readTail(const fs::path& path, std::uint64_t end) {
    std::string tail(std::min(end, kTailBytes), '\0');
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(end - tail.size())).read(tail.data(), std::ssize(tail));
    return file ? tail : "";
}

fs::path backupName(const fs::path& path, int number) {
    return path.parent_path() / fmt::format("#{}.{}#", path.filename().string(), number);
}

}  // namespace

void requireWritable(const std::vector<fs::path>& outputs, const fs::path& input) {
    std::error_code ignored;
    std::set<fs::path> taken{resolve(input)};
    for (const fs::path& output : outputs) {
        const fs::path folder = output.has_parent_path() ? output.parent_path() : ".";
        const bool exists = fs::exists(output, ignored);
        const bool isDevice = exists && !fs::is_regular_file(output, ignored);
        const char* problem = nullptr;
        if (!output.has_filename() || fs::is_directory(output, ignored)) {
            problem = "it is a folder";
        } else if (!fs::is_directory(folder, ignored)) {
            problem = "its folder does not exist";
        } else if (access(isDevice ? output.c_str() : folder.c_str(), W_OK) != 0) {
            problem = std::strerror(errno);
        } else if (!isDevice && !taken.insert(resolve(output)).second) {
            problem = "the run uses that name for another file";
        }
        if (problem != nullptr) {
            throw Error(ExitCode::BadInput, fmt::format("cannot write '{}': {}", output.string(), problem));
        }
    }
}

bool isSamePlace(const fs::path& a, const fs::path& b) {
    return resolve(a) == resolve(b);
}

bool isStream(const fs::path& path) {
    return path.string().starts_with("/dev/std") || (fs::exists(path) && !fs::is_regular_file(path));
}

int backupsOf(const fs::path& path) {
    int count = 0;
    while (fs::exists(backupName(path, count + 1))) {
        ++count;
    }
    return count;
}

void backUp(const fs::path& path) {
    if (fs::exists(path) && !isStream(path)) {
        fs::rename(path, backupName(path, backupsOf(path) + 1));
    }
}

std::uint64_t checksumOf(std::string_view bytes) {
    Hash hash;
    hash.addBytes(std::as_bytes(std::span(bytes)));
    return hash.value();
}

bool FileMark::matches(const fs::path& path) const {
    return fs::is_regular_file(path) && checksumOf(readTail(path, size)) == tailChecksum;
}

bool isBeingWritten(const fs::path& path) {
    const int file = ::open(path.c_str(), O_RDONLY);
    if (file < 0) {
        return false;
    }
    const bool isLocked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return isLocked;
}

OutputFile::OutputFile(fs::path path, bool backup) : path_(std::move(path)) {
    if (backup) {
        backUp(path_);
    }
    open("wb");
}

OutputFile::OutputFile(fs::path path, const FileMark& mark)
    : path_(std::move(path)), size_(mark.size), tail_(readTail(path_, size_)) {
    open("ab");
    if (ftruncate(fileno(file_.get()), static_cast<off_t>(size_)) != 0) {
        fail();
    }
}

void OutputFile::open(const char* mode) {
    file_.reset(std::fopen(path_.c_str(), mode));
    if (!file_) {
        fail();
    }
    flock(fileno(file_.get()), LOCK_EX | LOCK_NB);  // For `isBeingWritten`.
}

FileMark OutputFile::mark() const {
    return {size_, checksumOf(tail_)};
}

void OutputFile::write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0) {
        fail();
    }
    size_ += bytes.size();
    tail_ += bytes.substr(bytes.size() - std::min<std::size_t>(bytes.size(), kTailBytes));
    tail_.erase(0, tail_.size() - std::min<std::size_t>(tail_.size(), kTailBytes));
}

void OutputFile::sync() const {
    // A stream has nothing to sync, and says so with EINVAL.
    if (fsync(fileno(file_.get())) != 0 && errno != EINVAL) {
        fail();
    }
}

void OutputFile::fail() const {
    const int number = errno;
    const bool lacksRoom = number == ENOSPC || number == EDQUOT || number == EFBIG;
    throw Error(
        ExitCode::RunFailed,
        fmt::format("cannot write '{}': {}{}", path_.string(), std::strerror(number),
                    lacksRoom
                        ? ". Make room on the disk; -cpi resumes from the last checkpoint, if there is one"
                        : ""));
}

}  // namespace lockstep
