#pragma once

#include <cstdint>
#include <string>

#include "app/io/tpr/decoder.hpp"

namespace lockstep::tpr {

struct Header {
    std::string release;
    Format format;  ///< Of the body.
    int atoms = 0;
    int obsoleteThermostats = 0;  ///< The length of an unused array after the box.
    bool hasVelocities = false;
    bool hasForces = false;
    std::int64_t padding = 0;  ///< Bytes between the end of the body and the end of the file.
};

/// Reads the header and leaves `in` at the body. Refuses unknown versions and files that lack a section.
Header readHeader(Decoder& in);

}  // namespace lockstep::tpr
