// The table of a problem's attributes. Flags, the columns of lists and reports, a problem's
// identity, the rerun command and the optional words of a kernel's name all come from it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gemmprof/field_value.hpp"
#include "gemmprof/parsing.hpp"
#include "gemmprof/problem_spec.hpp"

namespace gemmprof {

/// The largest leading dimension or stride, in elements.
inline constexpr std::int64_t kMaxStride = std::int64_t{1} << 56;

enum class ValueKind { kInteger, kNumber, kBoolean, kType, kTensor, kName };

/// Gives a field the value that was parsed.
using FieldSetter = std::function<void(ProblemSpec& spec)>;

/// What the value of an option adds to a kernel's name.
struct NameWord {
  std::string_view text;
  std::function<bool(const Signature& signature)> applies;
  std::function<void(Signature& signature)> apply;
  std::optional<int> Signature::*number = nullptr;  // Follows the text, if there is one.
};

/// How a field is read and written. The defaults are those of `resolve`.
struct FieldAccess {
  ValueKind kind = ValueKind::kName;
  /// Takes one value. Throws UsageError.
  std::function<FieldSetter(std::string_view text)> parse;
  std::function<FieldValue(const Problem& problem)> get;
  /// The way back from `get`; false if the value is of the wrong kind.
  std::function<bool(const FieldValue& value, Problem& problem)> put;
  parsing::Bounds bounds;  // Of an integer.

  // These are empty unless the field is part of the signature.
  std::function<bool(const SignatureSpec& spec)> is_given;
  /// Takes from `source` what was not given.
  std::function<void(SignatureSpec& spec, const Signature& source)> fill;
  std::vector<NameWord> words;
};

inline constexpr std::string_view kConvolutionFamily = "convolution";

struct ProblemField {
  std::string_view name;
  std::string_view aliases;  // Separated by spaces.
  std::string help;
  FieldAccess access;
  /// The family of products whose reports have this field. Empty for those of the first release,
  /// which every report has. With a name that no family has, it appears only where it is set.
  std::string_view family;

  bool is_of_signature() const { return static_cast<bool>(access.is_given); }

  /// These have short names such as c and stride_d, which elsewhere mean something else.
  bool is_conv_size() const {
    return family == kConvolutionFamily && access.kind == ValueKind::kInteger;
  }
  /// Text that `access.parse` turns back into the problem's value.
  std::string show(const Problem& problem) const { return to_text(access.get(problem)); }
};

using FieldList = std::vector<const ProblemField*>;

/// In the order of a sweep's loops, outermost first.
std::span<const ProblemField> problem_fields();

/// Null if no field is spelled so. Case is ignored; `-`, `_` and a space are alike.
const ProblemField* find_field(std::string_view name);

/// The same for the sizes of a convolution, which `find_field` leaves out. C and D are not c and d.
const ProblemField* find_conv_size(std::string_view name);

/// Every field: first those that are named, separated by spaces, then the rest in their order.
FieldList fields_starting_with(std::string_view names);

/// Every field, in the order of a report's columns.
const FieldList& report_fields();

/// Whether a report of the problem has the field: it is of the first release or of one of the
/// problem's families, or it does not have its default.
bool has_field(const Problem& problem, const ProblemField& field);

/// The flags that give this problem, leaving out those that the defaults make needless.
std::vector<std::string> problem_arguments(const Problem& problem);

/// Takes from `source` each boolean and name that was not given. Types and layouts stay open.
void fill_options(SignatureSpec& spec, const Signature& source);

/// With all that was not given, and every `*`, taken from `source`.
SignatureSpec filled_from(SignatureSpec spec, const Signature& source);

/// Whether the signature has every value that was given.
bool matches(const SignatureSpec& spec, const Signature& signature);

}  // namespace gemmprof
