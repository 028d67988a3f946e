// Finds a kernel for D = 2AB + C in f32, runs it on a GPU or else the CPU, and checks the answer.
#include <cstdint>
#include <exception>
#include <iostream>
#include <vector>

#include "gemmprof/gemmprof.hpp"

namespace {

namespace gp = gemmprof;

constexpr std::int64_t kM = 96;
constexpr std::int64_t kN = 80;
constexpr std::int64_t kK = 72;

// Sums of small integers are exact in any order, so the answer can be compared with ==.
std::vector<float> small_integers(std::int64_t count, int period) {
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % period - 3);
  return values;
}

std::int64_t size_bytes(const std::vector<float>& values) {
  return std::ssize(values) * std::int64_t{sizeof(float)};
}

gp::Memory upload(gp::Device& device, const std::vector<float>& values) {
  gp::Memory memory = device.allocate(size_bytes(values));
  device.copy(memory.get(), values.data(), size_bytes(values));
  return memory;
}

// A is row-major; B, C and D are column-major.
std::vector<float> multiply_with_library(const std::vector<float>& a, const std::vector<float>& b,
                                         const std::vector<float>& c) {
  const auto device = gp::list_gpus().empty() ? gp::open_cpu() : gp::open_gpu(0);
  gp::Compiler compiler;

  const gp::Signature signature = gp::default_signature(gp::NumericType::kF32);
  const gp::GemmConfiguration configuration{
      .m = kM, .n = kN, .k = kK, .scalars = {.alpha = 2, .beta = 1}};
  const gp::Architecture& architecture = device->info().architecture;
  const auto kernels = gp::rank_kernels(gp::make_problem(signature, configuration), architecture);
  if (kernels.empty()) throw gp::Error(gp::why_no_kernels(signature, architecture));

  const auto operation = gp::make_operation(kernels.front(), *device, compiler);
  const gp::KindPlan plan(*operation, configuration);
  std::cout << operation->description().name << " on " << device->info().name << '\n';

  std::vector<float> d(kM * kN);
  const gp::Memory device_a = upload(*device, a);
  const gp::Memory device_b = upload(*device, b);
  const gp::Memory device_c = upload(*device, c);
  const gp::Memory device_d = device->allocate(size_bytes(d));
  const gp::Memory workspace = device->allocate(plan.workspace_bytes());
  plan.launch({.operands = {device_a.get(), device_b.get(), device_c.get(), device_d.get()},
               .scalars = gp::HostScalars{.alpha = 2, .beta = 1},
               .workspace = workspace.get()},
              device->stream());
  device->copy(d.data(), device_d.get(), size_bytes(d));
  return d;
}

std::vector<float> multiply_by_hand(const std::vector<float>& a, const std::vector<float>& b,
                                    std::vector<float> c) {
  for (std::int64_t j = 0; j < kN; ++j) {
    for (std::int64_t i = 0; i < kM; ++i) {
      for (std::int64_t k = 0; k < kK; ++k) c[j * kM + i] += 2 * a[i * kK + k] * b[j * kK + k];
    }
  }
  return c;
}

}  // namespace

int main() try {
  const std::vector<float> a = small_integers(kM * kK, 7);
  const std::vector<float> b = small_integers(kK * kN, 5);
  const std::vector<float> c = small_integers(kM * kN, 11);
  const bool right = multiply_with_library(a, b, c) == multiply_by_hand(a, b, c);
  std::cout << (right ? "The answer is right.\n" : "The answer is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
