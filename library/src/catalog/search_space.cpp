#include "catalog/search_space.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "catalog/constraints.hpp"
#include "catalog/geometry.hpp"
#include "catalog/make_kernel.hpp"

namespace gemmprof {
namespace {

constexpr Shape kMulticastClusters[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2},
                                        {4, 1}, {1, 4}, {4, 2}, {2, 4}};
constexpr int kClusterSlices[] = {2, 3, 4, 8};

class SpaceBuilder {
 public:
  SpaceBuilder(const Signature& signature, const Accesses& accesses,
               const Architecture& architecture)
      : signature_(signature), accesses_(accesses), architecture_(architecture) {}

  std::vector<TileFamily> build() && {
    std::optional<Atom> tma_atom;
    for (const KernelConfig& config : curated(signature_, accesses_, architecture_)) {
      if (uses_tma(config.atom)) {
        tma_atom = config.atom;
      } else {
        add_multistage(config);
      }
    }
    for (const bool swap : {false, true}) add_direct_tiles(swap);
    if (tma_atom == Atom::kWgmma) add_wgmma_tiles();
    if (tma_atom == Atom::kTcgen05) add_tcgen05_tiles();
    return std::move(families_);
  }

 private:
  bool add(const KernelConfig& config) {
    if (why_invalid(config, architecture_) || may_spill(config)) return false;
    variants_.push_back({config, kernel_cost(config, architecture_)});
    return true;
  }

  void end_family() {
    if (variants_.empty()) return;
    Variant bound = variants_.front();
    bound.config.stream_k = true;
    bound.config.schedule = Schedule::kPingPong;
    bound.cost.sms = architecture_.sm_count;
    for (const Variant& variant : variants_) {
      bound.cost.multiply_cycles =
          std::min(bound.cost.multiply_cycles, variant.cost.multiply_cycles);
      bound.cost.store_cycles = std::min(bound.cost.store_cycles, variant.cost.store_cycles);
    }
    families_.push_back({std::exchange(variants_, {}), bound});
  }

  void add_global_splits(KernelConfig config) {
    config.stream_k = true;
    if (config.schedule != Schedule::kPingPong) add(config);
    config.stream_k = false;
    config.split_k_mode = SplitKMode::kParallel;
    if (config.schedule == Schedule::kCooperative) add(config);
  }

  void add_multistage(KernelConfig config) {
    const int stages = config.stages;
    const int k = config.tile.k;
    for (const int tile_k : {k / 2, k, 2 * k}) {
      config.tile.k = tile_k;
      for (config.stages = std::min(stages, 3); config.stages <= (config.min_cc >= 80 ? 4 : 2);
           ++config.stages) {
        if (add(config)) add_global_splits(config);
      }
      end_family();
    }
  }

  /// Here a family's tiles differ in k. The longest comes first, since it gives the family's floor.
  void add_direct_tiles(bool swap) {
    constexpr int kMostLoads = 4;  // From each row, by one warp.
    const int load_k = kernel::kDirectLoadBytes * 8 / sizeof_bits(input_type(signature_));
    for (const int rows : {16, 32}) {
      for (const int columns : {8, 16}) {
        for (int k = 64 * load_k; k >= 8 * load_k; k /= 2) {
          for (const int warps : {4, 8, 16}) {
            if (k > kMostLoads * warps * load_k) continue;
            add(make_kernel({.atom = Atom::kMma,
                             .tile = swap ? Shape{columns, rows, k} : Shape{rows, columns, k},
                             .warps = Shape{1, 1, warps},
                             .schedule = Schedule::kDirect},
                            swap, signature_, accesses_, architecture_));
          }
        }
        end_family();
      }
    }
  }

