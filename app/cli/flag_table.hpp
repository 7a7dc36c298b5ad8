// The flags that all commands share, and what Lockstep does with GROMACS's other flags.
#pragma once

#include "app/cli/command.hpp"

namespace lockstep {

struct FlagGroup {
    std::string_view heading;
    std::vector<Flag> flags;
};

const std::vector<FlagGroup>& commonFlags();

/// -comm, as a command that takes several transports describes it.
Flag transportListFlag();

/// Flags of gmx mdrun that change no result here. They are accepted with a note.
struct IgnoredFlags {
    std::vector<std::string_view> names;
    std::string_view reason;
};

const std::vector<IgnoredFlags>& ignoredFlags();

/// Flags of gmx mdrun that would change the physics. They are refused by name.
const std::vector<std::string_view>& unimplementedFlags();

/// The same, but accepted where they turn their feature off, as -replex 0 does.
const std::vector<std::string_view>& unimplementedSwitches();

}  // namespace lockstep
