// Whatever is given as a run input, the reader answers with a message or a usable system.
#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <limits>
#include <random>

#include "app/io/input_file.hpp"
#include "app/io/tpr/key_values.hpp"
#include "app/io/tpr/tpr.hpp"
#include "kernels/core/error.hpp"
#include "kernels/model/limits.hpp"
#include "tests/input/fixtures.hpp"

namespace lockstep {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string bytesOf(const std::filesystem::path& path) {
    return InputFile(path).whole();
}

/// The reader's message, or else the first thing that lies beyond the kernels, or else nothing.
std::string complaintAbout(const std::filesystem::path& path) {
    try {
        const std::vector<std::string> beyond = featuresBeyondKernels(readTpr(path).system);
        return beyond.empty() ? "" : beyond.front();
    } catch (const Error& error) {
        CHECK(error.code() == ExitCode::BadInput);
        CHECK_THAT(error.what(), ContainsSubstring(path.string()));
        return error.what();
    }
}

std::string complaintAboutBytes(const std::string& bytes) {
    const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                       ("lockstep-" + std::to_string(std::random_device()()) + ".tpr");
    std::ofstream(path, std::ios::binary) << bytes;
    std::string complaint = complaintAbout(path);
    std::filesystem::remove(path);
    return complaint;
}

/// The bytes that stand for `value` in a file.
template <class T>
std::string encoded(T value) {
    auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if constexpr (std::endian::native == std::endian::little) {
        std::ranges::reverse(bytes);
    }
    return {bytes.begin(), bytes.end()};
}

/// The complaint about the polymer fixture once its first `value` has become `replacement`.
template <class T>
std::string complaintAfterChanging(T value, T replacement) {
    std::string bytes = bytesOf(fixture("polymer"));
    return complaintAboutBytes(bytes.replace(bytes.find(encoded(value)), sizeof(T), encoded(replacement)));
}

TEST_CASE("What is not a run input is refused with the reason") {
    CHECK_THAT(complaintAbout(fixture("absent")), ContainsSubstring("No such file"));
    CHECK_THAT(complaintAbout(LOCKSTEP_INPUTS), ContainsSubstring("directory"));
    CHECK_THAT(complaintAboutBytes(""), ContainsSubstring("empty"));
    CHECK_THAT(complaintAboutBytes("water\n    0\n   1.0 1.0 1.0\n"),
               ContainsSubstring("a .gro configuration"));
    CHECK_THAT(complaintAboutBytes(std::string(100, '\0')), ContainsSubstring("not a GROMACS run input"));
}

TEST_CASE("An unknown version is refused") {
    const int version = GENERATE(58, 80, 140);
    CHECK_THAT(complaintAfterChanging(readTpr(fixture("polymer")).tpxVersion, version),
               ContainsSubstring("tpx version " + std::to_string(version)));
    CHECK_THAT(complaintAfterChanging(readTpr(fixture("polymer")).tpxVersion, version),
               ContainsSubstring(version == 140 ? "newer than this Lockstep" : "unknown"));
}

TEST_CASE("An impossible number is refused by name") {
    const System system = readTpr(fixture("polymer")).system;
    const auto edge = static_cast<float>(system.box.vectors.xx);
    const auto coordinate = static_cast<float>(system.positions.back().x);
    constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();
    CHECK_THAT(complaintAfterChanging(edge, -edge), ContainsSubstring("box"));
    CHECK_THAT(complaintAfterChanging(edge, kNotANumber), ContainsSubstring("box"));
    CHECK_THAT(complaintAfterChanging(coordinate, kNotANumber), ContainsSubstring("coordinate"));
    CHECK_THAT(complaintAfterChanging(system.dynamics.timeStep, 0.0),
               ContainsSubstring("dt is not positive"));
    CHECK_THAT(complaintAfterChanging(system.atoms(), 2'000'000'000), ContainsSubstring("2000000000 atoms"));
}

TEST_CASE("A number beyond the limits is refused by name") {
    const System system = readTpr(fixture("polymer")).system;
    const MoleculeType& chain = system.topology.moleculeTypes.front();
    const auto bond = std::ranges::find_if(chain.terms, &BondedTerm::isChemicalBond);
    for (const auto& [value, name] : {std::pair{system.box.vectors.xx, "a box edge"},
                                      {system.positions.back().x, "a coordinate"},
                                      {system.velocities.back().x, "a velocity"},
                                      {chain.atoms.front().mass, "a mass"},
                                      {chain.constraints.front().length, "a constraint's length"},
                                      {bond->restLength(), "a bond's length"}}) {
        CHECK_THAT(complaintAfterChanging(static_cast<float>(value), 1e30F), ContainsSubstring(name));
    }
    CHECK_THAT(complaintAfterChanging(system.dynamics.timeStep, 1e300), ContainsSubstring("a time step"));

    const auto meshIsRefused = [](Int3 size) { return !meshBeyondKernels({.meshSize = size}).empty(); };
    CHECK_FALSE(meshIsRefused({32768, 200, 200}));
    CHECK(meshIsRefused({32769, 4, 4}));
    CHECK(meshIsRefused({2048, 1024, 1024}));
}

TEST_CASE("A massless atom is refused even if a virtual site has a mass") {
    System system = readTpr(fixture("sites")).system;
    MoleculeType& ring = system.topology.moleculeTypes.front();
    std::swap(ring.atoms.front().mass, ring.atoms[ring.sites.front().atoms[0]].mass);
    CHECK_THAT(featuresBeyondKernels(system).at(0), ContainsSubstring("massless"));
}

TEST_CASE("A virtual site that is built on a later one is refused") {
    System system = readTpr(fixture("sites")).system;
    std::ranges::reverse(system.topology.moleculeTypes.front().sites);
    CHECK_THAT(featuresBeyondKernels(system).at(0), ContainsSubstring("built on later sites"));
}

TEST_CASE("The settings of modules may be nested 64 deep") {
    const auto read = [](int depth) {
        std::string bytes = encoded(1);
        for (int level = 1; level < depth; ++level) {
            bytes += encoded(std::int64_t{1}) + "aO" + encoded(1);
        }
        bytes += encoded(std::int64_t{1}) + "ai" + encoded(7);
        tpr::Decoder in(std::as_bytes(std::span(bytes)), std::ssize(bytes));
        in.setFormat({.encoding = tpr::Encoding::Packed});
        return tpr::readKeyValues(in).begin()->second;
    };
    CHECK(read(64) == 7);
    CHECK_THROWS_WITH(read(65), ContainsSubstring("nested too deeply"));
}

TEST_CASE("A count is checked against the bytes that its entries need") {
    const std::string bytes = bytesOf(fixture("polymer"));
    const int atoms = static_cast<int>(bytes.size() / 10);
    CHECK_THAT(complaintAfterChanging(readTpr(fixture("polymer")).system.atoms(), atoms),
               ContainsSubstring("it claims " + std::to_string(atoms) + " atoms"));
}

TEST_CASE("A file of the wrong length is refused") {
    const std::string bytes = bytesOf(fixture(GENERATE("polymer-double", "unsupported-biases")));
    for (std::size_t size = 1; size < bytes.size(); size += 1 + size / 20) {
        CAPTURE(size);
        CHECK_THAT(complaintAboutBytes(bytes.substr(0, size)), ContainsSubstring("cut short"));
        CHECK_FALSE(complaintAboutBytes(bytes.substr(0, bytes.size() - size)).empty());
    }
    CHECK_FALSE(complaintAboutBytes(bytes + "more").empty());
}

TEST_CASE("A changed byte never crashes the reader") {
    const std::string original = bytesOf(fixture(GENERATE("unsupported", "unsupported-biases")));
    int complaints = 0;
    for (std::size_t offset = 0; offset < original.size(); offset += 13) {
        CAPTURE(offset);
        constexpr std::array kValues{'\x01', '\x7f', '\xff'};
        std::string bytes = original;
        bytes[offset] = kValues[offset % kValues.size()];
        complaints += complaintAboutBytes(bytes).empty() ? 0 : 1;
    }
    // The format has no checksum, so a changed name or coordinate passes.
    CHECK(complaints > 100);
}

}  // namespace
}  // namespace lockstep
