// What an exported file says of itself.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include <fmt/ranges.h>

#include "catalog/geometry.hpp"
#include "catalog/launch_plan.hpp"
#include "export/contents.hpp"
#include "gemmprof/families.hpp"
#include "gemmprof/fields.hpp"
#include "host/suitability.hpp"
#include "launch/source_text.hpp"

namespace gemmprof {
namespace {

/// Control characters would end the comment that the word stands in.
std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  std::string text = word.starts_with('-') ? "./" : "";
  for (const unsigned char letter : word) {
    text += letter == '\''
                ? R"('\'')"
                : std::string(1, std::iscntrl(letter) != 0 ? '_' : static_cast<char>(letter));
  }
  return std::ranges::all_of(word, is_plain) ? text : "'" + text + "'";
}

std::string formula(const Signature& signature) {
  const auto input = [&](Operand operand, ComplexTransform transform) {
    std::string text(to_string(operand));
    const bool is_narrow = narrow_operand(signature) == operand;
    if (is_narrow && signature.zero_point) text = fmt::format("({} - zero points)", text);
    if (signature.block_scale != BlockScale::kNone || (is_narrow && signature.scale_group))
      text = fmt::format("({} times its scales)", text);
    return transform == ComplexTransform::kNone ? text : fmt::format("conj({})", text);
  };
  const std::string sum = fmt::format(
      "alpha * {}{} * {}{}{}", takes_tensor_scales(signature) ? "scale_a * scale_b * " : "",
      input(Operand::kA, signature.transform_a), input(Operand::kB, signature.transform_b),
      signature.c.element == NumericType::kVoid || is_gated(signature.activation) ? ""
                                                                                  : " + beta * C",
      signature.bias ? " + bias" : "");
  const std::string start = takes_output_scale(signature) ? "D = scale_d * " : "D = ";
  if (signature.activation == Activation::kIdentity && !takes_output_scale(signature))
    return start + sum;
  const bool is_named = signature.activation != Activation::kIdentity;
  return fmt::format("{}{}({})", start, is_named ? to_string(signature.activation) : "", sum);
}

std::string describe_scales(const Signature& signature) {
  std::string text;
  for (const ProblemTensor& tensor : tensors({.signature = signature})) {
    const std::string_view name = name_of(tensor.role).phrase;
    if (tensor.storage == Storage::kPacked) {
      text += fmt::format(
          "//   {} is packed: each whole 16 bytes along k hold their elements in the order {}...\n",
          name, sizeof_bits(tensor.matrix.type.element) == 4 ? "0 8 16 24 1 9" : "0 8 1 9 2 10");
    } else if (tensor.storage == Storage::kScaleTiles) {
      text +=
          fmt::format("//   {} lies in tiles of 128 rows by 4 scales, as cuBLAS takes it.\n", name);
    } else if (tensor.content == Content::kScales || tensor.content == Content::kZeroPoints) {
      const bool is_of_a =
          tensor.role == block_scales_of(Role::kA) || narrow_operand(signature) == Operand::kA;
      const std::string blocks =
          tensor.block_depth == kMaxExtent ? "1" : fmt::format("k / {}", tensor.block_depth);
      const std::string shape = tensor.block_rows > 1
                                    ? fmt::format("n / {}, {}", tensor.block_rows, blocks)
                                    : fmt::format("{}, {}", blocks, is_of_a ? 'm' : 'n');
      text += fmt::format("//   {} is {} [{}], rounded up, in rows that start on 16 bytes.\n", name,
                          to_string(tensor.matrix.type.element), shape);
    }
  }
  return text;
}

std::string describe_groups(const Signature& signature) {
  const char* groups = "";
  switch (signature.grouped_along) {
    case GroupedAlong::kNone:
      return {};
    case GroupedAlong::kM:
      groups = signature.masked ? "count of rows. Each has a batch of every operand, with m rows"
                                : "end row in A, C and D. Each has a batch of B and of its scales";
      break;
    case GroupedAlong::kK:
      groups = "end along the k of A and B. Each has a batch of C, of D and of any scales";
      break;
    case GroupedAlong::kMnk:
      groups = "m, n and k, aligned as the problem's are. Each has a batch of every operand";
      break;
  }
  return fmt::format(
      "//   Set problem.experts. On the GPU, arguments.groups holds each one's\n//   {}.{}\n",
      groups, signature.bias ? " Each has a bias." : "");
}

std::string describe_operation(const Signature& signature) {
  const char* text = "";
  switch (signature.operation) {
    case OperationKind::kGemm:
      return {};
    case OperationKind::kSpgemm:
      text =
          "A holds m x k / 2 values. Each nibble of arguments.metadata has the two places that "
          "are\n"
          "//   kept of four, the first in its low bits; tf32 counts as two places. It lies as\n"
          "//   [words of 16 nibbles along k][m, rounded up to 2][16], with 4 past the end of k";
      break;
    case OperationKind::kConv2d:
    case OperationKind::kConv3d:
      text = signature.conv_kind == ConvKind::kFprop
                 ? "A is the activation, B the filter and D the output"
             : signature.conv_kind == ConvKind::kDgrad
                 ? "A is the output, B the filter and D the activation"
                 : "A is the output, B the activation and D the filter";
      break;
    case OperationKind::kRankK:
      text = "B is the transpose of A, and is not given. m is n, and C and D are one triangle";
      break;
    case OperationKind::kRank2K:
      text =
          "The product is A * B^T + B * A^T, where both are n x k. m is n, and C and D are one "
          "triangle";
      break;
    case OperationKind::kTrmm:
    case OperationKind::kSymm:
      text = signature.side_mode == SideMode::kLeft
                 ? "A is one triangle, and k is m"
                 : "The product is B * A, where B is m x n. A is one triangle, and k is n";
      break;
  }
  return fmt::format("//   {}.{}\n", text,
                     is_convolution(signature.operation) ? " Set problem.convolution." : "");
}

std::string describe(const Signature& signature) {
  std::string text = fmt::format("// {}\n//   {}\n//   {}\n", signature_name(signature),
                                 formula(signature), signature_flags(signature));
  if (signature.bias)
    text += fmt::format("//   The bias is {}.\n", to_string(bias_type(signature)));
  if (is_gated(signature.activation))
    text += "//   B's columns are the gates and then the values, so D has n / 2 columns.\n";
  return text + describe_operation(signature) + describe_groups(signature) +
         describe_scales(signature);
}

std::string describe_windows(const Problem& problem) {
  const Convolution& conv = problem.convolution;
  const bool has_depth = problem.signature.operation == OperationKind::kConv3d;
  const auto sizes = [&](std::int64_t ConvAxis::*size) {
    return (has_depth ? fmt::format("{}x", conv.d.*size) : "") +
           fmt::format("{}x{}", conv.h.*size, conv.w.*size);
  };
  return fmt::format(", image {}, filter {}, stride {}, pad {}, dilation {}{}",
                     sizes(&ConvAxis::input), sizes(&ConvAxis::filter), sizes(&ConvAxis::stride),
                     sizes(&ConvAxis::pad), sizes(&ConvAxis::dilation),
                     conv.mode == ConvMode::kConv ? ", mirrored" : "");
}

std::string describe(const ExportRoute& route) {
  const Problem& problem = *route.problem;
  std::string text =
      fmt::format("//   {}{} x {} x {}", route.first_m ? fmt::format("{} to ", *route.first_m) : "",
                  sizes_of(problem).m, problem.n, problem.k);
  if (problem.experts > 0) text += fmt::format(", {} experts", problem.experts);
  if (problem.batch_count > 1) text += fmt::format(", batch {}", problem.batch_count);
  for (const Operand operand : {Operand::kA, Operand::kB, Operand::kD}) {
    const std::int64_t leading = matrix(problem, operand).strides.leading;
    if (leading == packed_strides(problem, operand).leading) continue;
    text += fmt::format(", ld{} {}", "abcd"[static_cast<int>(operand)], leading);
  }
  if (is_convolution(problem.signature.operation)) text += describe_windows(problem);
  if (problem.beta != 0.0) text += ", with C";
  text += ": " + (route.kernel ? tuning_name(*route.kernel) : "none");
  return route.note.empty() ? text + "\n" : fmt::format("{} ({})\n", text, harmless(route.note));
}

std::string alignment_rule(const host::KernelSpec& spec, const host::OperandSpec& operand) {
  if (operand.bits == 0 || host::needed_alignment(spec, operand) == 1) return {};
  const bool is_input = operand.role == Role::kA || operand.role == Role::kB;
  const char extent = is_input                                    ? (operand.along_rows         ? 'k'
                                                                     : operand.role == Role::kA ? 'm'
                                                                                                : 'n')
                      : operand.along_rows == spec.swaps_operands ? 'm'
                                                                  : 'n';
  const bool is_halved = !is_input && extent == 'n' && spec.halves() > 1;
  return fmt::format("//   - {}'s strides{} are multiples of {}\n", name_of(operand.role).word,
                     host::takes_any_length(spec, operand)
                         ? ""
                         : fmt::format(" and {}{}", extent, is_halved ? " / 2" : ""),
                     host::needed_alignment(spec, operand));
}

std::string constraints(const KernelConfig& config) {
  const host::KernelSpec spec = kernel_spec(config);
  std::string text =
      fmt::format("// {}\n//   - the GPU is {}\n", kernel_name(config), capabilities_text(config));
  for (const auto& operand : {spec.swaps_operands ? spec.b : spec.a,
                              spec.swaps_operands ? spec.a : spec.b, spec.c, spec.d}) {
    text += alignment_rule(spec, operand);
  }
  if (const int slices = std::max(spec.slices, spec.cluster.k); slices > 1) {
    text +=
        fmt::format("//   - k is over {}, to make {} slices\n", (slices - 1) * spec.tile.k, slices);
  }
  if (spec.uses_tma() && (spec.a.is_read_as(kernel::Reading::kPatches) ||
                          spec.b.is_read_as(kernel::Reading::kPatches)))
    text += fmt::format(
        "//   - a group's channels are a multiple of 128 bytes; filter and padding span under 16 "
        "pixels\n//   - {}\n",
        spec.by_phases
            ? "there is one group, at most 32 taps, and strides whose product is at most 9"
        : spec.conv_kind == ConvKind::kDgrad ? "the strides are 1"
                                             : "the strides are at most 8");
  if (spec.uses_tma() && spec.a.wide_bits == 4) text += "//   - k is even\n";
  if (spec.halves() > 1)
    text += fmt::format("//   - n is a multiple of {}\n", 2 * host::gate_granule(spec));
  if (spec.split == kernel::Split::kStreamK) {
    text +=
        fmt::format("//   - k is at most {}\n", std::int64_t{host::kMaxStreamKTiles} * spec.tile.k);
  }
  if (spec.split != kernel::Split::kNone || spec.a.repacked || spec.b.repacked) {
    text += "//   - there is a workspace\n";
  }
  if (!caveat(config).empty()) text += fmt::format("//   Beware: {}.\n", caveat(config));
  return text;
}

/// The problem in the example of use.
std::string sample_problem(const Contents& contents) {
  std::string text = fmt::format("//   {}::Problem problem{{m, n, k}};\n", contents.name_space);
  if (is_convolution(contents.signatures.front().operation)) {
    text = fmt::format(
        "//   {}::Problem problem;\n//   problem.convolution = {{n, c, k, groups, {{}}, {{h, r, p, "
        "pad_h}}, {{w, s, q, pad_w}}}};\n",
        contents.name_space);
  }
  if (is_grouped(contents.signatures.front())) text += "//   problem.experts = experts;\n";
  if (contents.signatures.size() == 1) return text;
  return fmt::format("{}//   problem.signature = \"{}\";\n", text,
                     signature_name(contents.signatures.front()));
}

std::string describe_plan(const Contents& contents) {
  if (contents.products.empty()) return {};
  std::string text = fmt::format(R"(// THE PLAN, for which C includes this file too
//
//   struct {0}_arguments arguments = {{.a = x, .b = weights, .d = y}};
//   arguments.workspace_bytes = {0}_workspace_bytes(product, m);
//   cudaMalloc(&arguments.workspace, arguments.workspace_bytes);
//   const char* why = {0}_launch(product, m, &arguments, stream);
//
)",
                                 contents.name_space);
  for (const TunedProduct& product : contents.products) {
    const Problem& problem = product.problem;
    text += fmt::format("// Product {} is {}: m x {} x {}, {}, alpha {}, beta {}\n",
                        &product - contents.products.data(), harmless(product.name), problem.n,
                        problem.k, signature_name(unbatched(problem.signature)),
                        find_field("alpha")->show(problem), find_field("beta")->show(problem));
  }
  return text + "//\n";
}

