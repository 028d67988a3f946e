#include "workloads/problem_file.hpp"

#include "workloads/cublaslt_log.hpp"
#include "workloads/problem_list.hpp"
#include "workloads/shape_list.hpp"
#include "workloads/text_file.hpp"
#include "workloads/tunable_op.hpp"

namespace gemmprof::profiler {
namespace {

enum class FileFormat { kCsv, kShapes, kCublasLtLog, kTunableOp, kModelConfig };

/// A log is mixed with whatever its program printed, so only the end rules one out.
FileFormat tell_format(LineReader& lines) {
  std::optional<bool> is_json;
  bool has_shape = false;
  while (const auto line = lines.next()) {
    if (line->find(kCublasLtTag) != std::string_view::npos) return FileFormat::kCublasLtLog;
    if (is_tunable_op_line(*line)) return FileFormat::kTunableOp;
    const std::string_view text = trim(*line);
    const bool tells_nothing = text.empty() || text.starts_with("//") || text.starts_with("```");
    if (!is_json && !tells_nothing) is_json = text.starts_with('{');
    has_shape = has_shape || is_shape_line(text);
  }
  if (!is_json) throw UsageError("the file is empty");
  if (*is_json) return FileFormat::kModelConfig;
  return has_shape ? FileFormat::kShapes : FileFormat::kCsv;
}

ProblemList read_as(FileFormat format, LineReader& lines, const Sweep& flags,
                    const ModelFlags& model) {
  switch (format) {
    case FileFormat::kShapes:
      return read_shape_list(lines, flags);
    case FileFormat::kCublasLtLog:
      return read_cublaslt_log(lines, flags);
    case FileFormat::kTunableOp:
      return read_tunable_op(lines, flags);
    case FileFormat::kModelConfig:
      return parse_model_config(lines.kept(), flags, model);
    case FileFormat::kCsv:
      break;
  }
  return parse_problem_list(lines.kept(), flags);
}

}  // namespace

ProblemList read_problem_file(std::istream& in, const Sweep& flags, const ModelFlags& model) {
  LineReader lines(in);
  lines.forgive_lines(kCublasLtTag);
  const FileFormat format = tell_format(lines);
  if (format != FileFormat::kCublasLtLog) lines.stop_forgiving();
  ProblemList list = read_as(format, lines, flags, model);
  if (format != FileFormat::kModelConfig && (model.tokens || model.tensor_parallel)) {
    list.notices.emplace_back("--tokens and --tp are ignored: this is not a model's config.json.");
  }
  return list;
}

}  // namespace gemmprof::profiler
