// A sparse product by the algorithm that cuSPARSELt's own search finds.
#include <map>

#include "context.hpp"
#include "cusparselt_api.hpp"
#include "gemmprof/families.hpp"
#include "providers/arguments.hpp"

namespace gemmprof {
namespace cusparselt {
namespace {

void check(int status, const char* call) {
  if (status == 0) return;
  throw Error(Status::kInternal,
              fmt::format("cuSPARSELt's {}: {}", call, api().error_string(status)));
}

class Call final : public Plan {
 public:
  Call(Device& device, const Problem& problem) : device_(device), problem_(problem) {
    check(api().init(&handle_), "start");
    owners_.emplace_back(&handle_, api().destroy_handle);
  }

  ~Call() override {
    while (!owners_.empty()) owners_.pop_back();
  }

  /// False if cuSPARSELt does not take the problem.
  bool describe(int alignment) {
    const Signature& s = problem_.signature;
    const auto owned = [&](int status, const Object& object, Api::Destroy* destroy) {
      if (status == 0 && destroy != nullptr) owners_.emplace_back(&object, destroy);
      return status == 0;
    };
    const auto dense = [&](Object& object, const Matrix& view, Order order) {
      return owned(
          api().describe_dense(&handle_, &object, view.rows, view.columns, view.strides.leading,
                               alignment, data_type(view.type.element), order),
          object, api().destroy_matrix);
    };
    // Both inputs are given by rows, as PyTorch gives them.
    Matrix b = matrix(problem_, Operand::kB);
    const bool transposes_b = b.type.layout == Layout::kColumn;
    if (transposes_b) std::swap(b.rows, b.columns);
    return owned(api().describe_sparse(&handle_, &a_, problem_.m, problem_.k,
                                       as_gemm(problem_).a.leading, alignment,
                                       data_type(s.a.element), kByRows, kHalfZeros),
                 a_, api().destroy_matrix) &&
           dense(b_, b, kByRows) &&
           dense(d_, matrix(problem_, Operand::kD),
                 s.d.layout == Layout::kRow ? kByRows : kByColumns) &&
           api().describe_product(&handle_, &product_, kAsStored,
                                  transposes_b ? kTransposed : kAsStored, &a_, &b_, &d_, &d_,
                                  is_integer_type(s.accum) ? kInS32 : kInF32) == 0 &&
           owned(api().select(&handle_, &selection_, &product_, kDefaultAlgorithm), selection_,
                 api().destroy_selection) &&
           owned(api().plan(&handle_, &plan_, &product_, &selection_), plan_, api().destroy_plan);
  }

  std::string summary() const override { return "the result of cuSPARSELt's search"; }

  void pack_inputs(const Arguments& arguments, Stream stream) override {
    if (compressed_.empty()) {
      resize_workspace();
      compress(arguments, stream);
      check(multiply(api().search, arguments, stream), "search");
      device_.synchronize();
      resize_workspace();
      compressed_.clear();  // Its form may depend on the algorithm.
    }
    compress(arguments, stream);
  }

  void launch(const Arguments& arguments, Stream stream) const override {
    check(multiply(api().multiply, arguments, stream), "product");
  }

 private:
  Memory allocate(std::size_t bytes) { return device_.allocate(static_cast<std::int64_t>(bytes)); }

  void resize_workspace() {
    std::size_t bytes = 0;
    check(api().workspace_bytes(&handle_, &plan_, &bytes), "workspace");
    workspace_ = allocate(bytes);
  }

  void compress(const Arguments& arguments, Stream stream) {
    if (arguments.widened == nullptr)
      throw Error(Status::kInvalidProblem, "cuSPARSELt needs the widened input");
    std::size_t bytes = 0;
    std::size_t scratch_bytes = 0;
    check(api().compressed_bytes(&handle_, &plan_, &bytes, &scratch_bytes), "compressed size");
    if (!compressed_.contains(arguments.widened))
      compressed_.emplace(arguments.widened, allocate(bytes));
    const Memory scratch = allocate(scratch_bytes);
    check(api().compress(&handle_, &plan_, arguments.widened,
                         compressed_.at(arguments.widened).get(), scratch.get(), stream),
          "compression");
    device_.synchronize();
  }

  int multiply(Api::Multiply* function, const Arguments& arguments, Stream stream) const {
    const Buffers buffers = checked_buffers(problem_, arguments);
    const HostScalars scalars = std::get<HostScalars>(arguments.scalars);
    const auto a = compressed_.find(arguments.widened);
    if (a == compressed_.end() || scalars.beta != 0.0)
      throw Error(Status::kInvalidProblem, "cuSPARSELt needs pack_inputs first, and a beta of 0");
    const auto alpha = static_cast<float>(scalars.alpha.real());
    const float beta = 0;
    void* const d = const_cast<void*>(buffers[Role::kD]);
    return function(&handle_, &plan_, &alpha, a->second.get(), buffers[Role::kB], &beta, d, d,
                    workspace_.get(), &stream, 1);
  }

  Device& device_;
  Problem problem_;
  Object handle_{}, a_{}, b_{}, d_{}, product_{}, selection_{};
  mutable Object plan_{};  // Only the search changes it.
  std::vector<std::unique_ptr<const Object, Api::Destroy*>> owners_;
  Memory workspace_{nullptr, nullptr};
  std::map<const void*, Memory> compressed_;  // By the address of the dense A.
};

}  // namespace
}  // namespace cusparselt

bool has_cusparselt() { return cusparselt::api().library.is_complete(); }

std::unique_ptr<Plan> plan_cusparselt_call(CublasContext& context, const Problem& problem) {
  auto call = std::make_unique<cusparselt::Call>(context.device(), problem);
  return call->describe(context.pointer_alignment()) ? std::move(call) : nullptr;
}

}  // namespace gemmprof
