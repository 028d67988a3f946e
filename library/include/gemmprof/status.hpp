// "Unsupported" is a returned Refusal; a failure is a thrown Error.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "gemmprof/enum_table.hpp"

namespace gemmprof {

enum class Status {
  kSuccess,
  kMisalignedOperand,
  kInvalidDataType,
  kInvalidLayout,
  kInvalidProblem,
  kInvalidKernel,
  kNotSupported,
  kArchMismatch,
  kNoDevice,
  kOutOfMemory,
  kCompilationFailed,
  kDeviceFault,  // The process can make no further use of the GPU.
  kInternal,
};

EnumTable<Status> enum_table(Status);

struct Refusal {
  Status status;
  std::string reason;  // A clause for a person: lower case, no full stop.
};

/// Empty when there is no objection.
using Objection = std::optional<Refusal>;

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  explicit Error(const Refusal& refusal) : Error(refusal.status, refusal.reason) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace gemmprof
