// Small integers, held as doubles, in the layouts that the manual gives.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "gemmprof/operation.hpp"

namespace gemmprof::test {

using std::int64_t;
using Bytes = std::vector<std::uint8_t>;

/// The nearest value that an output of a real type holds.
inline double nearest(double value, NumericType type) {
  if (is_integer_type(type)) {
    const double count = std::exp2(sizeof_bits(type));
    const double lowest = is_signed_type(type) ? -count / 2 : 0;
    return std::clamp(std::nearbyint(value), lowest, lowest + count - 1);
  }
  Bytes bytes;
  cast_from_double(bytes, type,
                   type == NumericType::kE4M3 ? std::clamp(value, -448.0, 448.0) : value);
  return cast_to_scalar(bytes, type).real();
}

/// An array of a real type.
struct Parts {
  NumericType type;
  std::vector<double> values;

  Parts(NumericType element, int64_t count, std::mt19937& random)
      : type(get_real_type(element)), values(count) {
    std::uniform_int_distribution<int> pick(is_signed_type(type) ? -2 : 0,
                                            type == NumericType::kB1 ? 1 : 2);
    for (double& value : values) value = pick(random);
  }

  Bytes encode() const {
    const int bits = sizeof_bits(type);
    Bytes bytes((values.size() * bits + 7) / 8);
    Bytes one;
    for (std::size_t i = 0; i < values.size(); ++i) {
      cast_from_double(one, type, values[i]);
      for (std::size_t j = 0; j < one.size(); ++j)
        bytes[i * bits / 8 + j] |= one[j] << (i * bits % 8);
    }
    return bytes;
  }

  double decode(const Bytes& bytes, std::size_t i) const {
    const int bits = sizeof_bits(type);
    Bytes one(&bytes[i * bits / 8], &bytes[i * bits / 8] + (bits + 7) / 8);
    one[0] >>= i * bits % 8;
    return cast_to_scalar(one, type).real();
  }
};

struct Tensor {
  Matrix view;
  int64_t batches;
  bool complex;
  int step;  // Real parts in one unit of stride.
  bool is_packed;
  Parts parts;

  Tensor(const Problem& problem, Operand operand, std::mt19937& random)
      : view(matrix(problem, operand)),
        batches(operand_tensor(problem, operand).batches),
        complex(is_complex_type(view.type.element)),
        step(complex && !is_planar(problem.signature.kind) ? 2 : 1),
        is_packed(operand_tensor(problem, operand).storage == Storage::kPacked),
        parts(view.type.element, span_elements(problem, operand) * step, random) {}

  int64_t real_index(int64_t batch, int64_t row, int64_t column) const {
    const Layout layout = view.type.layout;
    const bool by_columns = layout == Layout::kColumn || to_string(layout).starts_with("nk");
    if (!by_columns) std::swap(row, column);
    if (is_packed)
      row = packed_position(row, by_columns ? view.rows : view.columns, sizeof_bits(parts.type));
    const int group = interleave(layout);
    return (batch % batches * view.strides.batch + column / group * view.strides.leading +
            row * group + column % group) *
           step;
  }

  int64_t to_imaginary() const { return step == 2 ? 1 : view.strides.imaginary; }

  Scalar get(int64_t batch, int64_t row, int64_t column,
             ComplexTransform transform = ComplexTransform::kNone) const {
    const int64_t index = real_index(batch, row, column);
    const double imaginary = complex ? parts.values.at(index + to_imaginary()) : 0;
    return {parts.values.at(index), transform == ComplexTransform::kNone ? imaginary : -imaginary};
  }

  void set(int64_t batch, int64_t row, int64_t column, Scalar value) {
    const int64_t index = real_index(batch, row, column);
    parts.values.at(index) = nearest(value.real(), parts.type);
    if (complex) parts.values.at(index + to_imaginary()) = nearest(value.imag(), parts.type);
  }
};

}  // namespace gemmprof::test
