#include "app/publish/command.hpp"

#include <fmt/format.h>

#include "app/cli/flag_reader.hpp"
#include "app/io/output_file.hpp"
#include "app/publish/page.hpp"
#include "app/publish/summary.hpp"
#include "app/setup/launch.hpp"

namespace lockstep::publish {
namespace {

ExitCode writeReports(const Options& options) {
    const FlagReader flags(options.given);
    if (options.given.operands.empty()) {
        refuse("report takes a job's folder, or JSON files that doctor, compare, tune or mdrun wrote");
    }
    const double leastEfficiency = flags.number("efficiency", 1.0, 100.0).value_or(60) / 100;
    const double leastNoise = flags.number("noise", 0.0, 100.0).value_or(5) / 100;
    const Results results = readResults(options.given.operands, false);
    const Guidance guidance = guidanceOf(results, leastEfficiency);
    std::vector<std::filesystem::path> sources = results.files;
    std::optional<Changes> changes;
    if (const std::optional<std::string> path = flags.text("baseline")) {
        const Results baseline = readResults({*path}, true);
        sources.insert(sources.end(), baseline.files.begin(), baseline.files.end());
        changes = changesSince(baseline, results, leastNoise);
    }

    std::vector<std::filesystem::path> outputs;
    std::vector<std::string> contents;
    const auto add = [&](const char* flag, const char* extension, std::string text) {
        if (flags.text(flag)) {
            outputs.push_back(flags.file(flag, "report", extension));
            contents.push_back(std::move(text));
        }
    };
    const Document page = pageOf(results, guidance);
    add("html", ".html", toHtml(page));
    add("md", ".md", toMarkdown(page));
    add("json", "", summaryJson(results, guidance, changes));
    for (const std::filesystem::path& source : sources) {
        requireWritable(outputs, source);
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        OutputFile(outputs[index], options.output.backup).write(contents[index]);
    }
    for (const std::string& note : results.notes) {
        fmt::print(stderr, "{}\n", printable(note));
    }
    fmt::print("{}", printable(summaryText(results, guidance) + (changes ? changesText(*changes) : "")));
    return changes ? exitCodeOf(changes->verdict()) : ExitCode::Success;
}

}  // namespace

Command command() {
    return {
        .name = "report",
        .summary = "turn results into a page for a site's users, or compare them with earlier ones",
        .operands = "PATH...",
        .flags =
            {
                {"html", "FILE", "the page, as one HTML file"},
                {"md", "FILE", "the page, in Markdown"},
                {"efficiency", "PERCENT", "advise more GPUs only at this efficiency or above (60)"},
                {"baseline", "PATH", "earlier results; list what changed, and exit with 1 for a regression"},
                {"noise", "PERCENT", "with -baseline, the least change of speed that counts (5)"},
            },
        .commonFlags = {"json", "backup", "version", "h"},
        .examples =
            {
                {"lockstep report lockstep-1234 -html gromacs.html -md gromacs.md",
                 "makes the page from a job's folder"},
                {"lockstep report lockstep-1290 -baseline lockstep-1234", "lists what an upgrade changed"},
            },
        .run = [](const Options& options) { return runOnce(options, writeReports); }};
}

}  // namespace lockstep::publish
