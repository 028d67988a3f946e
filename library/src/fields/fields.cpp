#include "gemmprof/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gemmprof/families.hpp"

namespace gemmprof {

namespace {

const ProblemField* find_among(std::string_view name, bool conv_sizes) {
  std::string word(name);
  std::ranges::replace(word, ' ', '_');
  for (const ProblemField& field : problem_fields()) {
    if (field.is_conv_size() != conv_sizes) continue;
    if (is_spelled_as(word, field.name) || is_spelled_as(word, field.aliases)) return &field;
  }
  return nullptr;
}

/// Leaves out each argument that the others imply.
void drop_implied(const Problem& problem, std::vector<std::string>& arguments) {
  const auto fields = problem_fields();
  for (std::string& candidate : arguments) {
    if (candidate.empty()) continue;
    ProblemSpec spec;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!arguments[i].empty() && &arguments[i] != &candidate)
        fields[i].access.parse(fields[i].show(problem))(spec);
    }
    if (resolve(spec) == problem) candidate.clear();
  }
}

}  // namespace

const ProblemField* find_field(std::string_view name) { return find_among(name, false); }

const ProblemField* find_conv_size(std::string_view name) {
  return name == "C" || name == "D" ? nullptr : find_among(name, true);
}

FieldList fields_starting_with(std::string_view names) {
  FieldList fields;
  for (const std::string_view name : parsing::split(names, ' ')) fields.push_back(find_field(name));
  for (const ProblemField& field : problem_fields()) {
    if (std::ranges::count(fields, &field) == 0) fields.push_back(&field);
  }
  return fields;
}

const FieldList& report_fields() {
  // The first release's columns keep their places.
  static const FieldList fields = fields_starting_with(
      "m n k batch_count A B C D accum compute alpha beta lda ldb ldc ldd batch_stride_a "
      "batch_stride_b batch_stride_c batch_stride_d imag_stride_a imag_stride_b imag_stride_c "
      "imag_stride_d gemm_kind transform_a transform_b math_op fast_accum block_scale scale_a "
      "scale_b activation bias scalar_pointer_mode");
  return fields;
}

bool has_field(const Problem& problem, const ProblemField& field) {
  const auto is_its_family = [&](const ProductFamily& family) {
    return family.name == field.family && family.includes(problem.signature);
  };
  if (field.family.empty() || std::ranges::any_of(product_families(), is_its_family)) return true;
  return field.access.get(problem) != field.access.get(with_defaults(problem));
}

std::vector<std::string> problem_arguments(const Problem& problem) {
  const auto fields = problem_fields();
  std::vector<std::string> arguments(fields.size());
  ProblemSpec spec;
  Problem implied = resolve(spec);
  // One flag moves the defaults of others, so go round until none is missing.
  for (bool added = true; added;) {
    added = false;
    for (std::size_t i = 0; i < fields.size() && implied != problem; ++i) {
      if (!arguments[i].empty()) continue;
      const std::string text = fields[i].show(problem);
      // An output of 0 is no flag's value: it comes from a filter that does not fit.
      if (text == fields[i].show(implied) ||
          (fields[i].is_conv_size() && text == "0" && fields[i].access.bounds.low > 0))
        continue;
      arguments[i] = fmt::format("--{}={}", fields[i].name, text);
      fields[i].access.parse(text)(spec);
      implied = resolve(spec);
      added = true;
    }
  }
  if (problem.signature.operation != OperationKind::kGemm) drop_implied(problem, arguments);
  std::erase(arguments, "");
  return arguments;
}

void fill_options(SignatureSpec& spec, const Signature& source) {
  for (const ProblemField& field : problem_fields()) {
    const ValueKind kind = field.access.kind;
    const bool is_type = kind == ValueKind::kType || kind == ValueKind::kTensor;
    if (field.is_of_signature() && !is_type) field.access.fill(spec, source);
  }
}

SignatureSpec filled_from(SignatureSpec spec, const Signature& source) {
  for (const ProblemField& field : problem_fields()) {
    if (field.is_of_signature()) field.access.fill(spec, source);
  }
  return spec;
}

bool matches(const SignatureSpec& spec, const Signature& signature) {
  return resolve(filled_from(spec, signature)) == signature;
}

}  // namespace gemmprof
