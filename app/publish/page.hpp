// What the page for a site's users says. It names no path, host or input of the engineer's.
#pragma once

#include "app/publish/document.hpp"
#include "app/publish/guidance.hpp"

namespace lockstep::publish {

Document pageOf(const Results& results, const Guidance& guidance);

}  // namespace lockstep::publish
