// What the columns of a list mean: our flags, and the names that other tools give to the same
// things. The options of hipblaslt-bench and rocblas-bench have those names too.
#pragma once

#include "workloads/other_tools.hpp"

namespace gemmprof::profiler {

/// A problem while its columns are read.
struct ListRow : ListedProblem {
  Scaling scale_a = Scaling::kTensor;
  Scaling scale_b = Scaling::kTensor;
};

struct ListColumn {
  Text names;  // Without case or punctuation. Empty for a flag's own column.
  Text flag;   // The column of ours that says the same, if there is one.
  Text sense;  // For a notice.
  std::function<void(Text value, ListRow& row)> read;
  /// Where the name may mean something else, whether a value shows that it does not.
  bool (*fits)(Text value) = nullptr;
  ValueKind kind = ValueKind::kName;
  /// A label may well have its name, so it is read only in the rows of another operation than gemm.
  bool is_conditional = false;
};

inline constexpr Text kCallsColumn = "calls";
inline constexpr Text kSizesSense = "the sizes";

/// Null if the column is only a label. `sample` is its first value, if that is known.
const ListColumn* find_list_column(Text name, std::optional<Text> sample);

/// The column for the operation, or for a size of a convolution; null if the name is neither.
const ListColumn* find_conditional_column(Text name);

using ListValues = std::map<const ListColumn*, std::string>;

/// The problem, with one call. Throws UsageError, which names the column as `name_of` does.
ListedProblem read_list_values(const ListValues& values,
                               const std::function<std::string(const ListColumn*)>& name_of);

}  // namespace gemmprof::profiler
