#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/error.hpp"

namespace lockstep {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// An error that every rank has and throws, so that all can leave together.
class SharedError : public Error {
public:
    using Error::Error;
};

/// All ranks of the run. It starts and ends MPI, so a process has at most one.
class Communicator {
public:
    /// A message in flight.
    struct Request {
        std::uintptr_t handle = 0;
    };

    /// `withGpu` prepares the MPI library for device buffers, where it needs that.
    explicit Communicator(bool withGpu);
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    ~Communicator();

    /// The library's name and version. Needs no communicator.
    static std::string library();

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] int rankOnNode() const { return rankOnNode_; }
    [[nodiscard]] int ranksOnNode() const { return ranksOnNode_; }

    void setTimeout(double seconds) { timeout_ = seconds; }

    /// Polls until `done`, sharing the core if that takes long, and fails the run at the time-out. Every wait
    /// for another rank goes through here.
    void waitUntil(const std::function<bool()>& done, const char* what) const;

    /// These two pass the memory to MPI as it is, and own it until `isComplete`.
    [[nodiscard]] static Request startSend(ConstBytes bytes, int peer, int tag);
    [[nodiscard]] static Request startReceive(Bytes bytes, int peer, int tag);
    [[nodiscard]] static bool isComplete(Request& request);

    /// Every rank's `text`, in rank order. Collective.
    [[nodiscard]] std::vector<std::string> gatherText(const std::string& text) const;

    /// Every rank's `value`, in rank order. Collective.
    template <class T>
        requires std::is_trivially_copyable_v<T>
    [[nodiscard]] std::vector<T> gather(const T& value) const {
        std::vector<T> values(size_);
        gatherBytes(std::as_bytes(std::span(&value, 1)), std::as_writable_bytes(std::span(values)));
        return values;
    }

    /// Runs `action`, which must not communicate. If it fails on any rank, all throw the same `SharedError`.
    void together(const std::function<void()>& action) const;

    /// `together`, with only rank 0 acting.
    void onFirstRank(const std::function<void()>& action) const {
        together(rank_ == 0 ? action : [] {});
    }

    /// Ends all ranks, for a failure that the others cannot be told of.
    [[noreturn]] static void abort(ExitCode code);

private:
    void gatherBytes(ConstBytes mine, Bytes all) const;

    int rank_ = 0, size_ = 1, rankOnNode_ = 0, ranksOnNode_ = 1;
    double timeout_ = 600;
};

}  // namespace lockstep
