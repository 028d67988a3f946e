// The one thread of a wgmma or tcgen05 kernel that fills the stages with TMA.
#pragma once

#include "gemm/tma_pipeline.hpp"
#include "ptx/tma.hpp"

namespace gemmprof::kernel {

/// The tensor map of an operand that all batches share has only one.
GEMMPROF_DEVICE ptx::BoxOrigin box_origin(bool along_rows, Coord coord, const MatrixParams& matrix,
                                          int batch) {
  const auto [line, position] = along_rows ? coord : coord.transposed();
  return {position, line, matrix.batch_stride != 0 ? batch : 0};
}

template <class Config>
GEMMPROF_DEVICE void prefetch_tensor_maps(const TmaParams& params) {
  constexpr Shape kTile = TmaTraits<Config>::kOutputTile;
  ptx::prefetch_tensor_map(params.gemm.m < kTile.m ? params.a.edge : params.a.whole);
  ptx::prefetch_tensor_map(params.gemm.n < kTile.n ? params.b.edge : params.b.whole);
  if constexpr (Config::kGeometry.output_bytes > 0) ptx::prefetch_tensor_map(params.d);
}

/// A bit for each block of the cluster that needs the same rows of an input as this one.
template <class Config, bool kIsA, int kSharers>
GEMMPROF_DEVICE uint16 sharers_of(Shape here) {
  uint16 blocks = 0;
  GEMMPROF_UNROLL
  for (int i = 0; i < kSharers; ++i) {
    blocks |= 1 << TmaTraits<Config>::rank_of({kIsA ? here.m : i, kIsA ? i : here.n, here.k});
  }
  return blocks;
}

/// Stands in for a loader where a stage holds nothing but the inputs.
struct NoLoader {
  GEMMPROF_DEVICE NoLoader(const TmaParams& /*params*/, Place /*place*/) {}

  GEMMPROF_DEVICE int bytes() const { return 0; }
  GEMMPROF_DEVICE void load(int /*k_tile*/, uint32 /*stage*/, uint32 /*barrier*/) const {}
};

/// This block's part in loading one input for one tile. Blocks of a cluster that need the same
/// rows each load some of the lines, for all. Each block of a pair loads and keeps half of B.
/// Gates and values are loaded apart, into the two halves of a K-major tile.
///
/// TMA is several times slower to fill a line with zeros than to load one, so rows past the edge
/// of the matrix are left out. Whatever the stage holds there reaches only sums that nobody stores.
/// So may the next expert's rows, which the last box of a ragged input takes along.
///
/// An expert's own k is different, since all of it is summed. Its short k-tile comes first and
/// starts before the tensor map, where TMA gives zeros. Where experts divide k, the map's batches
/// are windows that start at every line and are one k-tile long.
///
/// Dgrad's filter has its taps side by side in a line, and a k-tile lies within one tap.
template <class Config, bool kIsA>
class InputLoader {
  using Traits = TmaTraits<Config>;
  static constexpr SwizzledTile kTile = kIsA ? Traits::kLayout.a : Traits::kLayout.b;
  static constexpr int kSharers =
      kIsA ? Config::kCluster.n : Config::kCluster.m / Traits::kBlockGroup;
  static constexpr int kHalves =
      kIsA ? halves_of(Config::kGating).row : halves_of(Config::kGating).column;
  static constexpr int kHalfLines = kTile.lines / kHalves;
  static constexpr int kLines = kHalfLines / kSharers;
  static constexpr int kLineElements = kTile.line_elements();
  static constexpr int kBoxBytes = kTile.box_bytes();
  static constexpr int kDepth = kTile.k_major ? kTile.boxes * kLineElements : kTile.lines;
  static constexpr bool kIsRagged = Config::kGrouping.is_ragged(kIsA ? 0 : 1);
  static constexpr bool kHasOwnK = Config::kGrouping.has_own_k();
  static constexpr bool kHasWindows = Config::kGrouping.divides_k();
  static constexpr bool kHasTaps =
      (kIsA ? Config::A::kReading : Config::B::kReading) == Reading::kTaps;

