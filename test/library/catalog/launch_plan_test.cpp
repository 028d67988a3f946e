// Grids, workspaces and shared memory, with no GPU.
#include "catalog/launch_plan.hpp"

#include <gtest/gtest.h>

#include <string>

#include "launch/launch_arguments.hpp"
#include "library/kernels/random_gemm.hpp"

namespace gemmprof::test {
namespace {

Architecture h100() { return find_architecture("h100").value(); }

LaunchPlan plan(const std::string& tuning, Shape size, int batches = 1) {
  const KernelConfig config = parse_kernel_name("gemm_f16_f32_f16_tnn_" + tuning).value();
  const Problem problem = make_problem(config.signature, size.m, size.n, size.k, batches);
  EXPECT_FALSE(why_unsupported(config, problem, h100())) << tuning;
  return plan_launch(config, problem, 132);
}

TEST(LaunchPlan, APersistentKernelTakesOneWaveAtMost) {
  EXPECT_EQ(plan("sm90_wgmma_128x256x64_w8x1_s4", {4096, 4096, 64}).gemm.blocks, 132);
  EXPECT_EQ(plan("sm90_wgmma_128x256x64_w8x1_s4", {384, 257, 64}).gemm.blocks, 6);
  EXPECT_EQ(plan("sm90_wgmma_128x256x64_w8x1_s4_c2x1", {384, 257, 64}).gemm.blocks, 8);
}

TEST(LaunchPlan, WeightsThatAreReadOnceAreNotPrefetched) {
  const std::string kernel = "sm90_wgmma_64x64x64_w4x1_s4_pdl";
  EXPECT_EQ(plan(kernel, {64, 4096, 4096}).prefetch_k_tiles, 0);
  EXPECT_GT(plan(kernel, {128, 4096, 4096}).prefetch_k_tiles, 0);
}

TEST(LaunchPlan, OtherKernelsTakeABlockForEachTileAndSlice) {
  EXPECT_EQ(plan("sm80_mma_64x64x32_w2x2_s3", {72, 8, 8}, 70000).gemm.blocks, 140000);
  EXPECT_EQ(plan("sm80_mma_64x64x32_w2x2_s3_serial3", {640, 640, 96}).gemm.blocks, 300);
  EXPECT_EQ(plan("sm90_wgmma_64x64x64_w4x1_s4_c1x1x4", {640, 640, 256}).gemm.blocks, 400);
}

TEST(LaunchPlan, ATrianglesTilesInFlightFormASquare) {
  const auto band = [](const std::string& fill) {
    const KernelConfig config =
        parse_kernel_name("rank_k_f16_f32_f16_ttt" + fill + "_sm90_wgmma_128x256x64_w8x1_s4")
            .value();
    return plan_launch(config, make_problem(config.signature, 8192, 8192, 64), 132)
        .work.order.group();
  };
  EXPECT_EQ(band(""), 2048 / 256) << "columns of tiles";
  EXPECT_EQ(band("_upper"), 2048 / 128) << "rows of tiles";
}

TEST(LaunchPlan, AnEmptyOutputLaunchesNothingAndAnEmptyKStillStores) {
  EXPECT_EQ(plan("sm80_mma_64x64x32_w2x2_s3", {0, 64, 64}).gemm.blocks, 0);
  const LaunchPlan empty_k = plan("sm90_wgmma_64x64x64_w4x1_s4_a1x1x1", {64, 64, 0});
  EXPECT_EQ(empty_k.gemm.blocks, 1);
  EXPECT_EQ(empty_k.repack.blocks, 0);
}

TEST(LaunchPlan, TheWorkspaceHoldsATileOfSumsForEachChain) {
  constexpr int kOutputBytes = 128 * 192 * 4;
  const auto split = [](const std::string& mode) {
    return plan("sm80_mma_64x64x32_w2x2_s3" + mode, {128, 192, 1024});
  };
  EXPECT_EQ(split("").workspace_bytes, 0);
  EXPECT_EQ(split("_serial9").workspace_bytes, kOutputBytes);
  EXPECT_EQ(split("_parallel_serial9").workspace_bytes, 3 * kOutputBytes);
  EXPECT_EQ(split("_parallel9").workspace_bytes, 9 * kOutputBytes);
  EXPECT_EQ(split("_serial9").reduce.blocks, 0);
  const host::Grid reduce = split("_parallel9").reduce;
  EXPECT_EQ(reduce.blocks * reduce.threads, 128 * 192) << "a thread for each element";
}

TEST(LaunchPlan, RepackedInputsAreAlignedAndClearOfEachOtherAndOfTheSums) {
  const std::string tuning = "sm90_wgmma_64x64x64_w4x1_s4_a1x1x1_serial2";
  const LaunchPlan repacked = plan(tuning, {33, 17, 101}, 3);
  ASSERT_TRUE(repacked.repack_a && repacked.repack_b);
  std::int64_t end = 3 * 64 * 64 * 4;
  for (const auto& [input, rows] : {std::pair{*repacked.repack_a, 33}, {*repacked.repack_b, 17}}) {
    EXPECT_GE(input.offset_bytes, end);
    EXPECT_EQ((input.offset_bytes | 2 * input.strides.leading | 2 * input.strides.batch) % 16, 0);
    EXPECT_GE(input.strides.leading, 101);
    EXPECT_GE(input.strides.batch, rows * input.strides.leading);
    end = input.offset_bytes + 3 * input.strides.batch * 2;
  }
  EXPECT_GE(repacked.workspace_bytes, end);
  EXPECT_EQ(repacked.repack.blocks, repacked.repack_a->tiles + repacked.repack_b->tiles);
}

TEST(LaunchArguments, ScalarsThatAKernelWouldTakeForZeroAreRefused) {
  const KernelConfig config =
      parse_kernel_name("gemm_f16_f32_f16_tnn_c_void_n_sm80_mma_64x64x32_w2x2_s3").value();
  Problem problem = make_problem(config.signature, 8, 8, 8);
  const LaunchPlan launch = plan_launch(config, problem, 132);
  alignas(16) float data = 0;
  const Matrices matrices{&data, &data, nullptr, &data};
  EXPECT_NO_THROW(launch_arguments(problem, launch, {matrices}, nullptr));
  EXPECT_THROW(launch_arguments(problem, launch, {matrices, HostScalars{.beta = 1}}, nullptr),
               Error);

  problem.scalar_pointer_mode = ScalarPointerMode::kDevice;
  EXPECT_NO_THROW(
      launch_arguments(problem, launch, {matrices, DeviceScalars{&data, &data}}, nullptr));
  EXPECT_THROW(launch_arguments(problem, launch, {matrices, DeviceScalars{.beta = &data}}, nullptr),
               Error);
}

/// Parts of shared memory, given in order.
class Parts {
 public:
  void add(const char* name, int offset, int bytes, int alignment) {
    EXPECT_GE(offset, end_) << name << " overlaps what is before it";
    EXPECT_EQ(offset % alignment, 0) << name;
    end_ = offset + bytes;
  }

