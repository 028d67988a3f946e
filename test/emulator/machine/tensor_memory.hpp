// One block's tensor memory. Like shared memory, it knows what is still being read or written.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace gemmprof::emulator {

struct TensorRange {
  int lane;
  int lanes;
  int column;
  int columns;
};

class TensorMemory {
 public:
  static constexpr int kAllLanes = 128;
  static constexpr int kColumns = 512;

  /// Returns the first column. They come from the top, so that a kernel which assumes 0 fails.
  int allocate(int columns, int group);
  void relinquish() { largest_request_ = 0; }
  void free(int column, int columns);

  /// A kernel uses one `cta_group` throughout.
  void check_group(int group) const;

  /// An MMA is `pipelined`: it runs after the MMAs and copies that its thread issued before it.
  void begin_read(TensorRange range, bool pipelined);
  void begin_write(TensorRange range, bool pipelined);
  void end_read(TensorRange range);
  void end_write(TensorRange range);

  /// Of a range that has begun.
  std::uint32_t& cell(int lane, int column) { return cells_[lane * kColumns + column]; }

  void check_at_exit() const;

 private:
  static constexpr int kLanesTogether = 16;  // The fewest that an instruction touches.

  struct Use {
    int readers = 0;
    int writers = 0;
  };

  template <class Visit>
  void visit(TensorRange range, Visit visit_use);

  std::vector<std::uint32_t> cells_;
  std::vector<Use> uses_;
  std::map<int, int> allocations_;  // From the first column to how many.
  int largest_request_ = kColumns;
  int group_ = 0;
};

}  // namespace gemmprof::emulator
