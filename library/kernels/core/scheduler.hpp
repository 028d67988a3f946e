// Which block does what. A worker is a cluster of blocks, and a tile is what one cluster covers.
#pragma once

#include "core/grouping.hpp"
#include "core/options.hpp"

namespace gemmprof::kernel {

struct TilePosition {
  Coord tile;
  int batch;
};

/// Part of the output, and the limits of the batch or the expert that it belongs to.
struct Place {
  Coord origin;
  int batch;
  Coord end = {};
  int first_k = 0;
  int end_k = 0;

  GEMMPROF_HOST_DEVICE constexpr Place moved(Coord step) const {
    return {origin + step, batch, end, first_k, end_k};
  }
};

/// Numbers tiles so that those in flight together share operands in L2. The tiles of a batch
/// form bands, a group wide; each band is walked from end to end.
class TileOrder {
 public:
  TileOrder() = default;

  GEMMPROF_HOST_DEVICE constexpr TileOrder(Coord tiles, int group, bool along_m)
      : along_m_(along_m), length_(along_m ? tiles.row : tiles.column) {
    const int width = along_m ? tiles.column : tiles.row;
    group = min(group, width);
    batch_tiles_ = FastDivisor(tiles.row * tiles.column);
    band_tiles_ = FastDivisor(group * length_);
    group_ = FastDivisor(group);
    last_group_ = FastDivisor(max(width % group, 1));
    whole_bands_ = width / group;
  }

  GEMMPROF_HOST_DEVICE constexpr int group() const { return group_.value(); }

  GEMMPROF_HOST_DEVICE constexpr TilePosition position(int index) const {
    const int in_batch = batch_tiles_.remainder(index);
    const int band = band_tiles_.quotient(in_batch);
    const int in_band = band_tiles_.remainder(in_batch);
    const FastDivisor group = band < whole_bands_ ? group_ : last_group_;
    return {in_bands(band, group.remainder(in_band), group.quotient(in_band), length_),
            batch_tiles_.quotient(index)};
  }

  /// The same order over one expert's tiles, whose number only the device knows.
  GEMMPROF_HOST_DEVICE constexpr Coord position_among(Coord tiles, uint32 index) const {
    const auto [length, width] = along_m_ ? tiles : tiles.transposed();
    const uint32 band_tiles = group_.value() * length;
    const auto band = static_cast<int>(index / band_tiles);
    const uint32 in_band = index % band_tiles;
    const uint32 group = min(group_.value(), width - band * group_.value());
    return in_bands(band, static_cast<int>(in_band % group), static_cast<int>(in_band / group),
                    length);
  }

 private:
  GEMMPROF_HOST_DEVICE constexpr Coord in_bands(int band, int across, int along, int length) const {
    across += band * group_.value();
    // Turning back at the end of a band starts the next one on operands that are still cached.
    if (group_.value() > 1 && band % 2 != 0) along = length - 1 - along;
    return along_m_ ? Coord{along, across} : Coord{across, along};
  }

  bool along_m_ = false;
  int length_ = 0;
  int whole_bands_ = 0;
  FastDivisor batch_tiles_;
  FastDivisor band_tiles_;
  FastDivisor group_;
  FastDivisor last_group_;
};

struct WorkPlan {
  TileOrder order;
  FastDivisor tiles;  // Over all batches.
  int k_tiles;
  int workers;

  // Split-K. Slices form chains: each adds its sums to those of the one before it.
  FastDivisor slices;
  FastDivisor chain_length;

  // Stream-K. Each tile of the last, partial wave has an owner, which does the start of its k.
  // The workers left over are helpers, and share the rest of those tiles evenly. Since the owners
  // keep in step along k, they share operands in L2 as a whole wave does.
  int whole_tiles;
  int owner_k_tiles;
  FastDivisor rest_k_tiles;    // Of one tile.
  FastDivisor helper_k_tiles;  // For one helper.

