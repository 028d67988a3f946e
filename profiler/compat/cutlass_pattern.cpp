#include "compat/cutlass_pattern.hpp"

#include <algorithm>

#include "compat/cutlass_name.hpp"
#include "gemmprof/catalog.hpp"
#include "workloads/problem_spec.hpp"
#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

/// The catalog's types, and the outputs that CUTLASS builds beside them.
std::vector<Signature> usual_types() {
  std::vector<Signature> all = catalog_signatures();
  std::erase_if(all, [](const Signature& signature) {
    return signature.a.layout != Layout::kRow || signature.b.layout != Layout::kColumn ||
           signature.d.layout != Layout::kColumn;
  });
  using enum NumericType;
  for (const NumericType type : {kTF32, kU8, kS4, kU4}) {
    all.push_back(resolve(SignatureSpec{.a = {{type}}, .d = {{type}}}));
  }
  return all;
}

void set_layout(char letter, TensorType& tensor, ComplexTransform& transform) {
  tensor.layout = letter == 't' || letter == 'h' ? Layout::kRow : Layout::kColumn;
  const bool conjugates = letter == 'c' || letter == 'h';
  transform = conjugates ? ComplexTransform::kConjugate : ComplexTransform::kNone;
}

Signature with_layouts(Signature signature, std::string_view letters) {
  set_layout(letters[0], signature.a, signature.transform_a);
  set_layout(letters[1], signature.b, signature.transform_b);
  signature.c.layout = signature.d.layout =
      letters.substr(2) == "t" ? Layout::kRow : Layout::kColumn;
  return signature;
}

}  // namespace

CutlassPattern::CutlassPattern(const std::string& text)
    : text_(with_our_schedules(text)), clues_(find_clues(text_)) {}

std::optional<std::string> CutlassPattern::match(const KernelConfig& config) const {
  for (std::string& name : cutlass_spellings(config)) {
    if (holds_pattern(name, text_)) return std::move(name);
  }
  return std::nullopt;
}

std::vector<Signature> CutlassPattern::signatures() const {
  // From "cutlass" to the tile, a name says all of its types.
  const bool is_settled = clues_.types && !why_invalid(*clues_.types) && clues_.tile &&
                          text_.starts_with("cutlass") &&
                          text_.find('*') > text_.find('x', text_.find("gemm"));
  std::vector<Signature> types = is_settled ? std::vector<Signature>{} : usual_types();
  if (clues_.types) types.insert(types.begin(), *clues_.types);

  std::vector<Signature> all;
  for (const Signature& signature : types) {
    if (!clues_.layouts.empty()) {
      all.push_back(with_layouts(signature, clues_.layouts));
    } else if (sizeof_bits(signature.a.element) <= 8) {
      all.push_back(with_layouts(signature, "tn"));  // Tensor cores read these no other way.
    } else {
      for (const char* letters : {"nn", "nt", "tn", "tt"}) {
        all.push_back(with_layouts(signature, letters));
      }
    }
  }
  return all;
}

std::vector<KernelConfig> CutlassPattern::suggest(const Problem& problem,
                                                  const Architecture& architecture) const {
  std::vector<KernelConfig> kernels = catalog(problem, architecture);
  if (clues_.tile) {
    std::erase_if(kernels,
                  [&](const KernelConfig& config) { return cutlass_tile(config) != clues_.tile; });
    std::ranges::copy(build_tile(problem, architecture), std::back_inserter(kernels));
  } else if (family(architecture) != Family::kCpu) {
    // A name may ask for the instruction of an older GPU.
    const std::vector<int> capabilities = runnable_capabilities(architecture);
    for (const int cc : {80, 75}) {
      if (cc == architecture.compute_capability || std::ranges::count(capabilities, cc) == 0) {
        continue;
      }
      for (const KernelConfig& config : catalog(problem, as_capability(architecture, cc))) {
        if (config.atom == Atom::kMma) kernels.push_back(config);
      }
    }
  }
  for (KernelConfig& config : kernels) adjust(config, architecture);
  return kernels;
}

std::vector<KernelConfig> CutlassPattern::build_tile(const Problem& problem,
                                                     const Architecture& architecture) const {
  std::vector<KernelConfig> kernels;
  const auto add = [&](KernelRequest request) {
    request.tile = *clues_.tile;
    if (clues_.stages > 0) request.stages = clues_.stages;
    kernels.push_back(make_kernel(request, problem, architecture));
  };
  if (clues_.is_3x_tile) {
    for (const Schedule schedule : {Schedule::kCooperative, Schedule::kPingPong}) {
      add({.atom = Atom::kWgmma, .min_cc = 90, .cluster = clues_.cluster, .schedule = schedule});
    }
    if (text_.find("overlapped") != std::string::npos) {
      kernels.push_back(kernels.front());
      kernels.back().schedule = Schedule::kOverlapped;
    }
  } else if (family(architecture) == Family::kCpu) {
    kernels.push_back(
        make_kernel({.atom = Atom::kCpu, .tile = *clues_.tile}, problem, architecture));
  } else {
    for (const Atom atom : {Atom::kMma, Atom::kWmma, Atom::kFma}) add({.atom = atom});
    for (const int cc : {80, 75}) {
      if (cc < architecture.compute_capability) add({.atom = Atom::kMma, .min_cc = cc});
    }
  }
  return kernels;
}

void CutlassPattern::adjust(KernelConfig& config, const Architecture& architecture) const {
  if (clues_.alignment && clues_.alignment != cutlass_alignment(config) &&
      opcode_class(config.atom) != OpcodeClass::kSimt) {
    config.align_a = config.align_b = *clues_.alignment;
  }
  if (config.atom != Atom::kWgmma) return;
  config.stream_k = clues_.stream_k;
  if (clues_.stages != 0 || why_invalid(config, architecture)) return;
  while (!has_automatic_stages(config)) ++config.stages;
}

}  // namespace gemmprof::profiler
