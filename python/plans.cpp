#include "plans.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "gemmprof/problem_spec.hpp"
#include "gemmprof/tensors.hpp"
#include "gemmprof/weights.hpp"
#include "saved/saved_report.hpp"
#include "tune/tune.hpp"

namespace gemmprof::python {
namespace {

namespace nb = nanobind;
using std::int64_t;
using Address = std::uintptr_t;

// NOLINTBEGIN(performance-no-int-to-ptr): PyTorch gives addresses as integers.
class Launcher {
 public:
  /// `gpu` is -1 for the CPU.
  Launcher(const TunedPlan& plan, int gpu)
      : device_(gpu < 0 ? open_cpu() : open_gpu(gpu)), loaded_(plan, *device_, compiler_) {}

  /// -1 if the plan does not cover m.
  int64_t workspace_bytes(std::size_t product, int64_t m) {
    if (loaded_.plan().products.at(product).range_of(m) == nullptr) return -1;
    return loaded_.at(product, m).workspace_bytes();
  }

  /// False, with nothing done, if a tensor is misaligned.
  bool launch(std::size_t product, int64_t m, Address stream, Address workspace, Address a,
              Address b, Address d, Address bias, Address scales_a, Address scales_b,
              Address zero_points, Address groups) {
    if ((a | b | d | bias | scales_a | scales_b | zero_points) % 16 != 0) return false;
    const auto at = [](Address address) { return reinterpret_cast<void*>(address); };
    loaded_.at(product, m)
        .launch({.operands = Matrices{.a = at(a), .b = at(b), .d = at(d)},
                 .bias = at(bias),
                 .workspace = at(workspace),
                 .block_scales_a = at(scales_a),
                 .block_scales_b = at(scales_b),
                 .zero_points = at(zero_points),
                 .groups = reinterpret_cast<const std::int32_t*>(groups)},
                reinterpret_cast<Stream>(stream));
    return true;
  }

 private:
  std::unique_ptr<Device> device_;
  Compiler compiler_;
  LoadedPlan loaded_;
};
// NOLINTEND(performance-no-int-to-ptr)

TunedPlan load_plan(const std::string& path) {
  auto saved = profiler::load_report_or_plan(path);
  if (auto* plan = std::get_if<TunedPlan>(&saved)) return std::move(*plan);
  throw profiler::usage_error("{}: this is a report, and a plan is needed", path);
}

/// Whether a product is no more than its types, its sizes and its epilogue, as an op's is.
bool is_plain(const TunedProduct& product) {
  const Problem& problem = product.problem;
  const Signature& own = problem.signature;
  ProblemSpec spec{{.a = {{own.a.element}},
                    .b = {{own.b.element}, {own.b.layout}},
                    .d = {{own.d.element}, {Layout::kRow}},
                    .block_scale = own.block_scale}};
  spec.signature.options.set(&Signature::activation, own.activation);
  spec.signature.options.set(&Signature::bias, own.bias);
  spec.signature.options.set(&Signature::scale_group, own.scale_group);
  spec.signature.options.set(&Signature::zero_point, own.zero_point);
  spec.values = {.m = problem.m,
                 .n = problem.n,
                 .k = problem.k,
                 .experts = problem.experts,
                 .routing = problem.routing,
                 .constant = problem.constant};
  return resolve(spec) == problem;
}

using Array = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

HostArray host_array(const Array& array) {
  const NumericType type = array.dtype() == nb::dtype<float>()          ? NumericType::kF32
                           : array.dtype() == nb::dtype<std::int32_t>() ? NumericType::kS32
                           : array.dtype() == nb::dtype<std::int8_t>()  ? NumericType::kS8
                                                                        : NumericType::kU8;
  if (array.itemsize() * 8 != static_cast<std::size_t>(sizeof_bits(type)))
    throw profiler::UsageError("weights come as bytes, or as 32-bit words");
  return {array.data(), type, static_cast<int64_t>(array.shape(0)),
          static_cast<int64_t>(array.shape(1))};
}

/// Bytes of values hold the narrow type. Returns the values, the scales and the zero points.
std::vector<nb::bytearray> pack(std::string_view wide, std::string_view narrow, int64_t n,
                                int64_t k, int group, int format, const Array& values,
                                const Array& scales, const std::optional<Array>& zero_points) {
  Signature signature = default_signature(parsing::parse_enum<NumericType>(wide));
  signature.b.element = parsing::parse_enum<NumericType>(narrow);
  signature.scale_group = group;
  signature.zero_point = zero_points.has_value();
  HostArray own = host_array(values);
  if (own.type != NumericType::kS32)
    own = {own.data, signature.b.element, own.rows,
           own.columns * 8 / sizeof_bits(signature.b.element)};
  const PackedWeights packed = pack_weights(
      make_problem(signature, 1, n, k), {static_cast<WeightFormat>(format), own, host_array(scales),
                                         zero_points ? host_array(*zero_points) : HostArray{}});
  std::vector<nb::bytearray> parts;
  for (const auto* part : {&packed.values, &packed.scales, &packed.zero_points})
    parts.emplace_back(part->data(), part->size());
  return parts;
}

}  // namespace

void bind_plans(nb::module_& module) {
  nb::class_<TunedPlan>(module, "Plan")
      .def_prop_ro("text", plan_text)
      .def_prop_ro("summary", profiler::plan_summary)
      .def("is_plain",
           [](const TunedPlan& plan, std::size_t i) { return is_plain(plan.products.at(i)); });
  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<const TunedPlan&, int>(), nb::call_guard<nb::gil_scoped_release>())
      .def("workspace_bytes", &Launcher::workspace_bytes)
      .def("launch", &Launcher::launch);
  module.def("parse_plan", parse_plan);
  module.def("load_plan", load_plan);
  module.def("pack", pack, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg().none());
  module.def("packed_position", packed_position);
}

}  // namespace gemmprof::python
