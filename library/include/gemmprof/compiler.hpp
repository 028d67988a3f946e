// Run-time compilation: NVRTC on a thread pool, behind a disk cache. It needs no GPU.
#pragma once

#include <filesystem>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gemmprof {

struct EmbeddedFile {
  const char* path;  // As it is written in an #include.
  const char* text;
};

/// CUDA C++17 that includes nothing but `headers`, which must outlive the compilation.
struct Source {
  std::string text;
  std::span<const EmbeddedFile> headers;
};

struct Binary {
  std::string cubin;
  std::string log;  // With ptxas's report, also when the binary came from the cache.
  bool cached = false;
  double compile_seconds = 0;
};

/// What ptxas said of the hungriest kernel in a binary.
struct CompilerReport {
  int registers = 0;
  int spill_bytes = 0;
  std::vector<std::string> performance_losses;  // Serialised wgmma, ignored setmaxnreg.
};

CompilerReport read_report(std::string_view log);

/// $GEMMPROF_CACHE_DIR, else gemmprof in the user's cache folder.
std::filesystem::path default_cache_directory();

/// Safe to share between threads, and its cache between processes. A damaged entry is compiled
/// again, and a cache that cannot be written only costs time. Destruction drops queued work.
class Compiler {
 public:
  /// `threads` = 0 uses every core.
  explicit Compiler(const std::filesystem::path& cache_directory = default_cache_directory(),
                    int threads = 0);
  ~Compiler();

  /// Compiles for a target such as "sm_90a", in the order asked. A source that is already on its
  /// way is not compiled twice. The future throws Error(kCompilationFailed) with the log.
  std::shared_future<Binary> compile(const Source& source, const std::string& target);

  bool is_cached(const Source& source, const std::string& target) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmprof
