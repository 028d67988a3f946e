#include <algorithm>
#include <optional>
#include <vector>

#include "gemmprof/module.hpp"
#include "reference/element/launch.hpp"
#include "reference/reference.hpp"

namespace gemmprof::reference {
namespace {

/// Enough blocks to fill each SM, and to even out their ends.
constexpr Index kBlocksPerSm = 8;

struct Kernels {
  Module module;
  Function fill = module.function("reference_fill");
  Function widen = module.function("reference_widen");
  Function multiply = module.function("reference_multiply");
  Function multiply_gathered = module.function("reference_multiply_gathered");
  Function poison = module.function("reference_poison");
  Function compare = module.function("reference_compare");
  Function scan = module.function("reference_scan");
  Function touch = module.function("reference_touch");
};

class DeviceReference final : public Reference {
 public:
  DeviceReference(Device& gpu, std::shared_future<Binary> binary)
      : gpu_(gpu),
        max_blocks_(gpu.info().architecture.sm_count * kBlocksPerSm),
        tallies_(gpu.allocate(max_blocks_ * kTallyBytes)),
        binary_(std::move(binary)) {}

  void fill(const Fill& fill) override {
    kernels().fill.launch(shape_for(element_count(fill.tensor)), fill, gpu_.stream());
  }

  void widen(const Widening& task) override {
    kernels().widen.launch(shape_for(element_count(task.to)), task, gpu_.stream());
  }

  void add_product(const Product& product) override {
    const Partition cut = partition_product(product, max_blocks_ / 2);
    const bool gathers = product.a.gathering.kind != Gathering::kNone ||
                         product.b.gathering.kind != Gathering::kNone;
    (gathers ? kernels().multiply_gathered : kernels().multiply)
        .launch({.blocks = std::min<Index>(cut.pieces, kMaxExtent), .threads = kProductThreads},
                PartitionedProduct{product, cut}, gpu_.stream());
  }

  void poison(const Comparison& comparison) override {
    kernels().poison.launch(shape_for(element_count(comparison.d)), comparison, gpu_.stream());
  }

  Tally compare(const Comparison& comparison) override {
    return tally(kernels().compare, comparison, element_count(comparison.d));
  }

  Tally scan(const Scan& scan) override { return tally(kernels().scan, scan, word_count(scan)); }

  void touch(const Touch& touch) override {
    kernels().touch.launch(shape_for(touch.count), touch, gpu_.stream());
  }

 private:
  static constexpr Index kTallyBytes = sizeof(Tally);

  const Kernels& kernels() {
    if (!kernels_) kernels_ = Kernels{Module(binary_.get())};
    return *kernels_;
  }

  LaunchShape shape_for(Index count) const {
    return {.blocks = std::clamp<Index>(divide_up(count, kElementThreads), 1, max_blocks_),
            .threads = kElementThreads};
  }

  template <class Task>
  Tally tally(const Function& function, const Task& task, Index count) {
    const LaunchShape shape = shape_for(count);
    const Tallied<Task> params{task, reinterpret_cast<Tally*>(tallies_.get())};
    function.launch(shape, params, gpu_.stream());
    std::vector<Tally> blocks(shape.blocks);
    gpu_.copy(blocks.data(), tallies_.get(), shape.blocks * kTallyBytes);
    Tally total;
    for (const Tally& block : blocks) merge(total, block);
    return total;
  }

  Device& gpu_;
  Index max_blocks_;
  Memory tallies_;
  std::shared_future<Binary> binary_;
  std::optional<Kernels> kernels_;
};

}  // namespace

std::unique_ptr<Reference> make_device_reference(Device& gpu, Compiler& compiler) {
  const auto binary =
      compiler.compile(device_reference_source(), compile_target(gpu.info().architecture));
  return std::make_unique<DeviceReference>(gpu, binary);
}

}  // namespace gemmprof::reference
