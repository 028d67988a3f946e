// Device memory that is kept from one problem to the next, because allocating it is slow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "gemmprof/device.hpp"

namespace gemmprof::profiler {

/// Bytes round an output or a workspace that no kernel may touch.
inline constexpr std::int64_t kGuardBytes = 16384;

/// A NaN in every floating-point type, and no integer's zero.
inline constexpr std::uint8_t kPoisonByte = 0xFF;

inline bool is_gpu(const Device& device) { return device.info().index >= 0; }

struct Workspace {
  std::shared_ptr<std::byte> memory;  // Followed by a guard band. Null if there are no bytes.
  std::int64_t bytes = 0;
};

class Arena {
 public:
  explicit Arena(Device& device) : device_(device) {}

  /// What `take` uses up.
  static std::int64_t aligned(std::int64_t bytes);

  /// The device's free memory and the arena's own.
  std::int64_t available_bytes() const;

  /// Takes back all that was handed out, and makes room for `bytes`.
  void reset(std::int64_t bytes);

  std::byte* take(std::int64_t bytes);

  /// Plans never run at the same time, so they share a workspace for as long as it is big enough.
  Workspace workspace(std::int64_t bytes);

 private:
  Device& device_;
  std::shared_ptr<std::byte> memory_;
  std::int64_t capacity_ = 0;
  std::int64_t used_ = 0;
  Workspace workspace_;
};

}  // namespace gemmprof::profiler
