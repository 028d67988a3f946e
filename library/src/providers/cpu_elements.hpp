// How the CPU kernels find, read and write elements of any type and layout.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "gemmprof/tensors.hpp"
#include "types/divide_up.hpp"
#include "types/minifloat.hpp"
#include "types/scale_tile.hpp"

namespace gemmprof::cpu {

/// Reads and writes arrays of one real type. A double holds every value that a GEMM takes.
class Codec {
 public:
  explicit Codec(NumericType type)
      : bits_(sizeof_bits(type)),
        integer_(is_integer_type(type)),
        fp8_(is_fp8_type(type)),
        format_(minifloat(type)) {
    if (integer_) {
      lowest_ = is_signed_type(type) ? -std::ldexp(1, bits_ - 1) : 0;
      highest_ = lowest_ + std::ldexp(1, bits_) - 1;
    }
    if (type == NumericType::kF16) values_ = all_values<NumericType::kF16>();
    if (type == NumericType::kE4M3) values_ = all_values<NumericType::kE4M3>();
    if (type == NumericType::kE5M2) values_ = all_values<NumericType::kE5M2>();
    if (type == NumericType::kE2M1) values_ = all_values<NumericType::kE2M1>();
    if (type == NumericType::kUE8M0) values_ = all_values<NumericType::kUE8M0>();
    if (type == NumericType::kUE4M3) values_ = all_values<NumericType::kUE4M3>();
  }

  double read(const void* array, std::int64_t index) const {
    if (bits_ == 64) return static_cast<const double*>(array)[index];
    if (bits_ == 32) return decode(static_cast<const std::uint32_t*>(array)[index]);
    if (bits_ == 16) return decode(static_cast<const std::uint16_t*>(array)[index]);
    // C may be D, so another thread may be writing the other half of this byte.
    std::uint8_t& byte = static_cast<std::uint8_t*>(const_cast<void*>(array))[index * bits_ / 8];
    return decode((std::atomic_ref(byte).load(std::memory_order_relaxed) >> (index * bits_ % 8)) &
                  mask());
  }

  /// Rounds to nearest even. Integers and fp8 saturate.
  void write(void* array, std::int64_t index, double value) const {
    if (bits_ == 64) {
      static_cast<double*>(array)[index] = value;
    } else if (bits_ == 32) {
      static_cast<std::uint32_t*>(array)[index] = encode(value);
    } else if (bits_ == 16) {
      static_cast<std::uint16_t*>(array)[index] = static_cast<std::uint16_t>(encode(value));
    } else if (bits_ == 8) {
      static_cast<std::uint8_t*>(array)[index] = static_cast<std::uint8_t>(encode(value));
    } else {
      // The other half of the byte may belong to another thread's tile.
      const std::atomic_ref byte(static_cast<std::uint8_t*>(array)[index * bits_ / 8]);
      const auto shift = index * bits_ % 8;
      byte &= static_cast<std::uint8_t>(~(mask() << shift));
      byte |= static_cast<std::uint8_t>((encode(value) & mask()) << shift);
    }
  }

  /// The nearest value of the type.
  double round(double value) const { return bits_ == 64 ? value : decode(encode(value) & mask()); }

 private:
  template <NumericType kType>
  static const float* all_values() {
    static const std::vector<float> kValues = [] {
      constexpr Minifloat kFormat = *minifloat(kType);
      std::vector<float> values(1U << sizeof_bits(kType));
      for (std::uint32_t code = 0; code < values.size(); ++code)
        values[code] = static_cast<float>(kFormat.decode(code));
      return values;
    }();
    return kValues.data();
  }

  std::uint32_t mask() const { return ~0U >> (32 - bits_); }

  double decode(std::uint32_t code) const {
    if (values_ != nullptr) return values_[code];
    if (integer_) return code > highest_ ? code + 2 * lowest_ : code;
    // bf16 and tf32 are the top bits of an f32.
    return std::bit_cast<float>(
        format_ ? (code >> format_->padding_bits) << (23 - format_->mantissa_bits) : code);
  }

