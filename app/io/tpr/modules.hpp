// The settings of GROMACS's modules: applied forces and, from tpx version 139, output control.
#pragma once

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

/// The key-value trees that end the input record from tpx version 111.
void readModules(Decoder& in, InputRecord& record);

/// The electric field as it was stored before it became a module.
void readOldElectricField(Decoder& in, InputRecord& record);

}  // namespace lockstep::tpr
