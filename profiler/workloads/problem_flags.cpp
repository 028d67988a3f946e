#include "workloads/problem_flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/spelling.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

template <class Value>
Choice<Value> parse_choice(std::string_view text) {
  if (text == "*") return {.any = true};
  return {.value = parse_enum<Value>(text)};
}

TensorSpec parse_tensor(std::string_view text) {
  const auto parts = split(text, ':');
  if (parts.size() > 2) throw UsageError(quote(text) + " is not of the form type[:layout]");
  if (parts.size() == 1 && from_string<Layout>(text) && !from_string<NumericType>(text)) {
    throw UsageError(
        fmt::format("{} is a layout; put a type first, as in f16:{}", quote(text), text));
  }
  TensorSpec tensor{.element = parse_choice<NumericType>(parts[0])};
  if (parts.size() == 2) tensor.layout = parse_choice<Layout>(parts[1]);
  return tensor;
}

template <class List, class Store>
Axis make_axis(const List& values, Store store) {
  return {static_cast<std::int64_t>(values.size()),
          [values, store](std::int64_t index, ProblemSpec& spec) { store(spec, values[index]); }};
}

template <class Value>
std::string show_value(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return fmt::to_string(value);
  } else if constexpr (std::is_same_v<Value, Scalar>) {
    return format_scalar(value);
  } else {
    return std::string(to_string(value));
  }
}

ProblemField extent(std::int64_t ProblemSpec::*to, std::int64_t Problem::*from,
                    std::int64_t least = 0) {
  return {ValueKind::kInteger,
          [=](std::string_view text) {
            return make_axis(IntegerList(text, {least, kMaxExtent}),
                             [=](ProblemSpec& spec, std::int64_t value) { spec.*to = value; });
          },
          [=](const Problem& problem) { return show_value(problem.*from); }};
}

struct StrideKind {
  std::optional<std::int64_t> StridesSpec::*to;
  std::int64_t Strides::*from;
};

constexpr StrideKind kLeading{&StridesSpec::leading, &Strides::leading};
constexpr StrideKind kBatch{&StridesSpec::batch, &Strides::batch};
constexpr StrideKind kImaginary{&StridesSpec::imaginary, &Strides::imaginary};

ProblemField stride(StridesSpec ProblemSpec::*to, Strides Problem::*from, StrideKind kind) {
  const auto store = [=](ProblemSpec& spec, std::int64_t value) { spec.*to.*kind.to = value; };
  return {ValueKind::kInteger,
          [=](std::string_view text) {
            return make_axis(IntegerList(text, {0, kMaxStride}), store);
          },
          [=](const Problem& problem) { return show_value(problem.*from.*kind.from); }};
}

template <class Value>
ProblemField problem_field(ValueKind kind, Value (*parse)(std::string_view), Value ProblemSpec::*to,
                           Value Problem::*from) {
  const auto store = [=](ProblemSpec& spec, Value value) { spec.*to = value; };
  return {kind, [=](std::string_view text) { return make_axis(parse_list(text, parse), store); },
          [=](const Problem& problem) { return show_value(problem.*from); }};
}

template <class Parsed, class To, class From>
ProblemField signature_field(ValueKind kind, Parsed (*parse)(std::string_view),
                             To SignatureSpec::*to, From Signature::*from) {
  const auto store = [=](ProblemSpec& spec, Parsed value) { spec.signature.*to = value; };
  return {kind, [=](std::string_view text) { return make_axis(parse_list(text, parse), store); },
          [=](const Problem& problem) { return show_value(problem.signature.*from); }};
}

ProblemField tensor(TensorSpec SignatureSpec::*to, TensorType Signature::*from) {
  return signature_field(ValueKind::kTensor, parse_tensor, to, from);
}

ProblemField type(Choice<NumericType> SignatureSpec::*to, NumericType Signature::*from) {
  return signature_field(ValueKind::kType, parse_choice<NumericType>, to, from);
}

template <NamedEnum Enum>
ProblemField named(std::optional<Enum> SignatureSpec::*to, Enum Signature::*from) {
  return signature_field(ValueKind::kName, parse_enum<Enum>, to, from);
}

ProblemField boolean(std::optional<bool> SignatureSpec::*to, bool Signature::*from) {
  return signature_field(ValueKind::kBoolean, parse_bool, to, from);
}