  std::uint32_t encode(double value) const {
    if (integer_) {
      return std::isnan(value)
                 ? 0
                 : static_cast<std::uint32_t>(std::llrint(std::clamp(value, lowest_, highest_)));
    }
    if (!format_) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    const auto code = std::isinf(value) ? std::nullopt : format_->encode(value);
    return code ? *code : format_->overflow(value, /*saturate=*/fp8_);
  }

  int bits_;
  bool integer_;
  bool fp8_;
  std::optional<Minifloat> format_;
  double lowest_ = 0;
  double highest_ = 0;
  const float* values_ = nullptr;  // Of every code, where decoding takes more than a shift.
};

/// Where one index, a row's or a column's, moves an element: in groups, then within one.
struct Step {
  std::int64_t between_groups = 0;
  int group_bits = 0;

  std::int64_t operator()(std::int64_t index) const {
    return (index >> group_bits) * between_groups + (index & ((1 << group_bits) - 1));
  }
};

/// One operand's elements, addressed in real parts so that planar and interleaved complex
/// operands differ only in their steps.
class Elements {
 public:
  Elements(const Problem& problem, Operand operand) : Elements(operand_tensor(problem, operand)) {}
  explicit Elements(const ProblemTensor& tensor)
      : Elements(tensor.matrix, is_planar(tensor.storage), has_batch_stride(tensor)) {}

  std::int64_t offset(std::int64_t batch, std::int64_t row, std::int64_t column) const {
    return (batch * batch_stride_ + row_(row) + column_(column)) * parts_per_step_;
  }

  Scalar read(const void* array, std::int64_t offset) const {
    return {codec_.read(array, offset), complex_ ? codec_.read(array, offset + to_imaginary_) : 0};
  }

  void write(void* array, std::int64_t offset, Scalar value) const {
    codec_.write(array, offset, value.real());
    if (complex_) codec_.write(array, offset + to_imaginary_, value.imag());
  }

 private:
  Elements(const Matrix& view, bool has_planes, bool has_batches)
      : codec_(get_real_type(view.type.element)),
        complex_(is_complex_type(view.type.element)),
        parts_per_step_(complex_ && !has_planes ? 2 : 1),
        to_imaginary_(has_planes ? view.strides.imaginary : 1),
        batch_stride_(has_batches ? view.strides.batch : 0) {
    const int group = interleave(view.type.layout);
    const Step near =
        group == 1 ? Step{1}
                   : Step{view.strides.leading, std::countr_zero(static_cast<unsigned>(group))};
    const Step far{group == 1 ? view.strides.leading : group};
    row_ = runs_along_rows(view.type.layout) ? far : near;
    column_ = runs_along_rows(view.type.layout) ? near : far;
  }

  Codec codec_;
  bool complex_;
  int parts_per_step_;
  std::int64_t to_imaginary_;
  std::int64_t batch_stride_;
  Step row_;
  Step column_;
};

/// The scales or the zero points of an input's blocks.
class BlockValues {
 public:
  /// `otherwise` is every block's if the problem has no such tensor.
  BlockValues(const Problem& problem, Role role, double otherwise)
      : tensor_(find_tensor(problem, role)),
        codec_(tensor_ ? tensor_->matrix.type.element : NumericType::kF32),
        otherwise_(otherwise) {}

  /// `line` is a row of A or a column of B.
  double read(const Buffers& buffers, std::int64_t batch, std::int64_t line, std::int64_t k) const {
    if (!tensor_) return otherwise_;
    if (tensor_->batches == 1) batch = 0;
    const Matrix& view = tensor_->matrix;
    const std::int64_t row = line / tensor_->block_rows;
    const std::int64_t block = k / tensor_->block_depth;
    if (tensor_->storage == Storage::kScaleTiles) {
      const std::int64_t batch_rows = divide_up(view.rows, kScaleTileRows) * kScaleTileRows;
      return codec_.read(buffers[tensor_->role],
                         scale_offset(batch * batch_rows + row, block,
                                      divide_up(view.columns, kScaleTileColumns)));
    }
    const std::int64_t offset = runs_along_rows(view.type.layout)
                                    ? row * view.strides.leading + block
                                    : block * view.strides.leading + row;
    return codec_.read(buffers[tensor_->role], batch * view.strides.batch + offset);
  }

 private:
  std::optional<ProblemTensor> tensor_;
  Codec codec_;
  double otherwise_;
};

}  // namespace gemmprof::cpu
