#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

/// Throws `ExitCode::BadInput` unless every one of `outputs` could be written and is distinct from the others
/// and from `input`. Touches nothing.
void requireWritable(const std::vector<std::filesystem::path>& outputs, const std::filesystem::path& input);

/// Whether two paths name the same file, which need not exist.
bool isSamePlace(const std::filesystem::path& a, const std::filesystem::path& b);

/// Whether `path` leads to something that cannot be renamed or cut back, such as /dev/null or a pipe.
bool isStream(const std::filesystem::path& path);

/// Renames the file at `path`, if there is one, to #name.N#, as GROMACS does.
void backUp(const std::filesystem::path& path);

/// How many such backups there are.
int backupsOf(const std::filesystem::path& path);

std::uint64_t checksumOf(std::string_view bytes);

/// How far a file had been written at some moment.
struct FileMark {
    std::uint64_t size = 0;
    std::uint64_t tailChecksum = 0;  ///< Of the last 4,096 bytes before `size`.

    /// Whether the file at `path` still holds what was marked, and perhaps more.
    [[nodiscard]] bool matches(const std::filesystem::path& path) const;
};

/// Whether another run has the file open as an `OutputFile`. A file system without locks cannot tell.
bool isBeingWritten(const std::filesystem::path& path);

/// A file being written. Any failure, such as a full disk, throws `ExitCode::RunFailed`.
class OutputFile {
public:
    /// Starts the file afresh. With `backup`, an existing one is kept.
    OutputFile(std::filesystem::path path, bool backup);
    /// Cuts the file back to `mark`, which must match it, and goes on from there.
    OutputFile(std::filesystem::path path, const FileMark& mark);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] bool isEmpty() const { return size_ == 0; }
    [[nodiscard]] FileMark mark() const;

    /// Hands `bytes` to the operating system at once, so that a run that is killed loses nothing.
    void write(std::string_view bytes);
    /// Waits until the disk has what was written. Another thread may be writing meanwhile.
    void sync() const;

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    void open(const char* mode);
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Closer> file_;
    std::uint64_t size_ = 0;
    std::string tail_;
};

}  // namespace lockstep
