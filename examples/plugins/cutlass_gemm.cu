// CUTLASS's own Hopper GEMMs as a plug-in, built against your copy of its headers:
//   gemmprof --A=bf16 --plugin=cutlass_gemm.cu
//            --plugin-flags='-I/path/to/cutlass/include -DNDEBUG --expt-relaxed-constexpr -lcuda'
// Each tile takes about half a minute to compile, once.

// Lets a launch overlap the end of the one before it, as gemmprof's kernels do.
#define CUTLASS_ENABLE_GDC_FOR_SM90 1

#include <cutlass/cutlass.h>
#include <gemmprof/plugin.h>

#include <array>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <map>

// It needs the headers above.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

namespace cutlass_plugin {

using Element = cutlass::bfloat16_t;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

constexpr int kAlignment = 8;  // Elements in the 16 bytes that TMA needs.

struct Cooperative {
  using Mainloop = cutlass::gemm::KernelTmaWarpSpecializedCooperative;
  using Epilogue = cutlass::epilogue::TmaWarpSpecializedCooperative;
};

struct PingPong {
  using Mainloop = cutlass::gemm::KernelTmaWarpSpecializedPingpong;
  using Epilogue = cutlass::epilogue::TmaWarpSpecialized;
};

// C is void, which leaves the most shared memory for the mainloop's stages.
template <class Schedule, int kTileM, int kTileN, int kClusterM, int kClusterN>
struct Config {
  using Tile = cute::Shape<cute::Int<kTileM>, cute::Int<kTileN>, cute::_64>;
  using Cluster = cute::Shape<cute::Int<kClusterM>, cute::Int<kClusterN>, cute::_1>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, ColumnMajor, kAlignment,
      Element, ColumnMajor, kAlignment, typename Schedule::Epilogue>::CollectiveOp;
  using Stages = cutlass::gemm::collective::StageCountAutoCarveout<static_cast<int>(
      sizeof(typename Epilogue::SharedStorage))>;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, RowMajor, kAlignment, Element,
      ColumnMajor, kAlignment, float, Tile, Cluster, Stages,
      typename Schedule::Mainloop>::CollectiveOp;
  using Kernel =
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;
};

const char* reason(cutlass::Status status) {
  return status == cutlass::Status::kSuccess ? nullptr : cutlassGetStatusString(status);
}

// The contract's functions for one kernel. The swizzle is an argument, so it costs no compiling.
template <class Config, int kSwizzle>
struct Entry {
  using Gemm = typename Config::Gemm;

  // Tensor maps hold addresses, so each set of buffers gets a Gemm of its own, which is set up
  // once.
  struct State {
    cutlass::KernelHardwareInfo hardware;
    std::map<std::array<const void*, 3>, Gemm> gemms;
  };

  static typename Gemm::Arguments describe(const gemmprof_problem& p, const gemmprof_arguments& x) {
    typename Gemm::Arguments arguments{};
    arguments.mode = cutlass::gemm::GemmUniversalMode::kGemm;
    arguments.problem_shape = {int(p.m), int(p.n), int(p.k), int(p.batch_count)};
    arguments.mainloop.ptr_A = static_cast<const Element*>(x.a);
    arguments.mainloop.dA = {p.a.ld, cute::_1{}, p.a.batch_stride};
    arguments.mainloop.ptr_B = static_cast<const Element*>(x.b);
    arguments.mainloop.dB = {p.b.ld, cute::_1{}, p.b.batch_stride};
    arguments.epilogue.ptr_D = static_cast<Element*>(x.d);
    arguments.epilogue.dD = {cute::_1{}, p.d.ld, p.d.batch_stride};
    arguments.epilogue.thread.alpha = static_cast<float>(x.alpha);
    arguments.scheduler.max_swizzle_size = kSwizzle;
    return arguments;
  }

  static const char* why_unsupported(const gemmprof_problem* p) {
    if (p->k == 0) return "k is 0";
    return reason(Gemm::can_implement(describe(*p, {}))) ? "m and k must be multiples of 8"
                                                         : nullptr;
  }

  static const char* prepare(const gemmprof_problem*, void** state) {
    int device = 0;
    if (const cudaError_t error = cudaGetDevice(&device)) return cudaGetErrorString(error);
    *state = new State{
        cutlass::KernelHardwareInfo::make_kernel_hardware_info<typename Config::Kernel>(device),
        {}};
    return nullptr;
  }

  static void release(void* state) { delete static_cast<State*>(state); }

  static int64_t workspace_bytes(const gemmprof_problem* p, void*) {
    return static_cast<int64_t>(Gemm::get_workspace_size(describe(*p, {})));
  }

  static const char* launch(const gemmprof_problem* p, const gemmprof_arguments* x) {
    State& state = *static_cast<State*>(x->state);
    const auto stream = static_cast<cudaStream_t>(x->stream);
    const auto [entry, is_new] = state.gemms.try_emplace({x->a, x->b, x->d});
    Gemm& gemm = entry->second;
    if (is_new) {
      auto arguments = describe(*p, *x);
      arguments.hw_info = state.hardware;
      if (const char* why = reason(gemm.initialize(arguments, x->workspace, stream))) return why;
    }
    return reason(gemm.run(stream, nullptr, /*launch_with_pdl=*/true));
  }

  static gemmprof_kernel named(const char* name) {
    return {name,
            GEMMPROF_GPU,
            "A=bf16:row B=bf16:column C=void D=bf16:column",
            launch,
            GEMMPROF_BATCHES,
            why_unsupported,
            workspace_bytes,
            prepare,
            release};
  }
};

}  // namespace cutlass_plugin

using namespace cutlass_plugin;

#define WITH_EACH_SWIZZLE(name, ...)                          \
  Entry<Config<__VA_ARGS__>, 1>::named(name "_swizzle1"),     \
      Entry<Config<__VA_ARGS__>, 2>::named(name "_swizzle2"), \
      Entry<Config<__VA_ARGS__>, 4>::named(name "_swizzle4"), \
      Entry<Config<__VA_ARGS__>, 8>::named(name "_swizzle8")

GEMMPROF_PLUGIN(WITH_EACH_SWIZZLE("cutlass_cooperative_128x256_2x1", Cooperative, 128, 256, 2, 1),
                WITH_EACH_SWIZZLE("cutlass_cooperative_256x128_1x2", Cooperative, 256, 128, 1, 2),
                WITH_EACH_SWIZZLE("cutlass_pingpong_128x128_2x1", PingPong, 128, 128, 2, 1),
                WITH_EACH_SWIZZLE("cutlass_pingpong_64x256_2x1", PingPong, 64, 256, 2, 1))
