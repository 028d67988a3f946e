// The elements of an input that is gathered into a plain copy.
#pragma once

#include "gemm/arithmetic.hpp"
#include "gemm/operands.hpp"

namespace gemmprof::kernel {

/// `Given` is the input as it is stored, and `Element` the type of the copy.
template <class Config, class Given, class Element, int kInput>
class Gather {
 public:
  static constexpr Reading kReading = Given::kReading;
  using Stored = typename Given::Element;

  GEMMPROF_DEVICE Gather(const RepackParams& params, int batch)
      : params_(params), job_(kInput == 0 ? params.a : params.b), batch_(batch) {}

  /// Whether neighbours along k are neighbours in memory, in the tile round `centre`.
  GEMMPROF_DEVICE static bool runs_along_k(Coord centre) {
    const bool is_mirrored =
        kReading == Reading::kSymmetric && triangle_of<Config>().depth(centre) < 0;
    return Given::Layout::kAlongRows != is_mirrored;
  }

  /// What is stored for an element of the copy. Nothing waits for it before `convert`, so a thread
  /// can have many loads under way.
  GEMMPROF_DEVICE Stored load(Coord coord) const {
    [[maybe_unused]] const auto [row, column] = coord;
    if constexpr (kReading == Reading::kTriangular || kReading == Reading::kSymmetric) {
      constexpr Triangle kTriangle = triangle_of<Config>();
      const int depth = kTriangle.depth(coord);
      if (kTriangle.has_zeros && depth < (kTriangle.has_unit_diagonal ? 1 : 0)) return {};
      return stored(depth < 0 ? coord.transposed() : coord);
    } else if constexpr (kReading == Reading::kPaired) {
      const RepackJob& other = kInput == 0 ? params_.b : params_.a;
      return column < k_ ? stored(coord) : stored({row, column - k_}, other);
    } else if constexpr (kReading == Reading::kSparse) {
      return from_sparse(coord);
    } else if constexpr (kReading == Reading::kTaps) {
      const FastDivisor filters = params_.patches.channels;
      return stored({filters.quotient(column) * job_.extent.row + row, filters.remainder(column)});
    } else if constexpr (kReading == Reading::kSplit) {
      return stored({row, column - run_of(column) * k_});
    } else {
      return stored(coord);
    }
  }

  GEMMPROF_DEVICE Element convert(Coord coord, Stored value) const {
    if constexpr (kReading == Reading::kTriangular || kReading == Reading::kSymmetric) {
      return in_triangle(coord, value);
    } else if constexpr (kReading == Reading::kSplit) {
      const int run = run_of(coord.column);
      if constexpr (kIsComplex<Element>) {
        return {part_for(run, value.real), part_for(run, value.imaginary)};
      } else {
        return {part_for(run, value)};
      }
    } else {
      return cast<Element, Config::kMinCc>(value);
    }
  }

 private:
  GEMMPROF_DEVICE Stored stored(Coord coord) const { return stored(coord, job_); }

  GEMMPROF_DEVICE Stored stored(Coord coord, const RepackJob& job) const {
    const auto view =
        input_view<Config, Given, Addressing::kStrided>(job.from, params_.patches, batch_, {});
    const Stored value = view.at(coord).template load<1>().get(0);
    return view.holds(coord) ? value : Stored{};
  }

  GEMMPROF_DEVICE static Element in_triangle(Coord coord, Element value) {
    constexpr Triangle kTriangle = triangle_of<Config>();
    const int depth = kTriangle.depth(coord);
    if (kTriangle.has_unit_diagonal && depth == 0) {
      if constexpr (kIsComplex<Element>) {
        return {1, 0};
      } else {
        return cast<Element, Config::kMinCc>(1.0F);
      }
    }
    if constexpr (kTriangle.is_hermitian) {
      if (depth <= 0) value.imaginary = depth == 0 ? 0 : -value.imaginary;
    }
    return value;
  }

  /// A tf32 counts as two elements of 16 bits.
  GEMMPROF_DEVICE Element from_sparse(Coord coord) const {
    constexpr InputScales kWords = Config::kScaling.inputs[kInput];
    constexpr int kWidth = kBitsOf<Element> == 32 ? 2 : 1;
    const int half = coord.column % kWords.depth * kWidth;
    const auto word = scale_at<uint64>(kWords, job_.scales, batch_, coord.row, coord.column);
    const auto nibble = static_cast<int>(word >> half / 4 * 4 & 15);
    const int first = coord.column / (4 / kWidth) * (2 / kWidth);
    if (half % 4 == nibble % 4) return stored({coord.row, first});
    return half % 4 == nibble / 4 ? stored({coord.row, first + 1}) : Element{};
  }

  GEMMPROF_DEVICE int run_of(int column) const {
    return (column >= k_ ? 1 : 0) + (column >= 2 * k_ ? 1 : 0);
  }

  /// The runs are low x high, high x low and high x high, so that the small products are added
  /// first. Only the last has a value that is not finite, which the others would make a NaN.
  GEMMPROF_DEVICE static float part_for(int run, float value) {
    constexpr float kLargestTf32 = 0x1.FFCp127F;
    // Cheaper than `round_to_tf32`, which minds ties and NaN.
    const auto rounded = [](float finite) {
      return bit_cast<float>((bit_cast<uint32>(finite) + 0x1000) & ~0x1FFFU);
    };
    const float high = rounded(max(min(value, +kLargestTf32), -kLargestTf32));
    const float part = run == kInput ? rounded(value - high) : high;
    const float otherwise = run == 2 ? value : 0;
    return value - value == 0 ? part : otherwise;
  }

  const RepackParams& params_;
  const RepackJob& job_;
  int batch_;
  int k_ = job_.extent.column / depth_of(kReading);
};

}  // namespace gemmprof::kernel