 public:
  GEMMPROF_DEVICE InputLoader(const TmaParams& params, Place place)
      : policy_(params.cache_policies[kIsA ? 0 : 1]), tap_lines_(params.gemm.patches.channels) {
    const Shape here = Traits::Tiling::position();
    const int half = here.m % Traits::kBlockGroup;
    const int first_row =
        kIsA ? place.origin.row : place.origin.column + half * (Traits::kTile.n / 2);
    half_rows_ = kIsA ? params.gemm.m : params.gemm.n;
    int rows = max((kIsA ? place.end.row : place.end.column) - first_row, 0);
    const int first_line = (kIsA ? here.n : here.m / Traits::kBlockGroup) * kLines;
    const InputMaps& maps = kIsA ? params.a : params.b;
    map_ = &maps.whole;
    // An empty k is one k-tile from outside the tensor map, which TMA fills with zeros.
    int first_k = params.gemm.k == 0 ? kDepth : 0;
    if constexpr (kHasOwnK) {
      const int k = place.end_k - place.first_k;
      first_k = k - round_up(max(k, 1), +kDepth);
    }
    origin_ = box_origin(kTile.k_major, {first_row, first_k}, kIsA ? params.gemm.a : params.gemm.b,
                         place.batch);
    if constexpr (kHasWindows) origin_.batch = place.first_k;
    origin_.line += first_line;
    first_line_ = first_line;
    offset_ = (kIsA ? 0 : Traits::kLayout.b_offset) + first_line * kTile.line_bytes;
    if constexpr (kTile.k_major) {
      if constexpr (kIsRagged) rows = round_up(rows, +kLines);
      if (rows < first_line + kLines) map_ = &maps.edge;
      boxes_ = rows > first_line ? kTile.boxes : 0;
      bytes_ = min(rows, +kHalfLines) * kTile.line_bytes * kTile.boxes * kHalves;
    } else {
      boxes_ = min(ceil_div(rows, +kLineElements), +kTile.boxes);
      bytes_ = boxes_ * kBoxBytes;
    }
    sharers_ = sharers_of<Config, kIsA, kSharers>(here);
  }

  /// What a stage receives, whoever sends it.
  GEMMPROF_DEVICE int bytes() const { return bytes_; }

  GEMMPROF_DEVICE void load(int k_tile, uint32 stage, uint32 barrier) const {
    GEMMPROF_UNROLL
    for (int box = 0; box < kTile.boxes * kHalves; ++box) {
      if (box >= boxes_ * kHalves) break;
      const uint32 to = stage + offset_ + box / kHalves * kBoxBytes +
                        box % kHalves * kHalfLines * kTile.line_bytes;
      if constexpr (kSharers > 1) {
        ptx::multicast_box(to, *map_, origin(k_tile, box), barrier, sharers_, policy_);
      } else if constexpr (Traits::kBlockGroup == 1) {
        ptx::load_box(to, *map_, origin(k_tile, box), barrier, policy_);
      } else {
        ptx::load_box_for_pair(to, *map_, origin(k_tile, box), barrier);
      }
    }
  }

  GEMMPROF_DEVICE void prefetch(int k_tile) const {
    GEMMPROF_UNROLL_BY(1)
    for (int box = 0; box < boxes_ * kHalves; ++box) ptx::prefetch_box(*map_, origin(k_tile, box));
  }

 private:
  GEMMPROF_DEVICE ptx::BoxOrigin origin(int k_tile, int box) const {
    ptx::BoxOrigin origin = origin_;
    (kTile.k_major ? origin.position : origin.line) += k_tile * kDepth;
    origin.position += box / kHalves * kLineElements;
    origin.line += box % kHalves * half_rows_;
    if constexpr (kHasTaps) {
      origin.position += tap_lines_.quotient(origin.line) * half_rows_;
      origin.line = tap_lines_.remainder(origin.line);
    }
    if constexpr (kHasWindows) {
      const int passed = max(origin.line - first_line_, 0);
      origin.batch += passed;
      origin.line -= passed;
    }
    return origin;
  }

  uint64 policy_;
  const FastDivisor& tap_lines_;
  const TensorMap* map_;
  ptx::BoxOrigin origin_;
  int half_rows_;
  int first_line_;
  int offset_;
  int boxes_;
  int bytes_;
  uint16 sharers_;
};

template <class Config, class Parts>
class TmaProducer {
  using Traits = TmaTraits<Config>;
  using Params = typename Parts::Params;
  static constexpr int kStages = Config::kGeometry.stages;

 public:
  GEMMPROF_DEVICE TmaProducer(const Params& params, SharedAddresses<Config> shared)
      : params_(params), shared_(shared) {}

