// Replaces libFuzzer in the ordinary build. Each file must be read without error, and its first half must be
// either read or refused as bad input.
#include <fmt/format.h>

#include <cstdint>
#include <span>

#include "app/io/input_file.hpp"
#include "tests/fuzz/entry.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size);

int main(int argc, char** argv) try {
    for (const char* path : std::span(argv + 1, argv + argc)) {
        fmt::print("{}\n", path);
        const std::string bytes = lockstep::InputFile(path).whole();
        lockstep::feed(bytes);
        LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size() / 2);
    }
    return argc > 1 ? 0 : 1;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
