#include "naive_gemm.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "gemmprof/groups.hpp"
#include "naive_tensor.hpp"

namespace gemmprof::test {
namespace {

using enum NumericType;

/// The batches of the array kind are kept a whole number of 16-byte units apart.
Problem as_stored(Problem problem) {
  if (!is_array(problem.signature.kind)) return problem;
  GemmKind& kind = problem.signature.kind;
  kind = is_planar(kind) ? GemmKind::kPlanarComplex : GemmKind::kBatched;
  for (Strides* strides : {&problem.a, &problem.b, &problem.c, &problem.d})
    strides->batch = (strides->batch / 128 + 1) * 128;
  return problem;
}

/// A batch or an expert: its rows and its k in the matrices that it uses, and its columns.
struct Share {
  int64_t batch, first_row, end_row, first_k, end_k, n;
};

/// A grouped problem's routing lists its sizes.
std::vector<Share> shares_of(const Problem& problem) {
  std::vector<Share> shares;
  auto size = problem.routing.sizes.begin();
  const GroupedAlong along = problem.signature.grouped_along;
  for (int64_t i = 0, end = 0; i < std::max(problem.batch_count, problem.experts); ++i) {
    Share& share = shares.emplace_back(Share{i, 0, problem.m, 0, problem.k, problem.n});
    if (along == GroupedAlong::kMnk) {
      for (int64_t* own : {&share.end_row, &share.n, &share.end_k}) *own = *size++;
    } else if (along != GroupedAlong::kNone) {
      if (problem.signature.masked) end = 0;
      (along == GroupedAlong::kK ? share.first_k : share.first_row) = end;
      (along == GroupedAlong::kK ? share.end_k : share.end_row) = end += *size++;
    }
  }
  return shares;
}

/// One input's scales or zero points, each 1 or 2, in the layouts that the manual gives.
class BlockScales {
 public:
  BlockScales(const Problem& problem, Operand input, std::mt19937& random)
      : kind_(problem.signature.block_scale),
        is_square_(kind_ == BlockScale::kBlock128 && input == Operand::kB),
        type_(scale_type(kind_)),
        block_(scale_block_elements(kind_)),
        batches_(problem.signature.grouped_along == GroupedAlong::kK
                     ? problem.experts
                     : operand_tensor(problem, input).batches),
        lines_(input == Operand::kA ? matrix(problem, input).rows : problem.n) {
    if (problem.signature.scale_group && narrow_operand(problem.signature) == input) {
      type_ = widened(problem.signature).a.element;
      block_ = *problem.signature.scale_group;
      if (matrix(problem, input).strides.batch == 0) batches_ = 1;
    }
    if (is_square_) lines_ = (lines_ + 127) / 128;
    blocks_ = block_ == 0 ? 1 : (problem.k + block_ - 1) / block_;
    values_.resize(exists() ? batches_ * lines_ * blocks_ : 0);
    for (double& value : values_) value = random() % 2 == 0 ? 1 : 2;
  }

  bool exists() const { return type_ != kVoid; }

  double get(int64_t batch, int64_t line, int64_t k) const {
    if (!exists()) return 1;
    return at(batch % batches_, is_square_ ? line / 128 : line, block_ == 0 ? 0 : k / block_);
  }

  Bytes encode() const { return is_microscaled(kind_) ? encode_tiles() : encode_lines(); }

 private:
  double at(int64_t batch, int64_t line, int64_t block) const {
    return values_.at((batch * lines_ + line) * blocks_ + block);
  }

  Bytes encode_lines() const {
    Bytes bytes;
    Bytes one;
    for (int64_t batch = 0; batch < batches_; ++batch) {
      for (int64_t far = 0; far < (is_square_ ? lines_ : blocks_); ++far) {
        for (int64_t near = 0; near < (is_square_ ? blocks_ : lines_); ++near) {
          cast_from_double(one, type_, is_square_ ? at(batch, far, near) : at(batch, near, far));
          bytes.insert(bytes.end(), one.begin(), one.end());
        }
        bytes.resize((bytes.size() + 15) / 16 * 16);
      }
    }
    return bytes;
  }

  /// Writes the tiles out in order, so it needs no formula for an offset.
  Bytes encode_tiles() const {
    Bytes bytes;
    for (int64_t batch = 0; batch < batches_; ++batch) {
      for (int64_t line = 0; line < lines_; line += 128) {
        for (int64_t block = 0; block < blocks_; block += 4) append_tile(batch, line, block, bytes);
      }
    }
    return bytes;
  }

  void append_tile(int64_t batch, int64_t first_line, int64_t first_block, Bytes& bytes) const {
    for (int64_t lane = first_line; lane < first_line + 32; ++lane) {
      for (const int64_t line : {lane, lane + 32, lane + 64, lane + 96}) {
        for (int64_t block = first_block; block < first_block + 4; ++block) {
          Bytes one{0};
          if (line < lines_ && block < blocks_)
            cast_from_double(one, type_, get(batch, line, block * block_));
          bytes.push_back(one[0]);
        }
      }
    }
  }

