// Random sparse products, convolutions and BLAS-3 products.
#pragma once

#include <random>

#include "gemmprof/problem.hpp"

namespace gemmprof::test {

/// With the size of the output that the rest implies.
constexpr ConvAxis axis(int input, int filter, int pad = 0, int stride = 1, int dilation = 1) {
  const int output = (input + 2 * pad - (filter - 1) * dilation - 1) / stride + 1;
  return {input, filter, output, pad, stride, dilation};
}

class OtherOperations {
 public:
  explicit OtherOperations(unsigned seed) : random_(seed) {}

  /// A valid one, of any operation but a GEMM.
  Signature signature() {
    using enum NumericType;
    const auto operations = enum_table(OperationKind{}).subspan(1);
    const OperationKind operation = operations[below(operations.size())].value;
    while (true) {
      Signature s = default_signature(
          one_of({kF16, kBF16, kBF16, kTF32, kF32, kF64, kE4M3, kS8, kU8, kCF32, kCF64}));
      s.operation = operation;
      if (operation != OperationKind::kSpgemm) s.a.layout = plain();
      s.b.layout = is_rank_update(operation) ? s.a.layout : plain();
      s.c.layout = s.d.layout = plain();
      if (operation == OperationKind::kTrmm) s.c.element = kVoid;
      if (is_convolution(operation)) {
        s.conv_kind = one_of({ConvKind::kFprop, ConvKind::kDgrad, ConvKind::kWgrad});
        s = make_problem(s, Convolution{}).signature;
      }
      if (why_invalid(s)) continue;
      maybe(s, [](Signature& t) { t.fill_mode = FillMode::kUpper; });
      maybe(s, [](Signature& t) { t.side_mode = SideMode::kRight; });
      maybe(s, [](Signature& t) { t.diag_type = DiagType::kUnit; });
      maybe(s, [](Signature& t) { t.blas_mode = BlasMode::kHermitian; });
      maybe(s, [](Signature& t) { t.math_op = MathOperation::kMultiplyAddFastTf32; });
      maybe(s, [](Signature& t) { t.transform_a = t.transform_b = ComplexTransform::kConjugate; });
      return s;
    }
  }

  /// A valid one. Its sizes are multiples of `step` up to about `largest`.
  Problem problem(const Signature& signature, int step, int largest) {
    const auto size = [&] { return step * (1 + below(std::max(1, largest / step))); };
    while (true) {
      Problem problem = is_convolution(signature.operation)
                            ? make_problem(signature, convolution(signature, step))
                            : make_problem(signature, size(), size(), size(), one_of({1, 1, 2}));
      problem.alpha = one_of<Scalar>({1, -2, {2, -1}});
      problem.beta = one_of<Scalar>({0, 0, -3, {1, 2}});
      if (!why_invalid(problem)) return problem;
    }
  }

 private:
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }

  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }

  Layout plain() { return one_of({Layout::kRow, Layout::kColumn}); }

  void maybe(Signature& signature, void (*change)(Signature&)) {
    Signature changed = signature;
    change(changed);
    if (below(2) == 0 && !why_invalid(changed)) signature = changed;
  }

  Convolution convolution(const Signature& signature, int step) {
    const bool has_depth = signature.operation == OperationKind::kConv3d;
    const auto any_axis = [&] {
      return axis(1 + below(has_depth ? 5 : 9), 1 + below(3), below(3), one_of({1, 1, 1, 2, 3}),
                  one_of({1, 1, 2}));
    };
    const int groups = one_of({1, 1, 1, 2});
    const auto channels = [&] { return groups * step * (1 + below(step < 16 ? 5 : 2)); };
    return {1 + below(3),
            channels(),
            channels(),
            groups,
            has_depth ? any_axis() : ConvAxis{},
            any_axis(),
            any_axis(),
            one_of({ConvMode::kCross, ConvMode::kConv})};
  }

  std::mt19937 random_;
};

}  // namespace gemmprof::test
