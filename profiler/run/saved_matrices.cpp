#include "run/saved_matrices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <functional>
#include <vector>

#include "reference/judgement.hpp"
#include "reference/reference.hpp"

namespace gemmprof::profiler {
namespace {

using reference::Coordinate;
using reference::Tensor;
using Reader = std::function<double(const Coordinate& at, int part)>;

bool write_matrix(const std::string& path, const Tensor& shape, const Reader& read) {
  std::ofstream out(path);
  Coordinate at;
  for (at.batch = 0; at.batch < shape.batches; ++at.batch) {
    for (at.row = 0; at.row < shape.rows; ++at.row) {
      for (at.column = 0; at.column < shape.columns; ++at.column) {
        out << (at.column == 0 ? "" : ", ")
            << format_scalar({read(at, 0), shape.parts == 2 ? read(at, 1) : 0});
      }
      out << '\n';
    }
  }
  out.close();
  return !out.fail();
}

}  // namespace

std::string save_matrices(const Problem& problem, const reference::Addresses& operands,
                          Device& device, std::string_view kernel) {
  const auto host = open_cpu();
  std::vector<Memory> copies;
  const auto download = [&](const void* from, std::int64_t bytes) -> void* {
    if (from == nullptr) return nullptr;
    device.copy(copies.emplace_back(host->allocate(bytes)).get(), from, bytes);
    return copies.back().get();
  };
  const auto bytes_of = [&](Operand operand) { return reference::tensor_bytes(problem, operand); };
  const reference::Addresses local{
      .a = download(operands.a, bytes_of(Operand::kA)),
      .b = download(operands.b, bytes_of(Operand::kB)),
      .c = download(problem.beta != 0.0 ? operands.c : nullptr, bytes_of(Operand::kC)),
      .bias = download(operands.bias, reference::bias_bytes(problem)),
      .d = download(operands.d, bytes_of(Operand::kD))};
  const Memory sums = host->allocate(reference::sums_bytes(problem));
  host->fill(sums.get(), 0, reference::sums_bytes(problem));
  reference::add_sums(*reference::make_host_reference(), problem, local, sums.get());
  const auto comparison = reference::compare_with_sums(problem, local, sums.get(), {});

  std::string stem = fmt::format("{}_{}x{}x{}", kernel, problem.m, problem.n, problem.k);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  bool is_saved = write_matrix(stem + "_Reference.mat", comparison.d, [&](auto& at, int part) {
    return round_to(comparison.d.format, expect(comparison, at, part).value);
  });
  const auto save = [&](std::string_view name, const Tensor& tensor) {
    if (tensor.data == nullptr) return;
    is_saved &= write_matrix(fmt::format("{}_{}.mat", stem, name), tensor,
                             [&](auto& at, int part) { return load(tensor, at, part); });
  };
  save("A", reference::tensor_of(problem, Operand::kA, local.a));
  save("B", reference::tensor_of(problem, Operand::kB, local.b));
  save("C", comparison.epilogue.c);
  save("Bias", comparison.epilogue.bias);
  save("D", comparison.d);
  return fmt::format("{} {}_*.mat.", is_saved ? "Saved" : "Could not write", stem);
}

}  // namespace gemmprof::profiler
