// Stores any output with threads. Sums pass through shared memory a piece at a time, so that
// neighbouring threads then hold neighbouring elements of D, whatever its layout.
#pragma once

#include "core/thread_map.hpp"
#include "gemm/epilogue.hpp"

namespace gemmprof::kernel {

template <class Config, class Map, class Pieces, int kPitchBytes>
class StagedStore {
 public:
  using Sums = Fragment<SumOf<Config>, kHalvesOf<Config> * Map::kValues>;

  /// `barrier` is the team's own, unless the team is one warp.
  GEMMPROF_DEVICE StagedStore(uint8* staging, int thread, int barrier = 0)
      : tile_{staging}, thread_(thread), barrier_(barrier) {}

  /// Stores the pieces that are bits of `pieces`.
  GEMMPROF_DEVICE void store(const Epilogue<Config>& epilogue, const Sums& sums, Place place,
                             uint32 pieces = Pieces::kAll) const {
    const Coord end{min(place.origin.row + Map::kRows, place.end.row),
                    min(place.origin.column + Map::kColumns, place.end.column)};
    const Output output(epilogue, place.batch, end);
    GEMMPROF_UNROLL_BY(1)
    for (int piece = 0; piece < Pieces::kCount; ++piece) {
      const Coord origin = place.origin + Pieces::origin(piece);
      if ((pieces >> piece % 32 & 1) == 0 || !output.contains(origin)) continue;
      stage(output, sums, place.origin, piece);
      sync();  // The piece is whole.
      const Coord last = origin + Coord{Pieces::kRows - 1, Pieces::kColumns - 1};
      if (kHasShortcut && output.contains(last) && !epilogue.reads_source()) {
        drain_whole(output, origin);
      } else {
        drain(output, origin);
      }
      sync();  // It has been read, and the next may take its place.
    }
  }

 private:
  using Layout = typename Config::D::Layout;
  static constexpr int kSize = Config::D::kAlignment;
  using Output = OutputAccess<Config, kSize>;
  using Drain = ThreadMap<Layout, Pieces::kRows, Pieces::kColumns, kSize, Map::kThreads>;

  // With narrow accesses, checking each one costs more than making it.
  static constexpr bool kHasShortcut = !Config::kByPhases && Drain::kAccesses >= 8 &&
                                       Drain::kLineAccesses == 1 &&
                                       Drain::kLines % Drain::kLinesAtOnce == 0;

  GEMMPROF_DEVICE void sync() const {
    if constexpr (Map::kThreads == 32) {
      ptx::sync_warp();
    } else {
      ptx::sync_threads(barrier_, Map::kThreads);
    }
  }

  GEMMPROF_DEVICE void stage(const Output& output, const Sums& sums, Coord origin,
                             int piece) const {
    const auto tile = tile_.from(Map::origin(thread_));
    GEMMPROF_UNROLL
    for (int i = 0; i < Map::kValues; ++i) {
      if (Pieces::of_value(i) != piece) continue;
      const Coord offset = Map::offset(i) - Pieces::origin(Pieces::of_value(i));
      if constexpr (Epilogue<Config>::kIsGated) {
        const Coord coord = origin + Map::origin(thread_) + Map::offset(i);
        tile.at(offset).template store<1>({{output.gate(sums[i], sums[Map::kValues + i], coord)}});
      } else {
        tile.at(offset).template store<1>({{sums[i]}});
      }
    }
  }

  GEMMPROF_DEVICE void drain(const Output& output, Coord origin) const {
    // Several loads of C go out before the first store, which they could not pass.
    constexpr int kBatch = gcd(Drain::kAccesses, 4);
    const Coord first = Drain::origin(thread_);
    GEMMPROF_UNROLL_BY(1)
    for (int begin = 0; begin < Drain::kAccesses; begin += kBatch) {
      PredicateVector<kBatch> inside;
      Fragment<typename Output::Source, kBatch> sources;
      Coord places[kBatch];
      GEMMPROF_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const Coord coord = origin + first + Drain::offset(begin + i);
        places[i] = output.locate(coord);
        inside.set(i, Drain::is_in_tile(first, begin + i) && output.contains(coord) &&
                          (!Config::kByPhases || places[i].row >= 0));
      }
      GEMMPROF_UNROLL
      for (int i = 0; i < kBatch; ++i)
        sources[i] = inside[i] ? output.load_source(places[i]) : typename Output::Source{};
      GEMMPROF_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const Coord local = first + Drain::offset(begin + i);
        if (inside[i]) output.store(places[i], tile_.at(local).template load<kSize>(), sources[i]);
      }
    }
  }

  /// For a piece that lies wholly inside D and needs no C.
  GEMMPROF_DEVICE void drain_whole(const Output& output, Coord origin) const {
    constexpr int kBatch = gcd(Drain::kAccesses, 8);
    const Coord first = Drain::origin(thread_);
    auto pointer = output.pointer(origin + first);
    const int64 step = output.distance(Drain::offset(1));
    GEMMPROF_UNROLL_BY(1)
    for (int begin = 0; begin < Drain::kAccesses; begin += kBatch) {
      const Coord local = first + Drain::offset(begin);
      Fragment<Vector<StagedOf<Config>, kSize>, kBatch> sums;
      GEMMPROF_UNROLL
      for (int i = 0; i < kBatch; ++i)
        sums[i] = tile_.from(local).at(Drain::offset(i)).template load<kSize>();
      GEMMPROF_UNROLL
      for (int i = 0; i < kBatch; ++i, pointer = pointer + step) {
        output.template store_at<false>(pointer, origin + local + Drain::offset(i), sums[i], {});
      }
    }
  }

  SharedTile<StagedOf<Config>, Layout, kPitchBytes> tile_;
  int thread_;
  int barrier_;
};

}  // namespace gemmprof::kernel
