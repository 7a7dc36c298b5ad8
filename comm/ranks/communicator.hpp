#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/error.hpp"

namespace lockstep {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

template <class T>
concept PlainData = std::is_trivially_copyable_v<T>;

/// An error that every rank has and throws, so that all can leave together.
class CollectiveError : public Error {
public:
    using Error::Error;
};

/// One rank's view of a group of ranks, which are MPI processes or threads. Only that rank's thread uses it.
class Communicator {
public:
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;
    virtual ~Communicator() = default;

    /// The MPI library's name and version. Needs no communicator.
    static std::string library();

    [[nodiscard]] virtual bool ranksAreThreads() const = 0;
    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
    /// Equal for ranks on one node.
    [[nodiscard]] int nodeOf(int rank) const { return nodes_[rank]; }
    [[nodiscard]] const std::vector<int>& nodesOfRanks() const { return nodes_; }
    [[nodiscard]] int rankOnNode() const;
    [[nodiscard]] int ranksOnNode() const;

    void setTimeout(double seconds) { timeout_ = seconds; }
    [[nodiscard]] double timeout() const { return timeout_; }

    /// Polls until `done`, sharing the core if that takes long, and fails the run at the time-out. Every wait
    /// for another rank goes through here, and moves all of this rank's open messages meanwhile.
    void waitUntil(const std::function<bool()>& done, std::string_view what) const;

    /// The ranks that give the same `colour`, with this time-out. They are in the order of their `key`, and
    /// else in their present order. Collective.
    [[nodiscard]] std::unique_ptr<Communicator> split(int colour, int key = 0) const;

    /// Returns once every rank has called it.
    void barrier() const { static_cast<void>(allGather(std::byte{})); }

    /// Rank 0's `value`. Collective.
    template <PlainData T>
    [[nodiscard]] T broadcast(T value) const {
        broadcastBytes(std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    /// Rank 0's `values`, of any length. Collective.
    template <PlainData T>
    [[nodiscard]] std::vector<T> broadcast(std::vector<T> values) const {
        values.resize(broadcast(values.size()));
        broadcastBytes(std::as_writable_bytes(std::span(values)));
        return values;
    }

    /// Replaces each of `values` by its sum over the ranks. Integer sums are exact in any order. Collective.
    virtual void allReduceSum(std::span<std::int64_t> values) const = 0;

    /// Every rank's `value`, in rank order. Collective.
    template <PlainData T>
    [[nodiscard]] std::vector<T> allGather(const T& value) const {
        std::vector<std::byte> all(size() * sizeof(T));
        gatherBytes(std::as_bytes(std::span(&value, 1)), std::vector(size(), sizeof(T)), all, Audience::All);
        if constexpr (std::is_same_v<T, bool>) {
            const std::vector<char> flags = valuesIn<char>(all);  // A vector of bool is packed.
            return {flags.begin(), flags.end()};
        } else {
            return valuesIn<T>(all);
        }
    }

    /// Every rank's `values`, of any length, in rank order. Collective.
    template <PlainData T>
    [[nodiscard]] std::vector<std::vector<T>> allGatherVectors(const std::vector<T>& values) const {
        return gatherVectorsFor(Audience::All, values);
    }

    /// `allGatherVectors` for large data: only rank 0 gets the result, and the others get nothing.
    template <PlainData T>
    [[nodiscard]] std::vector<std::vector<T>> gatherVectorsOnRoot(const std::vector<T>& values) const {
        return gatherVectorsFor(Audience::FirstRank, values);
    }

    /// Every rank's `text`, in rank order. Collective.
    [[nodiscard]] std::vector<std::string> allGatherText(const std::string& text) const;

    /// Whether `condition` holds on any rank. Collective.
    [[nodiscard]] bool onAnyRank(bool condition) const;

    /// Runs `action`, which must not communicate. If it fails on any rank, all throw the same
    /// `CollectiveError`.
    void collectively(const std::function<void()>& action) const;

    /// `together`, with only rank 0 acting.
    void onRoot(const std::function<void()>& action) const {
        collectively(rank_ == 0 ? action : [] {});
    }

protected:
    enum class Audience { All, FirstRank };

    /// `nodes` has an entry for each rank.
    Communicator(int rank, std::vector<int> nodes) : rank_(rank), nodes_(std::move(nodes)) {}

    /// Fills `all` on the ranks of `audience` with each rank's `mine`, whose `sizes` everyone knows.
    virtual void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                             Audience audience) const = 0;

    /// Overwrites `bytes` with rank 0's.
    virtual void broadcastBytes(Bytes bytes) const = 0;

    /// The communicator of `members`, in which this is `rank`. All ranks call it, each with its own group.
    [[nodiscard]] virtual std::unique_ptr<Communicator> subgroup(const std::vector<int>& members, int rank,
                                                                 std::vector<int> nodes) const = 0;

private:
    template <class T>
    static std::vector<T> valuesIn(ConstBytes bytes) {
        std::vector<T> values(bytes.size() / sizeof(T));
        if (!values.empty()) {
            std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
        }
        return values;
    }

    template <class T>
    std::vector<std::vector<T>> gatherVectorsFor(Audience audience, const std::vector<T>& values) const {
        std::vector<std::vector<T>> vectors;
        gatherPieces(std::as_bytes(std::span(values)), audience,
                     [&](ConstBytes piece) { vectors.push_back(valuesIn<T>(piece)); });
        return vectors;
    }

    /// On the ranks of `audience`, calls `take` with each rank's `mine` in turn.
    void gatherPieces(ConstBytes mine, Audience audience, const std::function<void(ConstBytes)>& take) const;

    int rank_;
    std::vector<int> nodes_;
    double timeout_ = 600;
};

}  // namespace lockstep
