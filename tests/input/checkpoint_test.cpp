#include <catch2/catch_test_macros.hpp>

#include "app/io/checkpoint_format.hpp"
#include "app/io/encoder.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

/// Stands for the checkpoints that users hold, so it must never be regenerated.
Checkpoint versionOne() {
    return readCheckpoint(LOCKSTEP_VERSION_1_CHECKPOINT);
}

std::string withoutChecksum(const std::string& bytes) {
    return bytes.substr(0, bytes.size() - sizeof(std::uint64_t));
}

std::string withChecksum(const std::string& bytes) {
    Encoder out{bytes};
    out.int64(checksumOf(bytes));
    return out.bytes;
}

void checkContents(const Checkpoint& checkpoint) {
    const SavedState& state = checkpoint.state;
    CHECK(checkpoint.inputIdentity == 0x0123456789abcdef);
    CHECK(std::tuple(state.atoms.step, state.reachedStep, checkpoint.part) ==
          std::tuple(5'000'000'120, 5'000'000'137, 3));
    const ListPlan& lists = state.lists;
    CHECK(std::tuple(lists.searchInterval, lists.pruneInterval, lists.outerRadius, lists.innerRadius) ==
          std::tuple(40, 8, 1.25, 1.0625));
    CHECK(state.atoms.box.rows() == std::array<Double3, 3>{{{3, 0, 0}, {0.5, 4, 0}, {-1, 1.5, 5}}});
    const Position last = state.atoms.positions.at(1);
    CHECK(std::tuple(last.x, last.y, last.z) == std::tuple(4U, 5U, 0xffffffffU));
    CHECK(state.atoms.velocities == std::vector<Float3>{{0.25, -0.5, 0.75}, {1, 2, -3}});
    const BathState& bath = state.baths.at(0);
    CHECK(bath.kinetic.values == std::array<std::int64_t, 7>{11, 12, 13, -14, 15, 16, 17});
    CHECK(Double3{bath.energyAdded, bath.friction, bath.frictionIntegral} == Double3{-2.5, 0.125, 6.5});
    CHECK(state.barostat.energyAdded == 7.5);
    CHECK(state.barostat.boxVelocity.diagonal() == Double3{0.5, -0.25, 2});
    const MarkedFile& output = checkpoint.outputs.at(1);
    CHECK(output.kind == OutputKind::Compressed);
    CHECK(output.path == "../a.xtc");
    CHECK(std::tuple(output.mark.size, output.mark.tailChecksum) == std::tuple(6'000'000'000U, 77U));
}

TEST_CASE("A checkpoint of format version 1 opens, and survives being written again") {
    checkContents(versionOne());
    checkContents(decodeCheckpoint(encodeCheckpoint(versionOne())));
}

TEST_CASE("A checkpoint keeps a tuned split, unless no kernel could run it") {
    Checkpoint checkpoint = versionOne();
    CHECK_FALSE(checkpoint.tunedSplit);
    checkpoint.tunedSplit = TunedSplit{{20, 24, 30}, 4, {0.125}};
    CHECK(decodeCheckpoint(encodeCheckpoint(checkpoint)).tunedSplit == checkpoint.tunedSplit);
    checkpoint.tunedSplit = TunedSplit{{20, 0, 30}, 4, {0.125}};
    CHECK_THROWS_AS(decodeCheckpoint(encodeCheckpoint(checkpoint)), Error);
}

TEST_CASE("A checkpoint keeps a Coulomb cut-off, unless its near shell is shorter") {
    Checkpoint checkpoint = versionOne();
    checkpoint.tunedSplit = TunedSplit{{20, 24, 30}, 4, {0.125}, 0.7};
    checkpoint.state.lists.nearRadius = 0.75;
    const Checkpoint read = decodeCheckpoint(encodeCheckpoint(checkpoint));
    CHECK(read.tunedSplit == checkpoint.tunedSplit);
    CHECK(read.state.lists.nearRadius == 0.75);
    checkpoint.state.lists.nearRadius = 0.65;
    CHECK_THROWS_AS(decodeCheckpoint(encodeCheckpoint(checkpoint)), Error);
}

TEST_CASE("A state that no run could have saved is refused even under a sound checksum") {
    using Change = void (*)(SavedState&);
    for (const Change change : std::initializer_list<Change>{
             [](SavedState& state) { state.reachedStep += 1'000'000'000; },  // All would be repeated.
             [](SavedState& state) { state.lists.outerRadius = 1e300; },
             [](SavedState& state) { state.lists.innerRadius = 2; },
             [](SavedState& state) { state.atoms.box.vectors.zy = -1e300; },
             [](SavedState& state) { state.atoms.box.vectors.xx = 1e-300; }}) {
        Checkpoint checkpoint = versionOne();
        change(checkpoint.state);
        CHECK_THROWS_AS(decodeCheckpoint(encodeCheckpoint(checkpoint)), Error);
    }
}

TEST_CASE("An unknown section of a checkpoint is passed over") {
    Encoder out{withoutChecksum(encodeCheckpoint(versionOne())) + "NEXT"};
    out.int64(4);
    out.int32(42);
    checkContents(decodeCheckpoint(withChecksum(out.bytes)));
}

TEST_CASE("A checkpoint that is cut short or changed anywhere is refused") {
    const std::string whole = encodeCheckpoint(versionOne());
    for (std::size_t offset = 0; offset < whole.size(); ++offset) {
        std::string changed = whole;
        changed[offset] ^= 0x40;
        CHECK_THROWS_AS(decodeCheckpoint(changed), Error);
        CHECK_THROWS_AS(decodeCheckpoint(whole.substr(0, offset)), Error);
    }
}

TEST_CASE("A count beyond its section is refused even under a sound checksum") {
    const std::string body = withoutChecksum(encodeCheckpoint(versionOne()));
    for (const char* tag : {"POSN", "VELO", "BATH", "OUTS"}) {
        for (const int offset : {4, 12}) {  // The section's size, and the list's length.
            std::string changed = body;
            changed[body.find(tag) + offset] = 0x7f;
            CHECK_THROWS_AS(decodeCheckpoint(withChecksum(changed)), Error);
        }
    }
}

}  // namespace
}  // namespace lockstep
