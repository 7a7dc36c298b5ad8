#pragma once

#include <functional>

namespace lockstep {

/// While it lives, every wait of the thread that made it calls `step`, which moves open messages and never
/// waits for another rank. So a rank may finish its messages in any order, on any mix of transports.
class Progress {
public:
    explicit Progress(std::function<void()> step);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    static void makeAll();

private:
    std::function<void()> step_;
};

}  // namespace lockstep
