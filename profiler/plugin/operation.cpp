// A plug-in's kernel as an Operation.

#include "plugin/loader.hpp"
#include "workloads/values.hpp"

namespace gemmprof::profiler {
namespace {

/// The names in an enum's table are string literals, so they end in a zero and last for good.
const char* c_name(NamedEnum auto value) { return to_string(value).data(); }

gemmprof_matrix contract_matrix(TensorType type, Strides strides) {
  return {c_name(type.element), c_name(type.layout), strides.leading, strides.batch,
          strides.imaginary};
}

gemmprof_conv_axis contract_axis(const ConvAxis& axis) {
  return {axis.input, axis.filter, axis.output, axis.pad, axis.stride, axis.dilation};
}

gemmprof_problem contract_problem(Problem problem, const PluginKernel& kernel) {
  if (problem.signature.c != kernel.signature.c) {  // Then beta is 0.
    problem.signature.c = kernel.signature.c;
    problem.c = packed_strides(problem, Operand::kC);
  }
  const Signature& signature = problem.signature;
  const Convolution& conv = problem.convolution;
  return {.m = problem.m,
          .n = problem.n,
          .k = problem.k,
          .batch_count = problem.batch_count,
          .a = contract_matrix(signature.a, problem.a),
          .b = contract_matrix(signature.b, problem.b),
          .c = contract_matrix(signature.c, problem.c),
          .d = contract_matrix(signature.d, problem.d),
          .accum = c_name(signature.accum),
          .compute = c_name(signature.compute),
          .kind = c_name(signature.kind),
          .transform_a = c_name(signature.transform_a),
          .transform_b = c_name(signature.transform_b),
          .math_op = c_name(signature.math_op),
          .activation = c_name(signature.activation),
          .bias = c_name(signature.bias ? bias_type(signature) : NumericType::kVoid),
          .block_scale = c_name(signature.block_scale),
          .fast_accum = signature.fast_accum ? 1 : 0,
          .features = needed_features(problem),
          .scale_group = signature.scale_group.value_or(-1),
          .zero_point = signature.zero_point ? 1 : 0,
          .grouped_along = c_name(signature.grouped_along),
          .experts = problem.experts,
          .slot_rows = problem.slot_rows,
          .operation = c_name(signature.operation),
          .fill_mode = c_name(signature.fill_mode),
          .side_mode = c_name(signature.side_mode),
          .diag_type = c_name(signature.diag_type),
          .blas_mode = c_name(signature.blas_mode),
          .conv_kind = c_name(signature.conv_kind),
          .conv_mode = c_name(conv.mode),
          .conv_n = conv.n,
          .conv_c = conv.c,
          .conv_k = conv.k,
          .conv_d = contract_axis(conv.d),
          .conv_h = contract_axis(conv.h),
          .conv_w = contract_axis(conv.w),
          .sm_count = problem.sm_count};
}

gemmprof_arguments contract_arguments(const Arguments& arguments) {
  const Buffers buffers = buffers_of(arguments);
  gemmprof_arguments result{.a = buffers[Role::kA],
                            .b = buffers[Role::kB],
                            .c = buffers[Role::kC],
                            .d = const_cast<void*>(buffers[Role::kD]),
                            .device_alpha = buffers[Role::kAlpha],
                            .device_beta = buffers[Role::kBeta],
                            .workspace = arguments.workspace};
  set_named_buffers(result, buffers);
  if (const auto* host = std::get_if<HostScalars>(&arguments.scalars)) {
    result.alpha = host->alpha.real();
    result.beta = host->beta.real();
    result.alpha_imaginary = host->alpha.imag();
    result.beta_imaginary = host->beta.imag();
  }
  return result;
}

void check(const char* reason, std::string_view function) {
  if (reason == nullptr) return;
  if (*reason == 0) reason = "it returned empty text, and only null means success";
  throw Error(Status::kInternal, fmt::format("{}: {}", function, reason));
}

class PluginPlan final : public Plan {
 public:
  PluginPlan(const LoadedKernel& kernel, const Problem& problem)
      : entry_(kernel.entry),
        problem_(contract_problem(problem, kernel.declared)),
        reads_c_(problem.beta != 0.0) {
    if (entry_.prepare != nullptr) check(entry_.prepare(&problem_, &state_), "prepare");
  }

  ~PluginPlan() override {
    if (entry_.release != nullptr) entry_.release(state_);
  }

  std::int64_t workspace_bytes() const override {
    if (entry_.workspace_bytes == nullptr) return 0;
    const std::int64_t bytes = entry_.workspace_bytes(&problem_, state_);
    if (bytes >= 0 && bytes <= kMaxWorkspaceBytes) return bytes;
    throw Error(Status::kInternal, fmt::format("workspace_bytes: it asks for {}", bytes));
  }

  bool is_deterministic() const override { return (entry_.features & GEMMPROF_DETERMINISTIC) != 0; }

  void launch(const Arguments& arguments, Stream stream) const override {
    gemmprof_arguments converted = contract_arguments(arguments);
    if (!reads_c_) converted.c = nullptr;
    converted.state = state_;
    converted.stream = stream;
    check(entry_.launch(&problem_, &converted), "launch");
  }

 private:
  static constexpr std::int64_t kMaxWorkspaceBytes = std::int64_t{1} << 48;

  gemmprof_kernel entry_;
  gemmprof_problem problem_;
  bool reads_c_;
  void* state_ = nullptr;
};

class PluginOperation final : public Operation {
 public:
  PluginOperation(LoadedKernel kernel, const Device& device)
      : kernel_(std::move(kernel)),
        description_{kernel_.declared.name, Provider::kPlugin, kernel_.declared.signature,
                     std::nullopt, /*is_external=*/true},
        architecture_(device.info().architecture) {}

  const Description& description() const override { return description_; }

  Objection why_unsupported(const Problem& problem) const override {
    if (auto why = profiler::why_unsupported(kernel_.declared, problem, architecture_)) return why;
    if (kernel_.entry.why_unsupported == nullptr) return std::nullopt;
    const gemmprof_problem converted = contract_problem(problem, kernel_.declared);
    const char* const reason = kernel_.entry.why_unsupported(&converted);
    if (reason == nullptr) return std::nullopt;
    return Refusal{Status::kNotSupported, *reason != 0 ? reason : "the plug-in gives no reason"};
  }

  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    if (const Objection why = why_unsupported(problem)) throw Error(*why);
    return std::make_unique<PluginPlan>(kernel_, problem);
  }

 private:
  LoadedKernel kernel_;
  Description description_;
  Architecture architecture_;
};

}  // namespace

std::unique_ptr<Operation> make_plugin_operation(const PluginChoice& choice,
                                                 const Device& device) try {
  if (is_script(choice.library)) return script_host->make_operation(choice, device);
  for (LoadedKernel& kernel : load_plugin(choice.library)) {
    if (kernel.declared.name != choice.kernel) continue;
    return std::make_unique<PluginOperation>(std::move(kernel), device);
  }
  throw UsageError("it has no such kernel");
} catch (const UsageError& error) {
  throw Error(Status::kInvalidKernel,
              fmt::format("the plug-in has changed since the run began: {}", error.what()));
}

}  // namespace gemmprof::profiler
