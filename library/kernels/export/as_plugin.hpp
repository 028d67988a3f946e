// Lets gemmprof profile this very file: gemmprof --plugin=FILE.
#pragma once

#include <cstring>
#include <memory>

#include "export/functions.hpp"
#include "gemmprof/plugin.h"

namespace detail {

/// The reason lasts until the next call.
template <class Call>
const char* text_of_objection_to(const Call& call) {
  thread_local Objection why;
  why = objection_to(call);
  return why ? why->c_str() : nullptr;
}

/// One of the plug-in's kernels: the routes from `kFirst` up to `kLast`, all of one signature.
template <int kFirst, int kLast>
class PluginKernel {
 public:
  static gemmprof_kernel describe(const char* name, const char* signature) {
    constexpr uint32 kFeatures = GEMMPROF_ALPHA_BETA | GEMMPROF_STRIDES | GEMMPROF_BATCHES |
                                 GEMMPROF_TENSOR_SCALES | GEMMPROF_DEVICE_SCALARS |
                                 GEMMPROF_DETERMINISTIC | GEMMPROF_OUTPUT_SCALE;
    return {name,    GEMMPROF_GPU, signature, launch, kFeatures, why_unsupported, workspace_bytes,
            prepare, release};
  }

 private:
  static Chosen choose_for(const gemmprof_problem& given) {
    const auto strides = [](const gemmprof_matrix& matrix) {
      return Strides{matrix.ld, matrix.batch_stride, matrix.imaginary_stride};
    };
    Problem problem{given.m,          given.n,          given.k, given.batch_count,
                    strides(given.a), strides(given.b), {},      strides(given.d)};
    problem.experts = given.experts;
    const auto axis = [](const gemmprof_conv_axis& x) {
      return ConvAxis{x.input, x.filter, x.output, x.pad, x.stride, x.dilation};
    };
    const bool mirrors = given.conv_n > 0 && std::strcmp(given.conv_mode, "conv") == 0;
    problem.convolution = {given.conv_n,       given.conv_c,
                           given.conv_k,       given.batch_count,
                           axis(given.conv_d), axis(given.conv_h),
                           axis(given.conv_w), mirrors ? ConvMode::kConv : ConvMode::kCross};
    problem.sm_count = given.sm_count;
    if (given.slot_rows > 0) problem.m = given.slot_rows;
    const bool has_c = std::strcmp(given.c.type, "void") != 0;
    // A C that is not read need not be of the kernel's type.
    if (has_c && (given.features & (GEMMPROF_ALPHA_BETA | GEMMPROF_DEVICE_SCALARS)) != 0) {
      problem.c = strides(given.c);
    }
    problem.reads_c = has_c && (given.features & GEMMPROF_ALPHA_BETA) != 0;
    return choose({kRoutes + kFirst, kRoutes + kLast}, problem);
  }

  static const char* why_unsupported(const gemmprof_problem* problem) {
    return text_of_objection_to([&] { choose_for(*problem); });
  }

  static const char* prepare(const gemmprof_problem* problem, void** state) {
    return text_of_objection_to([&] {
      auto plan = std::make_unique<host::CudaPlan>(plan_for(choose_for(*problem)));
      plan->allocate_flags();
      *state = plan.release();
    });
  }

  static void release(void* state) { delete static_cast<host::CudaPlan*>(state); }

  static std::int64_t workspace_bytes(const gemmprof_problem*, void* state) {
    return static_cast<const host::CudaPlan*>(state)->workspace_bytes();
  }

  static const char* launch(const gemmprof_problem*, const gemmprof_arguments* given) {
    const auto& plan = *static_cast<const host::CudaPlan*>(given->state);
    host::Call call = call_of(*given);
    // C is null only where beta is 0, which the host cannot see of a beta on the device.
    if (given->c == nullptr) call.buffers[Role::kC] = given->d;
    return text_of_objection_to(
        [&] { plan.launch(call, static_cast<cudaStream_t>(given->stream)); });
  }
};

}  // namespace detail