  void add_wgmma_tiles() {
    const int k = 1024 / sizeof_bits(input_type(signature_));
    for (const bool swap : {false, true}) {
      const bool is_narrow = narrow_operand(signature_) == (swap ? Operand::kB : Operand::kA);
      const int row_bits = sizeof_bits(swap ? signature_.b.element : signature_.a.element);
      for (int rows = 64; rows <= 256; rows += 64) {
        for (int columns = 8; columns <= 256; columns += 8) {
          const Shape tile = swap ? Shape{columns, rows, k} : Shape{rows, columns, k};
          add_wgmma_family(tile, swap);
          // A small tile's k-tile is over so soon that its barriers count.
          const int lines = (is_narrow ? rows * row_bits / 16 : rows) + columns;
          // A sparse A then has whole lines of 128 bytes.
          const bool is_sparse = signature_.operation == OperationKind::kSpgemm && !swap;
          if (is_sparse ? rows / 2 + columns <= 256 : lines <= 192)
            add_wgmma_family({tile.m, tile.n, 2 * k}, swap);
          if (lines <= 112) add_wgmma_family({tile.m, tile.n, 4 * k}, swap);
        }
      }
    }
  }

  void add_wgmma_family(Shape tile, bool swap) {
    for (const auto& schedule : enum_table(Schedule{})) {
      KernelConfig config = make_kernel({.tile = tile, .schedule = schedule.value}, swap,
                                        signature_, accesses_, architecture_);
      if (why_invalid(config, architecture_)) continue;
      add_clusters(config);
      // With half the shared memory, a second block or the next launch can run beside it.
      const int most_stages = config.stages;
      while (config.stages > (tile.k * sizeof_bits(input_type(signature_)) > 1024 ? 2 : 3) &&
             footprint(config).min_blocks == 1)
        --config.stages;
      if (config.stages < most_stages && footprint(config).min_blocks == 2) add_clusters(config);
    }
    end_family();
  }

  void add_tcgen05_tiles() {
    const int k = 1024 / sizeof_bits(input_type(signature_));
    for (const bool swap : {false, true}) {
      for (const int rows : {64, 128}) {
        for (int columns = 16; columns <= 256; columns += 16) {
          add_tcgen05_family(swap ? Shape{columns, rows, k} : Shape{rows, columns, k}, swap);
        }
      }
    }
  }

  /// The cluster decides whether blocks pair, and so how many stages fit. Wider clusters are left
  /// out: the model has seen no Blackwell timings, and would fill the shortlist with them.
  void add_tcgen05_family(Shape tile, bool swap) {
    for (const Shape cluster : {Shape{1, 1}, Shape{2, 1}, Shape{1, 2}}) {
      const KernelConfig config =
          make_kernel({.atom = Atom::kTcgen05, .tile = tile, .cluster = cluster}, swap, signature_,
                      accesses_, architecture_);
      if (add(config)) add_global_splits(config);
    }
    end_family();
  }

  void add_clusters(KernelConfig config) {
    for (const Shape cluster : kMulticastClusters) {
      config.cluster = cluster;
      if (!add(config) || cluster.m * cluster.n > 2) continue;
      add_global_splits(config);
      if (config.schedule != Schedule::kCooperative) continue;
      for (const int slices : kClusterSlices) {
        config.cluster.k = slices;
        if (cluster.m * cluster.n * slices <= 8) add(config);
      }
    }
  }

  const Signature& signature_;
  const Accesses& accesses_;
  const Architecture& architecture_;
  std::vector<Variant> variants_;
  std::vector<TileFamily> families_;
};

}  // namespace

const std::vector<TileFamily>& search_space(const Problem& problem,
                                            const Architecture& architecture) {
  using Key = std::tuple<Signature, Accesses, std::string, int, int, int>;
  static std::mutex mutex;
  static std::map<Key, std::vector<TileFamily>> spaces;

  const Signature signature = unbatched(problem.signature);
  const Accesses accesses = accesses_of(problem);
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] =
      spaces.try_emplace({signature, accesses, architecture.name, architecture.compute_capability,
                          architecture.sm_count, architecture.shared_bytes_per_block});
  if (is_new) entry->second = SpaceBuilder(signature, accesses, architecture).build();
  return entry->second;
}

}  // namespace gemmprof
