// The tiles in which block scales lie; `block_scale_bytes` describes them.
#pragma once

#include <cstdint>

namespace gemmprof {

inline constexpr int kScaleTileRows = 128;
inline constexpr int kScaleTileColumns = 4;
inline constexpr int kScaleTileBytes = kScaleTileRows * kScaleTileColumns;

/// The byte of one batch's scales that belongs to a row's `block`th block along k.
constexpr std::int64_t scale_offset(std::int64_t row, std::int64_t block,
                                    std::int64_t tiles_along_k) {
  const std::int64_t tile = row / kScaleTileRows * tiles_along_k + block / kScaleTileColumns;
  return tile * kScaleTileBytes + row % 32 * 16 + row % kScaleTileRows / 32 * kScaleTileColumns +
         block % kScaleTileColumns;
}

}  // namespace gemmprof
