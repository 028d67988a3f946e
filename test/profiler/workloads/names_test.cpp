// Properties of the names of types and kernels, as users may type them.
#include <gmock/gmock.h>

#include <cctype>
#include <random>

#include "gemmprof/catalog.hpp"
#include "read_problems.hpp"

namespace gemmprof::profiler {
namespace {

template <class Items>
const auto& one_of(const Items& items, std::mt19937& random) {
  return items[random() % std::size(items)];
}

template <class Enum>
std::string any_spelling(const EnumEntry<Enum>& entry, std::mt19937& random) {
  const std::string spellings = std::string(entry.text).append(" ").append(entry.aliases);
  std::string text(one_of(split(trim(spellings), ' '), random));
  for (char& letter : text) {
    if (random() % 2 == 0) letter = letter == '_' ? '-' : static_cast<char>(std::toupper(letter));
  }
  return text;
}

TEST(TypeNames, AnySpellingGivesItsTypeAndLayoutAndAStrayLetterIsRefused) {
  std::mt19937 random(9);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto& type = one_of(enum_table(NumericType{}), random);
    const auto& layout = one_of(enum_table(Layout{}), random);
    std::string text = any_spelling(type, random) + ':' + any_spelling(layout, random);
    ASSERT_EQ(resolve(flags_of({{"A", text.c_str()}})[0].signature).a,
              (TensorType{type.value, layout.value}))
        << text;
    text.insert(random() % (text.size() + 1), 1, "qz:*."[random() % 5]);
    ASSERT_THROW(flags_of({{"A", text.c_str()}}), UsageError) << text;
  }
}

/// With one of its numbers changed, often to an extreme.
std::string with_another_number(std::string name, std::mt19937& random) {
  constexpr const char* kDigits = "0123456789";
  constexpr const char* kNumbers[] = {"0",          "-1",          "1",         "2",   "3",
                                      "4",          "16",          "64",        "256", "65536",
                                      "2147483647", "-2147483648", "4294967296"};
  std::size_t end = name.find_last_of(kDigits, name.size() / 2 + random() % name.size()) + 1;
  const std::size_t start = name.find_last_not_of(kDigits, end - 1) + 1;
  end = name.find_first_not_of(kDigits, start);
  return name.replace(start, end - start, one_of(kNumbers, random));
}

TEST(KernelNames, WhateverParsesReadsBackAndIsValidOrRefusedWithAReason) {
  std::mt19937 random(10);
  const std::vector<Signature> signatures = catalog_signatures();
  int valid = 0;
  int refused = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const Architecture& architecture = one_of(known_architectures(), random);
    for (const KernelConfig& source : catalog(one_of(signatures, random), architecture)) {
      std::string name = with_another_number(kernel_name(source), random);
      if (random() % 2 == 0) name = with_another_number(name, random);
      const std::optional<KernelConfig> config = parse_kernel_name(name);
      if (!config) continue;
      ASSERT_EQ(kernel_name(*config), name);
      if (const Objection why = why_invalid(*config, architecture)) {
        ASSERT_FALSE(why->reason.empty()) << name;
        ++refused;
        continue;
      }
      for (const Shape shape : {config->tile, config->warps, config->cluster}) {
        ASSERT_GT(std::min({shape.m, shape.n, shape.k}), 0) << name;
        ASSERT_LT(std::max({shape.m, shape.n, shape.k}), 65536) << name;
      }
      ++valid;
    }
  }
  EXPECT_GT(valid, 20);
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace gemmprof::profiler