  BlockScale kind_;
  bool is_square_;
  NumericType type_;
  int64_t block_, batches_, lines_, blocks_;
  std::vector<double> values_;
};

double activate(Activation activation, double x) {
  const auto sigmoid = [](double y) { return (1 + std::tanh(y / 2)) / 2; };
  switch (activation) {
    case Activation::kRelu:
      return x < 0 ? 0 : x;
    case Activation::kLeakyRelu:
      return x < 0 ? x / 100 : x;
    case Activation::kGelu:
    case Activation::kGeglu:
      return x * (1 + std::erf(x / std::sqrt(2))) / 2;
    case Activation::kGeluTanh:
    case Activation::kGegluTanh:
      return x * sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * std::pow(x, 3)));
    case Activation::kSilu:
    case Activation::kSwiglu:
      return x * sigmoid(x);
    case Activation::kSigmoid:
      return sigmoid(x);
    case Activation::kTanh:
      return 1 - 2 / (1 + std::exp(2 * x));
    case Activation::kHardswish:
      return x < -3 ? 0 : x * std::min(x / 6 + 0.5, 1.0);
    default:
      return x;
  }
}

class Experiment {
 public:
  Experiment(const Problem& problem, Device& device) : problem_(problem), device_(device) {}

  /// D's buffer after a launch.
  Bytes run(const Plan& plan, const std::vector<std::int32_t>& groups) {
    const Bytes initial_d = d_.parts.encode();
    const Matrices data{upload(a_.parts.encode()), upload(b_.parts.encode()),
                        problem_.beta == 0.0 ? nullptr : upload(c_.parts.encode()),
                        upload(initial_d)};
    const Memory workspace = device_.allocate(plan.workspace_bytes());
    Arguments arguments{data,
                        HostScalars{problem_.alpha, problem_.beta},
                        upload(bias_.encode()),
                        scale(problem_.scale_a),
                        scale(problem_.scale_b),
                        workspace.get()};
    if (scales_a_.exists()) arguments.block_scales_a = upload(scales_a_.encode());
    if (scales_b_.exists()) arguments.block_scales_b = upload(scales_b_.encode());
    if (signature_.zero_point) arguments.zero_points = upload(zeros_.encode());
    arguments.scale_d = scale(problem_.scale_d);
    if (!groups.empty())
      arguments.groups = static_cast<std::int32_t*>(upload(groups.data(), 4 * std::ssize(groups)));
    if (narrow_) arguments.widened = upload(widened_input().parts.encode());
    if (is_array(signature_.kind)) {
      arguments.operands = MatrixArrays{pointers(a_, data.a), pointers(b_, data.b),
                                        pointers(c_, data.c), pointers(d_, data.d)};
    }
    if (problem_.scalar_pointer_mode == ScalarPointerMode::kDevice) {
      arguments.scalars = DeviceScalars{upload(problem_.alpha, signature_.compute),
                                        upload(problem_.beta, signature_.compute)};
    }
    plan.launch(arguments, device_.stream());
    Bytes result(initial_d.size());
    device_.copy(result.data(), data.d, std::ssize(result));
    return result;
  }

  Parts expected() const {
    Tensor d = d_;
    for (const Share& share : shares_of(problem_)) {
      for (int64_t i = share.first_row; i < share.end_row; ++i) {
        for (int64_t j = 0; j < std::min(share.n, d.view.columns); ++j)
          d.set(share.batch, i, j, element(share, i, j));
      }
    }
    return d.parts;
  }

 private:
  /// `line` is A's row or B's column.
  Scalar factor(Operand input, int64_t batch, int64_t line, int64_t k) const {
    const bool is_a = input == Operand::kA;
    Scalar x = is_a ? a_.get(batch, line, k, signature_.transform_a)
                    : b_.get(batch, k, line, signature_.transform_b);
    if (signature_.zero_point && input == narrow_) x -= zeros_.get(batch, line, k);
    return x * (is_a ? scales_a_ : scales_b_).get(batch, line, k);
  }

  Tensor widened_input() {
    Problem wide = problem_;
    wide.signature = widened(signature_);
    const Operand input = narrow_.value_or(Operand::kB);
    Tensor tensor(wide, input, random_);
    for (int64_t batch = 0; batch < tensor.batches; ++batch) {
      for (int64_t i = 0; i < tensor.view.rows; ++i) {
        for (int64_t j = 0; j < tensor.view.columns; ++j) {
          tensor.set(
              batch, i, j,
              input == Operand::kA ? factor(input, batch, i, j) : factor(input, batch, j, i));
        }
      }
    }
    return tensor;
  }

  Scalar element(const Share& share, int64_t i, int64_t j) const {
    const Scalar x = before_activation(share, i, j);
    double y = activate(signature_.activation, x.real()) * problem_.scale_d;
    if (is_gated(signature_.activation))
      y *= before_activation(share, i, j + problem_.n / 2).real();
    return {y, x.imag()};
  }

