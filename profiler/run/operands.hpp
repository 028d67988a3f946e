// A problem's matrices on the device, made once and shared by all its contenders.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gemmprof/operation.hpp"
#include "reference/reference.hpp"
#include "run/arena.hpp"

namespace gemmprof::profiler {

/// Operands as the reference sees them, and as a kernel does.
struct OperandSet {
  reference::Addresses addresses;
  Arguments arguments;  // With no workspace.
};

/// Buffer sets that all hold the same real-valued data. Whatever a kernel should not read is
/// poison: padding, the gaps between matrices, and C where beta is 0.
class Operands {
 public:
  /// What the arena must hold whatever the number of sets, and for each set.
  static std::int64_t shared_bytes(const Problem& problem);
  static std::int64_t set_bytes(const Problem& problem);

  /// What `bind` takes from the arena.
  static std::int64_t binding_bytes(const Problem& problem);

  Operands(const Problem& problem, Device& device, Arena& arena, int sets);

  void fill(reference::Reference& reference, const reference::Recipe& recipe, std::uint64_t seed);

  std::span<const OperandSet> sets() const { return sets_; }

  /// A set with other inputs. It has the first set's D, and its C unless one is given.
  OperandSet bind(reference::Addresses inputs);

 private:
  OperandSet make_set(const reference::Addresses& addresses);
  Arguments upload_scalars();

  const Problem& problem_;
  Device& device_;
  Arena& arena_;
  Arguments scalars_;
  void* unread_c_ = nullptr;
  std::vector<OperandSet> sets_;
  std::byte* first_set_ = nullptr;
};

}  // namespace gemmprof::profiler
