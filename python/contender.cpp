#include "contender.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <nlohmann/json.hpp>

#include "formats/json.hpp"
#include "gemmprof/groups.hpp"
#include "gemmprof/tensors.hpp"
#include "report/columns.hpp"

namespace gemmprof::python {
namespace {

namespace nb = nanobind;
using profiler::UsageError;
using std::int64_t;

/// As in plugin.h, but for `out`, which is PyTorch's word.
constexpr std::pair<Role, const char*> kKeywords[] = {{Role::kA, "a"},
                                                      {Role::kB, "b"},
                                                      {Role::kC, "c"},
                                                      {Role::kD, "out"},
                                                      {Role::kBias, "bias"},
                                                      {Role::kBlockScalesA, "block_scales_a"},
                                                      {Role::kBlockScalesB, "block_scales_b"},
                                                      {Role::kZeroPoints, "zero_points"},
                                                      {Role::kAlpha, "alpha"},
                                                      {Role::kBeta, "beta"},
                                                      {Role::kScaleA, "scale_a"},
                                                      {Role::kScaleB, "scale_b"},
                                                      {Role::kScaleD, "scale_d"},
                                                      {Role::kGroups, "groups"},
                                                      {Role::kMetadata, "metadata"}};

const char* keyword_of(const ProblemTensor& tensor) {
  const auto* found =
      std::ranges::find(kKeywords, tensor.role, &std::pair<Role, const char*>::first);
  return found == std::end(kKeywords) || tensor.access == Access::kUnread ? nullptr : found->second;
}

nb::module_ contenders() { return nb::module_::import_("gemmprof._contenders"); }

/// Runs `body` under the lock, and throws what Python raises as `make_error` of its text.
auto in_python(const auto& make_error, const auto& body) {
  const nb::gil_scoped_acquire lock;
  try {
    return body();
  } catch (const nb::python_error& error) {
    throw make_error(nb::cast<std::string>(contenders().attr("describe")(error.value())));
  }
}

Error failure(const std::string& text) { return {Status::kInternal, text}; }
UsageError refusal(const std::string& text) { return UsageError(text); }

/// An object that may be dropped without the lock.
using Held = std::shared_ptr<nb::object>;

Held hold(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* held) {
            const nb::gil_scoped_acquire lock;
            delete held;
          }};
}

/// A tensor's type, shape and strides. One that has no such form comes as its bytes.
struct View {
  std::string_view type;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

View view_of(const ProblemTensor& tensor, const Signature& signature) {
  const auto& [type, rows, columns, strides] = tensor.matrix;
  if (tensor.storage != Storage::kStrided || sizeof_bits(type.element) < 8 ||
      interleave(type.layout) > 1)
    return {"u8", {span_bytes(tensor)}, {1}};
  const bool along_rows = runs_along_rows(type.layout);
  View view{to_string(type.element),
            {rows, columns},
            {along_rows ? strides.leading : 1, along_rows ? 1 : strides.leading}};
  if (tensor.content == Content::kConstant) return {view.type};
  if (tensor.role == Role::kBias || tensor.role == Role::kGroups)
    view = {view.type, {along_rows ? columns : rows}, {1}};
  if (tensor.content == Content::kScales && tensor.block_depth == kMaxExtent)
    view = {view.type, {rows}, {1}};
  if (tensor.batches == 1 && !is_per_expert(signature, tensor.role)) return view;
  view.shape.insert(view.shape.begin(), tensor.batches);
  view.strides.insert(view.strides.begin(), strides.batch);
  return view;
}

/// PyTorch's ops round the sums to D's type before each step of an epilogue.
int eager_roundings(const Problem& problem) {
  const Signature& s = problem.signature;
  return std::ranges::count(
      std::array{s.bias, problem.beta != 0.0, s.activation != Activation::kIdentity}, true);
}

class CallablePlan final : public Plan {
 public:
  CallablePlan(Held contender, const Problem& problem, int gpu)
      : contender_(std::move(contender)),
        signature_(problem.signature),
        tensors_(tensors(problem)),
        roundings_(eager_roundings(problem)),
        gpu_(gpu) {}

  ~CallablePlan() override {
    calls_.clear();
    const nb::gil_scoped_acquire lock;
    try {
      contender_->attr("close")();
    } catch (nb::python_error& error) {
      error.discard_as_unraisable("closing a contender");
    }
  }

  int output_type_partials() const override { return roundings_; }

  std::string summary() const override {
    return copies_result() ? "its result is copied into D only to be verified" : "";
  }