  Scalar before_activation(const Share& share, int64_t i, int64_t j) const {
    const int64_t batch = share.batch;
    Scalar x = 0;
    for (int64_t k = share.first_k; k < share.end_k; ++k) {
      const Scalar a = factor(Operand::kA, batch, i, k);
      const Scalar b = factor(Operand::kB, batch, j, k);
      x += signature_.math_op == MathOperation::kXorPopc ? Scalar(a != b ? 1 : 0) : a * b;
    }
    x *= problem_.alpha * problem_.scale_a * problem_.scale_b;
    if (problem_.beta != 0.0) x += problem_.beta * c_.get(batch, i, j);
    if (!signature_.bias) return x;
    const int64_t expert = problem_.experts > 0 ? batch : 0;
    return x + bias_.values.at(runs_along_rows(signature_.d.layout) ? expert * problem_.n + j
                                                                    : expert * d_.view.rows + i);
  }

  void* upload(const void* data, int64_t bytes) {
    void* memory = memories_.emplace_back(device_.allocate(bytes)).get();
    device_.copy(memory, data, bytes);
    return memory;
  }

  void* upload(const Bytes& bytes) { return upload(bytes.data(), std::ssize(bytes)); }

  void* upload(Scalar value, NumericType type) {
    Bytes bytes;
    cast_from_scalar(bytes, type, value);
    return upload(bytes);
  }

  const float* scale(double value) {
    return value == 1 ? nullptr : static_cast<float*>(upload(value, kF32));
  }

  void* const* pointers(const Tensor& tensor, const void* first) {
    if (first == nullptr) return nullptr;
    const int64_t stride_bytes =
        tensor.view.strides.batch * tensor.step * sizeof_bits(tensor.parts.type) / 8;
    std::vector<const char*> array(problem_.batch_count);
    for (int64_t i = 0; i < problem_.batch_count; ++i)
      array[i] = static_cast<const char*>(first) + i * stride_bytes;
    return static_cast<void* const*>(upload(static_cast<const void*>(array.data()),
                                            problem_.batch_count * int64_t{sizeof(void*)}));
  }

  const Problem& problem_;
  const Signature& signature_ = problem_.signature;
  Device& device_;
  std::mt19937 random_{1};
  Tensor a_{as_stored(problem_), Operand::kA, random_};
  Tensor b_{as_stored(problem_), Operand::kB, random_};
  Tensor c_{as_stored(problem_), Operand::kC, random_};
  Tensor d_{as_stored(problem_), Operand::kD, random_};
  Parts bias_{bias_type(signature_),
              std::max(d_.view.rows, problem_.n) * std::max<int64_t>(problem_.experts, 1), random_};
  std::optional<Operand> narrow_ = narrow_operand(signature_);
  BlockScales scales_a_{problem_, Operand::kA, random_};
  BlockScales scales_b_{problem_, Operand::kB, random_};
  BlockScales zeros_{problem_, narrow_.value_or(Operand::kB), random_};
  std::vector<Memory> memories_;
};

}  // namespace

::testing::AssertionResult matches_naive_gemm(const Operation& operation, const Problem& problem,
                                              Device& device, double tolerance) {
  const std::string& name = operation.description().name;
  if (const Objection why = operation.why_unsupported(problem))
    return ::testing::AssertionFailure() << name << ": " << why->reason;
  return matches_naive_gemm(*operation.configure(problem), problem, group_array(problem), device,
                            tolerance)
         << " (" << name << ')';
}

::testing::AssertionResult matches_naive_gemm(const Plan& plan, const Problem& problem,
                                              const std::vector<std::int32_t>& groups,
                                              Device& device, double tolerance) {
  Experiment experiment(problem, device);
  const Bytes result = experiment.run(plan, groups);
  const Parts expected = experiment.expected();

  const Activation activation = problem.signature.activation;
  if (activation == Activation::kIdentity || activation == Activation::kRelu) tolerance = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const double got = expected.decode(result, i);
    const double wanted = expected.values[i];
    if (std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted))) continue;
    return ::testing::AssertionFailure()
           << plan.summary() << " at " << problem.m << 'x' << problem.n << 'x' << problem.k
           << ", ldd " << problem.d.leading << ": part " << i << " of D is " << got << ", not "
           << wanted;
  }
  return ::testing::AssertionSuccess();
}

Problem padded(Problem problem, int64_t gap) {
  const auto pad = [&](Operand operand) {
    Strides strides =
        packed_strides(problem, operand, packed_strides(problem, operand).leading + gap);
    if (is_planar(problem.signature.kind)) strides.imaginary += gap;
    strides.batch += 2 * gap;
    return strides;
  };
  problem.a = pad(Operand::kA);
  problem.b = pad(Operand::kB);
  problem.c = pad(Operand::kC);
  problem.d = pad(Operand::kD);
  return problem;
}

}  // namespace gemmprof::test
