// The emulator's own decoders, against descriptors that CUTLASS's builders printed and against the
// rules of the PTX ISA.
#include <gmock/gmock.h>

#include <cmath>

#include "emulator/fault.hpp"
#include "emulator/host_module.hpp"
#include "emulator/instructions/tcgen05_form.hpp"
#include "emulator/instructions/tensor_map.hpp"
#include "emulator/machine/ptx.hpp"

namespace gemmprof::emulator {
namespace {

using testing::HasSubstr;

template <class Function>
std::string fault_of(Function function) {
  try {
    function();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "no fault";
}

struct Encoded {
  const char* kind;
  int group;
  int scale_elements;
  uint32_t descriptor;
  const char* meaning;

  Tcgen05Form decode() const {
    return decode_tcgen05_form(kind, group, scale_elements, descriptor);
  }
};

std::string describe(const Tcgen05Form& form) {
  const auto input = [](const Tcgen05Input& in) {
    return fmt::format("{}{}{}{}", in.is_negated ? "-" : "", in.format->name,
                       in.is_mn_major ? "'" : "",
                       in.scale_id > 0 ? fmt::format("[{}]", in.scale_id) : "");
  };
  return fmt::format("{} {} {} {}x{}x{}{}{}{}", input(form.a), input(form.b), form.d->name,
                     form.shape.m, form.shape.n, form.shape.k, form.saturates ? " saturates" : "",
                     form.scale != nullptr ? " " : "",
                     form.scale != nullptr ? form.scale->name : "");
}

TEST(InstructionDescriptor, KnownAnswersDecode) {
  for (const Encoded& known : {
           Encoded{"f16", 1, 0, 0x08400010, "f16 f16 f32 128x256x16"},
           {"f16", 1, 0, 0x04020000, "f16 f16 f16 64x8x16"},
           {"f16", 2, 0, 0x10208490, "bf16' bf16 f32 256x128x16"},
           {"f16", 1, 0, 0x08202010, "-f16 f16 f32 128x128x16"},
           {"tf32", 1, 0, 0x08110910, "tf32 tf32' f32 128x64x8"},
           {"i8", 1, 0, 0x082000A8, "s8 u8 s32 128x128x32 saturates"},
           {"f8f6f4", 1, 0, 0x08400410, "e4m3 e5m2 f32 128x256x32"},
           {"f8f6f4", 1, 0, 0x08201290, "e2m1 e3m2 f32 128x128x32"},
           {"mxf8f6f4", 1, 32, 0x08A00000, "e4m3 e4m3 f32 128x128x32 ue8m0"},
           {"mxf8f6f4", 1, 32, 0x28A00030, "e4m3[1] e4m3[3] f32 128x128x32 ue8m0"},
           {"mxf4", 1, 32, 0x08C00480, "e2m1 e2m1 f32 128x256x64 ue8m0"},
           {"mxf4nvf4", 2, 16, 0x10400480, "e2m1 e2m1 f32 256x256x64 ue4m3"},
       }) {
    EXPECT_EQ(describe(known.decode()), known.meaning);
  }
}

TEST(InstructionDescriptor, AnIllegalOneIsRefusedWithItsRule) {
  for (const Encoded& illegal : {
           Encoded{"f16", 1, 0, 0x10208490, "M cannot be 256"},
           {"f16", 2, 0, 0x08020010, "N is a multiple of 16"},
           {"f16", 1, 0, 0x08400480, "bf16 sums into f32"},
           {"f16", 1, 0, 0x08400014, "bits that must be 0"},
           {"tf32", 1, 0, 0x08400010, "no type 0 for A"},
           {"i8", 1, 0, 0x082020A0, "cannot negate"},
           {"f8f6f4", 1, 0, 0x08070010, "N is a multiple of 16"},
           {"mxf8f6f4", 1, 32, 0x04A00000, "bits that must be 0"},
           {"mxf4", 1, 32, 0x08C01680, "no type 5 for A"},
           {"mxf4", 1, 32, 0x08400480, "no ue4m3 scales"},
           {"mxf4", 1, 32, 0x28C00480, "scale id"},
           {"mxf4", 1, 32, 0x08C08480, "e2m1 is K-major"},
           {"mxf4nvf4", 1, 0, 0x08400480, "block scales"},
       }) {
    EXPECT_THAT(fault_of([&] { illegal.decode(); }), HasSubstr(illegal.meaning));
  }
}

// Each is for a tile of 128 x 64 f16 at 0x400, filled by boxes as wide as the swizzle.
TEST(MatrixDescriptor, KnownAnswersFindEveryByteWhereTmaPutsIt) {
  struct Known {
    bool k_major;
    int width;
    uint64_t wgmma;
    uint64_t tcgen05;
    std::array<uint64_t, 4> starts;
  };
  for (const auto& [k_major, width, wgmma, tcgen05, starts] : {
           Known{true, 128, 0x4000004000010040, 0x4000404000010040, {0x40, 0x42, 0x44, 0x46}},
           {true, 64, 0x8000002000010040, 0x8000402000010040, {0x40, 0x42, 0x240, 0x242}},
           {true, 32, 0xC000001000010040, 0xC000401000010040, {0x40, 0x140, 0x240, 0x340}},
           {true, 16, 0x0000000800800040, 0x0000400800800040, {0x40, 0x140, 0x240, 0x340}},
           {false, 128, 0x4000004002000040, 0x4000404002000040, {0x40, 0xC0, 0x140, 0x1C0}},
           {false, 64, 0x8000002001000040, 0x8000402001000040, {0x40, 0x80, 0xC0, 0x100}},
           {false, 32, 0xC000001000800040, 0xC000401000800040, {0x40, 0x60, 0x80, 0xA0}},
           {false, 16, 0x0000004000080040, 0x0000404000080040, {0x40, 0x50, 0x60, 0x70}},
       }) {
    for (int k = 0; k < 64; ++k) {
      const uint64_t step = starts[k / 16] - 0x40;
      for (int mn = 0; mn < 128; ++mn) {
        const auto [lines, line, byte] =
            k_major ? std::array{128, mn, 2 * k} : std::array{64, k, 2 * mn};
        const uint32_t by_tma =
            Swizzle{width}(0x400 + (byte / width * lines + line) * width + byte % width);
        for (const MatrixDescriptor& descriptor :
             {decode_wgmma_descriptor(wgmma + step), decode_tcgen05_descriptor(tcgen05 + step)}) {
          ASSERT_EQ(k_major ? descriptor.address(true, mn, k % 16 * 2)
                            : descriptor.address(false, k % 16, 2 * mn),
                    by_tma)
              << k_major << " " << width << " at " << mn << ", " << k;
        }
      }
    }
  }
}

TEST(MatrixDescriptor, MnMajorTf32HasAtomsOfFourLines) {
  const MatrixDescriptor descriptor = decode_tcgen05_descriptor(0x2000402001000040);
  EXPECT_EQ(descriptor.address(false, 4, 0), 0x400 + 512);
  EXPECT_EQ(descriptor.address(false, 0, 128), 0x400 + 4096);
  EXPECT_EQ(descriptor.address(false, 3, 16), 0x5F0);
}

TEST(MatrixDescriptor, OneGenerationRefusesTheOthers) {
  EXPECT_THAT(fault_of([] { decode_tcgen05_descriptor(0x4000004000010040); }),
              HasSubstr("version"));
  EXPECT_THAT(fault_of([] { decode_wgmma_descriptor(0x4000404000010040); }), HasSubstr("reserved"));
}

TEST(Swizzle, KnownAddressesMove) {
  EXPECT_EQ(Swizzle{128}(0x290), 0x2C0);
  EXPECT_EQ(Swizzle{64}(0x390), 0x3A0);
  EXPECT_EQ(Swizzle{32}(0x390), 0x380);
  EXPECT_EQ((Swizzle{128, 32}(0x390)), 0x3F0);
}

TEST(TensorMap, WhatTheDriverRefusesIsRefused) {
  const auto fault_after = [](auto change) {
    TensorMap map{0x1000, 16, {100, 50, 1}, {208, 0}, {64, 8, 1}, {128}};
    change(map);
    return fault_of([&] { check_tensor_map(map); });
  };
  EXPECT_EQ(fault_after([](TensorMap&) {}), "no fault");
  EXPECT_THAT(fault_after([](TensorMap& map) { map.base += 8; }), HasSubstr("starts on 16"));
  EXPECT_THAT(fault_after([](TensorMap& map) { map.extents[1] = 0; }), HasSubstr("0 long"));
  EXPECT_THAT(fault_after([](TensorMap& map) { map.stride_bytes[0] = 200; }), HasSubstr("strides"));
  EXPECT_THAT(fault_after([](TensorMap& map) { map.box[1] = 257; }), HasSubstr("1 to 256"));
  EXPECT_THAT(fault_after([](TensorMap& map) { map.box[0] = 128; }), HasSubstr("swizzle"));
}

TEST(Numbers, TheEndsOfEachFormatDecode) {
  for (const auto& [name, code, value] : {std::tuple{"f16", 0x7BFF, 65504.0},
                                          {"f16", 0x8001, -0x1p-24},
                                          {"tf32", 0x3F801FFF, 1},
                                          {"e4m3", 0x7E, 448},
                                          {"e5m2", 0x7C, INFINITY},
                                          {"e2m3", 0x1F, 7.5},
                                          {"e3m2", 0x01, 0.0625},
                                          {"e2m1", 0xF, -6},
                                          {"ue8m0", 0x00, 0x1p-127},
                                          {"ue4m3", 0x38, 1},
                                          {"s4", 0x8, -8}}) {
    EXPECT_EQ(decode(format_named(name), code), value) << name;
  }
  for (const char* name : {"f16", "bf16", "tf32", "e4m3", "e5m2", "ue8m0", "ue4m3"}) {
    EXPECT_TRUE(std::isnan(decode(format_named(name), 0x01010101U * kPoison))) << name;
  }
}

TEST(Numbers, HalvesRoundToNearestEven) {
  const Format& f16 = format_named("f16");
  for (uint64_t code = 0; code < 0x7BFF; ++code) {
    ASSERT_EQ(encode(f16, -decode(f16, code)), code | 0x8000);
    ASSERT_EQ(encode(f16, (decode(f16, code) + decode(f16, code + 1)) / 2), code + code % 2);
  }
  EXPECT_EQ(encode(f16, 65520), 0x7C00);
}

TEST(HostSource, AnAsmStatementKeepsItsTextAndOperands) {
  EXPECT_EQ(to_host_source(R"(asm volatile("a::b %0;":"=r"(x[0]):"r"(f(y ? 1 : 2)):"memory");)"),
            R"(EMULATOR_ASM("a::b %0;",::emulator_operand("=r", x[0]),)"
            R"(::emulator_operand("r", f(y ? 1 : 2)),);)");
}

TEST(Ptx, AnUnknownInstructionIsNeverPassedOver) {
  EXPECT_EQ(fault_of([] { find_model("tcgen05.shift.cta_group::1.down"); }),
            "tcgen05.shift.cta_group::1.down is not modelled");
}

}  // namespace
}  // namespace gemmprof::emulator
