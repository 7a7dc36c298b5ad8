#pragma once

#include <optional>
#include <string>

#include "app/setup/job.hpp"
#include "app/setup/transport_choice.hpp"
#include "app/step/peers.hpp"

namespace lockstep {

/// The transport of each link that a job's layout has, and why.
struct Links {
    std::optional<TransportChoice> halo, mesh;

    [[nodiscard]] LinkTransports transports() const;
};

/// Throws a `CollectiveError` if a transport that was asked for cannot be had. Collective.
Links chooseLinks(const Job& job, const LinkRequest& request);

}  // namespace lockstep
