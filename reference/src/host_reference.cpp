#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "reference/reference.hpp"

namespace gemmprof::reference {
namespace {

constexpr Index kElementsPerTask = 1 << 15;
constexpr Index kPanelDepth = 64;
constexpr Index kUnroll = 4;

Index thread_count() { return std::max(1U, std::thread::hardware_concurrency()); }

void run_tasks(Index count, const std::function<void(Index)>& task) {
  std::atomic<Index> next = 0;
  const auto work = [&] {
    for (Index index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::jthread> helpers;
  for (Index i = 1; i < std::min(thread_count(), count); ++i) helpers.emplace_back(work);
  work();
}

/// Calls `visit(index, tally)` for every index under `count`.
template <class Visit>
Tally visit_all(Index count, Visit visit) {
  std::vector<Tally> tallies(divide_up(count, kElementsPerTask));
  run_tasks(std::ssize(tallies), [&](Index task) {
    Tally tally;
    const Index end = std::min(count, (task + 1) * kElementsPerTask);
    for (Index index = task * kElementsPerTask; index < end; ++index) visit(index, tally);
    tallies[task] = tally;
  });
  Tally total;
  for (const Tally& tally : tallies) merge(total, tally);
  return total;
}

/// Decodes `rows` rows from `corner` on into `panel[depth][row]`, with zeros past `k_end`.
void load_panel(const Factor& factor, const Coordinate& corner, Index rows, Index k_end,
                std::vector<double>& panel) {
  const Index depth = std::min(kPanelDepth, k_end - corner.column);
  panel.assign(divide_up(depth, kUnroll) * kUnroll * rows, 0.0);
  for (Index row = 0; row < rows; ++row) {
    for (Index p = 0; p < depth; ++p) {
      const Coordinate at{corner.batch, corner.row + row, corner.column + p};
      panel[p * rows + row] = factor_at(factor, at) * value_at(factor.scales, at, 1);
    }
  }
}

void multiply_panels(const double* a, const double* b, Index rows, Index columns, Index depth,
                     double* __restrict sums) {
  for (Index i = 0; i < rows; ++i) {
    for (Index p = 0; p < depth; p += kUnroll) {
      for (Index j = 0; j < columns; ++j) {
        double sum = sums[i * columns + j];
        for (Index q = p; q < p + kUnroll; ++q) sum += a[q * rows + i] * b[q * columns + j];
        sums[i * columns + j] = sum;
      }
    }
  }
}

void multiply_piece(const Product& product, const Piece& piece) {
  const Coordinate& corner = piece.corner;
  const Index rows = std::min<Index>(kProductTile, product.sums.rows - corner.row);
  const Index columns = std::min<Index>(kProductTile, product.sums.columns - corner.column);
  std::vector<double> a;
  std::vector<double> b;
  std::vector<double> sums(rows * columns);
  for (Index k = piece.k_begin; k < piece.k_end; k += kPanelDepth) {
    load_panel(product.a, {corner.batch, corner.row, k}, rows, piece.k_end, a);
    load_panel(product.b, {corner.batch, corner.column, k}, columns, piece.k_end, b);
    multiply_panels(a.data(), b.data(), rows, columns, std::ssize(a) / rows, sums.data());
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      const Coordinate at{corner.batch, corner.row + i, corner.column + j};
      std::atomic_ref(*sum_at(product, at))
          .fetch_add(sums[i * columns + j], std::memory_order_relaxed);
    }
  }
}

class HostReference final : public Reference {
 public:
  void fill(const Fill& fill) override {
    visit_all(element_count(fill.tensor), [&](Index i, Tally&) { fill_element(fill, i); });
  }

  void widen(const Widening& task) override {
    visit_all(element_count(task.to), [&](Index i, Tally&) { widen_element(task, i); });
  }

  void add_product(const Product& product) override {
    const Partition cut = partition_product(product, 2 * thread_count());
    run_tasks(cut.pieces, [&](Index i) { multiply_piece(product, piece_of(product, cut, i)); });
  }

  void poison(const Comparison& comparison) override {
    visit_all(element_count(comparison.d), [&](Index i, Tally&) { poison_element(comparison, i); });
  }

  Tally compare(const Comparison& comparison) override {
    return visit_all(element_count(comparison.d),
                     [&](Index i, Tally& tally) { compare_element(comparison, i, tally); });
  }

  Tally scan(const Scan& scan) override {
    return visit_all(word_count(scan), [&](Index i, Tally& tally) { scan_word(scan, i, tally); });
  }

  void touch(const Touch& touch) override {
    for (Index i = 0; i < touch.count; ++i) touch_pair(touch, i);
  }
};

}  // namespace

std::unique_ptr<Reference> make_host_reference() { return std::make_unique<HostReference>(); }

}  // namespace gemmprof::reference
