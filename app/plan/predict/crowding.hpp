#pragma once

namespace lockstep::plan {

/// How much longer the slowest of `ranks` cores of this machine takes for a step while all compute, than one
/// takes alone. Cores share caches, a power budget and, in a virtual machine, perhaps one physical core.
/// Takes about a second.
double measureSlowdown(int ranks);

}  // namespace lockstep::plan
