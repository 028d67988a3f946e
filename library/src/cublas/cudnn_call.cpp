// A convolution by one of cuDNN's engines.
#include <algorithm>
#include <deque>

#include "context.hpp"
#include "cudnn_api.hpp"
#include "other_rules.hpp"
#include "providers/arguments.hpp"

namespace gemmprof {
namespace cudnn {
namespace {

using Integers = std::vector<std::int64_t>;

constexpr int kMostEngines = 128;
constexpr int kMostSlices = 256;

/// An operation's attributes. Its tensors are the activation, the filter and the output.
struct OperationNames {
  cudnnBackendDescriptorType_t type;
  Descriptor::Name alpha, beta, convolution, tensors[3];
  Role roles[3];
};

// In the order of ConvKind.
constexpr OperationNames kOperations[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
     {Role::kA, Role::kB, Role::kD}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
     {Role::kD, Role::kB, Role::kA}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
     {Role::kB, Role::kD, Role::kA}}};

cudnnDataType_t type_of(NumericType type) {
  if (type == NumericType::kF16) return CUDNN_DATA_HALF;
  if (type == NumericType::kBF16) return CUDNN_DATA_BFLOAT16;
  return type == NumericType::kF64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
}

Integers along_axes(const Problem& problem, auto size) {
  const Convolution& conv = problem.convolution;
  Integers values{std::invoke(size, conv.h), std::invoke(size, conv.w)};
  if (problem.signature.operation == OperationKind::kConv3d)
    values.insert(values.begin(), std::invoke(size, conv.d));
  return values;
}

/// cuDNN lists the channels second, wherever they lie.
Descriptor describe_tensor(const Problem& problem, std::int64_t id, std::int64_t count,
                           std::int64_t channels, std::int64_t ConvAxis::*size) {
  Integers extents = along_axes(problem, size);
  extents.insert(extents.begin(), {count, channels});
  Integers strides(extents.size(), 1);
  strides[0] = channels;
  for (std::size_t i = extents.size() - 1; i > 1; --i)
    strides[i] = std::exchange(strides[0], strides[0] * extents[i]);
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
           std::vector{type_of(problem.signature.a.element)})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, extents)
      .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {16})
      .finalized();
}

Descriptor describe_operation(const Problem& problem, const OperationNames& names) {
  const Convolution& conv = problem.convolution;
  const Integers pads = along_axes(problem, &ConvAxis::pad);
  const auto mode = conv.mode == ConvMode::kConv ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION;
  Descriptor operation(names.type);
  operation
      .refer(
          names.convolution,
          Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
              .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
                   std::vector{type_of(problem.signature.accum)})
              .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, std::vector{mode})
              .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {std::ssize(pads)})
              .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, pads)
              .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, along_axes(problem, trailing_pad))
              .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, along_axes(problem, &ConvAxis::stride))
              .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, along_axes(problem, &ConvAxis::dilation))
              .finalized())
      .refer(names.tensors[0], describe_tensor(problem, 0, conv.n, conv.c, &ConvAxis::input))
      .refer(names.tensors[1],
             describe_tensor(problem, 1, conv.k, conv.c / conv.g, &ConvAxis::filter))
      .refer(names.tensors[2], describe_tensor(problem, 2, conv.n, conv.k, &ConvAxis::output));
  for (const auto& [name, value] :
       {std::pair{names.alpha, problem.alpha.real()}, {names.beta, 0.0}}) {
    if (problem.signature.accum == NumericType::kF64) {
      operation.set(name, CUDNN_TYPE_DOUBLE, std::vector{value});
    } else {
      operation.set(name, CUDNN_TYPE_FLOAT, std::vector{static_cast<float>(value)});
    }
  }
  return operation.finalized();
}

/// Engines that transform or narrow their inputs solve another problem than ours do.
bool keeps_precision(const Descriptor& config, const Signature& signature) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  config.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
              std::vector{engine.get()});
  const auto notes =
      engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                  std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE)
      return multiplied_type(signature) == NumericType::kF32;
    return note != CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC &&
           note != CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP;
  });
}

const OperationNames& names_of(const Problem& problem) {
  return kOperations[static_cast<int>(problem.signature.conv_kind)];
}

}  // namespace

