// The reports for people: text for the terminal, CSV for spreadsheets, and an HTML page.
#pragma once

#include "app/report/table.hpp"
#include "app/tune/advice.hpp"

namespace lockstep::tune {

std::string terminalReport(const Record& record, const Assessment& assessment);
std::string csvReport(const Record& record, const Assessment& assessment);
/// One page that needs no script and no other file.
std::string htmlReport(const Record& record, const Assessment& assessment);

// The parts that these share.

/// To about four digits.
std::string formatSpeed(double nsPerDay);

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