  int end() const { return end_; }

 private:
  int end_ = 0;
};

int end_of_wgmma_parts(const KernelConfig& config) {
  const kernel::TmaGeometry geometry = tma_geometry(config);
  const kernel::TmaLayout layout = kernel::tma_layout(geometry);
  const int line_bytes = geometry.tile.k * geometry.input_bits / 8;
  Parts parts;
  for (int stage = 0; stage < config.stages; ++stage) {
    const int first = stage * layout.stage_bytes;
    // A swizzle repeats every 8 lines.
    const int a_bits = geometry.narrow_bits > 0
                           ? geometry.narrow_bits
                           : geometry.input_bits / (geometry.is_sparse ? 2 : 1);
    parts.add("A", first, geometry.tile.m * geometry.tile.k * a_bits / 8, 8 * layout.a.line_bytes);
    parts.add("B", first + layout.b_offset, geometry.tile.n * line_bytes, 8 * layout.b.line_bytes);
  }
  const int piece_elements = kernel::kWarpgroupRows * layout.piece_columns;
  for (int consumer = 0; consumer < layout.consumers; ++consumer) {
    const int first = layout.output_offset + consumer * layout.output_bytes;
    if (geometry.output_bytes == 0) {
      parts.add("staging", first, layout.staging.bytes(), 16);
      continue;
    }
    for (const int offset : {0, layout.output_bytes / 2}) {
      parts.add("piece", first + offset, piece_elements * geometry.output_bytes,
                8 * layout.piece.line_bytes);
    }
  }
  parts.add("lines", layout.lines_offset, layout.consumers * layout.lines.bytes, 8);
  const kernel::TmaBarriers barriers{static_cast<kernel::uint32>(layout.barrier_offset)};
  parts.add("ticket", barriers.ticket(), 4, 4);
  for (int i = 0; i < 2; ++i) parts.add("turn", barriers.turn(i), 8, 8);
  for (int i = 0; i < 2 * layout.consumers; ++i) {
    parts.add("source", barriers.source(i / 2, i % 2), 8, 8);
  }
  for (int i = 0; i < config.stages; ++i) {
    parts.add("full", barriers.full(i), 8, 8);
    parts.add("empty", barriers.empty(i), 8, 8);
  }
  return parts.end();
}

int end_of_multistage_parts(const KernelConfig& config) {
  if (is_direct(config)) return config.warps.k * config.tile.m * config.tile.n * 4;
  const kernel::MultistageGeometry geometry = multistage_geometry(config);
  const kernel::MultistageLayout layout = kernel::multistage_layout(geometry);
  const int alignment = config.atom == Atom::kWmma ? 32 : 16;
  const int line_bytes = geometry.tile.k * geometry.input_bits / 8;
  EXPECT_GE(layout.a.bytes(), geometry.tile.m * line_bytes / (geometry.is_sparse ? 2 : 1));
  EXPECT_GE(layout.b.bytes(), geometry.tile.n * line_bytes);
  EXPECT_EQ((layout.a.pitch_bytes | layout.b.pitch_bytes | layout.staging.pitch_bytes) % 16, 0);
  Parts parts;
  for (int stage = 0; stage < config.stages; ++stage) {
    parts.add("A", stage * layout.stage_bytes, layout.a.bytes(), alignment);
    parts.add("B", stage * layout.stage_bytes + layout.a.bytes(), layout.b.bytes(), alignment);
  }
  return std::max(parts.end(), geometry.warps.volume() * layout.staging.bytes());
}

TEST(Footprint, EveryPartOfSharedMemoryIsAlignedApartAndWithinTheBlocks) {
  RandomGemm random(2, h100());
  for (int i = 0; i < 1000 && !HasFailure(); ++i) {
    const KernelConfig config = random.kernel();
    SCOPED_TRACE(kernel_name(config));
    const Footprint block = footprint(config);
    EXPECT_LE(
        config.atom == Atom::kWgmma ? end_of_wgmma_parts(config) : end_of_multistage_parts(config),
        block.shared_bytes);
    EXPECT_LE(block.shared_bytes, 227 * 1024);
    EXPECT_LE(block.registers() * block.threads * block.min_blocks, 65536);
  }
}

TEST(Footprint, ConsumersTakeNoMoreRegistersThanTheProducerGivesUp) {
  for (const int consumers : {2, 3}) {
    const Footprint block{.threads = 128 * (consumers + 1), .min_blocks = 1};
    EXPECT_LE(
        consumers * kernel::consumer_registers(consumers) + kernel::producer_registers(consumers),
        (consumers + 1) * block.registers());
  }
}

}  // namespace
}  // namespace gemmprof::test