/// What the heuristics offer for one problem. Building a plan may compile, so each is built once.
class Engines {
 public:
  explicit Engines(const Problem& problem) : problem_(problem) {
    cudnnHandle_t created = nullptr;
    check(api().create(&created), "cudnnCreate");
    handle_.reset(created, api().destroy);
    graph_.refer(CUDNN_ATTR_OPERATIONGRAPH_OPS, describe_operation(problem, names_of(problem)))
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle()});
    if (!graph_.finalize()) return;
    for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) add_configs(mode);
  }

  const Problem& problem() const { return problem_; }
  cudnnHandle_t handle() const { return handle_.get(); }

  /// Empty if too few engines can be built.
  std::optional<Descriptor> plan(int rank) {
    for (; rank >= std::ssize(plans_) && !configs_.empty(); configs_.pop_front()) {
      if (!keeps_precision(configs_.front(), problem_.signature)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle()})
          .refer(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configs_.front());
      if (plan.finalize()) plans_.push_back(plan);
    }
    return rank < std::ssize(plans_) ? std::optional(plans_[rank]) : std::nullopt;
  }

 private:
  void add_configs(cudnnBackendHeurMode_t mode) {
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.refer(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, std::vector{mode});
    if (!heuristics.finalize()) return;
    std::vector<Descriptor> found;
    std::vector<cudnnBackendDescriptor_t> slots(kMostEngines);
    for (auto& slot : slots) slot = found.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
    slots = heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, slots);
    configs_.insert(configs_.end(), found.begin(), found.begin() + std::ssize(slots));
  }

  Problem problem_;
  std::shared_ptr<cudnnContext> handle_;
  Descriptor graph_{CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR};
  std::deque<Descriptor> configs_;  // Those yet to be tried.
  std::vector<Descriptor> plans_;
};

namespace {

class Call final : public Plan {
 public:
  Call(std::shared_ptr<Engines> engines, Descriptor plan)
      : engines_(std::move(engines)), plan_(std::move(plan)) {}

  std::int64_t workspace_bytes() const override {
    return plan_.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, Integers{0})
        .at(0);
  }

  /// Some engines add the slices of a filter's gradient in D's type, and have no note that says so.
  int output_type_partials() const override {
    const Signature& s = problem_.signature;
    return s.conv_kind == ConvKind::kWgrad && s.d.element != s.accum ? kMostSlices : 0;
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    const Buffers buffers = checked_buffers(problem_, arguments);
    const HostScalars scalars = std::get<HostScalars>(arguments.scalars);
    if (scalars.alpha != problem_.alpha || scalars.beta != 0.0)
      throw Error(Status::kInvalidProblem, "the plan was made for other scalars");
    const auto [x, w, y] = names_of(problem_).roles;
    const Descriptor pointers = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                    .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {0, 1, 2})
                                    .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                                         std::vector{buffers[x], buffers[w], buffers[y]})
                                    .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
                                         std::vector{arguments.workspace})
                                    .finalized();
    check(api().set_stream(engines_->handle(), stream), "cudnnSetStream");
    check(api().execute(engines_->handle(), plan_.get(), pointers.get()), "cudnnBackendExecute");
  }

 private:
  std::shared_ptr<Engines> engines_;
  const Problem& problem_ = engines_->problem();
  Descriptor plan_;
};

}  // namespace
}  // namespace cudnn

const char* why_no_cudnn() {
  return cudnn::api().library.is_complete() ? nullptr : "libcudnn.so.9 cannot be loaded";
}

std::unique_ptr<Plan> plan_cudnn_call(CublasContext& context, const Problem& problem, int rank) {
  const std::scoped_lock lock(context.cudnn.mutex);
  std::shared_ptr<cudnn::Engines>& engines = context.cudnn.engines;
  if (!engines || engines->problem() != problem)
    engines = std::make_shared<cudnn::Engines>(problem);
  const std::optional<cudnn::Descriptor> plan = engines->plan(rank);
  return plan ? std::make_unique<cudnn::Call>(engines, *plan) : nullptr;
}

}  // namespace gemmprof