/// Winners take only their own sizes, so the command that profiles them must name one.
std::string sample_sizes(const Contents& contents) {
  for (const ExportRoute& route : contents.routes) {
    if (!route.kernel || !route.problem) continue;
    const Problem& problem = *route.problem;
    if (is_convolution(problem.signature.operation))
      return fmt::format(" {}", fmt::join(problem_arguments(problem), " "));
    std::string text = fmt::format(" --mnk={}x{}x{}", problem.m, problem.n, problem.k);
    for (const auto& [flag, count] : {std::pair{"batch_count", problem.batch_count},
                                      {"experts", problem.experts},
                                      {"slot_rows", problem.slot_rows}}) {
      if (count > 1) text += fmt::format(" --{}={}", flag, count);
    }
    return text;
  }
  return "";
}

}  // namespace

std::string harmless(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result,
      [](char letter) {
        return letter < ' ' || letter > '~' || letter == '"' || letter == '\\' || letter == '?';
      },
      '_');
  return result;
}

std::string signature_flags(const Signature& signature) {
  // The first release's flags keep their places.
  static const FieldList fields = fields_starting_with(
      "A B C D accum compute gemm_kind transform_a transform_b math_op activation block_scale");
  std::string text;
  for (const ProblemField* field : fields) {
    const ValueKind kind = field->access.kind;
    const bool is_type = kind == ValueKind::kTensor || kind == ValueKind::kType;
    const std::string value = field->show({.signature = signature});
    if (!is_type && (!field->is_of_signature() || value == field->show({}))) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", field->name, value);
  }
  return text;
}

