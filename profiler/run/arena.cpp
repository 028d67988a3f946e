#include "run/arena.hpp"

#include <algorithm>

#include "gemmprof/status.hpp"

namespace gemmprof::profiler {
namespace {

constexpr std::int64_t kAlignment = 512;
constexpr std::int64_t kLargestKeptWorkspace = std::int64_t{256} << 20;

}  // namespace

std::int64_t Arena::aligned(std::int64_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

std::int64_t Arena::available_bytes() const {
  // The host counts memory as free until it is touched.
  return std::min(device_.free_bytes() + capacity_, device_.info().memory_bytes);
}

void Arena::reset(std::int64_t bytes) {
  used_ = 0;
  if (workspace_.bytes > kLargestKeptWorkspace) workspace_ = {};
  // Spare room saves a growing sweep most of its allocations, but must not crowd anything out.
  const std::int64_t modest = available_bytes() / 8;
  if (bytes <= capacity_ && capacity_ <= std::max(bytes, modest)) return;
  memory_.reset();
  capacity_ = 0;
  const std::int64_t wanted = std::max(bytes, std::min(bytes + bytes / 2, modest));
  memory_ = device_.allocate(wanted);
  capacity_ = wanted;
}

std::byte* Arena::take(std::int64_t bytes) {
  std::byte* const start = memory_.get() + used_;
  used_ += aligned(bytes);
  if (used_ > capacity_) throw Error(Status::kInternal, "a problem's buffers were miscounted");
  return start;
}

Workspace Arena::workspace(std::int64_t bytes) {
  if (bytes == 0) return {};
  if (bytes > workspace_.bytes) {
    workspace_ = {};
    workspace_ = {device_.allocate(aligned(bytes) + kGuardBytes), bytes};
  }
  return {workspace_.memory, bytes};
}

}  // namespace gemmprof::profiler
