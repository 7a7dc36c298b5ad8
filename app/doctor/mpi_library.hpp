// Which MPI library this process has loaded, and which one its environment offers.
#pragma once

#include <string>

#include "app/host/environment.hpp"

namespace lockstep::doctor {

/// The file that holds this process's MPI, with links resolved. Empty if MPI is linked statically.
std::string loadedMpiLibrary();

/// The MPI library that the environment selects, as a module does, unless that is the file `loaded`. It is
/// the first on LD_LIBRARY_PATH, or else the one installed with the first mpirun, mpiexec or mpicc on PATH.
/// Empty if there is none.
std::string otherMpiLibrary(const std::string& loaded, const Environment& environment);

}  // namespace lockstep::doctor
