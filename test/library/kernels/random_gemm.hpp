// Seeded kernels and problems from all over the space that the library accepts.
#pragma once

#include <random>

#include "gemmprof/catalog.hpp"
#include "support/other_operations.hpp"

namespace gemmprof::test {

class RandomGemm {
 public:
  RandomGemm(unsigned seed, Architecture architecture)
      : engine_(seed), others_(seed), architecture_(std::move(architecture)) {}

  /// A valid GPU kernel, mostly from outside the catalog.
  KernelConfig kernel();

  /// A small problem that the kernel supports.
  Problem problem(const KernelConfig& config);

 private:
  /// The architecture's own, or mma where it has none.
  Atom tma_atom() const;

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
  bool one_in(int count) { return between(1, count) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

  template <NamedEnum Enum>
  Enum any() {
    const auto table = enum_table(Enum{});
    return table[between(0, static_cast<int>(table.size()) - 1)].value;
  }

  template <class Change>
  void change_if_valid(Signature& signature, Change change);

  Signature quantized_signature();
  Signature signature();
  std::string routing(const KernelConfig& config);
  KernelConfig tuning(const Signature& signature, Atom atom);

  std::mt19937 engine_;
  OtherOperations others_;
  Architecture architecture_;
};

}  // namespace gemmprof::test