  bool copies_result() const override {
    return in_python(failure, [&] { return nb::cast<bool>(contender_->attr("returns_result")); });
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    run(arguments, stream, true);
  }

  void launch_without_copy(const Arguments& arguments, Stream stream) const override {
    run(arguments, stream, false);
  }

 private:
  /// Making tensors takes longer than a small product, so each set of buffers has its call.
  void run(const Arguments& arguments, Stream stream, bool copies) const {
    const Buffers buffers = buffers_of(arguments);
    in_python(failure, [&] {
      Held& call = calls_[std::to_array(buffers.values)];
      if (!call) call = hold(bind(buffers));
      (*call)(reinterpret_cast<std::uintptr_t>(stream), copies);
    });
  }

  nb::object bind(const Buffers& buffers) const {
    const nb::dict views;
    for (const auto& [role, keyword] : kKeywords) views[keyword] = nb::none();
    for (const ProblemTensor& tensor : tensors_) {
      if (keyword_of(tensor) == nullptr) continue;
      const int device = gpu_ < 0 ? nb::device::cpu::value : nb::device::cuda::value;
      nb::ndarray<std::uint8_t> bytes(const_cast<void*>(buffers[tensor.role]),
                                      {static_cast<std::size_t>(span_bytes(tensor))}, nb::none(),
                                      {}, nb::dtype<std::uint8_t>(), device, std::max(gpu_, 0));
      const View view = view_of(tensor, signature_);
      views[keyword_of(tensor)] =
          nb::make_tuple(bytes.cast(nb::rv_policy::reference), view.type, view.shape, view.strides);
    }
    return contender_->attr("bind")(views);
  }

  Held contender_;
  Signature signature_;
  std::vector<ProblemTensor> tensors_;
  int roundings_;
  int gpu_;
  mutable std::map<std::array<const void*, std::size(kRoles)>, Held> calls_;
};

class CallableOperation final : public Operation {
 public:
  CallableOperation(const profiler::PluginChoice& choice, const Device& device)
      : script_(choice.library),
        description_{choice.kernel, Provider::kPlugin, {}, std::nullopt, /*is_external=*/true},
        gpu_(device.info().index) {}

  const Description& description() const override { return description_; }

  Objection why_unsupported(const Problem& problem) const override {
    std::vector<std::string> keywords;
    for (const ProblemTensor& tensor : tensors(problem)) {
      if (is_array(tensor.storage))
        return Refusal{Status::kNotSupported, "a callable takes no arrays of pointers"};
      const bool is_neutral = tensor.content == Content::kConstant &&
                              tensor.weight == (tensor.role == Role::kBeta ? 0.0 : 1.0);
      if (keyword_of(tensor) != nullptr && !is_neutral) keywords.emplace_back(keyword_of(tensor));
    }
    if (problem.signature.activation != Activation::kIdentity) keywords.emplace_back("activation");
    if (problem.signature.operation != OperationKind::kGemm) keywords.emplace_back("problem");
    if (problem.alpha != 1.0) keywords.emplace_back("alpha");
    if (problem.beta != 0.0) keywords.emplace_back("beta");
    const auto reason = in_python(failure, [&] {
      return nb::cast<std::optional<std::string>>(
          contender(problem).attr("why_unsupported")(keywords));
    });
    return reason ? Objection({Status::kNotSupported, *reason}) : std::nullopt;
  }

  std::unique_ptr<Plan> configure(const Problem& problem) const override {
    if (const Objection why = why_unsupported(problem)) throw Error(*why);
    return std::make_unique<CallablePlan>(
        in_python(failure, [&] { return hold(contender(problem)); }), problem, gpu_);
  }

 private:
  nb::object contender(const Problem& problem) const {
    const std::string fields = profiler::dump(profiler::to_object(profiler::to_cells(problem)));
    return contenders().attr("Contender")(script_, description_.name, fields);
  }

  std::string script_;
  Description description_;
  int gpu_;
};

std::vector<std::string> kernel_names(const std::string& script) {
  return in_python(refusal, [&] {
    return nb::cast<std::vector<std::string>>(contenders().attr("names_in")(script));
  });
}

std::unique_ptr<Operation> make_callable_operation(const profiler::PluginChoice& choice,
                                                   const Device& device) {
  return std::make_unique<CallableOperation>(choice, device);
}

}  // namespace

const profiler::ScriptHost& python_host() {
  static constexpr profiler::ScriptHost kHost{kernel_names, make_callable_operation};
  return kHost;
}

}  // namespace gemmprof::python
