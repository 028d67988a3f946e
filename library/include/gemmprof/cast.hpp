// Between text, numbers and the bytes of one element.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gemmprof/numeric_type.hpp"

namespace gemmprof {

using Scalar = std::complex<double>;

// Each of these sizes `bytes` for one element of `type` and returns false when the value does not
// fit: it is out of range, or has a fraction or an imaginary part that the type cannot hold.
// Floats round to nearest even, but a ue8m0 rounds up.
bool lexical_cast(std::vector<std::uint8_t>& bytes, NumericType type, std::string_view text);
bool cast_from_int64(std::vector<std::uint8_t>& bytes, NumericType type, std::int64_t value);
bool cast_from_uint64(std::vector<std::uint8_t>& bytes, NumericType type, std::uint64_t value);
bool cast_from_double(std::vector<std::uint8_t>& bytes, NumericType type, double value);
bool cast_from_scalar(std::vector<std::uint8_t>& bytes, NumericType type, Scalar value);

/// Text that casts back to the same bytes. A complex value reads "1+2i".
std::string lexical_cast(std::span<const std::uint8_t> bytes, NumericType type);

Scalar cast_to_scalar(std::span<const std::uint8_t> bytes, NumericType type);

/// Takes "2", "1e-3", "-3i" or "1+2i".
std::optional<Scalar> parse_scalar(std::string_view text);

/// The shortest text that parses back to `value`; a real value has no imaginary part.
std::string format_scalar(Scalar value);

}  // namespace gemmprof
