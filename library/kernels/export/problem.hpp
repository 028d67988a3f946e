// Fills in a problem's strides, and refuses one that means nothing.
#pragma once

#include <cstdint>

#include "export/tables.hpp"

namespace detail {

__extension__ using Wide = __int128;  // Holds any size times any stride.

inline constexpr int64 kMaxExperts = 4096;

/// One direction in which an operand repeats.
struct Axis {
  Wide stride;
  Wide count;
};

/// Whether each axis steps over all that those with shorter strides cover.
template <int kCount>
bool nests(const Axis (&axes)[kCount]) {
  for (const Axis& axis : axes) {
    Wide covered = 1;
    for (const Axis& other : axes) {
      if (&other != &axis && other.stride <= axis.stride)
        covered += (other.count - 1) * other.stride;
    }
    if (axis.count > 1 && axis.stride < covered) return false;
  }
  return true;
}

inline host::Strides resolve(char name, const OperandType& type, int64 rows, int64 columns,
                             int64 batches, Addressing addressing, const Strides& given) {
  if (type.bits == 0) return {};
  const auto refuse = [&](const std::string& fault) { throw Refused{name + (" " + fault)}; };
  // A matrix is made of lines, a leading dimension apart.
  const int64 near = type.along_rows ? columns : rows;
  const int64 far = type.along_rows ? rows : columns;
  const int64 lines = type.interleave == 1 ? far : ceil_div<int64>(near, type.interleave);
  const int64 length = type.interleave == 1 ? near : far * type.interleave;
  const int planes = has_planes(addressing) ? 2 : 1;
  if (has_pointer_arrays(addressing)) batches = 1;

  const Wide leading = given.leading == kPacked ? length : given.leading;
  const Wide plane = lines * leading;
  const Wide imaginary = planes == 1 ? 0 : given.imaginary == kPacked ? plane : given.imaginary;
  const Wide batch = batches == 1 ? 0 : given.batch == kPacked ? planes * plane : given.batch;
  if (leading < length) refuse("needs a leading dimension of at least " + std::to_string(length));
  if (batch < 0 || imaginary < 0) refuse("has a negative stride");
  if (rows > 0 && columns > 0) {
    const Wide span = (lines - 1) * leading + length + imaginary + (batches - 1) * batch;
    if (span >= INT64_MAX / type.bits) refuse("is too large: it spans over 2^60 bytes");
    if (!nests({{1, length}, {leading, lines}, {imaginary, planes}}))
      refuse("has planes that overlap");
    if (name == 'D' &&
        !nests({{1, length}, {leading, lines}, {imaginary, planes}, {batch, batches}})) {
      refuse("has batches that overlap");
    }
  }
  return {static_cast<int64>(leading), static_cast<int64>(batch), static_cast<int64>(imaginary)};
}

inline host::Sizes resolve_convolution(const Signature& signature, const Problem& problem) {
  const Convolution& conv = problem.convolution;
  const auto require_sizes = [](std::initializer_list<int64> sizes) {
    for (const int64 size : sizes)
      require(size >= 1 && size <= INT32_MAX, "a convolution's sizes must be from 1 to 2^31 - 1");
  };
  require_sizes({conv.n, conv.c, conv.k, conv.g});
  require(conv.c % conv.g == 0 && conv.k % conv.g == 0, "g must divide c and k");
  for (const auto& [input, filter, output, pad, stride, dilation] : {conv.d, conv.h, conv.w}) {
    require_sizes({input, filter, output, pad + 1, stride, dilation});
    require_sizes({max(output * stride, input + pad) + (filter - 1) * dilation + 1});
  }
  const auto [m, n, k, a, b, d] = gemm_of(conv, signature.conv_kind);
  require_sizes({m, n, k, a.lines, b.lines, b.length});
  const auto strides = [&](const gemmprof::ConvMatrix& matrix) {
    return host::Strides{matrix.leading, conv.g > 1 ? matrix.group_stride : 0, 0};
  };
  return {m,
          n,
          k,
          conv.g,
          strides(a),
          strides(b),
          strides(d),
          strides(d),
          problem.constant == 0 ? -1 : problem.constant - 'A',
          conv,
          problem.sm_count};
}

/// Strides that play no part come out as 0.
inline host::Sizes resolve(const Signature& signature, const Problem& problem) {
  require(problem.constant == 0 || problem.constant == 'A' || problem.constant == 'B',
          "constant must be 'A', 'B' or 0");
  const Form form = signature.form;
  if (form == Form::kConvolution) return resolve_convolution(signature, problem);
  const int64 m = problem.m;
  const int64 n = problem.n;
  const int64 k = problem.k;
  const Grouping grouping = signature.grouping;
  if (grouping.is_grouped()) {
    require(problem.experts >= 1 && problem.experts <= kMaxExperts && problem.batch_count == 1,
            "a grouped signature takes from 1 to 4096 experts, and no batch_count");
  } else {
    require(problem.experts == 0, "the signature has no experts");
  }
  const int64 batches = max(problem.batch_count, problem.experts);
  const int64 outputs = grouping.shares_output() ? 1 : batches;
  require(min(min(m, n), k) >= 0 && max(max(m, n), k) <= INT32_MAX,
          "m, n and k must be from 0 to 2^31 - 1");
  require(problem.batch_count >= 1 && batches <= INT32_MAX,
          "batch_count must be from 1 to 2^31 - 1");
  require(n % signature.halves == 0, "a gated activation needs an even n");
  const bool is_update = form == Form::kRankK || form == Form::kRank2K;
  require(!is_update || m == n, "a rank update needs an m that equals n");
  require(form != Form::kLeft || k == m, "an A on the left needs a k that equals m");
  require(form != Form::kRight || k == n, "an A on the right needs a k that equals n");
  require(form != Form::kSparse || k % (signature.a.bits == 32 ? 2 : 4) == 0,
          "a sparse A needs a k of whole groups");
  const Addressing addressing = signature.addressing;
  return {m,
          n,
          k,
          batches,
          resolve('A', signature.a, form == Form::kRight ? k : m, form == Form::kSparse ? k / 2 : k,
                  grouping.shares_input(0) ? 1 : batches, addressing, problem.a),
          resolve('B', signature.b, is_update || form == Form::kRight ? m : k, is_update ? k : n,
                  grouping.shares_input(1) ? 1 : batches, addressing,
                  form == Form::kRankK ? problem.a : problem.b),
          resolve('C', signature.c, m, n / signature.halves, outputs, addressing, problem.c),
          resolve('D', signature.d, m, n / signature.halves, outputs, addressing, problem.d),
          problem.constant == 0 ? -1 : problem.constant - 'A',
          {},
          problem.sm_count};
}

}  // namespace detail
