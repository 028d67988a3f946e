#include "plan/plugin_choice.hpp"

#include <algorithm>

#include "workloads/spelling.hpp"

namespace gemmprof::profiler {
namespace {

bool is_named_by(const NamePattern& pattern, const PluginKernel& kernel) {
  const std::string name = fold(kernel.name);
  return pattern.exact || pattern.is_plugin_name ? name == pattern.text
                                                 : holds_pattern(name, pattern.text);
}

void mark_plugin_names(std::vector<NamePattern>& patterns, std::span<const PluginKernel> kernels) {
  for (NamePattern& pattern : patterns) {
    pattern.is_plugin_name = std::ranges::any_of(
        kernels, [&](const PluginKernel& kernel) { return fold(kernel.name) == pattern.text; });
    if (pattern.is_plugin_name) pattern.cutlass.reset();
  }
}

Record refusal_row(const std::string& kernel, std::string reason) {
  return {Provider::kPlugin, kernel, Disposition::kNotSupported, std::move(reason)};
}

}  // namespace

Selection with_plugins(Selection selection, std::vector<PluginKernel> kernels) {
  mark_plugin_names(selection.names, kernels);
  mark_plugin_names(selection.ignored, kernels);
  std::erase_if(kernels, [&](const PluginKernel& kernel) {
    const auto names_it = [&](const NamePattern& pattern) { return is_named_by(pattern, kernel); };
    return (!selection.names.empty() && std::ranges::none_of(selection.names, names_it)) ||
           std::ranges::any_of(selection.ignored, names_it);
  });
  selection.plugins = std::move(kernels);
  return selection;
}

void choose_plugins(const Selection& selection, const Architecture& architecture,
                    Candidates& candidates) {
  Job& job = candidates.job;
  if (selection.plugins.empty() || why_invalid(job.problem)) return;
  for (const PluginKernel& kernel : selection.plugins) {
    if (!has_signature_of(kernel, job.problem)) continue;
    for (std::size_t i = 0; i < selection.names.size(); ++i) {
      if (is_named_by(selection.names[i], kernel)) candidates.names_used.insert(i);
    }
    if (Objection why = why_unsupported(kernel, job.problem, architecture)) {
      candidates.refused_plugins.push_back(refusal_row(kernel.name, std::move(why->reason)));
    } else {
      job.plugins.push_back({kernel.library, kernel.name});
    }
  }
  if (job.plugins.empty() && candidates.refused_plugins.empty()) {
    const PluginKernel& first = selection.plugins.front();
    std::string reason = signature_mismatch(first, job.problem);
    if (selection.plugins.size() > 1) reason += "; no other plug-in kernel takes that either";
    candidates.refused_plugins.push_back(refusal_row(first.name, std::move(reason)));
  }
}

}  // namespace gemmprof::profiler
