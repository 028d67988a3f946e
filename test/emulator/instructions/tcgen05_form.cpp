#include "emulator/instructions/tcgen05_form.hpp"

#include <algorithm>
#include <array>

#include "emulator/fault.hpp"

namespace gemmprof::emulator {
namespace {

/// Types by their codes. An empty name is a code that the kind does not have.
using Codes = std::array<std::string_view, 8>;

struct Kind {
  std::string_view name;
  int k;
  Codes inputs;
  Codes sums;  // None where the kind has block scales, whose sums are f32.
};

constexpr Codes kNarrowFloats = {"e4m3", "e5m2", "", "e2m3", "e3m2", "e2m1"};

constexpr Kind kKinds[] = {
    {"tf32", 8, {"", "", "tf32"}, {"", "f32"}},
    {"f16", 16, {"f16", "bf16"}, {"f16", "f32"}},
    {"f8f6f4", 32, kNarrowFloats, {"f16", "f32"}},
    {"i8", 32, {"u8", "s8"}, {"", "", "s32"}},
    {"mxf8f6f4", 32, kNarrowFloats, {}},
    {"mxf4", 64, {"", "e2m1"}, {}},
    {"mxf4nvf4", 64, {"", "e2m1"}, {}},
};

const Format* format_of(const Kind& kind, const Codes& codes, uint32_t code, const char* operand) {
  require(!codes[code].empty(), "kind::{} has no type {} for {}", kind.name, code, operand);
  return &format_named(codes[code]);
}

void decode_scales(const Kind& kind, uint32_t descriptor, Tcgen05Form& form) {
  const bool is_ue8m0 = field(descriptor, 23, 23) != 0;
  form.scale = &format_named(is_ue8m0 ? "ue8m0" : "ue4m3");
  require(
      form.scale_elements == 16 ? kind.name == "mxf4nvf4" : form.scale_elements == 32 && is_ue8m0,
      "kind::{} takes no {} scales for blocks of {}", kind.name, form.scale->name,
      form.scale_elements);
  form.a.scale_id = field(descriptor, 29, 30);
  form.b.scale_id = field(descriptor, 4, 5);
  const int scales = kind.k / form.scale_elements;
  require(form.a.scale_id % scales == 0 && form.b.scale_id % scales == 0,
          "with {} scales to a row, a scale id is a multiple of that", scales);
}

void check_shape(const Kind& kind, int group, const Tcgen05Form& form) {
  const auto [m, n, k] = form.shape;
  require(m == 128 || m == (group == 2              ? 256
                            : form.scale == nullptr ? 64
                                                    : 128),
          "M cannot be {} for kind::{} and cta_group::{}", m, kind.name, group);
  const bool is_coarse = (kind.name == "i8" && (group == 2 || n > 32)) ||
                         (form.b.is_mn_major && form.b.format->bits == 8);
  const int step = 8 * group * (is_coarse ? 2 : 1);
  require(n >= step && n <= 256 && n % step == 0, "N is a multiple of {} up to 256, not {}", step,
          n);
}

void check_types(const Kind& kind, const Tcgen05Form& form) {
  if (kind.name == "f16") {
    require(form.a.format == form.b.format, "f16 and bf16 do not mix");
    require(form.a.format->name == "f16" || form.d->name == "f32", "bf16 sums into f32");
  }
  require(!form.saturates || kind.name == "i8", "only kind::i8 saturates");
  for (const Tcgen05Input& input : {form.a, form.b}) {
    require(!input.is_negated || kind.name != "i8", "kind::i8 cannot negate");
    require(!input.is_mn_major || input.format->bits >= 8, "{} is K-major", input.format->name);
  }
}

}  // namespace

Tcgen05Form decode_tcgen05_form(std::string_view kind_name, int group, int scale_elements,
                                uint32_t descriptor) {
  const Kind* const kind = std::ranges::find(kKinds, kind_name, &Kind::name);
  require(kind != std::end(kKinds), "there is no kind::{}", kind_name);
  const bool is_scaled = kind->name.starts_with("mx");
  require(is_scaled == (scale_elements > 0), "only the mx kinds have block scales, and they must");
  // Sparsity, `.ws` and a k of 96 are for other instructions or GPUs.
  const uint32_t unused = is_scaled ? 0x8700'004F : 0xE080'0047;
  require((descriptor & unused) == 0, "the descriptor {:#010x} sets bits that must be 0",
          descriptor);

  const auto bit = [=](int index) { return field(descriptor, index, index) != 0; };
  Tcgen05Form form{
      .shape = {static_cast<int>(field(descriptor, 24, 28) << 4),
                static_cast<int>(field(descriptor, 17, 22) << 3), kind->k},
      .d = is_scaled ? &format_named("f32")
                     : format_of(*kind, kind->sums, field(descriptor, 4, 5), "D"),
      .a = {format_of(*kind, kind->inputs, field(descriptor, 7, 9), "A"), bit(13), bit(15)},
      .b = {format_of(*kind, kind->inputs, field(descriptor, 10, 12), "B"), bit(14), bit(16)},
      .saturates = bit(3),
      .pads_narrow_elements = kind->name.ends_with("f8f6f4"),
      .scale_elements = scale_elements};
  if (is_scaled) decode_scales(*kind, descriptor, form);
  check_types(*kind, form);
  check_shape(*kind, group, form);
  return form;
}

}  // namespace gemmprof::emulator
