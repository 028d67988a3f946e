// What a wgmma or tcgen05 kernel is put together from. A family of products derives from these
// parts, and replaces those that it does differently.
#pragma once

#include "gemm/consumer_store.hpp"
#include "gemm/patch_loader.hpp"
#include "gemm/queues.hpp"

namespace gemmprof::kernel {

template <class Config>
struct TmaParts {
  using Params = TmaParams;

  // Which tile comes next.
  using Queue = QueueOf<Config, typename TmaTraits<Config>::Tiling>;

  // How each operand is loaded into a stage.
  using LoadA = LoaderOf<Config, typename Config::A, true>;
  using LoadB = LoaderOf<Config, typename Config::B, false>;
  using LoadScales = NoLoader;

  // How the output is written.
  using Store = ConsumerStore<Config>;
};

}  // namespace gemmprof::kernel
