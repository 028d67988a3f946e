// Something that multiplies matrices: one of our kernels, a CPU kernel or cuBLAS.
//
// An Operation has a description that never changes. Configuring it for a problem may be costly
// and gives a Plan. Launching the plan is cheap, and takes new arguments each time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "gemmprof/device.hpp"
#include "gemmprof/kernel_config.hpp"
#include "gemmprof/problem.hpp"
#include "gemmprof/role.hpp"

namespace gemmprof {

struct Description {
  std::string name;
  Provider provider = Provider::kGemmprof;
  Signature signature;                 // In its `unbatched` form.
  std::optional<KernelConfig> config;  // For gemmprof's own kernels.
  bool is_external = false;  // The code is a user's, so it is not taken to keep to `Plan`'s rules.
};

/// Every pointer in the arguments is to the device's memory, aligned to 16 bytes.
struct Matrices {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* d = nullptr;
};

/// For the array kind: one pointer for each batch.
struct MatrixArrays {
  const void* const* a = nullptr;
  const void* const* b = nullptr;
  const void* const* c = nullptr;
  void* const* d = nullptr;
};

struct HostScalars {
  Scalar alpha = 1;
  Scalar beta = 0;
};

/// Each points to one value of the compute type, which is read when the kernel runs.
struct DeviceScalars {
  const void* alpha = nullptr;
  const void* beta = nullptr;
};

/// The alternatives must be those that the problem's kind and scalar pointer mode call for.
struct Arguments {
  std::variant<Matrices, MatrixArrays> operands;
  std::variant<HostScalars, DeviceScalars> scalars;
  const void* bias = nullptr;
  const float* scale_a = nullptr;  // Null means 1.
  const float* scale_b = nullptr;
  void* workspace = nullptr;  // `Plan::workspace_bytes` with any content, aligned to 256 bytes.
  const void* block_scales_a = nullptr;  // Laid out as `block_scale_bytes` says.
  const void* block_scales_b = nullptr;
  const void* zero_points = nullptr;     // Laid out as the narrow input's scales are.
  const float* scale_d = nullptr;        // Null means 1.
  const void* widened = nullptr;         // cuBLAS takes this in place of a narrow or sparse input.
  const std::int32_t* groups = nullptr;  // As `group_array` says. Read when the kernel runs.
  const void* metadata = nullptr;        // Of a sparse A, as `compress` makes it.
};

/// The same pointers, by role.
Buffers buffers_of(const Arguments& arguments);

/// With the problem's own scalars, and no workspace.
Arguments make_arguments(const Problem& problem, const Buffers& buffers);

/// An operation, set up for one problem. It outlives its Operation, but not its Device. Launches
/// of one plan must not run at the same time.
class Plan {
 public:
  virtual ~Plan() = default;

  virtual std::int64_t workspace_bytes() const { return 0; }

  /// How many partial sums of each element pass through D's type on the way to the result.
  virtual int output_type_partials() const { return 0; }

  /// Whether launches on the same inputs must give the same bits.
  virtual bool is_deterministic() const { return false; }

  /// What was decided for this problem, for a person: a grid, or cuBLAS's tile.
  virtual std::string summary() const { return {}; }

  /// For code that multiplies its own form of an input, as cuSPARSELt does. Call it before the
  /// first launch on these buffers, and whenever their data changes. It may allocate and write D.
  virtual void pack_inputs(const Arguments& /*arguments*/, Stream /*stream*/) {}

  /// On a GPU this neither allocates nor waits, so a graph can capture it.
  virtual void launch(const Arguments& arguments, Stream stream) const = 0;

  /// For code that makes its result elsewhere: `launch` without the copy into D. This is timed.
  virtual bool copies_result() const { return false; }
  virtual void launch_without_copy(const Arguments& arguments, Stream stream) const {
    launch(arguments, stream);
  }
};

class Operation {
 public:
  virtual ~Operation() = default;

  virtual const Description& description() const = 0;

  virtual Objection why_unsupported(const Problem& problem) const = 0;

  /// Throws Error if the problem is unsupported or the set-up fails.
  virtual std::unique_ptr<Plan> configure(const Problem& problem) const = 0;
};

}  // namespace gemmprof
