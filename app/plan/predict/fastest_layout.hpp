#pragma once

#include "app/setup/job.hpp"

namespace lockstep::plan {

/// The layout of `ranks` ranks on `nodes` nodes that the model finds fastest for `job`, whose input is read
/// and whose plan has some valid layout. The model assumes an H100 for each rank, so a run with a task on the
/// CPU keeps that layout. It depends on no timing.
RankLayout fastestLayout(const Job& job, int ranks, int nodes);

}  // namespace lockstep::plan
