// What a tcgen05.mma's mnemonic and instruction descriptor ask for. Nothing here comes from the
// library's own encoders or rules.
#pragma once

#include "emulator/instructions/shared_operand.hpp"

namespace gemmprof::emulator {

struct Tcgen05Input {
  const Format* format;
  bool is_negated;
  bool is_mn_major;
  int scale_id = 0;
};

struct Tcgen05Form {
  MmaShape shape;
  const Format* d;
  Tcgen05Input a;
  Tcgen05Input b;
  bool saturates = false;
  bool pads_narrow_elements = false;
  const Format* scale = nullptr;
  int scale_elements = 0;
};

/// `kind` is as in the mnemonic, and `scale_elements` its block size, or 0. Fails with the rule
/// that the form breaks.
Tcgen05Form decode_tcgen05_form(std::string_view kind, int group, int scale_elements,
                                uint32_t descriptor);

}  // namespace gemmprof::emulator