std::vector<ProblemFlag> make_table() {
  using Spec = ProblemSpec;
  using Types = SignatureSpec;
  constexpr ValueKind kNumber = ValueKind::kNumber;
  return {
      {"m", "", "Rows of A and D [1024]", extent(&Spec::m, &Problem::m)},
      {"n", "", "Columns of B and D [1024]", extent(&Spec::n, &Problem::n)},
      {"k", "", "Columns of A and rows of B [1024]", extent(&Spec::k, &Problem::k)},
      {"batch_count", "batch batch_size", "Products in one call [1]",
       extent(&Spec::batch_count, &Problem::batch_count, 1)},
      {"A", "", "Type and layout of A; * for any [f16:row]", tensor(&Types::a, &Signature::a)},
      {"B", "", "The same for B [A's type, column]", tensor(&Types::b, &Signature::b)},
      {"D", "", "The same for the output [as C, else by A's type, column]",
       tensor(&Types::d, &Signature::d)},
      {"C", "", "The same for C, which may be void [as D]", tensor(&Types::c, &Signature::c)},
      {"accum", "accumulator_type", "Type of the accumulator [by A's type]",
       type(&Types::accum, &Signature::accum)},
      {"alpha", "", "Scales the product; may be complex, as 1+2i [1]",
       problem_field(kNumber, parse_complex, &Spec::alpha, &Problem::alpha)},
      {"beta", "", "Scales C [0]",
       problem_field(kNumber, parse_complex, &Spec::beta, &Problem::beta)},
      {"compute", "", "Type that the epilogue works in [by the accumulator's]",
       type(&Types::compute, &Signature::compute)},
      {"gemm_kind", "", list_values<GemmKind>(), named(&Types::kind, &Signature::kind)},
      {"transform_a", "", "For complex A: " + list_values<ComplexTransform>(),
       named(&Types::transform_a, &Signature::transform_a)},
      {"transform_b", "", "For complex B: " + list_values<ComplexTransform>(),
       named(&Types::transform_b, &Signature::transform_b)},
      {"math_op", "", list_values<MathOperation>(), named(&Types::math_op, &Signature::math_op)},
      {"fast_accum", "", "Keep fp8 sums in the tensor cores, with fewer bits [false]",
       boolean(&Types::fast_accum, &Signature::fast_accum)},
      {"block_scale", "", "Scales for blocks of A and B along k: " + list_values<BlockScale>(),
       named(&Types::block_scale, &Signature::block_scale)},
      {"scale_a", "", "Per-tensor scale of an fp8 or fp4 A [1]",
       problem_field(kNumber, parse_real, &Spec::scale_a, &Problem::scale_a)},
      {"scale_b", "", "Per-tensor scale of an fp8 or fp4 B [1]",
       problem_field(kNumber, parse_real, &Spec::scale_b, &Problem::scale_b)},
      {"activation", "", list_values<Activation>(),
       named(&Types::activation, &Signature::activation)},
      {"bias", "", "Add a vector along D's contiguous dimension [false]",
       boolean(&Types::bias, &Signature::bias)},
      {"scalar_pointer_mode", "", "Where alpha and beta lie: " + list_values<ScalarPointerMode>(),
       problem_field(ValueKind::kName, parse_enum<ScalarPointerMode>, &Spec::scalar_pointer_mode,
                     &Problem::scalar_pointer_mode)},
      {"lda", "", "Leading dimension of A, in elements [packed]",
       stride(&Spec::a, &Problem::a, kLeading)},
      {"ldb", "", "The same for B", stride(&Spec::b, &Problem::b, kLeading)},
      {"ldd", "", "The same for D", stride(&Spec::d, &Problem::d, kLeading)},
      {"ldc", "", "The same for C", stride(&Spec::c, &Problem::c, kLeading)},
      {"imag_stride_a", "", "From planar A's real plane to its imaginary one [packed]",
       stride(&Spec::a, &Problem::a, kImaginary)},
      {"imag_stride_b", "", "The same for B", stride(&Spec::b, &Problem::b, kImaginary)},
      {"imag_stride_d", "", "The same for D", stride(&Spec::d, &Problem::d, kImaginary)},
      {"imag_stride_c", "", "The same for C", stride(&Spec::c, &Problem::c, kImaginary)},
      {"batch_stride_a", "", "From one batch of A to the next; 0 shares it [packed]",
       stride(&Spec::a, &Problem::a, kBatch)},
      {"batch_stride_b", "", "The same for B", stride(&Spec::b, &Problem::b, kBatch)},
      {"batch_stride_d", "", "The same for D", stride(&Spec::d, &Problem::d, kBatch)},
      {"batch_stride_c", "", "The same for C", stride(&Spec::c, &Problem::c, kBatch)},
  };
}

}  // namespace

std::span<const ProblemFlag> problem_flags() {
  static const std::vector<ProblemFlag> table = make_table();
  return table;
}

const ProblemFlag* find_problem_flag(std::string_view name) {
  const std::string folded = fold(name);
  for (const ProblemFlag& flag : problem_flags()) {
    if (is_spelled_as(folded, flag.name) || is_spelled_as(folded, flag.aliases)) return &flag;
  }
  return nullptr;
}

std::vector<std::string> problem_arguments(const Problem& problem) {
  const auto flags = problem_flags();
  std::vector<std::string> arguments(flags.size());
  ProblemSpec spec;
  Problem implied = resolve(spec);
  // One flag moves the defaults of others, so go round until none is missing.
  for (bool added = true; added;) {
    added = false;
    for (std::size_t i = 0; i < flags.size() && implied != problem; ++i) {
      const ProblemField& field = flags[i].field;
      const std::string text = field.show(problem);
      if (!arguments[i].empty() || text == field.show(implied)) continue;
      arguments[i] = fmt::format("--{}={}", flags[i].name, text);
      field.parse(text).apply(0, spec);
      implied = resolve(spec);
      added = true;
    }
  }
  std::erase(arguments, "");
  return arguments;
}

}  // namespace gemmprof::profiler
