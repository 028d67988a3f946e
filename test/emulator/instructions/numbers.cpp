#include "emulator/instructions/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "emulator/fault.hpp"

namespace gemmprof::emulator {
namespace {

using std::uint64_t;
using enum Format::Kind;

constexpr Format kFormats[] = {{"f16", kIeee, 16, 5, 10},
                               {"bf16", kIeee, 16, 8, 7},
                               {"tf32", kIeee, 32, 8, 10},
                               {"f32", kIeee, 32, 8, 23},
                               {"f64", kIeee, 64, 11, 52},
                               {"e4m3", kOneNan, 8, 4, 3},
                               {"e5m2", kIeee, 8, 5, 2},
                               {"e2m3", kFinite, 6, 2, 3},
                               {"e3m2", kFinite, 6, 3, 2},
                               {"e2m1", kFinite, 4, 2, 1},
                               {"s32", kSigned, 32},
                               {"s8", kSigned, 8},
                               {"u8", kUnsigned, 8},
                               {"s4", kSigned, 4},
                               {"u4", kUnsigned, 4},
                               {"b1", kUnsigned, 1},
                               {"ue8m0", kPowerOfTwo, 8, 8, 0},
                               {"ue4m3", kMagnitude, 8, 4, 3}};

uint64_t ones(int count) { return ~uint64_t{0} >> (64 - count); }

int bias(const Format& format) { return (1 << (format.exponent_bits - 1)) - 1; }

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
}

double decode_magnitude(const Format& format, uint64_t code) {
  const int places = format.mantissa_bits;
  const uint64_t fields = code >> (format.bits - 1 - format.exponent_bits - places);
  const uint64_t mantissa = fields & ones(places);
  const uint64_t exponent = fields >> places & ones(format.exponent_bits);
  if (exponent == ones(format.exponent_bits)) {
    if (format.kind == kIeee) return mantissa == 0 ? INFINITY : NAN;
    if (format.kind != kFinite && mantissa == ones(places)) return NAN;
  }
  const auto significand = static_cast<int>(mantissa | uint64_t{exponent > 0} << places);
  return significand * power_of_two(std::max<int>(exponent, 1) - bias(format) - places);
}

uint64_t encode_half(const Format& format, double value) {
  if (std::isnan(value)) return 0x7FFF;
  const int places = format.mantissa_bits;
  const int exponent = std::clamp(std::ilogb(value), 1 - bias(format), bias(format) + 1);
  const double steps = std::nearbyint(std::fabs(value) * power_of_two(places - exponent));
  const double infinity = static_cast<int>(ones(format.exponent_bits) << places);
  const double code = std::min(((exponent + bias(format) - 1) << places) + steps, infinity);
  return static_cast<uint64_t>(code) | uint64_t{std::signbit(value)} << 15;
}

}  // namespace

const Format& format_named(std::string_view name) {
  const Format* const found = std::ranges::find(kFormats, name, &Format::name);
  if (found == std::end(kFormats)) fail(FaultKind::kUnmodelled, "{} is no known type", name);
  return *found;
}

double decode(const Format& format, uint64_t code) {
  if (format.bits == 64) return std::bit_cast<double>(code);
  code &= ones(format.bits);
  if (format.kind == kPowerOfTwo)
    return code == 0xFF ? NAN : power_of_two(static_cast<int>(code) - 127);
  if (format.kind == kMagnitude) return decode_magnitude(format, code);
  const auto sign = static_cast<std::int64_t>(code >> (format.bits - 1));
  if (format.exponent_bits > 0) return decode_magnitude(format, code) * (sign != 0 ? -1 : 1);
  return static_cast<std::int64_t>(code) - (format.kind == kSigned ? sign << format.bits : 0);
}

uint64_t encode(const Format& format, double value, bool saturates) {
  if (format.kind == kSigned) {
    if (saturates) value = std::clamp<double>(value, INT32_MIN, INT32_MAX);
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
  }
  if (format.bits == 16) return encode_half(format, value);
  return format.bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<uint64_t>(value);
}

double decode_at(const Format& format, const std::uint8_t* bytes, int index) {
  const int bit = index * format.bits;
  uint64_t code = 0;
  for (int i = 0; 8 * i < bit % 8 + format.bits; ++i) code |= uint64_t{bytes[bit / 8 + i]} << 8 * i;
  return decode(format, code >> bit % 8);
}

MmaShape parse_shape(const std::string& word) {
  const auto after = [&](char letter) { return std::stoi(word.substr(word.find(letter) + 1)); };
  return {after('m'), after('n'), after('k')};
}

void Panel::append_rows(const Panel& below) {
  rows_ += below.rows_;
  values_.insert(values_.end(), below.values_.begin(), below.values_.end());
}

Panel multiply(const Panel& a, const Panel& b) {
  Panel product(a.rows(), b.rows());
  std::vector<double> column(b.rows());
  for (int k = 0; k < a.columns(); ++k) {
    for (int n = 0; n < b.rows(); ++n) column[n] = b.at(n, k);
    for (int m = 0; m < a.rows(); ++m) {
      const double factor = a.at(m, k);
      double* const sums = &product.at(m, 0);
      for (std::size_t n = 0; n < column.size(); ++n) sums[n] += factor * column[n];
    }
  }
  return product;
}

}  // namespace gemmprof::emulator
