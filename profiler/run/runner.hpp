// Verifies and times the contenders for one problem after another, in this process.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gemmprof/operation.hpp"
#include "run/job.hpp"
#include "run/record.hpp"

namespace gemmprof::profiler {

enum class Stage { kCompiling, kSettingUp, kVerifying, kSearching, kTiming };

EnumTable<Stage> enum_table(Stage);

/// `kernel` names the one that is about to run alone, so that a fault which ends the process can be
/// laid at its door; it is empty while several run or none does.
struct Step {
  Stage stage = Stage::kCompiling;
  std::string kernel;
  Provider provider = Provider::kGemmprof;
};

/// Called before each step.
using StageListener = std::function<void(const Step& step)>;

class Timer;

class Runner {
 public:
  Runner(Device& device, RunSettings settings);

  /// With another clock than the device's.
  Runner(Device& device, RunSettings settings, std::unique_ptr<Timer> timer);

  ~Runner();

  /// Starts compiling kernels that later jobs will need.
  void compile_ahead(std::span<const KernelConfig> kernels);

  /// A kernel that is wrong or fails, and a problem too large for the device, become records.
  /// Throws Error(kDeviceFault) when the process can no longer use the GPU, or a kernel fails while
  /// several are timed.
  Outcome run(const Job& job, const StageListener& listener = {});

  /// The same for operations of any origin, in place of the providers in the settings. Each
  /// plays the part of the provider in its description.
  Outcome run(const Problem& problem, std::vector<std::unique_ptr<Operation>> operations,
              bool search, const StageListener& listener = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmprof::profiler