  FastDivisor triangle_tiles;  // Of one batch, where the output is a triangle.
};

/// A thread moves its partial sums this many at a time.
inline constexpr int kPartialRun = 4;

/// Where the sums of a piece of work go.
enum class Handoff { kOutput, kNextBlock, kReduction };

struct Work {
  int tile = 0;
  int k_begin = 0;
  int k_end = 0;
  Handoff handoff = Handoff::kOutput;
  int slot = 0;    // The first slot of partial sums that is read, and the one that is written.
  int inputs = 0;  // How many slots are added to this work's own sums.
  int turn = 0;    // A slot's flag reads this once it is ready; a handoff sets it to one more.
};

/// Where a slice starts when `k_tiles` are shared as evenly as they can be.
GEMMPROF_HOST_DEVICE constexpr int slice_begin(int k_tiles, FastDivisor slices, int slice) {
  return slice * slices.quotient(k_tiles) + min(slice, slices.remainder(k_tiles));
}

/// One worker's work, in order.
template <Split kSplit>
class WorkQueue {
 public:
  GEMMPROF_HOST_DEVICE constexpr WorkQueue(const WorkPlan& plan, int worker)
      : plan_(plan), unit_(worker) {
    if constexpr (kSplit == Split::kStreamK) {
      const int owners = plan.tiles.value() - plan.whole_tiles;
      helper_ = worker - owners;
      if (helper_ >= 0) {
        position_ = helper_ * plan.helper_k_tiles.value();
        end_ = min(position_ + plan.helper_k_tiles.value(), owners * rest_k_tiles());
      }
    }
  }

  /// The worker that starts after `ticket` others, and waits for none but those. Stream-K's helpers
  /// start first. A slice that waits for another is all that its worker does.
  GEMMPROF_HOST_DEVICE static constexpr int worker_for(const WorkPlan& plan, int ticket) {
    return kSplit == Split::kStreamK ? plan.workers - 1 - ticket : ticket;
  }

  GEMMPROF_HOST_DEVICE constexpr bool next(Work& work) {
    const int unit = unit_;
    if (unit >= plan_.tiles.value() * (kSliced ? plan_.slices.value() : 1)) {
      return kSplit == Split::kStreamK && next_help(work);
    }
    unit_ += plan_.workers;
    if constexpr (kSliced) {
      work = slice(unit);
    } else {
      work = {unit, 0, plan_.k_tiles};
      if (kSplit == Split::kStreamK && unit >= plan_.whole_tiles) own(work);
    }
    return true;
  }

 private:
  static constexpr bool kSliced = kSplit == Split::kSerial || kSplit == Split::kParallel;

  GEMMPROF_HOST_DEVICE constexpr int rest_k_tiles() const {
    return plan_.k_tiles - plan_.owner_k_tiles;
  }

  GEMMPROF_HOST_DEVICE constexpr Work slice(int unit) const {
    const int tile = plan_.tiles.remainder(unit);
    const int index = plan_.tiles.quotient(unit);
    const int turn = plan_.chain_length.remainder(index);
    const bool ends_chain =
        turn + 1 == plan_.chain_length.value() || index + 1 == plan_.slices.value();
    const Handoff last = kSplit == Split::kSerial ? Handoff::kOutput : Handoff::kReduction;
    return {tile,
            slice_begin(plan_.k_tiles, plan_.slices, index),
            slice_begin(plan_.k_tiles, plan_.slices, index + 1),
            ends_chain ? last : Handoff::kNextBlock,
            plan_.chain_length.quotient(index) * plan_.tiles.value() + tile,
            turn > 0 ? 1 : 0,
            turn};
  }

  // Along the helpers' work either the tile or the helper goes up, so their sum names a slot.
  GEMMPROF_HOST_DEVICE constexpr void own(Work& work) const {
    if (rest_k_tiles() == 0) return;
    const int tile = work.tile - plan_.whole_tiles;
    const int first_helper = plan_.helper_k_tiles.quotient(tile * rest_k_tiles());
    const int last_helper = plan_.helper_k_tiles.quotient((tile + 1) * rest_k_tiles() - 1);
    work.k_end = plan_.owner_k_tiles;
    work.slot = tile + first_helper;
    work.inputs = last_helper - first_helper + 1;
    work.turn = 1;
  }

  GEMMPROF_HOST_DEVICE constexpr bool next_help(Work& work) {
    if (position_ >= end_) return false;
    const int tile = plan_.rest_k_tiles.quotient(position_);
    const int k_begin = plan_.owner_k_tiles + plan_.rest_k_tiles.remainder(position_);
    const int k_end = min(plan_.k_tiles, k_begin + end_ - position_);
    position_ += k_end - k_begin;
    work = {plan_.whole_tiles + tile, k_begin, k_end, Handoff::kNextBlock, tile + helper_};
    return true;
  }

  const WorkPlan& plan_;
  int unit_;
  int helper_ = 0;
  int position_ = 0;  // Among all the k-tiles that helpers do.
  int end_ = 0;
};

}  // namespace gemmprof::kernel
