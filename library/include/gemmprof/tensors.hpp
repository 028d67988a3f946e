// The memory that a problem reads and writes, as one list.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gemmprof/problem.hpp"
#include "gemmprof/role.hpp"

namespace gemmprof {

enum class Access {
  kRead,
  kWritten,
  kUnread,  // It may be given, and may hold anything: C where beta is 0.
};

enum class Storage {
  kStrided,
  kPlanar,        // The real parts, then the imaginary ones.
  kPointerArray,  // A launch is given one pointer for each batch.
  kScaleTiles,    // As `block_scale_bytes` says. The strides play no part.
  kPacked,        // Strided, with each whole 16 bytes of a line in the order of `packed_position`.
  kPlanarArray,   // Each of those pointers is to a real plane.
};

constexpr bool is_planar(Storage storage) {
  return storage == Storage::kPlanar || storage == Storage::kPlanarArray;
}

constexpr bool is_array(Storage storage) {
  return storage == Storage::kPointerArray || storage == Storage::kPlanarArray;
}

/// The part of a square matrix that is read or written. The rest may hold anything.
struct Triangle {
  FillMode fill_mode = FillMode::kLower;
  bool has_diagonal = true;
  bool has_real_diagonal = false;
};

/// What a tensor is to the result, and so how it is filled for a test or a timing.
enum class Content {
  kFactor,
  kAddend,  // Times `weight`.
  kScales,
  kZeroPoints,
  kWidened,   // Follows from the narrow input, its scales and its zero points.
  kConstant,  // The one value `weight`.
  kGroups,    // What `group_array` gives.
  kResult,
  kMetadata,  // As `compress` says.
};

struct ProblemTensor {
  Role role = Role::kA;
  Matrix matrix = {};  // A leading dimension of 0 repeats one line.
  std::int64_t batches = 1;
  Storage storage = Storage::kStrided;
  Access access = Access::kRead;
  Content content = Content::kFactor;
  Scalar weight = 1;

  /// Scales have their operand's m or n as rows, and its k as columns. So many of each share one.
  std::int64_t block_rows = 1;
  std::int64_t block_depth = 1;

  bool is_traffic = true;  // Whether `bytes` counts it.
  std::optional<Triangle> triangle = {};
};

/// Each tensor that the problem has, once.
std::vector<ProblemTensor> tensors(const Problem& problem);

std::optional<ProblemTensor> find_tensor(const Problem& problem, Role role);

constexpr bool has_batch_stride(const ProblemTensor& tensor) {
  return tensor.batches > 1 && !is_array(tensor.storage);
}

/// Whether a test or a timing gives it data of its own choosing.
constexpr bool is_drawn(const ProblemTensor& tensor) {
  return tensor.access == Access::kRead && tensor.content != Content::kConstant;
}

/// Where element `index` of a packed line of `length` lies. Each 16 bytes are read as runs of 8
/// elements and stored transposed, so that a word holds what one thread gives the tensor cores.
constexpr std::int64_t packed_position(std::int64_t index, std::int64_t length, int bits) {
  const int chunk = 128 / bits;
  const std::int64_t inside = index % chunk;
  if (index - inside + chunk > length) return index;
  return index - inside + inside % 8 * (chunk / 8) + inside / 8;
}

constexpr Role role_of(Operand operand) { return static_cast<Role>(operand); }

/// One of the four operands, even a void C.
ProblemTensor operand_tensor(const Problem& problem, Operand operand);

/// The size of a buffer that holds the tensor, or one batch of it under an array of pointers.
std::int64_t span_bytes(const ProblemTensor& tensor);

}  // namespace gemmprof
