// Judges facts and measurements. Pure functions.
#pragma once

#include "app/doctor/measurements.hpp"

namespace lockstep::doctor {

/// An `Error` decides the exit code. A `Warning` costs speed or a transport. A `Note` limits what was learnt.
enum class Severity { Error, Warning, Note };

const char* nameOf(Severity severity);

struct Problem {
    Severity severity = Severity::Note;
    std::string what, fix;
};

/// Those of the machine and the launch.
std::vector<Problem> judgeMachine(const Facts& facts);

/// Those and the measurements', the gravest first. Many of one kind are told once.
std::vector<Problem> judge(const Facts& facts, const Measurements& measurements);

ExitCode exitCodeOf(const Measurements& measurements);
const char* verdictOf(const Measurements& measurements);

}  // namespace lockstep::doctor
