// The primitive values of a .tpr file. Every read is checked, so the readers built on this one need not be.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/vec3.hpp"

namespace lockstep::tpr {

/// The most groups of one kind, such as thermostat groups. An atom's group is stored in one byte.
constexpr int kMostGroups = 256;

/// How values are stored. Both encodings are big-endian.
enum class Encoding {
    Xdr,    ///< Nothing is narrower than four bytes. Every header, and bodies before GROMACS 2020.
    Packed  ///< Every type has its own width.
};

struct Format {
    Encoding encoding = Encoding::Xdr;
    int version = 0;
    int bytesPerReal = 4;
};

/// Reads values in order from bytes that it does not own. Failures throw `ExitCode::BadInput`, and their
/// messages name the field by the argument `what`.
class Decoder {
public:
    /// `size` is the file's size. `bytes` holds the whole file, or as much of its start as will be read.
    Decoder(std::span<const std::byte> bytes, std::int64_t size) : bytes_(bytes), size_(size) {}

    void setFormat(Format format) { format_ = format; }
    [[nodiscard]] int version() const { return format_.version; }
    [[nodiscard]] std::int64_t offset() const { return offset_; }
    [[nodiscard]] std::int64_t bytesLeft() const { return size_ - offset_; }

    int int32() { return static_cast<std::int32_t>(bits(4)); }
    std::int64_t int64() { return static_cast<std::int64_t>(bits(8)); }
    int uint8() { return static_cast<std::uint8_t>(bits(widthOf(1))); }
    int uint16() { return static_cast<std::uint16_t>(bits(widthOf(2))); }
    bool flag() { return bits(widthOf(1)) != 0; }
    std::string string();

    /// Floating-point values, which must be finite.
    double float32(std::string_view what);
    double float64(std::string_view what);
    double real(std::string_view what) { return format_.bytesPerReal == 4 ? float32(what) : float64(what); }
    Double3 vector(std::string_view what) { return {real(what), real(what), real(what)}; }
    std::vector<Double3> vectors(int count, std::string_view what);

    /// Reads the length of an array, and checks that the bytes left can hold it. That bounds allocations.
    int count(std::string_view what, int leastBytesEach = 4);
    /// An int that is at least 0 and below `size`.
    int index(std::int64_t size, std::string_view what);

    /// These read `count` values, and tell whether any is not zero.
    bool anyRealIsSet(std::int64_t count, std::string_view what);
    bool anyIntIsSet(std::int64_t count);

    void skipFlags(std::int64_t count) { skip(count, widthOf(1)); }
    void skipInts(std::int64_t count) { skip(count, 4); }
    void skipDoubles(std::int64_t count) { skip(count, 8); }
    void skipReals(std::int64_t count) { skip(count, format_.bytesPerReal); }

    /// Unless `condition` holds, reports the file as damaged at the current offset.
    void require(bool condition, std::string_view problem) const;

private:
    [[nodiscard]] int widthOf(int packedWidth) const {
        return format_.encoding == Encoding::Packed ? packedWidth : 4;
    }
    [[noreturn]] void fail(std::string_view problem) const;
    [[nodiscard]] double finite(double value, std::string_view what) const;
    void skip(std::int64_t count, int width);
    std::span<const std::byte> take(std::int64_t size);
    std::uint64_t bits(int width);

    std::span<const std::byte> bytes_;
    std::int64_t size_;
    std::int64_t offset_ = 0;
    Format format_;
};

}  // namespace lockstep::tpr
