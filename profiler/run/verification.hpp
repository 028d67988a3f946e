// Decides whether plans compute one problem rightly.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gemmprof/providers.hpp"
#include "measure/timer.hpp"
#include "record/job.hpp"
#include "reference/tensors.hpp"
#include "run/operands.hpp"

namespace gemmprof::profiler {

/// What lasts from one problem to the next. The reference is the one that runs on the device.
struct DeviceContext {
  Device& device;
  Arena& arena;
  reference::Reference& reference;
  const Cublas& cublas;
  const RunSettings& settings;
};

/// The reference that runs on the device itself.
inline Verifier native_verifier(const Device& device) {
  return is_gpu(device) ? Verifier::kDevice : Verifier::kHost;
}

/// Why a plan is wrong; empty if it is right.
using Fault = std::optional<std::string>;

/// The buffer sets must hold the real-valued pass's data whenever it works.
class Verification {
 public:
  /// What it takes from the arena, and what it allocates beside that.
  static std::int64_t arena_bytes(const Problem& problem, std::span<const Verifier> verifiers);
  static std::int64_t own_bytes(const Problem& problem);

  Verification(const Problem& problem, DeviceContext context, Operands& operands,
               std::span<const Verifier> verifiers);

  /// Works out the answers. A verifier that cannot apply is left out from then on, and gets one of
  /// the notices that are returned.
  std::vector<std::string> prepare(std::uint64_t seed);

  std::vector<Verifier> verifiers() const;

  /// The operands of the launch that was judged last, which is the one with any fault.
  const OperandSet& last_operands() const { return *last_operands_; }
  const Arguments& exact_arguments() const { return exact_.arguments; }

  /// Runs both passes.
  Fault find_fault(const Plan& plan, const Workspace& workspace);

  /// Has `timer` run each turn again, and holds all that it leaves to the bits of a launch made
  /// alone. A plan that is not deterministic need only be right; `varies` then says that it
  /// differs.
  Fault find_fault_in_turns(const Plan& plan, const Workspace& workspace,
                            std::span<const Turn> turns, Timer& timer, bool& varies);

 private:
  using Pass = reference::Pass;

  struct Answers {
    Verifier verifier;
    std::byte* exact;
    std::byte* real;

    std::byte* of(Pass pass) const { return pass == Pass::kExact ? exact : real; }
  };

  const OperandSet& operands_for(Pass pass) const {
    return pass == Pass::kExact ? exact_ : operands_.sets().front();
  }
  void work_out(const Answers& answers, Pass pass);
  reference::Comparison comparison(const Answers& answers, Pass pass, const OperandSet& set,
                                   const Plan& plan) const;
  Fault run_pass(Pass pass, const Plan& plan, const Workspace& workspace);
  Fault judge(Pass pass, const OperandSet& set, const Plan& plan, std::uint8_t guard_byte);
  reference::Scan scan_outputs(int first_set, int count) const;

  const Problem& problem_;
  DeviceContext context_;
  const Operands& operands_;
  std::vector<Memory> own_inputs_;
  OperandSet exact_;
  const OperandSet* last_operands_ = &exact_;
  std::byte* first_output_;  // With its guard bands.
  std::vector<Answers> answers_;
};

struct HostProduct {
  HostProduct(const Problem& problem, const reference::Addresses& originals, Device& device);

  std::unique_ptr<Device> host = open_cpu();
  std::vector<Memory> copies;
  reference::Addresses operands;
  Memory sums;
};

/// Writes each input, D and the reference's D as KERNEL_MxNxK_A.mat and so on in the
/// working folder: a line for each row, batch after batch. Returns a sentence on how that went.
std::string save_matrices(const Problem& problem, const reference::Addresses& operands,
                          Device& device, std::string_view kernel);

}  // namespace gemmprof::profiler
