// The record on disk, as a journal that grows with every run.
#pragma once

#include <optional>

#include "app/io/output_file.hpp"
#include "app/tune/software.hpp"

namespace lockstep::tune {

/// The file from which a sweep resumes: one line of JSON each for the key, the software, and every trial and
/// check.
class Journal {
public:
    /// Fills `record` from the file if that was written under the same `key` and `software`; otherwise backs
    /// it up and starts afresh. A last line that was cut short is dropped. From a file that does not name its
    /// software, the trials are taken but not the checks.
    Journal(const std::filesystem::path& path, const std::string& key, const Software& software,
            Record& record);

    void add(const Trial& trial, const Allocation& allocation);
    void add(const CheckResult& check);

private:
    std::optional<OutputFile> file_;
};

}  // namespace lockstep::tune
