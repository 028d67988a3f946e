// D = scale_d * activation(alpha * scales * sum + bias + beta * C), for every mainloop.
#pragma once

#include "gemm/activation.hpp"
#include "gemm/arithmetic.hpp"
#include "gemm/lines.hpp"
#include "ptx/copy.hpp"

namespace gemmprof::kernel {

template <class Config>
class Epilogue {
 public:
  using Compute = typename Config::Compute;
  static constexpr bool kIsGated = Config::kGating != Gating::kNone;
  static constexpr bool kHasSource = !kSame<typename Config::C::Element, void>;
  static constexpr bool kHasBias = !kSame<typename Config::Bias, void>;

  GEMMPROF_DEVICE explicit Epilogue(const GemmParams& params)
      : params_(params), alpha_(read(params.alpha)), beta_(read(params.beta)) {
    if constexpr (Config::kScalesInputs) {
      const float scale_a = params.scale_a != nullptr ? *params.scale_a : 1;
      const float scale_b = params.scale_b != nullptr ? *params.scale_b : 1;
      alpha_ = cast<Compute>(widen(alpha_) * scale_a * scale_b);
    }
    if (Config::kScalesOutput && params.scale_d != nullptr) scale_d_ = *params.scale_d;
  }

  GEMMPROF_DEVICE const GemmParams& params() const { return params_; }

  /// For sums that have had them.
  GEMMPROF_DEVICE void drop_scales() {
    alpha_ = cast<Compute>(1);
    has_line_scales_ = false;
  }

  /// Where beta is 0, C may hold anything, NaN included.
  GEMMPROF_DEVICE bool reads_source() const { return kHasSource && !is_zero(beta_); }

  /// The sum times its scales, plus the bias. `coord` may lie outside the output.
  template <bool kShifts = true, class Sum, class Lines>
  GEMMPROF_DEVICE Compute scale_and_shift(Sum sum, const Lines& lines, Coord coord,
                                          int half = 0) const {
    Compute value = cast<Compute>(sum);
    Compute scale = alpha_;
    Compute bias{};
    if constexpr (Config::kScaling.by_lines()) {
      // Loads that depend on nothing are shared among a thread's values.
      const float row = lines.template scale<0>(coord, half);
      const float column = lines.template scale<1>(coord, half);
      value *= has_line_scales_ ? column : 1;
      scale *= has_line_scales_ ? row : 1;
    }
    if constexpr (kHasBias && kShifts) bias = cast<Compute>(lines.bias(coord, half));
    return multiply_add(scale, value, bias);
  }

  /// Takes the place of `scale_and_shift`, and leaves `finish` no activation to apply.
  template <class Sum, class Lines>
  GEMMPROF_DEVICE Compute gate(Sum gate_sum, Sum value_sum, const Lines& lines, Coord coord) const {
    return activated(scale_and_shift(gate_sum, lines, coord, 0)) *
           scale_and_shift(value_sum, lines, coord, 1);
  }

  template <class Source>
  GEMMPROF_DEVICE Compute add_source(Compute value, Source source) const {
    return multiply_add(beta_, cast<Compute>(source), value);
  }

  /// All that is left before the rounding into D.
  GEMMPROF_DEVICE auto finish(Compute value) const {
    if constexpr (!kIsGated) value = activated(value);
    if constexpr (Config::kScalesOutput) {
      return widen(value) * scale_d_;
    } else {
      return value;
    }
  }

 private:
  GEMMPROF_DEVICE static Compute activated(Compute value) {
    constexpr bool kQuick = kBitsOf<typename Config::D::Element> <= 16;
    return cast<Compute>(activate<Config::kActivation, kQuick>(widen(value)));
  }

  GEMMPROF_DEVICE static Compute read(const ScalarParams& scalar) {
    if (scalar.pointer != nullptr) return *static_cast<const Compute*>(scalar.pointer);
    return *reinterpret_cast<const Compute*>(scalar.bytes);
  }

  const GemmParams& params_;
  Compute alpha_;
  Compute beta_;
  float scale_d_ = 1;
  bool has_line_scales_ = true;
};

/// What threads pass to `OutputAccess`: a sum or, where gates and values meet first, their result.
template <class Config>
using StagedOf = Choose<Epilogue<Config>::kIsGated, typename Config::Compute, SumOf<Config>>;

/// One batch's C and D, reached by threads in vectors of `kSize` along D's lines.
template <class Config, int kSize>
class OutputAccess {
  using D = typename Config::D;
  using C = Choose<Epilogue<Config>::kHasSource, typename Config::C, D>;
  using Element = typename D::Element;

 public:
  using Source = Vector<typename C::Element, kSize>;

  GEMMPROF_DEVICE OutputAccess(const Epilogue<Config>& epilogue, int batch, Coord extent)
      : epilogue_(epilogue),
        lines_{epilogue.params(), {{}, batch}},
        c_(view_of<C, Config::kAddressing>(epilogue.params().c, batch, extent)),
        d_(view_of<D, Config::kAddressing>(epilogue.params().d, batch, extent)),
        remainders_(Config::kByPhases ? epilogue.params().phases.remainders(batch)
                                      : Patches::Position{}) {}

  GEMMPROF_DEVICE bool contains(Coord coord) const { return d_.contains(coord); }