  GEMMPROF_DEVICE void run(int worker) {
    typename Parts::Queue queue(params_.gemm, worker);
    // Nothing can be asked of L2 before the experts' sizes are known.
    if constexpr (kIsGrouped<Config>) ptx::wait_for_previous_grid();
    bool is_first = !kIsGrouped<Config>;
    for (Work work; queue.next(work); is_first = false) {
      const Place place = queue.place(work);
      const typename Parts::LoadA a(params_, place);
      const typename Parts::LoadB b(params_, place);
      const typename Parts::LoadScales scales(params_, place);
      Coord loaded{work.k_begin,
                   work.k_begin};  // The k-tiles of A and B before these are on their way.
      if (is_first) {
        if (params_.gemm.constant_input == 0) loaded.row = load_early(a, work);
        if (params_.gemm.constant_input == 1) loaded.column = load_early(b, work);
        prefetch(a, b, loaded, work);
        ptx::wait_for_previous_grid();
      }
      GEMMPROF_UNROLL_BY(1)
      for (int k_tile = work.k_begin; k_tile < work.k_end; ++k_tile, cursor_.advance()) {
        wait_until_empty();
        const uint32 barrier = full(cursor_.stage);
        expect(barrier, a.bytes() + b.bytes() + scales.bytes());
        if (k_tile >= loaded.row) a.load(k_tile, shared_.stage(cursor_.stage), barrier);
        if (k_tile >= loaded.column) b.load(k_tile, shared_.stage(cursor_.stage), barrier);
        scales.load(k_tile, shared_.stage(cursor_.stage), barrier);
      }
    }
    // From here on, the next kernel's prefetches keep the memory busy.
    ptx::allow_next_grid();
    if constexpr (Traits::kPeers > 1 || Config::kGeometry.atom == Atom::kTcgen05) {
      // The block must outlive the last arrivals at its barriers, by peers or by commits.
      GEMMPROF_UNROLL_BY(1)
      for (int i = 0; i < kStages; ++i, cursor_.advance()) wait_until_empty();
    }
  }

 private:
  /// Fills the ring with a constant input, and lets the next kernel do the same. A barrier may get
  /// its bytes before it expects them. Returns the k-tile that comes next.
  template <class Input>
  GEMMPROF_DEVICE int load_early(const Input& input, const Work& work) const {
    ptx::allow_next_grid();
    const int stages = min(work.k_end - work.k_begin, +kStages);
    GEMMPROF_UNROLL_BY(1)
    for (int i = 0; i < stages; ++i) input.load(work.k_begin + i, shared_.stage(i), full(i));
    return work.k_begin + stages;
  }

  /// Clusters that need the same rows take turns, so that L2 is asked for each box once.
  template <class A, class B>
  GEMMPROF_DEVICE void prefetch(const A& a, const B& b, Coord first, const Work& work) const {
    const Coord tile = params_.gemm.work.order.position(work.tile).tile;
    const Coord grid = params_.prefetch_grid;
    const int end = min(work.k_begin + params_.prefetch_k_tiles, work.k_end);
    int next_a = first.row + tile.column;
    int next_b = first.column + tile.row;
    GEMMPROF_UNROLL_BY(1)
    for (; min(next_a, next_b) < end; next_a += grid.column, next_b += grid.row) {
      if (next_a < end) a.prefetch(next_a);
      if (next_b < end) b.prefetch(next_b);
    }
  }

  /// The barrier that a stage's bytes go to. A pair's MMA waits at its first block's.
  GEMMPROF_DEVICE uint32 full(int stage) const {
    const uint32 own = shared_.barriers().full(stage);
    return Traits::kBlockGroup == 1 ? own : ptx::in_block(own, 0);
  }

  GEMMPROF_DEVICE static void expect(uint32 barrier, int bytes) {
    if constexpr (Traits::kBlockGroup == 1) {
      ptx::barrier_arrive_expecting(barrier, bytes);
    } else {
      ptx::barrier_arrive_expecting_in_cluster(barrier, bytes);
    }
  }

  GEMMPROF_DEVICE void wait_until_empty() const {
    ptx::barrier_wait(shared_.barriers().empty(cursor_.stage), cursor_.parity ^ 1);
  }

  const Params& params_;
  SharedAddresses<Config> shared_;
  RingCursor<kStages> cursor_;
};

}  // namespace gemmprof::kernel