std::string preface(const Contents& contents) {
  const std::string target = compile_target(contents.architecture);
  std::string text = fmt::format(
      R"(// Exported by gemmprof {7} for {0}. It needs only the CUDA runtime. Compile it with
//
//   nvcc -std=c++17 -O3 -gencode arch=compute_{1},code={0} -c {2}
//
// and call it from C++17 like this, where A is m x k, B is k x n, and C and D are m x n:
//
//   #define GEMMPROF_DECLARATIONS_ONLY  // Or leave this out in a .cu file, and link nothing.
//   #include "{3}"
//
{4}//   {5}::Arguments arguments{{a, b, c, d, alpha, beta}};
{8}//   arguments.workspace_bytes = {5}::workspace_bytes(problem);
//   cudaMalloc(&arguments.workspace, arguments.workspace_bytes);
//   if (auto why = {5}::launch(problem, arguments, stream)) puts(why->c_str());
//
// `dispatch` says which kernel would run or why none can, and `Plan` sets a problem up once for
// many launches. To profile this file: gemmprof --plugin={2}{6}
//
// The declarations come first, and are all that a caller needs. Then come the device code and the
// host code, in sections marked "// ----". Each kernel's own is near the end, under its name.
//
{9}// WHAT IT COMPUTES
)",
      target, target.substr(3), shell_word(contents.file_name), harmless(contents.file_name),
      sample_problem(contents), contents.name_space, sample_sizes(contents), GEMMPROF_VERSION,
      is_grouped(contents.signatures.front()) ? "//   arguments.groups = groups;\n" : "",
      describe_plan(contents));
  for (const Signature& signature : contents.signatures) {
    text += "//\n" + describe(signature);
    for (const ExportRoute& route : contents.routes) {
      if (route.problem && signature_of(route) == signature) text += describe(route);
    }
  }
  text += fmt::format(
      "//\n// CONSTRAINTS, which `launch` checks\n//\n"
      "// Matrices start on 16 bytes, and strides count elements.\n"
      "// m, n and k are at most {}, and make at most 2^30 tiles.\n",
      host::kMaxSize);
  for (const KernelConfig& config : contents.kernels) text += "//\n" + constraints(config);
  return text;
}

}  // namespace gemmprof