  /// From a phase's row to that of C and D, which is -1 where there is none.
  GEMMPROF_DEVICE Coord locate(Coord coord) const {
    if constexpr (Config::kByPhases) {
      const GemmParams& params = epilogue_.params();
      coord.row = params.phases.pixel<Config::kAxes>(params.patches, remainders_, coord.row);
    }
    return coord;
  }

  template <class Sum>
  GEMMPROF_DEVICE auto gate(Sum gate_sum, Sum value_sum, Coord coord) const {
    return epilogue_.gate(gate_sum, value_sum, lines_, coord);
  }

  GEMMPROF_DEVICE Source load_source(Coord coord) const {
    Source source{};
    if (!epilogue_.reads_source()) return source;
    if constexpr (kIsTriangle) {
      if (!is_off_diagonal(coord)) {
        for_each_held(coord, [&](int i, Coord own) {
          source.set(i, as_held(c_.at(own).template load<1>().get(0), own));
        });
        return source;
      }
    }
    if constexpr (C::kAlignment >= kSize) {
      source = c_.at(coord).template load<kSize>();
    } else {
      GEMMPROF_UNROLL
      for (int i = 0; i < kSize; ++i)
        source.set(i, c_.at(along(coord, i)).template load<1>().get(0));
    }
    return source;
  }

  GEMMPROF_DEVICE auto pointer(Coord coord) const { return d_.at(coord); }

  /// In elements of D, for a step from one line to another.
  GEMMPROF_DEVICE int64 distance(Coord step) const { return D::Layout::offset(step, d_.leading); }

  GEMMPROF_DEVICE void store(Coord coord, const Vector<StagedOf<Config>, kSize>& sums,
                             const Source& source) const {
    store_at<Epilogue<Config>::kHasSource>(pointer(coord), coord, sums, source);
  }

  template <bool kAddsSource, class Pointer>
  GEMMPROF_DEVICE void store_at(Pointer to, Coord coord,
                                const Vector<StagedOf<Config>, kSize>& sums,
                                const Source& source) const {
    Vector<Element, kSize> result{};
    GEMMPROF_UNROLL
    for (int i = 0; i < kSize; ++i) {
      typename Config::Compute value;
      if constexpr (Epilogue<Config>::kIsGated) {
        value = sums.get(i);
      } else {
        value = epilogue_.scale_and_shift(sums.get(i), lines_, along(coord, i));
      }
      if constexpr (kAddsSource) value = epilogue_.add_source(value, source.get(i));
      result.set(i, cast<Element, Config::kMinCc>(epilogue_.finish(value)));
    }
    if constexpr (kIsTriangle) {
      if (!is_off_diagonal(coord)) {
        for_each_held(coord, [&](int i, Coord own) {
          Vector<Element, 1> one{};
          one.set(0, as_held(result.get(i), own));
          (to + i).store(one);
        });
        return;
      }
    }
    if constexpr (kSize * kBitsOf<Element> >= 8) {
      to.store(result);
    } else {
      const int shift = to.bit % 32;
      ptx::store_bits(reinterpret_cast<uint32*>(to.base) + to.bit / 32,
                      ((1U << kBitsOf<Element>)-1) << shift, uint32{result.words[0]} << shift);
    }
  }

  GEMMPROF_DEVICE static Coord along(Coord coord, int i) {
    return coord + D::Layout::to_lines({0, i});
  }

 private:
  static constexpr bool kIsTriangle = triangle_of<Config>().is_output();

  /// Whether a whole vector lies inside the triangle, and clear of its diagonal.
  GEMMPROF_DEVICE static bool is_off_diagonal(Coord coord) {
    constexpr Triangle kTriangle = triangle_of<Config>();
    return kTriangle.depth(coord) > 0 && kTriangle.depth(along(coord, kSize - 1)) > 0;
  }

  template <class Visit>
  GEMMPROF_DEVICE static void for_each_held(Coord coord, Visit visit) {
    GEMMPROF_UNROLL
    for (int i = 0; i < kSize; ++i) {
      if (triangle_of<Config>().depth(along(coord, i)) >= 0) visit(i, along(coord, i));
    }
  }

  template <class T>
  GEMMPROF_DEVICE static T as_held(T value, Coord coord) {
    if constexpr (triangle_of<Config>().is_hermitian) {
      if (coord.row == coord.column) value.imaginary = 0;
    }
    return value;
  }

  const Epilogue<Config>& epilogue_;
  DirectLines<Config> lines_;
  ViewOf<C, Config::kAddressing> c_;
  ViewOf<D, Config::kAddressing> d_;
  Patches::Position remainders_;
};

/// A team's share of the output, cut into pieces that are stored one at a time.
template <class Map, int kRows_, int kColumns_>
struct Pieces {
  static constexpr int kRows = kRows_;
  static constexpr int kColumns = kColumns_;
  static constexpr int kAcross = ceil_div(Map::kColumns, kColumns);
  static constexpr int kCount = ceil_div(Map::kRows, kRows) * kAcross;
  static constexpr uint32 kAll = ~0U;

  GEMMPROF_DEVICE static constexpr Coord origin(int piece) {
    return {piece / kAcross * kRows, piece % kAcross * kColumns};
  }

  /// The piece that holds each thread's i-th value.
  GEMMPROF_DEVICE static constexpr int of_value(int i) {
    return Map::offset(i).row / kRows * kAcross + Map::offset(i).column / kColumns;
  }
};

}  // namespace gemmprof::kernel
