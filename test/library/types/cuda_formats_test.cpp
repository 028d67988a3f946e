// The narrow floats against CUDA's own conversions, which also run on the host.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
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

INSTANTIATE_TEST_SUITE_P(All, CudaFormat, ::testing::ValuesIn(kFormats),
                         [](const auto& test) { return std::string(to_string(test.param.type)); });

}  // namespace
}  // namespace gemmprof
