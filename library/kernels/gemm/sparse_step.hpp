// The step for a sparse A, whose MMAs also take the stage's metadata from registers.
#pragma once

#include "gemm/wgmma_step.hpp"

namespace gemmprof::kernel {

template <class Config>
class SparseStep {
  using Slabs = kernel::Slabs<Config>;

 public:
  GEMMPROF_DEVICE SparseStep(SharedAddresses<Config> shared, const GemmParams& /*params*/,
                             Team team, int /*k_begin*/)
      : product_(shared, team.first_row) {}

  /// The next metadata may not take these registers while an MMA reads them. So none stays in
  /// flight, and the tensor cores turn to another warpgroup meanwhile.
  template <class Meanwhile, class Release>
  GEMMPROF_DEVICE void multiply(uint32 stage, bool is_first, Meanwhile meanwhile, Release release) {
    product_.read_metadata(stage);
    ptx::wgmma_fence();
    GEMMPROF_UNROLL
    for (int slab = 0; slab < Slabs::kCount; ++slab) {
      product_.issue(&registers_[slab * Slabs::kRegisters], stage, slab, !is_first);
    }
    ptx::wgmma_commit();
    meanwhile();
    ptx::wgmma_wait<0>();
    release(stage);
  }

  template <class Release>
  GEMMPROF_DEVICE auto finish(Release /*release*/) {
    ptx::pin(registers_);
    return unpack_sums<Config>(registers_);
  }

 private:
  StageProduct<Config> product_;
  Fragment<typename Slabs::Register, Slabs::kCount * Slabs::kRegisters> registers_
      GEMMPROF_UNSET_SUMS;
};

}  // namespace gemmprof::kernel
