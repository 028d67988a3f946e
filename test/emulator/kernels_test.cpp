// The real kernels are right in the emulator, and with a fault planted in them they are not.
#include <gmock/gmock.h>

#include "emulator/cases.hpp"
#include "emulator/emulated_kernel.hpp"
#include "gemmprof/providers.hpp"
#include "library/providers/naive_operations.hpp"
#include "library/providers/other_routings.hpp"

namespace gemmprof::emulator {

void PrintTo(const Case& test, std::ostream* out) { *out << test.kernel; }

namespace {

using enum FaultKind;

class Emulated : public testing::TestWithParam<Case> {};

TEST_P(Emulated, IsRight) {
  const Case& test = GetParam();
  const KernelConfig config = kernel_named(test.kernel);
  const EmulatedKernel kernel(config);
  std::vector problems{test.plain(), test.scaled()};
  if (config.split_k_slices == 1 && config.cluster.k == 1) {
    problems.push_back(Case{test.kernel, test.m, test.n, 0, 1, test.routing}.scaled());
  }
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const auto fault = kernel.find_fault(problems[i], {.seed = 4 * i});
    EXPECT_FALSE(fault) << "problem " << i << ": " << fault->what();
  }
}

INSTANTIATE_TEST_SUITE_P(Multistage, Emulated,
                         testing::ValuesIn(multistage_cases().begin(), multistage_cases().end()));
INSTANTIATE_TEST_SUITE_P(Wgmma, Emulated,
                         testing::ValuesIn(wgmma_cases().begin(), wgmma_cases().end()));
INSTANTIATE_TEST_SUITE_P(Tcgen05, Emulated,
                         testing::ValuesIn(tcgen05_cases().begin(), tcgen05_cases().end()));

INSTANTIATE_TEST_SUITE_P(Grouped, Emulated,
                         testing::ValuesIn(grouped_cases().begin(), grouped_cases().end()));

class EmulatedOtherOperation : public testing::TestWithParam<Case> {};

TEST_P(EmulatedOtherOperation, PassesVerificationAndMatchesItsDefinition) {
  const EmulatedKernel kernel(kernel_named(GetParam().kernel));
  const auto fault = kernel.find_fault(GetParam().plain());
  EXPECT_FALSE(fault) << fault->what();

  const auto device = open_emulated_device();
  const Problem problem = GetParam().scaled();
  EXPECT_TRUE(
      test::matches_definition(*kernel.configure(problem, *device, {.seed = 4}), problem, *device));
}

INSTANTIATE_TEST_SUITE_P(Emulator, EmulatedOtherOperation,
                         testing::ValuesIn(other_operation_cases().begin(),
                                           other_operation_cases().end()));

class EmulatedExperts : public testing::TestWithParam<const char*> {};

TEST_P(EmulatedExperts, AreRightUnderAnyRoutingAndWriteNothingElse) {
  const KernelConfig config = kernel_named(GetParam());
  const EmulatedKernel kernel(config);
  const auto device = open_emulated_device();
  const Problem problem = test::evenly_routed(config.signature);
  test::expect_right_on_other_routings(*kernel.configure(problem, *device), problem, *device);
}

INSTANTIATE_TEST_SUITE_P(
    Grouped, EmulatedExperts,
    testing::Values("gemm_bf16_f32_bf16_tnt_experts_sm90_wgmma_64x48x32_w4x1_s2_c2x1_pdl",
                    "gemm_bf16_f32_bf16_tnt_experts_masked_sm90_wgmma_16x64x32_w1x4_s2_swap",
                    "gemm_bf16_f32_bf16_ntt_experts_k_sm90_wgmma_64x64x32_w4x1_s2",
                    "gemm_f16_f32_f16_tnt_experts_sm80_mma_8x16x64_w1x1x2_s1_direct_swap",
                    "gemm_f16_f32_f16_tnt_experts_sm80_mma_32x32x32_w2x1_s3"));

/// Other work leaves room for one cluster, of the four that the launch was planned for.
class EmulatedBesideOtherWork : public testing::TestWithParam<Case> {};

TEST_P(EmulatedBesideOtherWork, WaitsForNoBlockThatHasYetToStart) {
  const EmulatedKernel kernel(kernel_named(GetParam().kernel));
  for (const StartOrder order : {StartOrder::kAscending, StartOrder::kDescending}) {
    const auto fault = kernel.find_fault(
        GetParam().scaled(), {.resident_clusters = 4, .displaced_clusters = 3, .order = order});
    EXPECT_FALSE(fault) << "order " << static_cast<int>(order) << ": " << fault->what();
  }
}

// Stream-K has a whole wave, and then a tile with helpers. Serial split-K has several waves.
constexpr Case kWaitingCases[] = {
    {"gemm_f16_f32_f16_tnn_sm80_mma_32x32x32_w2x1_s3_streamk", 136, 24, 680},
    {"gemm_f16_f32_f16_tnn_sm80_mma_32x32x32_w2x1_s3_serial3", 72, 24, 168},
    {"gemm_f16_f32_f16_tnt_sm90_wgmma_64x16x32_w4x1_s2_streamk", 264, 16, 680},
    {"gemm_f16_f32_f16_tnt_sm90_wgmma_64x16x32_w4x1_s2_c2x1_streamk_pdl", 72, 16, 680},
    {"gemm_f16_f32_f16_tnt_sm90_wgmma_64x16x32_w4x1_s2_c2x1_serial3", 264, 16, 168},
    {"gemm_f16_f32_f16_tnt_sm100_tcgen05_128x16x32_w8x1_s2_c2x1_pair_streamk", 136, 16, 680},
    {"gemm_f16_f32_f16_tnt_sm100_tcgen05_64x16x32_w4x1_s2_serial3_pdl", 136, 16, 168},
};

INSTANTIATE_TEST_SUITE_P(Split, EmulatedBesideOtherWork, testing::ValuesIn(kWaitingCases));

struct Plant {
  const char* name;
  Case victim;
  const char* file;
  const char* right;
  const char* wrong;
  std::optional<FaultKind> kind;  // Empty where it depends on which warp is slowest.
  const char* report;
  bool needs_source = false;
};

void PrintTo(const Plant& plant, std::ostream* out) { *out << plant.name; }

constexpr Case kMma{"gemm_f16_f32_f16_tnn_sm80_mma_32x32x32_w2x1_s3", 40, 40, 168};
constexpr Case kWgmma{"gemm_f16_f32_f16_tnt_sm90_wgmma_64x16x64_w4x1_s2_pdl", 136, 24, 200};
constexpr Case kMulticast{"gemm_f16_f32_f16_tnt_sm90_wgmma_64x16x64_w4x1_s2_c2x1", 136, 24, 200};
constexpr Case kPair{"gemm_tf32_f32_f32_nnt_sm100_tcgen05_128x16x16_w8x1_s2_c2x1_pair_pdl", 200,
                     168, 40};
// One tile with a short k, which leaves stream-K's helpers with no work.
constexpr Case kIdlePairs{"gemm_f16_f32_f16_tnt_sm100_tcgen05_128x16x32_w8x1_s2_c2x1_pair_streamk",
                          136, 16, 40};
constexpr Case kScaled{"gemm_e4m3_f32_bf16_tnt_mxf8_sm100_tcgen05_128x128x128_w8x1_s2", 72, 40,
                       384};

constexpr Case kTickets{"gemm_f16_f32_f16_tnt_sm90_wgmma_64x16x32_w4x1_s2_serial2_pdl", 72, 16, 72};
// C comes in three pieces, through two buffers.
constexpr Case kPingPong{"gemm_bf16_f32_f32_ntt_sm90_wgmma_64x96x32_w4x1_s2_pingpong", 72, 96, 40};
constexpr Case kCooperative{"gemm_f16_f32_f32_tnt_sm90_wgmma_128x96x32_w8x1_s2", 128, 96, 40};
constexpr Case kOverlapped{"gemm_bf16_f32_bf16_tnn_sm90_wgmma_64x192x32_w4x1_s2_overlapped", 64,
                           192, 40};
constexpr Case kWideTcgen05{"gemm_f16_f32_f32_tnt_sm100_tcgen05_64x96x32_w4x1_s2", 64, 96, 40};
constexpr Case kClusterSplit{"gemm_f16_f32_f16_tnt_sm90_wgmma_64x80x32_w4x1_s4_c1x1x2", 64, 80,
                             104};

constexpr Case kDirect{"gemm_f16_f32_f16_tnt_sm90_mma_8x16x64_w1x1x2_s1_direct_swap_pdl", 5, 24,
                       200};

constexpr Case kExperts{
    "gemm_f16_f32_f16_tnt_experts_sm90_wgmma_64x16x32_w4x1_s2_pdl", 0, 72, 40, 1, "3+70+1+5"};

constexpr char kFenceAfterReading[] = "ptx::fence_for_tma();\n    sync();";
constexpr char kFenceAfterWriting[] = "ptx::fence_for_tma();\n    if (is_leader_)";
constexpr char kUnfencedRead[] = "read, with no fence.proxy.async";
constexpr char kUnfencedWrite[] = "wrote, with no fence.proxy.async";

constexpr Plant kPlants[] = {
    {"FlippedPhase", kWgmma, "gemm/tma_producer.hpp", "cursor_.parity ^ 1", "cursor_.parity",
     kDeadlock, "for phase 0 of the barrier at 0x"},
    {"WrongByteCount", kWgmma, "ptx/barrier.hpp", "\"r\"(bytes)", "\"r\"(bytes + 16)", kDeadlock,
     "lacks 0 of 1 arrivals and 16 bytes"},
    {"StageReleasedEarly", kWgmma, "gemm/wgmma_step.hpp", "wgmma_wait<1>", "wgmma_wait<2>", kRace,
     "which an MMA or a copy has yet to read"},
    {"WrongSwizzle", kWgmma, "core/swizzled_tile.hpp", "line_bytes == 128 ? 1",
     "line_bytes == 128 ? 2", kWrongResult, "exact pass"},
    {"NoProxyFenceAfterWriting", kWgmma, "gemm/tma_store.hpp", kFenceAfterWriting,
     "if (is_leader_)", kRace, kUnfencedWrite},
    {"NoProxyFenceAfterWritingUnderTcgen05", kWideTcgen05, "gemm/tma_store.hpp", kFenceAfterWriting,
     "if (is_leader_)", kRace, kUnfencedWrite},
    {"NoProxyFenceAfterReading", kPingPong, "gemm/tma_store.hpp", kFenceAfterReading, "sync();",
     kRace, kUnfencedRead, true},
    {"NoProxyFenceAfterReadingWhenCooperative", kCooperative, "gemm/tma_store.hpp",
     kFenceAfterReading, "sync();", kRace, kUnfencedRead, true},
    {"NoProxyFenceAfterReadingWhenOverlapped", kOverlapped, "gemm/tma_store.hpp",
     kFenceAfterReading, "sync();", kRace, kUnfencedRead, true},
    {"NoProxyFenceAfterReadingUnderTcgen05", kWideTcgen05, "gemm/tma_store.hpp", kFenceAfterReading,
     "sync();", kRace, kUnfencedRead, true},
    {"ProxyFenceInOneThread", kPingPong, "gemm/tma_store.hpp", kFenceAfterReading,
     "if (is_leader_) ptx::fence_for_tma(); sync();", kRace, kUnfencedRead, true},
    {"ProxyFenceAfterTheBarrier", kPingPong, "gemm/tma_store.hpp", kFenceAfterReading,
     "sync(); ptx::fence_for_tma();", kRace, kUnfencedRead, true},
    {"BufferWrittenWhileTmaReadsIt", kPingPong, "gemm/tma_store.hpp",
     "if (is_leader_) ptx::wait_for_box_stores();\n    sync();", "sync();", kRace,
     "which an MMA or a copy has yet to read"},
    {"PointerWritesOverAStageInUse", kClusterSplit, "gemm/cluster_reduction.hpp",
     "ptx::sync_threads(kAllConsumersBarrier, kThreads);", "", kRace,
     "which an MMA or a copy has yet to read"},
    {"PointerReadsAStageThatTmaRefills", kWgmma, "gemm/wgmma_step.hpp", "ptx::wgmma_fence();",
     "if (stage == 0) { const uint8 byte = *ptx::shared_memory(); } ptx::wgmma_fence();", kRace,
     kUnfencedRead},
    {"NoWaitForThePreviousKernel", kWgmma, "gemm/tma_producer.hpp",
     "work);\n        ptx::wait_for_previous_grid();", "work);", kRace,
     "before griddepcontrol.wait"},
    {"InputThatIsNotConstantLoadedEarly", kWgmma, "gemm/tma_producer.hpp", "constant_input == 0",
     "constant_input >= 0", kRace, "before griddepcontrol.wait", true},
    {"DirectLoadBeforeThePreviousKernelEnds", kDirect, "gemm/direct_kernel.hpp",
     "if constexpr (!kWaitsFirst) wait_for_previous_kernel<Config>();", "", kRace,
     "before griddepcontrol.wait", true},
    {"OffsetsReadBeforeThePreviousKernelEnds", kExperts, "gemm/tma_producer.hpp",
     "if constexpr (kIsGrouped<Config>) ptx::wait_for_previous_grid();", "", kRace,
     "before griddepcontrol.wait"},
    {"StoreRunsIntoTheNextExpert", kExperts, "gemm/tma_store.hpp", "kIsRagged && passes_expert",
     "false && passes_expert", kWrongResult, "exact pass"},
    {"NoProxyFenceAfterAClippedStore", kExperts, "gemm/tma_store.hpp",
     "if constexpr (kIsRagged) release_to_tma();", "", kRace, kUnfencedRead, true},
    {"TicketTakenAfterTheNextLaunchMayStart", kTickets, "gemm/worker.hpp", "uint32 ticket = 0;",
     "uint32 ticket = 0; ptx::allow_next_grid();", kRace, "the next launch may come first"},
    {"ExitBeforePeersHaveSignalled", kMulticast, "gemm/tma_producer.hpp", "i < kStages;", "i < 0;",
     kEarlyExit, "ended"},
    {"WrapperTransposesAnInput", kWgmma, kMainFile, "1, 1, 0, 0;", "1, 1, 0, 1;", kWrongResult,
     "exact pass"},
    {"CopiesNotWaitedFor", kMma, "gemm/tile_copy.hpp", "wait_for_copies<kPending>",
     "wait_for_copies<kPending + 1>", kRace, "where a copy has yet to land"},
    {"StagingPastSharedMemory", kMma, "gemm/multistage_kernel.hpp", "warp * kStagingBytes",
     "warp * kLayout.total_bytes", kBadAddress, "out of bounds"},
    {"MisalignedVector", kMma, "gemm/multistage_kernel.hpp", "warp * kStagingBytes",
     "warp * kStagingBytes + 4", kBadAddress, "misaligned"},
    {"StageFreedWithoutACommit", kPair, "gemm/tcgen05_mainloop.hpp",
     "commit<Traits::kPeers>(shared_.barriers().empty(stages_.stage));",
     "for (int i = 0; i < 2; ++i) arrive_in_group<Config>(shared_.barriers().empty(stages_.stage), "
     "i);",
     kRace, "which an MMA or a copy has yet to read"},
    {"CommitReachesOneOfAPair", kPair, "gemm/tcgen05_mainloop.hpp", "(1 << kBlocks) - 1", "1",
     kDeadlock, "lacks 1 of 1 arrivals"},
    {"SumsOverwrittenBeforeTheyAreRead", kPair, "gemm/tcgen05_mainloop.hpp",
     "      wait_for_buffer();\n", "", std::nullopt, ""},
    {"SumsAnnouncedWithoutACommit", kPair, "gemm/tcgen05_mainloop.hpp",
     "commit<kGroup>(shared_.tensor_barriers().full(buffers_.stage));",
     "arrive_in_group<Config>(shared_.tensor_barriers().full(buffers_.stage), 0);", kRace,
     "of tensor memory, which is still being written"},
    {"WarpReadsAnotherQuarter", kPair, "gemm/tcgen05_mainloop.hpp", "warp % 4 * 32 + warp / 4 * 16",
     "warp * 16", kBadAddress, "cannot reach"},
    {"LoadNotWaitedFor", kPair, kMainFile, "tcgen05.wait::ld.sync.aligned;", "", kRace,
     "which is still being read"},
    {"NoFenceAfterTheBarrier", kPair, "ptx/tcgen05.hpp", "tcgen05.fence::after_thread_sync;", "",
     kRace, "no tcgen05.fence::after_thread_sync"},
    {"NoFenceBeforeTheBarrier", kPair, "ptx/tcgen05.hpp", "tcgen05.fence::before_thread_sync;", "",
     kRace, "no tcgen05.fence::before_thread_sync"},
    {"TensorMemoryLeaks", kPair, "gemm/tcgen05_kernel.hpp", "ptx::free_tensor_memory", "//",
     kEarlyExit, "columns of tensor memory allocated"},
    {"PairFreesWithoutMeeting", kIdlePairs, "gemm/tcgen05_kernel.hpp", "Tiling::rank() ^ 1",
     "Tiling::rank()", kRace, "is still allocating"},
    {"TimeLimitRunsUnderThePreviousKernel", kPair, "gemm/tcgen05_mainloop.hpp",
     "ptx::wait_for_previous_grid();", "", kRace, "time limit runs"},
    {"Tf32InUnitsOf16Bytes", kPair, "core/swizzled_tile.hpp", "unit_bytes == 32 ? 1 :", "",
     kIllegal, "in units of 32 bytes"},
    {"WrongScaleId", kScaled, "core/tensor_memory.hpp", "| b << 4", "", kWrongResult, "exact pass"},
    {"ScalesOverwrittenUnderAnMma", kScaled, "gemm/tcgen05_mainloop.hpp",
     "stages_.stage * kTensor.stage_columns", "0", kRace, "which is still being"},
};

class PlantedFault : public testing::TestWithParam<Plant> {};

TEST_P(PlantedFault, IsReported) {
  const Plant& plant = GetParam();
  const KernelConfig config = kernel_named(plant.victim.kernel);
  SourceFiles files = files_of(kernel_source(config));
  std::string& text = files.at(plant.file);
  const std::size_t place = text.find(plant.right);
  ASSERT_NE(place, std::string::npos) << plant.file << " no longer says " << plant.right;
  text.replace(place, std::string_view(plant.right).size(), plant.wrong);

  const auto fault =
      EmulatedKernel(config, files)
          .find_fault(plant.needs_source ? plant.victim.scaled() : plant.victim.plain());
  ASSERT_TRUE(fault);
  EXPECT_EQ(fault->kind(), plant.kind.value_or(fault->kind())) << fault->what();
  EXPECT_THAT(fault->what(), testing::HasSubstr(plant.report));
}

INSTANTIATE_TEST_SUITE_P(Emulator, PlantedFault, testing::ValuesIn(kPlants));

// Or a planted fault could be reported for no fault of its own.
INSTANTIATE_TEST_SUITE_P(Victims, Emulated,
                         testing::Values(kMma, kWgmma, kMulticast, kPair, kIdlePairs, kScaled,
                                         kPingPong, kWideTcgen05, kClusterSplit, kTickets,
                                         kCooperative, kOverlapped, kDirect, kExperts));

}  // namespace
}  // namespace gemmprof::emulator
