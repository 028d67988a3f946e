// How the rows of the field table reach each kind of attribute.
#pragma once

#include <fmt/format.h>

#include "gemmprof/fields.hpp"

namespace gemmprof::field_access {

using namespace parsing;

template <class Value>
Choice<Value> parse_choice(std::string_view text) {
  if (text == "*") return {.any = true};
  return {.value = parse_enum<Value>(text)};
}

inline TensorSpec parse_tensor(std::string_view text) {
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

/// `find` gives a reference to the attribute in a problem, and `store` puts what `parse` returns
/// into a spec.
FieldAccess reach(ValueKind kind, auto find, auto parse, auto store) {
  return {kind,
          [=](std::string_view text) -> FieldSetter {
            return [store, value = parse(text)](ProblemSpec& spec) { store(spec, value); };
          },
          [=](const Problem& problem) {
            if constexpr (std::is_same_v<decltype(find(problem)), const Scalar&>) {
              const Scalar value = find(problem);
              const bool is_real = !is_complex_type(problem.signature.compute) && value.imag() == 0;
              return is_real ? to_field_value(value.real())
                             : to_field_value(NumberPair{value.real(), value.imag()});
            } else {
              return to_field_value(find(problem));
            }
          },
          [=](const FieldValue& value, Problem& problem) {
            return from_field_value(value, find(problem));
          }};
}

/// A member of Problem, whose default is that in `ProblemSpec::values`.
template <class Value>
FieldAccess plain(ValueKind kind, auto parse, Value Problem::*member) {
  return reach(
      kind, [=](auto& problem) -> auto& { return problem.*member; }, parse,
      [=](ProblemSpec& spec, const Value& value) { spec.values.*member = value; });
}

inline auto integer_in(Bounds bounds) {
  return [=](std::string_view text) { return parse_integer(text, bounds); };
}

inline FieldAccess extent(std::int64_t Problem::*member, Bounds bounds = {0, kMaxExtent}) {
  FieldAccess field = plain(ValueKind::kInteger, integer_in(bounds), member);
  field.bounds = bounds;
  return field;
}

/// n and k, which in a convolution are its own and not those of its GEMM.
inline FieldAccess extent(std::int64_t Problem::*member,
                          std::int64_t Convolution::*in_convolution) {
  FieldAccess field = extent(member);
  field.parse = [=, bounds = field.bounds](std::string_view text) -> FieldSetter {
    return [=, value = parse_integer(text, bounds)](ProblemSpec& spec) {
      spec.values.*member = spec.values.convolution.*in_convolution = value;
    };
  };
  field.get = [=](const Problem& problem) -> FieldValue {
    return is_convolution(problem.signature.operation) ? problem.convolution.*in_convolution
                                                       : problem.*member;
  };
  field.put = [=](const FieldValue& value, Problem& problem) {
    return from_field_value(value, problem.*member) &&
           from_field_value(value, problem.convolution.*in_convolution);
  };
  return field;
}

/// A member of Convolution or, by two members, of one of its axes.
template <class... Members>
FieldAccess of_convolution(ValueKind kind, auto parse, Members... members) {
  const auto find = [=](auto& problem) -> auto& { return (problem.convolution.*....*members); };
  return reach(kind, find, parse,
               [=](ProblemSpec& spec, auto value) { find(spec.values) = value; });
}

FieldAccess conv_size(std::int64_t least, auto... members) {
  const Bounds bounds{least, kMaxExtent};
  FieldAccess field = of_convolution(ValueKind::kInteger, integer_in(bounds), members...);
  field.bounds = bounds;
  return field;
}

struct StrideKind {
  std::optional<std::int64_t> StridesSpec::*to;
  std::int64_t Strides::*from;
};

inline constexpr StrideKind kLeading{&StridesSpec::leading, &Strides::leading};
inline constexpr StrideKind kBatch{&StridesSpec::batch, &Strides::batch};
inline constexpr StrideKind kImaginary{&StridesSpec::imaginary, &Strides::imaginary};

inline FieldAccess stride(StridesSpec ProblemSpec::*to, Strides Problem::*from, StrideKind kind) {
  const Bounds bounds{0, kMaxStride};
  FieldAccess field = reach(
      ValueKind::kInteger, [=](auto& problem) -> auto& { return problem.*from.*kind.from; },
      integer_in(bounds),
      [=](ProblemSpec& spec, std::int64_t value) { spec.*to.*kind.to = value; });
  field.bounds = bounds;
  return field;
}

template <class Value>
void fill_in(std::optional<Value>& given, Value value) {
  given = given.value_or(value);
}

template <class Value>
void fill_in(Choice<Value>& given, Value value) {
  given = {given.value.value_or(value)};
}

inline void fill_in(TensorSpec& given, TensorType type) {
  fill_in(given.element, type.element);
  fill_in(given.layout, type.layout);
}

template <class Value>
auto in_signature(Value Signature::*member) {
  return [=](auto& problem) -> auto& { return problem.signature.*member; };
}

/// A member of Signature that SignatureSpec has too. `*` counts as given.
template <class Given, class Value>
FieldAccess specified(ValueKind kind, auto parse, Given SignatureSpec::*to,
                      Value Signature::*from) {
  FieldAccess field = reach(kind, in_signature(from), parse,
                            [=](ProblemSpec& spec, Given value) { spec.signature.*to = value; });
  field.is_given = [=](const SignatureSpec& spec) { return spec.*to != Given{}; };
  field.fill = [=](SignatureSpec& spec, const Signature& source) {
    fill_in(spec.*to, source.*from);
  };
  return field;
}

inline FieldAccess tensor(TensorSpec SignatureSpec::*to, TensorType Signature::*from) {
  return specified(ValueKind::kTensor, parse_tensor, to, from);
}

inline FieldAccess type(Choice<NumericType> SignatureSpec::*to, NumericType Signature::*from) {
  return specified(ValueKind::kType, parse_choice<NumericType>, to, from);
}

/// A member of Signature whose default is its own.
template <class Value>
FieldAccess option(ValueKind kind, auto parse, Value Signature::*member) {
  FieldAccess field = reach(kind, in_signature(member), parse, [=](ProblemSpec& spec, Value value) {
    spec.signature.options.set(member, value);
  });
  field.is_given = [=](const SignatureSpec& spec) { return spec.options.has(member); };
  field.fill = [=](SignatureSpec& spec, const Signature& source) {
    if (!spec.options.has(member)) spec.options.set(member, source.*member);
  };
  return field;
}

template <class Value>
NameWord name_word(std::string_view text, Value Signature::*member, Value value) {
  return {text, [=](const Signature& signature) { return signature.*member == value; },
          [=](Signature& signature) { signature.*member = value; }};
}

/// With a word for each value but the default: its own name, unless `word` is given.
template <NamedEnum Enum>
FieldAccess with_words(FieldAccess field, Enum Signature::*member, std::string_view word = {}) {
  for (const auto& entry : enum_table(Enum{})) {
    if (entry.value == Signature{}.*member) continue;
    field.words.push_back(name_word(word.empty() ? entry.text : word, member, entry.value));
  }
  return field;
}

template <NamedEnum Enum>
FieldAccess named(Enum Signature::*member, std::string_view word = {}) {
  return with_words(option(ValueKind::kName, parse_enum<Enum>, member), member, word);
}

/// "group" starts another field's word.
inline FieldAccess grouping() {
  using enum GroupedAlong;
  constexpr auto kMember = &Signature::grouped_along;
  FieldAccess field = option(ValueKind::kName, parse_enum<GroupedAlong>, kMember);
  field.words = {name_word("experts", kMember, kM), name_word("experts_k", kMember, kK),
                 name_word("experts_mnk", kMember, kMnk)};
  return field;
}

/// A kernel's name has `word` where it is true.
inline FieldAccess boolean(bool Signature::*member, std::string_view word) {
  FieldAccess field = option(ValueKind::kBoolean, parse_bool, member);
  field.words.push_back(name_word(word, member, true));
  return field;
}

/// A kernel's name has `word` and the number, where there is one.
inline FieldAccess number(std::optional<int> Signature::*member, std::string_view word) {
  const Bounds bounds{0, kMaxExtent};
  const auto parse = [=](std::string_view text) {
    return std::optional(static_cast<int>(parse_integer(text, bounds)));
  };
  FieldAccess field = option(ValueKind::kInteger, parse, member);
  field.bounds = bounds;
  field.words.push_back({word, [=](const Signature& from) { return (from.*member).has_value(); },
                         [=](Signature& to) { to.*member = 0; }, member});
  return field;
}

}  // namespace gemmprof::field_access
