// Reads a checkpoint. Its checksum is recomputed first, or every mutated file would be refused at once.
#include "app/io/checkpoint_format.hpp"
#include "app/io/encoder.hpp"
#include "kernels/core/error.hpp"
#include "tests/fuzz/entry.hpp"

namespace lockstep {

void feed(std::string_view bytes) {
    Encoder mended{std::string(bytes)};
    if (bytes.size() >= sizeof(std::uint64_t)) {
        mended.bytes.resize(bytes.size() - sizeof(std::uint64_t));
        mended.int64(checksumOf(mended.bytes));
    }
    // A copy of the exact size lets the sanitizer see a read past the end.
    const std::vector<char> exact(mended.bytes.begin(), mended.bytes.end());
    const std::string written = encodeCheckpoint(decodeCheckpoint({exact.data(), exact.size()}));
    if (encodeCheckpoint(decodeCheckpoint(written)) != written) {
        throw Error(ExitCode::Fail, "a checkpoint changed on being written and read again");
    }
}

}  // namespace lockstep
