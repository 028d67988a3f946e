// The types of the tables that say which kernel runs which problem.
#pragma once

#include "export/interface.hpp"
#include "host/cuda_plan.hpp"

namespace detail {

using namespace gemmprof::kernel;
using gemmprof::Role;

/// Stops a call. The public functions turn it into an Objection.
struct Refused {
  std::string reason;
};

inline void require(bool condition, const char* reason) {
  if (!condition) throw Refused{reason};
}

inline void require(const host::Objection& why) {
  if (why) throw Refused{why->reason};
}

struct OperandType {
  int bits;  // Of what strides count; 0 for a void C.
  bool along_rows;
  int interleave;
};

/// What the operands are beside m, n and k. Left and right say where a square A stands.
enum class Form { kGemm, kSparse, kRankK, kRank2K, kLeft, kRight, kConvolution };

struct Signature {
  const char* name;
  Addressing addressing;
  OperandType a;
  OperandType b;
  OperandType c;
  OperandType d;
  int halves;  // 2 under a gated activation.
  Grouping grouping;
  Form form;
  gemmprof::ConvKind conv_kind;
};

struct Kernel {
  const char* name;
  int min_cc;
  int max_cc;
  const host::KernelSpec& spec;
  host::Entries entries;
};

/// A way from problems to a kernel.
struct Route {
  const Signature& signature;
  const Kernel* kernel;  // Null where the winner is not in this file.
  const char* why_none;
  bool takes_any_size;
  bool reads_c;
  host::Sizes sizes;
  int64 first_m;  // It takes every m from this one up to that of `sizes`.
  bool prefers_cublas;
};

/// One of a plan's products.
struct Product {
  const char* name;
  Problem problem;
  host::Scalar alpha;
  host::Scalar beta;
};

}  // namespace detail
