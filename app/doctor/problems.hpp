// Finds problems, and the verdict, in facts and measurements. Pure functions.
#pragma once

#include "app/doctor/measurements.hpp"
#include "app/report/verdict.hpp"

namespace lockstep::doctor {

/// An `Error` decides the exit code. A `Warning` costs speed or a transport. A `Note` is a hint, or says what
/// could not be checked.
enum class Severity { Error, Warning, Note };

const char* nameOf(Severity severity);

struct Problem {
    Severity severity = Severity::Note;
    std::string what, fix;
};

/// The problems of the machine and the launch.
std::vector<Problem> findMachineProblems(const Facts& facts);

/// All problems, the most severe first. Those with the same fix are merged into one.
std::vector<Problem> findProblems(const Facts& facts, const Measurements& measurements);

/// `Fail` after wrong data; `Unavailable` if a required transport is, or if a probe did not end that was no
/// extra.
Verdict verdictOf(const Measurements& measurements);

}  // namespace lockstep::doctor
