#include "comm/ranks/progress.hpp"

#include <vector>

namespace lockstep {
namespace {

thread_local std::vector<const Progress*> ofThisRank;

}  // namespace

Progress::Progress(std::function<void()> step) : step_(std::move(step)) {
    ofThisRank.push_back(this);
}

Progress::~Progress() {
    std::erase(ofThisRank, this);
}

void Progress::makeAll() {
    for (const Progress* progress : ofThisRank) {
        progress->step_();
    }
}

}  // namespace lockstep
