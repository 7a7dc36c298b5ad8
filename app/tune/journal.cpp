#include "app/tune/journal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "app/cli/flag_reader.hpp"
#include "app/host/process_runner.hpp"
#include "app/tune/record_json.hpp"

namespace lockstep::tune {
namespace {

std::string lineOf(const Json& entry) {
    return entry.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// What a journal holds, up to its first line that is damaged or cut short.
struct JournalContents {
    std::size_t length = 0;  ///< Of those lines. 0 if they were written under another key.
    double seconds = 0;
    std::string date, gpu;
    std::optional<Software> software;
    std::vector<Trial> trials;
    std::size_t trialsOfUnknownSoftware = 0;  ///< Those before the line that names the software.
    std::vector<CheckResult> checks;          ///< Only those after that line.
};

JournalContents parseJournal(const std::string& text, const std::string& key) {
    std::istringstream lines(text);
    JournalContents contents;
    try {
        for (std::string line; std::getline(lines, line) && !lines.eof();
             contents.length += line.size() + 1) {
            const Json entry = Json::parse(line);
            if (contents.length == 0 && entry.at("key") != key) {
                return {};
            }
            if (contents.length == 0) {
                contents.seconds = entry.at("seconds");
                contents.date = entry.value("date", "");
            } else if (entry.contains("software")) {
                contents.software = entry["software"].get<Software>();
            } else if (entry.contains("trial")) {
                contents.gpu = entry.at("gpu");
                contents.trials.push_back(entry["trial"].get<Trial>());
                contents.trialsOfUnknownSoftware += contents.software ? 0 : 1;
            } else if (contents.software) {
                contents.checks.push_back(entry.at("finding").get<CheckResult>());
            }
        }
    } catch (const std::exception&) {
        return contents;
    }
    return contents;
}

std::vector<std::string> changedParts(const Software& before, const Software& now) {
    std::vector<std::string> names;
    for (const auto& [name, text] : now) {
        // As JSON, because that is how bytes that are not UTF-8 were stored.
        if (!before.contains(name) || lineOf(before.at(name)) != lineOf(text)) {
            names.push_back(name);
        }
    }
    return names;
}

}  // namespace

Journal::Journal(const std::filesystem::path& path, const std::string& key, const Software& software,
                 Record& record) {
    if (isBeingWritten(path)) {
        refuse(fmt::format("another tune is writing '{}'; give this one another -deffnm", path.string()));
    }
    const std::string text = readFileOrEmpty(path);
    const JournalContents earlier = parseJournal(text, key);
    const std::vector<std::string> changed = changedParts(earlier.software.value_or(software), software);
    const bool resumes = earlier.length > 0 && changed.empty();
    if (resumes) {
        record.setup.seconds = earlier.seconds;
        record.setup.allocation.gpu = earlier.gpu;
        record.setup.allocation.date = earlier.date;
        record.trials = earlier.trials;
        record.checks = earlier.checks;
        if (earlier.trialsOfUnknownSoftware > 0) {
            record.notes.push_back(fmt::format(
                "{} does not say which MPI and driver ran its first {}. Delete it if either has changed.",
                path.string(), counted(static_cast<int>(earlier.trialsOfUnknownSoftware), "trial")));
        }
        file_.emplace(path, FileMark{.size = earlier.length});
    } else {
        if (!text.empty()) {
            record.notes.push_back(fmt::format(
                "{} was written {}, so it was backed up.", path.string(),
                changed.empty() ? "for another input, program, machine or flags"
                                : fmt::format("before a change of {}", fmt::join(changed, " and "))));
        }
        file_.emplace(path, true);
        file_->write(lineOf(
            {{"key", key}, {"seconds", record.setup.seconds}, {"date", record.setup.allocation.date}}));
    }
    if (!resumes || !earlier.software) {
        file_->write(lineOf({{"software", software}}));
    }
}

void Journal::add(const Trial& trial, const Allocation& allocation) {
    file_->write(lineOf({{"trial", trial}, {"gpu", allocation.gpu}}));
}

void Journal::add(const CheckResult& check) {
    file_->write(lineOf({{"finding", check}}));
}

}  // namespace lockstep::tune
