// A group of ranks: its collectives, and the loop through which every wait for another rank goes.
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

/// An error that all ranks throw at the same point, so that they can exit normally, without an abort.
class CollectiveError : public Error {
public:
    using Error::Error;
};

/// Drives a transport's open messages, as MPI's progress engine does. While it lives, every wait of the
/// thread that made it calls `poll`, which must not wait for another rank. So a rank may finish its messages
/// in any order, on any mix of transports.
class ProgressHook {
public:
    explicit ProgressHook(std::function<void()> poll);
    ProgressHook(const ProgressHook&) = delete;
    ProgressHook& operator=(const ProgressHook&) = delete;
    ~ProgressHook();

    /// Calls every hook of the calling thread once.
    static void pollAll();

private:
    std::function<void()> poll_;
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
    /// A number that is equal for ranks on the same node.
    [[nodiscard]] int nodeOf(int rank) const { return nodes_[rank]; }
    [[nodiscard]] const std::vector<int>& nodesOfRanks() const { return nodes_; }
    [[nodiscard]] int rankOnNode() const;
    [[nodiscard]] int ranksOnNode() const;

    void setTimeout(double seconds) { timeout_ = seconds; }
    [[nodiscard]] double timeout() const { return timeout_; }

    /// Polls until `done`, yielding the core if that takes long, and runs this rank's `ProgressHook`s
    /// meanwhile. Every wait for another rank goes through here. After `timeout()` seconds it throws an
    /// `Error` that names `what`, with the cause `onTimeout`, or `RankStopped` if a rank of this node has
    /// stopped.
    void waitUntil(const std::function<bool()>& done, std::string_view what,
                   ErrorCause onTimeout = ErrorCause::Timeout) const;

    /// `waitUntil` for a point-to-point message, so a time-out has the cause `MessageTimeout`.
    void waitForMessage(const std::function<bool()>& done, std::string_view what) const {
        waitUntil(done, what, ErrorCause::MessageTimeout);
    }

    /// As MPI_Comm_split: the ranks that give the same `colour`, ordered by `key` and then by present rank.
    /// The new communicator inherits the time-out. Collective.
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
        gatherBytes(std::as_bytes(std::span(&value, 1)), std::vector(size(), sizeof(T)), all,
                    GatherTo::AllRanks);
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
        return gatherVectorsFor(GatherTo::AllRanks, values);
    }

    /// `allGatherVectors` for large data: only rank 0 gets the result, and the others get nothing.
    template <PlainData T>
    [[nodiscard]] std::vector<std::vector<T>> gatherVectorsOnRoot(const std::vector<T>& values) const {
        return gatherVectorsFor(GatherTo::Root, values);
    }

    /// Gives each rank its entry of `valuesFor`, and returns what each gave this one. Collective.
    template <PlainData T>
    [[nodiscard]] std::vector<std::vector<T>> allToAll(const std::vector<std::vector<T>>& valuesFor) const {
        Parcels out;
        for (const std::vector<T>& values : valuesFor) {
            out.add(std::as_bytes(std::span(values)));
        }
        const Parcels in = exchangeParcels(out);
        std::vector<std::vector<T>> valuesFrom(size());
        for (int rank = 0; rank < size(); ++rank) {
            valuesFrom[rank] = valuesIn<T>(in[rank]);
        }
        return valuesFrom;
    }

    /// Every rank's `text`, in rank order. Collective.
    [[nodiscard]] std::vector<std::string> allGatherText(const std::string& text) const;

    /// Whether `condition` holds on any rank. Collective.
    [[nodiscard]] bool onAnyRank(bool condition) const;

    /// Runs `action`, which must not communicate. If it fails on any rank, all throw a `CollectiveError` with
    /// the code, message and cause of the lowest rank that failed. Collective.
    void collectively(const std::function<void()>& action) const;

    /// Runs `action` on rank 0 only. If it fails, all ranks throw the same `CollectiveError`. Collective.
    void onRoot(const std::function<void()>& action) const {
        collectively(rank_ == 0 ? action : [] {});
    }

protected:
    friend class RecordingCommunicator;  // It passes the calls below on to another communicator.

    enum class GatherTo { AllRanks, Root };

    /// Some bytes for each rank, end to end.
    struct Parcels {
        std::vector<std::byte> bytes;
        std::vector<std::size_t> starts{0};  ///< By rank, and then the end.

        void add(ConstBytes parcel) {
            bytes.insert(bytes.end(), parcel.begin(), parcel.end());
            starts.push_back(bytes.size());
        }
        [[nodiscard]] ConstBytes operator[](int rank) const {
            return ConstBytes(bytes).subspan(starts[rank], starts[rank + 1] - starts[rank]);
        }
    };

    /// `nodes` has an entry for each rank.
    Communicator(int rank, std::vector<int> nodes) : rank_(rank), nodes_(std::move(nodes)) {}

    /// Concatenates each rank's `mine` into `all` on the `receivers`. Every rank passes the same `sizes`.
    virtual void gatherBytes(ConstBytes mine, const std::vector<std::size_t>& sizes, Bytes all,
                             GatherTo receivers) const = 0;

    /// Sends each rank its parcel, and returns those that came.
    [[nodiscard]] virtual Parcels exchangeParcels(const Parcels& out) const = 0;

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
    std::vector<std::vector<T>> gatherVectorsFor(GatherTo receivers, const std::vector<T>& values) const {
        std::vector<std::vector<T>> vectors;
        gatherPieces(std::as_bytes(std::span(values)), receivers,
                     [&](ConstBytes piece) { vectors.push_back(valuesIn<T>(piece)); });
        return vectors;
    }

    /// On the `receivers`, calls `take` with each rank's `mine`, in rank order.
    void gatherPieces(ConstBytes mine, GatherTo receivers, const std::function<void(ConstBytes)>& take) const;

    int rank_;
    std::vector<int> nodes_;
    double timeout_ = 600;
};

}  // namespace lockstep
