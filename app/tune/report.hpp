// The reports for people: text for the terminal, CSV for spreadsheets, and an HTML page.
#pragma once

#include "app/report/table.hpp"
#include "app/tune/advice.hpp"

namespace lockstep::tune {

// Each takes one sweep or more.

std::string terminalReport(const std::vector<AssessedSweep>& sweeps);
std::string csvReport(const std::vector<AssessedSweep>& sweeps);
/// One page that needs no script and no other file.
std::string htmlReport(const std::vector<AssessedSweep>& sweeps);

// The parts that these share.

/// To about four digits.
std::string formatSpeed(double nsPerDay);

/// Such as "topol.tpr with GROMACS 2026.3".
std::string titleOf(const Setup& setup);

/// A heading, and then a row with each sweep's verdict and headline.
Table overviewOf(const std::vector<AssessedSweep>& sweeps);

/// The machine, the programs and the input, each with a label.
Table factsOf(const Record& record);

/// The headings and the values of three columns: ns/day, ns/day per GPU or core, and efficiency.
std::vector<std::string> figureHeadings(const Record& record);
std::vector<std::string> figuresOf(const Entry& entry);

/// A program's ranking. For GROMACS, it is followed by the layouts that only Lockstep ran, with the reason.
Ranking withUntimedLayouts(const Record& record, const Assessment& assessment, Program program);

/// A heading, and then one row for each entry.
Table rankingTable(const Record& record, const Ranking& entries);

}  // namespace lockstep::tune
