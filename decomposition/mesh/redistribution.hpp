#pragma once

#include <functional>
#include <map>

#include "comm/transport/transport.hpp"
#include "decomposition/mesh/blocks.hpp"
#include "decomposition/mesh/redistribution_work.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {

/// The ranks that share a mesh, which are successive among those of `transport`.
struct MeshTeam {
    static constexpr int kFirstTag = 10;  ///< Lower ones are for the links to the PP ranks.

    Transport& transport;
    int firstRank = 0, size = 1;
    int own = 0;  ///< Counted from `firstRank`.
};

struct Message {
    int peer = 0;
    std::size_t bytes = 0;
};

/// One distribution of a mesh's points over a team.
struct MeshDistribution {
    std::function<PointSet(int member)> pointsOf;
    MeshBlock array;        ///< What this rank's array spans. Its z index runs fastest, and then its y index,
    bool ySlowest = false;  ///< unless this is set.
};

enum class Direction { Forward, Backward };

/// Moves the points of a mesh from one holding to another, and back, ordered against one stream.
class Redistribution {
public:
    Redistribution(const MeshTeam& team, int tag, const Stream& stream, std::size_t bytesPerPoint)
        : team_(team), tag_(tag), stream_(stream), bytesPerPoint_(bytesPerPoint) {}

    /// Plans the messages and reserves their channels. The transport must be committed next.
    void plan(const MeshDistribution& from, const MeshDistribution& to);

    template <class Action = Pack, class T>
    void start(Direction direction, T* array) {
        direction_ = direction;
        visit<Action>(sender(direction), array);
        startMessages();
    }

    template <class Action = Unpack, class T>
    void finish(T* array) {
        finishMessages();
        visit<Action>(receiver(direction_), array);
    }

    /// Adds what this rank sends to others.
    void listMessages(Direction direction, std::vector<Message>& messages) const;

private:
    /// This rank's side of one holding.
    struct End {
        std::map<int, Bytes> messages;  ///< By the peer's rank.
        Buffer<Piece> pieces;
        Buffer<int> offsets;
        int lines = 0;
    };

    [[nodiscard]] const End& sender(Direction direction) const {
        return direction == Direction::Forward ? from_ : to_;
    }
    [[nodiscard]] const End& receiver(Direction direction) const {
        return direction == Direction::Forward ? to_ : from_;
    }
    [[nodiscard]] End makeEnd(const MeshDistribution& distribution, const std::vector<PointSet>& parts,
                              int place) const;
    void startMessages();
    void finishMessages();

    template <class Action, class T>
    void visit(const End& end, T* array) const {
        const int itemsPerLine = stream_.onDevice() ? 16 : 1;
        launch(
            stream_, end.lines * itemsPerLine,
            VisitPieces<T, Action>{end.pieces.data(), static_cast<int>(end.pieces.size()), end.offsets.data(),
                                   itemsPerLine, array, reinterpret_cast<T*>(messages_.data())});
    }

    MeshTeam team_;
    int tag_;
    const Stream& stream_;
    std::size_t bytesPerPoint_;
    Buffer<std::byte> messages_;  ///< What stays on this rank, then the messages of each end.
    End from_, to_;
    std::map<int, std::unique_ptr<Channel>> channels_;
    Direction direction_ = Direction::Forward;
};

}  // namespace lockstep
