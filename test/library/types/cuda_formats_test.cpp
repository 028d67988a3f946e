// The narrow floats against CUDA's own conversions, which also run on the host.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "gemmprof/cast.hpp"

namespace gemmprof {
namespace {

using enum NumericType;
using Bytes = std::vector<std::uint8_t>;

struct Format {
  NumericType type;
  double (*decode)(unsigned code);
  unsigned (*encode)(double value);  // Does not saturate.
};

template <__nv_fp8_interpretation_t kWhich>
Format fp8_format(NumericType type) {
  return {
      type,
      [](unsigned code) -> double { return __half2float(__nv_cvt_fp8_to_halfraw(code, kWhich)); },
      [](double value) -> unsigned { return __nv_cvt_double_to_fp8(value, __NV_NOSAT, kWhich); }};
}

const Format kFormats[] = {
    fp8_format<__NV_E4M3>(kE4M3),
    fp8_format<__NV_E5M2>(kE5M2),
    {kF16,
     [](unsigned code) -> double {
       return __half2float(__half_raw{static_cast<std::uint16_t>(code)});
     },
     [](double value) -> unsigned { return __half_raw(__double2half(value)).x; }},
    {kBF16,
     [](unsigned code) -> double {
       return __bfloat162float(__nv_bfloat16_raw{static_cast<std::uint16_t>(code)});
     },
     [](double value) -> unsigned { return __nv_bfloat16_raw(__double2bfloat16(value)).x; }},
};

class CudaFormat : public ::testing::TestWithParam<Format> {
 protected:
  const Format& format_ = GetParam();
  const unsigned codes_ = 1U << sizeof_bits(format_.type);

  Bytes to_bytes(unsigned code) const {
    Bytes bytes(sizeof_bits(format_.type) / 8);
    std::memcpy(bytes.data(), &code, bytes.size());
    return bytes;
  }
};

TEST_P(CudaFormat, EveryCodeDecodesAlikeAndSurvivesText) {
  for (unsigned code = 0; code < codes_; ++code) {
    const double ours = cast_to_scalar(to_bytes(code), format_.type).real();
    const double theirs = format_.decode(code);
    ASSERT_EQ(std::isnan(ours), std::isnan(theirs)) << code;
    if (std::isnan(theirs)) continue;
    ASSERT_EQ(ours, theirs) << code;
    Bytes again;
    ASSERT_TRUE(lexical_cast(again, format_.type, lexical_cast(to_bytes(code), format_.type)))
        << code;
    ASSERT_EQ(again, to_bytes(code)) << code;
  }
}

TEST_P(CudaFormat, EveryMidpointAndItsNeighboursRoundAlike) {
  for (unsigned code = 0; std::isfinite(format_.decode(code)); ++code) {
    const double low = format_.decode(code);
    const double next = format_.decode(code + 1);
    const double gap = std::isfinite(next) ? next - low : low - format_.decode(code - 1);
    const double midpoint = (code % 3 == 0 ? -1 : 1) * (low + gap / 2);
    for (const double value :
         {std::nextafter(midpoint, 0), midpoint, std::nextafter(midpoint, 2 * midpoint)}) {
      const unsigned theirs = format_.encode(value);
      Bytes ours;
      const bool fits = cast_from_double(ours, format_.type, value);
      ASSERT_EQ(fits, std::isfinite(format_.decode(theirs))) << value;
      ASSERT_TRUE(!fits || ours == to_bytes(theirs)) << value;
    }
  }
}

/// The code that ours gives a value; -1 if it does not fit.
int code_of(NumericType type, double value) {
  Bytes bytes;
  return cast_from_double(bytes, type, value) ? bytes.at(0) : -1;
}

/// Checks that the code stands for `value`, and comes back from its text.
void expect_code(NumericType type, int code, double value) {
  const Bytes bytes{static_cast<std::uint8_t>(code)};
  const double ours = cast_to_scalar(bytes, type).real();
  EXPECT_TRUE(std::isnan(value) ? std::isnan(ours) : ours == value) << code;
  Bytes again;
  EXPECT_TRUE(lexical_cast(again, type, lexical_cast(bytes, type)) && again == bytes) << code;
}

TEST(CudaBlockFormats, E2m1DecodesAndRoundsAlike) {
  for (int code = 0; code < 16; ++code) {
    expect_code(kE2M1, code, __half2float(__nv_cvt_fp4_to_halfraw(code, __NV_E2M1)));
  }
  for (int eighths = -55; eighths <= 55; ++eighths) {
    const double value = eighths / 8.0;
    EXPECT_EQ(code_of(kE2M1, value), __nv_cvt_double_to_fp4(value, __NV_E2M1, cudaRoundNearest))
        << value;
  }
}

TEST(CudaBlockFormats, Ue8m0DecodesAndRoundsUpAlike) {
  for (int code = 0; code < 256; ++code) {
    const double value = __bfloat162float(__nv_cvt_e8m0_to_bf16raw(code));
    expect_code(kUE8M0, code, value);
    if (code == 255) break;
    for (const double near : {value * 0.51, value * 0.99, value, value * 1.01}) {
      const int theirs = __nv_cvt_double_to_e8m0(near, __NV_NOSAT, cudaRoundPosInf);
      EXPECT_EQ(code_of(kUE8M0, near), theirs == 255 ? -1 : theirs) << near;
    }
  }
}

TEST(CudaBlockFormats, Ue4m3IsE4m3WithoutItsSign) {
  const Format e4m3 = fp8_format<__NV_E4M3>(kE4M3);
  for (int code = 0; code < 128; ++code) expect_code(kUE4M3, code, e4m3.decode(code));
  for (int code = 0; code < 126; ++code) {
    const double midpoint = (e4m3.decode(code) + e4m3.decode(code + 1)) / 2;
    EXPECT_EQ(code_of(kUE4M3, midpoint), e4m3.encode(midpoint)) << midpoint;
  }
}

INSTANTIATE_TEST_SUITE_P(All, CudaFormat, ::testing::ValuesIn(kFormats),
                         [](const auto& test) { return std::string(to_string(test.param.type)); });

}  // namespace
}  // namespace gemmprof
