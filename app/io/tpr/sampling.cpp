// Fields are skipped by type, which need not be their order, but for the counts among them.
#include "app/io/tpr/sampling.hpp"

namespace lockstep::tpr {
namespace {

void skipAwhBias(Decoder& in) {
    const int version = in.version();
    in.skipInts(3);                          // target, growth, user-data
    in.skipDoubles(version >= 130 ? 4 : 3);  // The target's two, error-init, growth-factor
    in.skipFlags(version >= 132 ? 1 : 0);    // target-metric-scaling
    in.skipDoubles(version >= 132 ? 1 : 0);  // Its limit
    const std::int64_t dimensions = in.count("AWH dimensions");
    in.skipInts(1);                          // share-group
    in.skipFlags(1);                         // equilibrate-histogram
    in.skipDoubles(version >= 138 ? 1 : 0);  // histogram-tolerance
    in.skipInts(2 * dimensions);
    in.skipDoubles(7 * dimensions);
}

/// Before GROMACS 2016 there were four groups, with their sizes first.
void skipOldSwapGroups(Decoder& in) {
    std::int64_t atoms = 0;
    for (const int flags : {0, 0, 1, 1}) {
        atoms += in.count("swapped atoms");
        in.skipFlags(flags);
    }
    in.skipInts(atoms + 4);  // Then the ions asked for in each compartment.
}

}  // namespace

void skipEnsembles(Decoder& in, InputRecord& record) {
    const std::int64_t states = record.lambdaStates;
    if (in.version() >= 79 && in.flag()) {
        record.extras.omitIf(true, "simulated tempering (simulated-tempering = yes)");
        in.skipInts(1);
        in.skipReals(2 + states);
    }
    if (in.version() >= 79 && in.flag()) {
        record.extras.omitIf(true, "expanded ensemble (free-energy = expanded)");
        in.skipReals(6 + states * (in.version() >= 136 ? 3 : 1));  // Each state's weight, and two counts.
        in.skipFlags(in.version() < 136 && states > 0 ? 3 : 2);
        in.skipInts(14);
    }
}

void skipAwh(Decoder& in, InputRecord& record) {
    if (in.version() >= 112 && in.flag()) {
        record.extras.omitIf(true, "AWH biasing (awh = yes)");
        const int biases = in.count("AWH biases");
        in.skipInts(6);  // Three intervals, awh-potential, and a seed of eight bytes
        in.skipFlags(1);
        for (int bias = 0; bias < biases; ++bias) {
            skipAwhBias(in);
        }
    }
}

void skipRotation(Decoder& in, InputRecord& record) {
    if (in.version() >= 74 && in.flag()) {
        record.extras.omitIf(true, "enforced rotation (rotation = yes)");
        const int groups = in.count("rotation groups");
        in.skipInts(2);  // Output intervals
        for (int group = 0; group < groups; ++group) {
            in.skipInts(2);  // rot-type, rot-massw
            const std::int64_t atoms = in.count("rotated atoms");
            in.skipInts(atoms + 2);
            in.skipReals(3 * atoms + 12);
        }
    }
}

void skipSwapping(Decoder& in, InputRecord& record) {
    if (in.version() < 96 || in.int32() == 0) {
        return;
    }
    record.extras.omitIf(true, "ion swapping (swapcoords)");
    if (in.version() < 105) {
        skipOldSwapGroups(in);
    } else {
        for (int left = in.count("swap groups"); left > 0; --left) {
            in.string();
            in.skipInts(std::int64_t{2} + in.count("swapped atoms"));
        }
        in.skipFlags(2);  // massw-split
    }
    in.skipInts(2);                             // swap-frequency, coupl-steps
    in.skipReals(in.version() >= 104 ? 9 : 7);  // threshold, the two cylinders, bulk-offset
}

}  // namespace lockstep::tpr
