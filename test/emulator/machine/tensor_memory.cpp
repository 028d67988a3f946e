#include "emulator/machine/tensor_memory.hpp"

#include <algorithm>
#include <bit>

#include "emulator/fault.hpp"

namespace gemmprof::emulator {
namespace {

using enum FaultKind;

[[noreturn]] void fail_race(const char* access, int column, bool is_being_written) {
  fail(kRace, "it {} column {} of tensor memory, which is still being {}", access, column,
       is_being_written ? "written" : "read");
}

}  // namespace

int TensorMemory::allocate(int columns, int group) {
  require(columns >= 32 && columns <= kColumns && std::has_single_bit<unsigned>(columns),
          "an allocation is a power of two from 32 to 512 columns, not {}", columns);
  require(largest_request_ > 0, "the block has relinquished its permit to allocate");
  require(columns <= largest_request_, "an allocation may not be larger than the one before it");
  const int end = allocations_.empty() ? kColumns : allocations_.begin()->first;
  if (columns > end) fail(kDeadlock, "it waits for {} columns, and {} are free", columns, end);
  if (group_ == 0) group_ = group;
  check_group(group);
  cells_.resize(kAllLanes * kColumns, ~0U);
  uses_.resize(kAllLanes / kLanesTogether * kColumns);
  largest_request_ = allocations_[end - columns] = columns;
  return end - columns;
}

void TensorMemory::free(int column, int columns) {
  require(allocations_.contains(column) && allocations_[column] == columns,
          "{} columns from {} are no allocation", columns, column);
  visit({0, kAllLanes, column, columns}, [](const Use& use, int at) {
    if (use.readers + use.writers > 0) fail_race("frees", at, use.writers > 0);
  });
  allocations_.erase(column);
}

void TensorMemory::check_group(int group) const {
  require(group_ != 0, "the block has allocated no tensor memory");
  require(group == group_, "the kernel mixes cta_group::{} and cta_group::{}", group_, group);
}

template <class Visit>
void TensorMemory::visit(TensorRange range, Visit visit_use) {
  const bool is_allocated = std::ranges::any_of(allocations_, [&](const auto& allocation) {
    return allocation.first <= range.column &&
           range.column + range.columns <= allocation.first + allocation.second;
  });
  if (!is_allocated || range.lane + range.lanes > kAllLanes) {
    fail(kBadAddress, "{} columns of tensor memory from lane {}, column {} are not allocated",
         range.columns, range.lane, range.column);
  }
  for (int lane = range.lane; lane < range.lane + range.lanes; lane += kLanesTogether) {
    for (int column = range.column; column < range.column + range.columns; ++column) {
      visit_use(uses_[lane / kLanesTogether * kColumns + column], column);
    }
  }
}

void TensorMemory::begin_read(TensorRange range, bool pipelined) {
  visit(range, [=](Use& use, int column) {
    if (use.writers > 0 && !pipelined) fail_race("reads", column, true);
    ++use.readers;
  });
}

void TensorMemory::begin_write(TensorRange range, bool pipelined) {
  visit(range, [=](Use& use, int column) {
    if (use.readers > 0) fail_race("overwrites", column, false);
    if (use.writers > 0 && !pipelined) fail_race("overwrites", column, true);
    ++use.writers;
  });
}

void TensorMemory::end_read(TensorRange range) {
  visit(range, [](Use& use, int) { --use.readers; });
}

void TensorMemory::end_write(TensorRange range) {
  visit(range, [](Use& use, int) { --use.writers; });
}

void TensorMemory::check_at_exit() const {
  if (allocations_.empty()) return;
  fail(kEarlyExit, "the block ends with {} columns of tensor memory allocated",
       allocations_.begin()->second);
}

}  // namespace gemmprof::emulator
