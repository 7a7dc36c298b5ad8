#pragma once

namespace lockstep {

/// The accuracy of LINCS on coupled constraints. The defaults reach single precision.
struct LincsSettings {
    int order = 12;       ///< lincs-order
    int corrections = 4;  ///< lincs-iter
};

}  // namespace lockstep
