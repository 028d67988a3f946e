#include "naive_operations.hpp"

#include <limits>

#include "gemmprof/families.hpp"
#include "gemmprof/sparse.hpp"
#include "naive_tensor.hpp"

namespace gemmprof::test {
namespace {

using enum Operand;
using enum OperationKind;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The buffers of a launch, and what D should then hold.
struct Trial {
  Bytes a, b, c, d;
  Parts expected;
  Bytes metadata = {};
  Bytes widened = {};
};

/// Calls `use` with each index from 0 up to `sizes`, which are of any number of dimensions.
template <std::size_t kRank>
void for_each_index(const std::array<int64_t, kRank>& sizes, const auto& use) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  for (int64_t flat = 0; flat < count; ++flat) {
    std::array<int64_t, kRank> index{};
    for (int64_t i = kRank - 1, rest = flat; i >= 0; rest /= sizes[i--]) index[i] = rest % sizes[i];
    std::apply(use, index);
  }
}

Trial convolve(const Problem& problem, std::mt19937& random) {
  const Signature& signature = problem.signature;
  const Convolution& v = problem.convolution;
  const int64_t group_c = v.c / v.g;
  const std::array sizes{v.n * v.d.input * v.h.input * v.w.input * v.c,
                         v.k * v.d.filter * v.h.filter * v.w.filter * group_c,
                         v.n * v.d.output * v.h.output * v.w.output * v.k};
  // Which of the activation, the filter and the output are A, B and D.
  constexpr std::array<int, 3> kPlayers[] = {{0, 1, 2}, {2, 1, 0}, {2, 0, 1}};
  const std::array<int, 3> player = kPlayers[static_cast<int>(signature.conv_kind)];
  const Parts a(signature.a.element, sizes[player[0]], random);
  const Parts b(signature.b.element, sizes[player[1]], random);
  const Parts c(signature.d.element, sizes[player[2]], random);
  const Parts d(signature.d.element, sizes[player[2]], random);

  std::vector<double> sums(d.values.size());
  const auto meets = [&](const ConvAxis& axis, int64_t output, int64_t tap) {
    if (v.mode == ConvMode::kConv) tap = axis.filter - 1 - tap;
    const int64_t place = output * axis.stride - axis.pad + tap * axis.dilation;
    return place < axis.input ? place : -1;
  };
  for_each_index(
      std::array{v.n, v.d.output, v.h.output, v.w.output, v.d.filter, v.h.filter, v.w.filter},
      [&](auto n, auto z, auto p, auto q, auto t, auto r, auto s) {
        const std::array pixel{meets(v.d, z, t), meets(v.h, p, r), meets(v.w, q, s)};
        if (std::ranges::min(pixel) < 0) return;
        for_each_index(std::array{v.k, group_c}, [&](auto k, auto channel) {
          const std::array at{
              (((n * v.d.input + pixel[0]) * v.h.input + pixel[1]) * v.w.input + pixel[2]) * v.c +
                  k / (v.k / v.g) * group_c + channel,
              (((k * v.d.filter + t) * v.h.filter + r) * v.w.filter + s) * group_c + channel,
              (((n * v.d.output + z) * v.h.output + p) * v.w.output + q) * v.k + k};
          sums[at[player[2]]] += a.values[at[player[0]]] * b.values[at[player[1]]];
        });
      });
  Parts expected = d;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    expected.values[i] =
        nearest(problem.alpha.real() * sums[i] + problem.beta.real() * c.values[i], d.type);
  }
  return {a.encode(), b.encode(), c.encode(), d.encode(), expected};
}

class MatrixProduct {
 public:
  MatrixProduct(const Problem& problem, std::mt19937& random)
      : problem_(problem), random_(random) {}

  Trial sparse() {
    const int group = sparse_group(s_.a.element);
    Tensor dense(as_gemm(problem_), kA, random_);
    Trial trial{.expected = d_.parts};
    for (int64_t batch = 0; batch < problem_.batch_count; ++batch) {
      Parts pruned(s_.a.element, problem_.m * problem_.k, random_);
      for (auto at = pruned.values.begin(); at != pruned.values.end(); at += group) {
        std::fill_n(at, group / 2, random_() % 2 == 0 ? 0.0 : -0.0);
        std::shuffle(at, at + group, random_);
      }
      for_each_index(std::array{problem_.m, problem_.k}, [&](auto i, auto k) {
        dense.set(batch, i, k, pruned.values[i * problem_.k + k]);
      });
      const Bytes bytes = pruned.encode();
      const auto [values, metadata] =
          compress(problem_, {bytes.data(), s_.a.element, problem_.m, problem_.k});
      trial.a.resize(batch * problem_.a.batch * sizeof_bits(s_.a.element) / 8);
      trial.a.insert(trial.a.end(), values.begin(), values.end());
      trial.metadata.resize(batch * find_tensor(problem_, Role::kMetadata)->matrix.strides.batch /
                            2);
      trial.metadata.insert(trial.metadata.end(), metadata.begin(), metadata.end());
    }
    trial.widened = dense.parts.encode();
    return completed(trial, [&](auto batch, auto i, auto j, auto k) {
      return dense.get(batch, i, k) * b_.get(batch, k, j);
    });
  }

