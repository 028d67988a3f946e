// The linear layers of a decoder-only transformer, as one GPU of several sees them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gemmprof::profiler {

/// Attention that passes keys and values, and perhaps queries, through a low rank.
struct LatentAttention {
  std::int64_t query_rank = 0;  // 0 if queries are not compressed.
  std::int64_t key_value_rank = 0;
  std::int64_t plain_width = 0;  // The parts of a query's head without and with rotation.
  std::int64_t rotary_width = 0;
  std::int64_t value_width = 0;
};

struct Experts {
  std::int64_t blocks = 0;  // The other blocks are dense.
  std::int64_t count = 0;
  std::int64_t per_token = 0;
  std::int64_t width = 0;
  std::int64_t shared_width = 0;  // Of all the experts that every token passes through.
};

/// No size is past `kMaxExtent`.
struct Model {
  std::int64_t blocks = 0;
  std::int64_t hidden = 0;
  std::int64_t vocabulary = 0;
  std::int64_t heads = 0;
  std::int64_t key_value_heads = 0;
  std::int64_t head_width = 0;
  std::int64_t dense_width = 0;
  std::optional<LatentAttention> latent;
  Experts experts;
};

/// `calls` products of rows x inputs by inputs x outputs.
struct Layer {
  std::string name;
  std::int64_t rows = 0;
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
  std::int64_t calls = 0;
};

/// One forward pass on one of `ranks` GPUs; the head comes last. Throws UsageError if the model
/// does not divide among them, or a layer is too large.
std::vector<Layer> layers_of(const Model& model, std::int64_t tokens, std::int64_t ranks);

}  // namespace gemmprof::profiler
