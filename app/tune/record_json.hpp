// The JSON form of a record. Its keys and values are fixed, because scripts and later releases read them.
#pragma once

#include "app/report/json.hpp"
#include "app/tune/record.hpp"

namespace lockstep::tune {

// The library's macros and function names do not follow the linter's rules. `from_json` throws
// `ExitCode::BadInput`.
// NOLINTBEGIN
NLOHMANN_JSON_SERIALIZE_ENUM(Program, {{Program::Lockstep, "lockstep"}, {Program::Gromacs, "gromacs"}})
void to_json(Json& out, const Layout& layout);
void to_json(Json& out, const Trial& trial);
void from_json(const Json& in, Trial& trial);
void to_json(Json& out, const CheckResult& check);
void from_json(const Json& in, CheckResult& check);
void to_json(Json& out, const Record& record);
void from_json(const Json& in, Record& record);
// NOLINTEND

}  // namespace lockstep::tune
