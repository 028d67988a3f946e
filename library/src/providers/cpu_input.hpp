// One input of the CPU kernels' GEMM: gathered, unpacked, scaled, and widened or converted.
#pragma once

#include "cpu_elements.hpp"
#include "gemmprof/families.hpp"
#include "gemmprof/operation.hpp"
#include "gemmprof/sparse.hpp"

namespace gemmprof::cpu {

class Input {
 public:
  /// One batch's memory.
  struct Source {
    Matrices data;
    const Buffers& buffers;
    std::int64_t batch;
  };

  Input(const Problem& problem, Operand side)
      : problem_(problem),
        input_(gemm_input(problem.signature, side)),
        tensor_(operand_tensor(problem, input_.operand)),
        a_(problem, Operand::kA),
        b_(problem, Operand::kB),
        metadata_(find_tensor(problem, Role::kMetadata).value_or(tensor_)),
        has_groups_(narrow_operand(problem.signature) == side && problem.signature.scale_group),
        is_rounded_(converts_inputs(problem.signature.math_op) &&
                    problem.signature.math_op != MathOperation::kMultiplyAddFastF32),
        scales_(problem, block_scales_of(tensor_.role), 1),
        zero_points_(problem, Role::kZeroPoints, 0),
        multiplied_(multiplied_type(problem.signature)) {}

  /// `line` is a row of D for the input that has m, and else a column.
  Scalar read(const Source& from, std::int64_t line, std::int64_t k) const {
    Scalar value = gather(from, line, k);
    if (input_.is_conjugated) value = std::conj(value);
    if (is_rounded_) return {multiplied_.round(value.real()), multiplied_.round(value.imag())};
    const double scale = scales_.read(from.buffers, from.batch, line, k);
    if (!has_groups_) return value * scale;
    return multiplied_.round((value.real() - zero_points_.read(from.buffers, from.batch, line, k)) *
                             scale);
  }

 private:
  Scalar stored(const Source& from, Operand operand, std::int64_t row, std::int64_t column) const {
    const Elements& elements = operand == Operand::kA ? a_ : b_;
    return elements.read(operand == Operand::kA ? from.data.a : from.data.b,
                         elements.offset(from.batch, row, column));
  }

  Scalar gather(const Source& from, std::int64_t line, std::int64_t k) const {
    if (tensor_.storage == Storage::kPacked)
      k = packed_position(k, problem_.k, sizeof_bits(tensor_.matrix.type.element));
    const auto [row, column] = input_.is_transposed ? std::pair(k, line) : std::pair(line, k);
    switch (input_.reading) {
      case Reading::kPlain:
        break;
      case Reading::kTriangular:
      case Reading::kSymmetric:
        return from_triangle(from, row, column);
      case Reading::kPaired:
        if (k < problem_.k) break;
        return stored(from, input_.operand == Operand::kA ? Operand::kB : Operand::kA, line,
                      k - problem_.k);
      case Reading::kSparse:
        return from_sparse(from, line, k);
      case Reading::kPatches:
        return from_patch(from, row, column);
      case Reading::kTaps:
        return stored(from, input_.operand, k % tensor_.matrix.rows,
                      k / tensor_.matrix.rows * problem_.n + line);
    }
    return stored(from, input_.operand, row, column);
  }

  Scalar from_triangle(const Source& from, std::int64_t row, std::int64_t column) const {
    const auto [fill_mode, has_diagonal, is_hermitian] = *tensor_.triangle;
    if (row == column && !has_diagonal) return 1;
    if (row == column || (row > column) == (fill_mode == FillMode::kLower)) {
      const Scalar value = stored(from, Operand::kA, row, column);
      return row == column && is_hermitian ? value.real() : value;
    }
    if (input_.reading == Reading::kTriangular) return 0;
    const Scalar mirrored = stored(from, Operand::kA, column, row);
    return is_hermitian ? std::conj(mirrored) : mirrored;
  }

  Scalar from_sparse(const Source& from, std::int64_t row, std::int64_t k) const {
    const int group = sparse_group(tensor_.matrix.type.element);
    const auto nibble = static_cast<int>(
        metadata_.read(from.buffers[Role::kMetadata], metadata_.offset(from.batch, row, k / group))
            .real());
    for (int kept = 0; kept < group / 2; ++kept) {
      if ((nibble >> 2 * kept & 3) == k % group * 4 / group)
        return stored(from, Operand::kA, row, k / group * group / 2 + kept);
    }
    return 0;
  }

  Scalar from_patch(const Source& from, std::int64_t pixel, std::int64_t column) const {
    const Convolution& conv = problem_.convolution;
    const bool is_dgrad = problem_.signature.conv_kind == ConvKind::kDgrad;
    const std::int64_t channels = tensor_.matrix.columns;
    std::int64_t taps = column / channels;
    std::int64_t source = 0;
    std::int64_t pitch = 1;
    for (const ConvAxis* axis : {&conv.w, &conv.h, &conv.d}) {
      const auto [places, size] =
          is_dgrad ? std::pair(axis->input, axis->output) : std::pair(axis->output, axis->input);
      const std::int64_t tap = taps % axis->filter;
      const std::int64_t shift =
          (conv.mode == ConvMode::kConv ? axis->filter - 1 - tap : tap) * axis->dilation -
          axis->pad;
      std::int64_t at = is_dgrad ? pixel % places - shift : pixel % places * axis->stride + shift;
      if (is_dgrad && at % axis->stride != 0) return 0;
      if (is_dgrad) at /= axis->stride;
      if (at < 0 || at >= size) return 0;
      source += at * pitch;
      pitch *= size;
      pixel /= places;
      taps /= axis->filter;
    }
    return stored(from, input_.operand, pixel * pitch + source, column % channels);
  }

  Problem problem_;
  GemmInput input_;
  ProblemTensor tensor_;
  Elements a_;
  Elements b_;
  Elements metadata_;
  bool has_groups_;
  bool is_rounded_;
  BlockValues scales_;
  BlockValues zero_points_;
  Codec multiplied_;
};

}  // namespace gemmprof::cpu
