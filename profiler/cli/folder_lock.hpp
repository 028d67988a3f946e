#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

namespace gemmprof::profiler {

/// Processes that hold it for files of one folder take turns.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& file) {
    std::error_code ignored;  // Writing the file will report it.
    descriptor_ = open(std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored)
                           .parent_path()
                           .c_str(),
                       O_RDONLY | O_CLOEXEC);
    flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace gemmprof::profiler