  Trial rank_update() {
    poison_other_triangle(c_);
    const Tensor& b = s_.operation == kRankK ? a_ : b_;
    const auto product = [&](const Tensor& x, const Tensor& y, auto batch, auto i, auto j, auto k) {
      const Scalar second = y.get(batch, j, k, s_.transform_a);
      return x.get(batch, i, k, s_.transform_a) * (is_hermitian_ ? std::conj(second) : second);
    };
    return completed(
        {.a = a_.parts.encode(), .expected = d_.parts}, [&](auto batch, auto i, auto j, auto k) {
          const Scalar first = product(a_, b, batch, i, j, k);
          return s_.operation == kRankK ? first : first + product(b, a_, batch, i, j, k);
        });
  }

  Trial by_square_matrix() {
    poison_other_triangle(a_);
    return completed({.a = a_.parts.encode(), .expected = d_.parts},
                     [&](auto batch, auto i, auto j, auto k) {
                       return s_.side_mode == SideMode::kLeft
                                  ? square(batch, i, k) * b_.get(batch, k, j, s_.transform_b)
                                  : b_.get(batch, i, k, s_.transform_b) * square(batch, k, j);
                     });
  }

 private:
  bool is_stored(int64_t i, int64_t j) const {
    if (i == j) return s_.diag_type == DiagType::kNonUnit;
    return (i > j) == (s_.fill_mode == FillMode::kLower);
  }

  void poison_other_triangle(Tensor& tensor) const {
    for_each_index(std::array{tensor.batches, tensor.view.rows, tensor.view.rows},
                   [&](auto batch, auto i, auto j) {
                     if (!is_stored(i, j)) tensor.set(batch, i, j, {kNan, kNan});
                   });
  }

  Scalar square(int64_t batch, int64_t i, int64_t j) const {
    if (is_stored(i, j)) {
      const Scalar x = a_.get(batch, i, j, s_.transform_a);
      return i == j && is_hermitian_ ? x.real() : x;
    }
    if (s_.operation == kTrmm) return i == j ? 1 : 0;
    const Scalar mirrored = a_.get(batch, j, i, s_.transform_a);
    return is_hermitian_ ? std::conj(mirrored) : mirrored;
  }

  Trial completed(Trial trial, const auto& term) const {
    const bool is_triangle = is_rank_update(s_.operation);
    Tensor d = d_;
    for_each_index(std::array{problem_.batch_count, problem_.m, problem_.n},
                   [&](auto batch, auto i, auto j) {
                     if (is_triangle && !is_stored(i, j)) return;
                     Scalar x = 0;
                     for (int64_t k = 0; k < problem_.k; ++k) x += term(batch, i, j, k);
                     x *= problem_.alpha;
                     if (problem_.beta != 0.0) x += problem_.beta * c_.get(batch, i, j);
                     d.set(batch, i, j, is_triangle && is_hermitian_ && i == j ? x.real() : x);
                   });
    trial.b = b_.parts.encode();
    trial.c = c_.parts.encode();
    trial.d = d_.parts.encode();
    trial.expected = d.parts;
    return trial;
  }

  const Problem& problem_;
  std::mt19937& random_;
  const Signature& s_ = problem_.signature;
  bool is_hermitian_ = s_.blas_mode == BlasMode::kHermitian;
  Tensor a_{problem_, kA, random_};
  Tensor b_{problem_, kB, random_};
  Tensor c_{problem_, s_.c.element == NumericType::kVoid ? kD : kC, random_};
  Tensor d_{problem_, kD, random_};
};

Trial trial_for(const Problem& problem) {
  std::mt19937 random(1);
  const OperationKind operation = problem.signature.operation;
  if (is_convolution(operation)) return convolve(problem, random);
  MatrixProduct matrices(problem, random);
  if (operation == kSpgemm) return matrices.sparse();
  return is_rank_update(operation) ? matrices.rank_update() : matrices.by_square_matrix();
}

}  // namespace

::testing::AssertionResult matches_definition(Plan& plan, const Problem& problem, Device& device) {
  const Trial trial = trial_for(problem);
  std::vector<Memory> memories;
  const auto upload = [&](const Bytes& bytes) {
    void* memory = memories.emplace_back(device.allocate(std::ssize(bytes))).get();
    device.copy(memory, bytes.data(), std::ssize(bytes));
    return memory;
  };
  const Matrices data{upload(trial.a),
                      problem.signature.operation == kRankK ? nullptr : upload(trial.b),
                      problem.beta == 0.0 ? nullptr : upload(trial.c), upload(trial.d)};
  const Memory workspace = device.allocate(plan.workspace_bytes());
  const Arguments arguments{.operands = data,
                            .scalars = HostScalars{problem.alpha, problem.beta},
                            .workspace = workspace.get(),
                            .widened = upload(trial.widened),
                            .metadata = upload(trial.metadata)};
  plan.pack_inputs(arguments, device.stream());
  plan.launch(arguments, device.stream());

  Bytes result(trial.d.size());
  device.copy(result.data(), data.d, std::ssize(result));
  const Parts& expected = trial.expected;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (expected.decode(result, i) == expected.values[i]) continue;
    return ::testing::AssertionFailure()
           << signature_name(problem.signature) << " at " << problem.m << 'x' << problem.n << 'x'
           << problem.k << ": part " << i << " of D is " << expected.decode(result, i) << ", not "
           << expected.values[i];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace gemmprof::test
