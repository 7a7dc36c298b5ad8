#pragma once

namespace lockstep {

constexpr const char* kVersion = LOCKSTEP_VERSION;

}  // namespace lockstep
