#include "finishing_kernel.hpp"

#include "catalog/make_kernel.hpp"
#include "launch/finish_source.hpp"
#include "launch/launch_arguments.hpp"

namespace gemmprof {
namespace {

/// cuBLAS scales float sums itself.
bool scales_sums(const Problem& problem) { return is_integer_type(problem.signature.accum); }

Problem without_cublas_part(Problem problem) {
  problem.signature = widened(problem.signature);
  if (!scales_sums(problem)) problem.signature.block_scale = BlockScale::kNone;
  return problem;
}

/// Only its epilogue is used.
KernelConfig config_for(const Problem& rest, Provider provider, const Architecture& architecture) {
  KernelConfig config =
      make_kernel({.atom = Atom::kFma, .tile = {64, 64, 16}, .warps = Shape{}, .stages = 2}, false,
                  rest.signature, accesses_of(rest), architecture);
  config.dependent_launch &= provider == Provider::kCublasTuned;
  return config;
}

}  // namespace

FinishingKernel::FinishingKernel(const Problem& problem, const Problem& part, Provider provider,
                                 const Architecture& architecture, Compiler& compiler)
    : rest_(without_cublas_part(problem)),
      sum_strides_(part.d),
      config_(config_for(rest_, provider, architecture)),
      module_(compiler
                  .compile(finish_source(config_, part.signature.d.element),
                           compile_target(architecture))
                  .get()) {
  plan_.spec = kernel_spec(config_);
  plan_.sizes = host::oriented(plan_.spec, sizes_of(rest_));
}

void FinishingKernel::launch(const Arguments& arguments, const void* sums, Stream stream) const {
  host::Call call{.buffers = buffers_of(arguments), .alpha = {1, 0}};
  if (!scales_sums(rest_)) {
    for (const Role role : {Role::kAlpha, Role::kBeta, Role::kScaleA, Role::kScaleB}) {
      call.buffers[role] = nullptr;
    }
  } else if (const auto* scalars = std::get_if<HostScalars>(&arguments.scalars)) {
    call.alpha = {scalars->alpha.real(), 0};
    call.beta = {scalars->beta.real(), 0};
  }
  const kernel::Coord extent{static_cast<int>(plan_.sizes.m), static_cast<int>(plan_.sizes.n)};
  const auto [lines, length] = plan_.spec.d.along_rows ? extent : extent.transposed();
  const int line_vectors = length / config_.align_d;
  const kernel::FinishParams params{
      with_errors([&] { return host::gemm_params(plan_, call); }),
      {sums, sum_strides_.leading, sum_strides_.batch, 0},
      kernel::FastDivisor(line_vectors),
      kernel::FastDivisor(lines),
      static_cast<int>(operand_tensor(rest_, Operand::kD).batches) * lines * line_vectors};
  constexpr int kThreads = kernel::FinishParams::kThreads;
  function_.launch({.blocks = kernel::ceil_div(params.vectors, kThreads),
                    .threads = kThreads,
                    .dependent = config_.dependent_launch},
                   params, stream);
}

}  // namespace gemmprof
