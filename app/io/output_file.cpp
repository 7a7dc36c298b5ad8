#include "app/io/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "kernels/core/error.hpp"

namespace lockstep {

namespace fs = std::filesystem;

void requireWritable(const std::vector<fs::path>& outputs, const fs::path& input) {
    std::error_code ignored;
    const auto resolve = [&](const fs::path& path) {
        return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    };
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

OutputFile::OutputFile(fs::path path, bool backup) : path_(std::move(path)) {
    if (backup && fs::is_regular_file(path_) && !path_.string().starts_with("/dev/std")) {
        fs::path kept;
        for (int number = 1; kept.empty() || fs::exists(kept); ++number) {
            kept = path_.parent_path() / fmt::format("#{}.{}#", path_.filename().string(), number);
        }
        fs::rename(path_, kept);
    }
    file_.reset(std::fopen(path_.c_str(), "wb"));
    if (!file_) {
        fail();
    }
}

void OutputFile::write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0) {
        fail();
    }
}

void OutputFile::fail() const {
    throw Error(ExitCode::RunFailed,
                fmt::format("cannot write '{}': {}", path_.string(), std::strerror(errno)));
}

}  // namespace lockstep
