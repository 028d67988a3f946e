// A configuration type and an arguments type for each GemmKind, so that a program which knows its
// kind has mistakes caught by the compiler. Problem and Arguments are the forms for any kind.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>

#include "gemmprof/operation.hpp"

namespace gemmprof {

/// One stride for each operand, in the units of `Strides`. One that is left out leaves no gap.
struct OperandStrides {
  std::optional<std::int64_t> a = {}, b = {}, c = {}, d = {};
};

/// The scalars that launches are expected to use, and where they will be.
struct PlannedScalars {
  Scalar alpha = 1;
  Scalar beta = 0;
  ScalarPointerMode pointer_mode = ScalarPointerMode::kHost;
};

struct GemmConfiguration {
  static constexpr GemmKind kKind = GemmKind::kGemm;
  std::int64_t m = 0, n = 0, k = 0;
  OperandStrides leading = {};
  PlannedScalars scalars = {};
};

struct BatchedConfiguration {
  static constexpr GemmKind kKind = GemmKind::kBatched;
  std::int64_t m = 0, n = 0, k = 0;
  std::int64_t batch_count = 1;
  OperandStrides leading = {};
  OperandStrides batch = {};
  PlannedScalars scalars = {};
};

struct ArrayConfiguration {
  static constexpr GemmKind kKind = GemmKind::kArray;
  std::int64_t m = 0, n = 0, k = 0;
  std::int64_t batch_count = 1;
  OperandStrides leading = {};
  PlannedScalars scalars = {};
};

struct PlanarComplexConfiguration {
  static constexpr GemmKind kKind = GemmKind::kPlanarComplex;
  std::int64_t m = 0, n = 0, k = 0;
  OperandStrides leading = {};
  OperandStrides imaginary = {};
  PlannedScalars scalars = {};
};

struct PlanarComplexBatchedConfiguration {
  static constexpr GemmKind kKind = GemmKind::kPlanarComplexBatched;
  std::int64_t m = 0, n = 0, k = 0;
  std::int64_t batch_count = 1;
  OperandStrides leading = {};
  OperandStrides imaginary = {};
  OperandStrides batch = {};
  PlannedScalars scalars = {};
};

template <class T>
concept KindConfiguration = std::same_as<decltype(T::kKind), const GemmKind>;

/// The fields mean what those of `Arguments` do. A planar operand points to its real plane.
template <GemmKind kKind>
struct KindArguments {
  std::conditional_t<kKind == GemmKind::kArray, MatrixArrays, Matrices> operands;
  std::variant<HostScalars, DeviceScalars> scalars = {};
  const void* bias = nullptr;
  const float* scale_a = nullptr;
  const float* scale_b = nullptr;
  void* workspace = nullptr;
  const void* block_scales_a = nullptr;
  const void* block_scales_b = nullptr;
  const void* zero_points = nullptr;
  const float* scale_d = nullptr;
  const std::int32_t* groups = nullptr;
  const void* metadata = nullptr;
};

using GemmArguments = KindArguments<GemmKind::kGemm>;
using BatchedArguments = KindArguments<GemmKind::kBatched>;
using ArrayArguments = KindArguments<GemmKind::kArray>;
using PlanarComplexArguments = KindArguments<GemmKind::kPlanarComplex>;
using PlanarComplexBatchedArguments = KindArguments<GemmKind::kPlanarComplexBatched>;

/// The configuration's kind replaces the signature's.
template <KindConfiguration Configuration>
Problem make_problem(const Signature& signature, const Configuration& configuration) {
  Problem problem{.signature = signature,
                  .m = configuration.m,
                  .n = configuration.n,
                  .k = configuration.k,
                  .a = {},
                  .b = {},
                  .c = {},
                  .d = {},
                  .alpha = configuration.scalars.alpha,
                  .beta = configuration.scalars.beta,
                  .scalar_pointer_mode = configuration.scalars.pointer_mode};
  problem.signature.kind = Configuration::kKind;
  if constexpr (requires { configuration.batch_count; })
    problem.batch_count = configuration.batch_count;

  const auto strides = [&](Operand operand, auto member) {
    Strides result = packed_strides(problem, operand, configuration.leading.*member);
    if constexpr (requires { configuration.imaginary; }) {
      const std::int64_t plane = result.imaginary;
      result.imaginary = (configuration.imaginary.*member).value_or(plane);
      if (__builtin_add_overflow(result.imaginary, plane, &result.batch)) result.batch = INT64_MAX;
    }
    if constexpr (requires { configuration.batch; })
      result.batch = (configuration.batch.*member).value_or(result.batch);
    return result;
  };
  problem.a = strides(Operand::kA, &OperandStrides::a);
  problem.b = strides(Operand::kB, &OperandStrides::b);
  problem.c = strides(Operand::kC, &OperandStrides::c);
  problem.d = strides(Operand::kD, &OperandStrides::d);
  return problem;
}

/// A Plan that takes the arguments of one kind only.
template <GemmKind kKind>
class KindPlan {
 public:
  /// Throws Error if the operation does not support the configuration.
  template <KindConfiguration Configuration>
  KindPlan(const Operation& operation,
           const Configuration& configuration) requires(Configuration::kKind == kKind)
      : plan_(operation.configure(make_problem(operation.description().signature, configuration))) {
  }

  std::int64_t workspace_bytes() const { return plan_->workspace_bytes(); }
  std::string summary() const { return plan_->summary(); }

  void launch(const KindArguments<kKind>& arguments, Stream stream) const {
    Arguments general{arguments.operands, arguments.scalars};
    general.workspace = arguments.workspace;
    set_named_buffers(general, named_buffers(arguments));
    plan_->launch(general, stream);
  }

 private:
  std::unique_ptr<Plan> plan_;
};

template <KindConfiguration Configuration>
KindPlan(const Operation&, const Configuration&) -> KindPlan<Configuration::kKind>;

}  // namespace gemmprof
