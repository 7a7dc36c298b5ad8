#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace lockstep {

/// Throws `ExitCode::BadInput` unless every one of `outputs` could be written and is distinct from the others
/// and from `input`. Touches nothing.
void requireWritable(const std::vector<std::filesystem::path>& outputs, const std::filesystem::path& input);

/// A file being written. Any failure, such as a full disk, throws `ExitCode::RunFailed`.
class OutputFile {
public:
    /// With `backup`, an existing file is first renamed to #name.N#, as GROMACS does.
    OutputFile(std::filesystem::path path, bool backup);

    /// Hands `bytes` to the operating system at once, so that a run that is killed loses nothing.
    void write(std::string_view bytes);

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace lockstep
