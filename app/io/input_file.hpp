#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace lockstep {

/// A file to be read whole. The caller can check its first bytes first, so that a huge file given by mistake
/// is never loaded. Failures throw `ExitCode::BadInput`; the caller adds the file's name to the message.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    [[nodiscard]] std::int64_t size() const { return size_; }
    /// The first bytes of the file, enough for any header.
    [[nodiscard]] std::string start();
    [[nodiscard]] std::string whole() { return read(size_); }

private:
    std::string read(std::int64_t bytes);

    std::ifstream stream_;
    std::int64_t size_ = 0;
};

/// Says what a file that begins with `start` is, given that it is not `wanted`, such as "a run input".
std::string describeWrongFile(std::string_view start, std::string_view wanted);

}  // namespace lockstep
