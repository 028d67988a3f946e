// Puts an exported file together.
#include "gemmprof/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "export/amalgam.hpp"
#include "export/contents.hpp"
#include "gemmprof/catalog.hpp"
#include "gemmprof/providers.hpp"

namespace gemmprof {
namespace {

/// The prefix keeps a file's name from being a keyword, or a name that its user has.
std::string name_space_for(const std::filesystem::path& file_name) {
  std::string name = "exported_";
  for (const unsigned char letter : file_name.stem().string()) {
    if (std::isalnum(letter) != 0) {
      name += static_cast<char>(letter);
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  return name;
}

Objection why_unexportable(const ExportRoute& route, const Architecture& architecture) {
  if (!route.kernel) {
    if (route.problem) return why_invalid(*route.problem);
    return Refusal{Status::kInvalidProblem, "a route needs a kernel or a problem"};
  }
  const KernelConfig& config = *route.kernel;
  Objection why = config.atom == Atom::kCpu ? Refusal{Status::kNotSupported, "it is a CPU kernel"}
                  : route.problem           ? why_unsupported(config, *route.problem, architecture)
                                            : why_invalid(config, architecture);
  if (why) why->reason = fmt::format("cannot export {}: {}", kernel_name(config), why->reason);
  return why;
}

template <class T>
void add_once(const T& item, std::vector<T>& items) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

Contents gather(const ExportRequest& request) {
  Contents contents{request, name_space_for(request.file_name)};
  for (const TunedProduct& product : request.products) {
    if (std::ranges::count(request.products, product.name, &TunedProduct::name) > 1)
      throw Error(Status::kInvalidProblem, "two products are named " + harmless(product.name));
    for (const TunedRange& range : product.ranges) {
      contents.routes.push_back({range.kernel, with_rows(product.problem, range.last_m),
                                 range.keeps_cublas ? "cuBLAS is faster" : "", range.first_m,
                                 range.keeps_cublas});
    }
  }
  for (const ExportRoute& route : contents.routes) {
    if (const Objection why = why_unexportable(route, request.architecture)) throw Error(*why);
    add_once(signature_of(route), contents.signatures);
    if (route.kernel) add_once(*route.kernel, contents.kernels);
  }
  if (contents.kernels.empty()) throw Error(Status::kInvalidKernel, "there is no kernel to export");
  std::ranges::stable_sort(contents.routes, {}, [&](const ExportRoute& route) {
    return std::ranges::find(contents.signatures, signature_of(route));
  });
  return contents;
}

/// Without it, the wrong -gencode gets hundreds of errors from ptxas.
std::string architecture_check(const Contents& contents) {
  const int min_cc = std::ranges::max(contents.kernels, {}, &KernelConfig::min_cc).min_cc;
  const bool is_specific = std::ranges::any_of(contents.kernels, uses_tma, &KernelConfig::atom);
  const std::string target = compile_target(contents.architecture);
  return fmt::format(
      "#if defined(__CUDA_ARCH__) && {}\n#error \"compile this with -gencode "
      "arch=compute_{},code={}\"\n#endif\n",
      is_specific ? fmt::format("!defined(__CUDA_ARCH_FEAT_SM{}_ALL)",
                                contents.architecture.compute_capability)
                  : fmt::format("__CUDA_ARCH__ < {}0", min_cc),
      target.substr(3), target);
}

/// The functions for C have the namespace as their prefix.
std::string plan_header(const Contents& contents, Amalgam& amalgam, std::string_view path) {
  if (contents.products.empty()) return {};
  std::string text = amalgam.header(path);
  replace_all(text, "PLAN_", contents.name_space + "_");
  return text;
}

std::string definitions(const Contents& contents, Amalgam& amalgam) {
  std::string text;
  for (const KernelConfig& config : contents.kernels) {
    text += amalgam.headers_of(kernel_source(config).text);
  }
  text += amalgam.header("export/gpu_plan.hpp");
  for (const KernelConfig& config : contents.kernels) text += kernel_section(config);
  text += tables(contents);
  text += amalgam.header("export/as_plugin.hpp");
  return text + plan_header(contents, amalgam, "export/plan_functions.hpp");
}

// {0} is the namespace. The one inside it, {1}, lets files of one name be linked into one program.
constexpr std::string_view kLayout = R"(
#ifndef GEMMPROF_EXPORT_{1}
#define GEMMPROF_EXPORT_{1}
{9}
#ifdef __cplusplus

{2}
namespace {0} {{
inline namespace {1} {{
{3}
}}  // namespace {1}
}}  // namespace {0}

#ifndef GEMMPROF_DECLARATIONS_ONLY

{4}
{5}
{6}
namespace {0} {{
inline namespace {1} {{
{7}
}}  // namespace {1}
}}  // namespace {0}

#ifndef GEMMPROF_EXPORT_HAS_PLUGIN
#define GEMMPROF_EXPORT_HAS_PLUGIN
GEMMPROF_PLUGIN({8})
#endif

#endif  // GEMMPROF_DECLARATIONS_ONLY
#endif  // __cplusplus
#endif  // GEMMPROF_EXPORT_{1}
)";

}  // namespace

std::string export_source(const ExportRequest& request) {
  const Contents contents = gather(request);
  Amalgam amalgam;
  std::string for_c = plan_header(contents, amalgam, "export/plan_interface.hpp");
  for_c.insert(0, amalgam.take_system_includes());
  const std::string interface = amalgam.header("export/interface.hpp");
  const std::string interface_includes = amalgam.take_system_includes();
  const std::string contract = amalgam.header("gemmprof/plugin.h");
  const std::string code = definitions(contents, amalgam);
  const std::string id =
      fmt::format("id_{:08x}", std::hash<std::string>{}(contents.name_space + code) & 0xFFFFFFFF);
  return preface(contents) +
         fmt::format(kLayout, contents.name_space, id, interface_includes, interface,
                     architecture_check(contents), amalgam.take_system_includes(), contract, code,
                     plugin_kernels(contents, contents.name_space + "::" + id), for_c);
}

}  // namespace gemmprof
