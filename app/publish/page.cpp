#include "app/publish/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/publish/job_script.hpp"
#include "app/publish/wording.hpp"
#include "app/tune/advice.hpp"

namespace lockstep::publish {
namespace {

std::string percent(double fraction) {
    return fmt::format("{:.0f}%", 100 * fraction);
}

bool isOnGpus(const Case& one) {
    return !one.options.empty() && one.options.front().entry.layout.gpus > 0;
}

Chapter safetyChapter(const Results& results, const Guidance& guidance) {
    Chapter chapter{"Is direct GPU communication safe, and what does it gain?"};
    chapter.blocks.emplace_back(
        Paragraph{"A run on several ranks can send its data from GPU to GPU (direct), or through the host's "
                  "memory (staged). A run on one rank sends nothing."});
    Grid grid{{{"GROMACS", "Safe", "Why"}}};
    for (const Safety& safety : guidance.releases) {
        const char* yes = safety.hasKnownFaults ? "With care" : "Yes";
        const char* answer =
            safety.verdict == Verdict::Pass ? yes : (safety.verdict == Verdict::Fail ? "No" : "Not known");
        grid.rows.push_back({releaseName(safety.release), answer, safety.reason});
    }
    chapter.blocks.emplace_back(grid);
    Bullets gains;
    for (const Case& one : guidance.cases) {
        if (one.gain) {
            gains.items.push_back(
                fmt::format("{} atoms{}: direct is {}.", withCommas(one.setup().input.atoms),
                            one.isTimed() ? ", GROMACS " + one.sweep->release : "", describe(*one.gain)));
        }
    }
    if (gains.items.empty()) {
        const bool hasGain = results.comparedGain && results.comparedGain->onGpus;
        gains.items.push_back(hasGain ? fmt::format("Direct is {}.", describe(*results.comparedGain))
                                      : "The gain was not measured on GPUs.");
    }
    chapter.blocks.emplace_back(gains);
    if (guidance.verdict == Verdict::Fail) {
        chapter.blocks.emplace_back(Script{"Where it is not safe, put this after module load",
                                           "unset GMX_ENABLE_DIRECT_GPU_COMM GMX_GPU_DD_COMMS "
                                           "GMX_GPU_PME_PP_COMMS\nexport GMX_DISABLE_DIRECT_GPU_COMM=1\n"});
    }
    return chapter;
}

Chapter overviewChapter(const Guidance& guidance) {
    const std::string unit = std::ranges::any_of(guidance.cases, isOnGpus) ? "GPU" : "core";
    Grid grid{{{"Atoms", "GROMACS", "For one run", "ns/day", "For many runs", "ns/day per " + unit}}};
    for (const Case& one : guidance.cases) {
        Words& row = grid.rows.emplace_back(
            Words{withCommas(one.setup().input.atoms), releaseName(one.sweep->release)});
        if (one.options.empty()) {
            row.insert(row.end(), {"No advice: no suitable run succeeded", "", "", ""});
            continue;
        }
        const tune::Entry& single = one.options[one.advised].entry;
        const tune::Entry& many = one.manyRuns ? one.manyRuns->entry : single;
        const auto speed = [&](double figure) { return one.isTimed() ? threeDigits(figure) : "not timed"; };
        row.insert(row.end(), {hardwareOf(single.layout), speed(single.speed), hardwareOf(many.layout),
                               speed(speedPerUnitOf(many))});
    }
    const std::string rule = fmt::format(
        "Take the row that is closest to your system in size. More {0}s are advised only where each still "
        "gives {1} of the speed of one {0} alone (its efficiency).",
        unit, percent(guidance.leastEfficiency));
    const char* usage =
        "In the scripts below, replace ACCOUNT, GROMACS_MODULE and INPUT. A run stops with a checkpoint "
        "before the time limit; submit the "
        "script again to continue. If you change --time, keep -maxh a little below it. Many runs need inputs "
        "with different velocities, or they repeat each other.";
    return {"What to ask for", {Paragraph{rule}, grid, Paragraph{usage}}};
}

Grid optionsGrid(const Case& one) {
    const bool hasCosts = one.isTimed() && isOnGpus(one);
    Grid grid{{{"", "Hardware", "Ranks", "ns/day of a run", "Efficiency"}}, 3, 7, 1 + one.advised};
    if (hasCosts) {
        grid.rows[0].insert(grid.rows[0].end(), {"GPU-hours per ns", "GPU energy, Wh per ns"});
    }
    const auto addRow = [&](const char* label, const Option& option) {
        const tune::Entry& entry = option.entry;
        const tune::Layout& layout = entry.layout;
        const char* path = layout.gpus == 0 || layout.ranks == 1
                               ? ""
                               : (layout.isDirect() && !entry.fellBackToStaged ? ", direct" : ", staged");
        Words& row = grid.rows.emplace_back(
            Words{label, hardwareOf(layout), std::to_string(layout.ranks) + path,
                  one.isTimed() ? threeDigits(entry.speed) : "not timed", percent(option.efficiency)});
        if (hasCosts) {
            row.insert(row.end(), {threeDigits(*entry.gpuHoursPerNs()),
                                   entry.watts ? threeDigits(*entry.wattHoursPerNs()) : "not measured"});
        }
    };
    for (std::size_t index = 0; index < one.options.size(); ++index) {
        addRow(index == one.advised ? "One run" : "", one.options[index]);
    }
    if (one.manyRuns) {
        addRow("Many runs", *one.manyRuns);
    }
    return grid;
}

Chapter caseChapter(const Case& one, bool isFirst) {
    const tune::Setup& setup = one.setup();
    const tune::Layout& layout = one.options[one.advised].entry.layout;
    Chapter chapter{
        fmt::format("{} atoms, GROMACS {}", withCommas(setup.input.atoms), releaseName(one.sweep->release)),
        {optionsGrid(one)}};
    const auto addScript = [&](const char* title, const tune::Layout& shown, bool isFolded) {
        for (const std::string& warning : warningsFor(setup.gromacs, shown)) {
            chapter.blocks.emplace_back(Paragraph{"Warning: " + warning});
        }
        chapter.blocks.emplace_back(Script{title, jobScript(setup, shown), isFolded});
    };
    addScript("Job script for one run", layout, !isFirst);
    if (one.manyRuns) {
        addScript("Job script for many runs", one.manyRuns->entry.layout, true);
    }
    return chapter;
}

bool missesSharedRuns(const Case& one) {
    const auto timed = one.isTimed() ? tune::Program::Gromacs : tune::Program::Lockstep;
    return isOnGpus(one) && std::ranges::none_of(one.sweep->record.trials, [&](const tune::Trial& trial) {
               return trial.program == timed && trial.layout.copies > 1 &&
                      trial.outcome == tune::Outcome::Ran;
           });
}

bool passedWithoutHalo(const Case& one) {
    return std::ranges::any_of(one.sweep->record.checks, [](const tune::CheckResult& check) {
        return check.kind == tune::CheckKind::GromacsPaths && check.verdict == Verdict::Pass &&
               check.layout && check.layout->ranks - check.layout->npme == 1;
    });
}

Chapter limitsChapter(const Results& results, const Guidance& guidance) {
    const auto any = [&](const auto& holds) { return std::ranges::any_of(guidance.cases, holds); };
    const bool onGpus = any(isOnGpus);
    const bool hadOneGpu = !any([](const Case& one) {
        return one.setup().allocation.nodes * one.setup().allocation.gpus.size() > 1;
    });
    const bool restsOnOneRun = any([](const Case& one) {
        return !one.options.empty() && one.options[one.advised].entry.speeds.size() < 2;
    });
    std::set<double> timesteps;
    for (const Case& one : guidance.cases) {
        timesteps.insert(1e3 * one.setup().input.timestep);
    }
    const std::vector<std::pair<bool, std::string>> limits{
        {!guidance.cases.empty() && !onGpus, "These runs used only CPUs. They say nothing about GPUs."},
        {onGpus && hadOneGpu,
         "Only one GPU was tested, so this page cannot say whether more would be faster."},
        {any(missesSharedRuns),
         "Runs that share a GPU were not timed for every system. For many runs, sharing may be cheaper."},
        {any(passedWithoutHalo),
         "A check of GROMACS ran on one PP rank and one PME rank, so it did not cover the messages between "
         "PP "
         "ranks."},
        {any([](const Case& one) { return !one.isTimed(); }),
         "Where it says \"not timed\", the advice and the efficiencies come from a proxy program, not from "
         "GROMACS."},
        {!results.leftOutFeatures.empty(),
         fmt::format("The proxy program that tested the machine ran without: {}.",
                     fmt::join(results.leftOutFeatures, "; "))},
        {onGpus,
         "Without PME, drop -pme gpu and -npme. Without bonded terms, drop -bonded gpu. If GROMACS refuses "
         "-update gpu, as with virtual sites or Nose-Hoover, drop it. If your input fixes its pair list's "
         "buffer, drop -nstlist."},
        {!guidance.cases.empty(),
         "Free energy, pulling, other cut-offs and frequent output shift work between CPU and GPU, so "
         "another layout may be faster. Time your own input before a long campaign."},
        {any([](const Case& one) { return one.isTimed(); }),
         fmt::format("Speeds are from short runs with steps of {:.3g} fs and without PME tuning{}.",
                     fmt::join(timesteps, " or "), restsOnOneRun ? ", some of them not repeated" : "")},
        {any([](const Case& one) { return one.isTimed() && isOnGpus(one); }),
         "Energy is that of the GPUs alone, without CPUs, memory or cooling."},
        {true,
         "The checks hold for the GPU, driver, MPI and GROMACS named above, and for the layouts that were "
         "checked."}};
    Bullets bullets;
    for (const auto& [holds, text] : limits) {
        if (holds) {
            bullets.items.push_back(text);
        }
    }
    return {"When this does not apply", {bullets}};
}

Table factsOf(const Results& results) {
    const auto all = [](const std::set<std::string>& values, const char* otherwise) {
        return values.empty() ? otherwise : listed({values.begin(), values.end()});
    };
    std::set<std::string> days;
    for (const std::string& date : results.dates) {
        days.insert(date.substr(0, date.find('T')));
    }
    return {{"Measured", all(days, "date not recorded")},
            {"GPU", all(results.gpus, "none recorded")},
            {"Driver", all(results.drivers, "none recorded")},
            {"MPI", all(results.mpis, "none recorded")},
            {"GROMACS", all(results.releases, "not run")}};
}

}  // namespace

Document pageOf(const Results& results, const Guidance& guidance) {
    Document page{
        .title =
            results.gpus.empty() ? "Running GROMACS here" : "Running GROMACS on " + *results.gpus.begin(),
        .headline = guidance.headline,
        .verdict = guidance.verdict == Verdict::Unavailable ? std::nullopt : std::optional(guidance.verdict),
        .facts = factsOf(results),
        .chapters = {safetyChapter(results, guidance)}};
    if (!guidance.cases.empty()) {
        page.chapters.push_back(overviewChapter(guidance));
    }
    for (const Case& one : guidance.cases) {
        if (!one.options.empty()) {
            page.chapters.push_back(caseChapter(one, &one == &guidance.cases.front()));
        }
    }
    page.chapters.push_back(limitsChapter(results, guidance));
    return page;
}

}  // namespace lockstep::publish
