// Rewrites flags from GROMACS's spelling into the usual one, which cxxopts reads.
#pragma once

#include <span>

#include "app/cli/command.hpp"

namespace lockstep {

/// Whether a switch with this value is off.
bool meansNo(std::string_view value);

/// A negative number is not one.
bool looksLikeFlag(std::string_view argument);

/// What `argument` names: "nsteps" for -nsteps or --nsteps=5.
std::string flagNameIn(std::string_view argument);

/// The flag called `name`, or the one that `name` turns off, as "noappend" does. Null if there is none.
const Flag* findFlag(std::span<const Flag> flags, std::string_view name);

/// Gives each of `flags` among `arguments` its usual dashes and exactly one value:
///
///     -dd 2 2 1  ->  --dd "2 2 1"      -noappend  ->  --append false      -cpi  ->  --cpi ""
///
/// Other flags get two dashes. If the command `takesOperands`, words beyond a flag's values stay as they are.
/// Throws `ExitCode::BadInput` for the wrong number of values.
std::vector<std::string> toUsualSpelling(std::span<const std::string> arguments, std::span<const Flag> flags,
                                         bool takesOperands);

/// How a user would type the flag with the `value` that `toUsualSpelling` gave it.
std::string inGromacsSpelling(const Flag& flag, const std::string& value);

/// A `Flag::value` for a choice that may also be typed like a switch, as -dlb and -nodlb.
constexpr std::string_view kChoiceOrSwitch = "[WHEN]";

}  // namespace lockstep
