// The number formats of instructions, and the product at the heart of every MMA.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemmprof::emulator {

struct Format {
  enum Kind { kUnsigned, kSigned, kIeee, kOneNan, kFinite, kPowerOfTwo, kMagnitude };

  std::string_view name;
  Kind kind;
  int bits;
  int exponent_bits = 0;
  int mantissa_bits = 0;  // Any bits below these are ignored.
};

/// By PTX's name.
const Format& format_named(std::string_view name);

/// Takes the code from the low bits.
double decode(const Format& format, std::uint64_t code);

/// For f16, bf16, f32 and f64, to nearest even; and s32, which wraps unless it `saturates`.
std::uint64_t encode(const Format& format, double value, bool saturates = false);

/// The element at `index` of those packed from `bytes` on.
double decode_at(const Format& format, const std::uint8_t* bytes, int index);

struct MmaShape {
  int m;
  int n;
  int k;
};

/// Takes "m16n8k32".
MmaShape parse_shape(const std::string& word);

class Panel {
 public:
  Panel(int rows, int columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  void append_rows(const Panel& below);

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  double& at(int row, int column) { return values_[row * columns_ + column]; }
  const double& at(int row, int column) const { return values_[row * columns_ + column]; }

 private:
  int rows_;
  int columns_;
  std::vector<double> values_;
};

/// Of m x k and n x k. It is exact for integers; hardware keeps fewer bits of other sums.
Panel multiply(const Panel& a, const Panel& b);

}  // namespace gemmprof::emulator
