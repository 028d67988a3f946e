// The tensor memory accelerator.
#include <algorithm>
#include <cstring>

#include "emulator/instructions/models.hpp"
#include "emulator/instructions/tensor_map.hpp"

namespace gemmprof::emulator {
namespace {

/// A box of a tensor, and its place in shared memory.
class Box {
 public:
  /// `argument` is [map, {x, y, z}] or, for patches, [map, {c, w, h, d, n}].
  Box(const Call& call, int argument, uint32_t address) : issuer_(&call.block), address_(address) {
    const bool has_patches = call.has("im2col");
    call.require_terms(argument, has_patches ? 6 : 4);
    require(call.get(argument) % 64 == 0, "a tensor map lies on 64 bytes");
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the operand is a generic address.
    std::memcpy(&map_, reinterpret_cast<const void*>(call.get(argument)), sizeof map_);
    require(map_.mark == TensorMap::kMark, "the tensor map was never encoded");
    require(has_patches == (map_.windows[0].size > 0), "the map is for the other kind of load");
    for (int i = 0; i < 3; ++i) origin_[i] = call.integer(argument, i + 1);
    if (has_patches) walk_pixels(call, argument);
    require(origin_[0] * map_.element_bits % 128 == 0,
            "a box starts on 16 bytes, and element {} does not", origin_[0]);
  }

  int bytes() const { return line_bytes() * map_.box[1] * map_.box[2]; }

  /// What lies outside the tensor reads as zeros, and counts towards the barrier all the same.
  void load(const Thread& thread, Block& block, const SharedPlace& barrier) const {
    check_place(block);
    barrier.block.mbarrier(barrier.address);
    for_each_chunk([&](uint32_t to, uint8_t*, int) {
      block.shared.begin_async_write(to, kChunkBytes, thread.fences);
    });
    later([*this, &block, barrier] {
      for_each_chunk([&](uint32_t to, const uint8_t* from, int inside) {
        uint8_t* const chunk = block.shared.end_write(to, kChunkBytes);
        std::fill(std::copy_n(from, inside, chunk), chunk + kChunkBytes, 0);
      });
      barrier.block.signal(barrier.address, 0, bytes());
    });
  }

  void store(Thread& thread) const {
    SharedMemory& shared = thread.block.shared;
    check_place(thread.block);
    require(std::ranges::min(origin_) >= 0, "a store cannot start before the tensor");
    for_each_chunk(
        [&](uint32_t from, uint8_t*, int) { shared.begin_read(from, kChunkBytes, thread.fences); });
    thread.box_stores.add([*this, &shared] {
      for_each_chunk([&](uint32_t from, uint8_t* to, int inside) {
        std::copy_n(shared.end_read(from, kChunkBytes), inside, to);
      });
    });
  }

 private:
  /// From the corner on, along w first. A walk that leaves the corners' range starts it again.
  void walk_pixels(const Call& call, int argument) {
    std::array<int, 4> corner{};
    for (int i = 0; i < 4; ++i) corner[i] = call.integer(argument, i + 2);
    for (int line = 0; line < map_.box[1]; ++line) {
      std::int64_t pixel = corner[3];
      bool is_inside = pixel >= 0 && pixel < map_.extents[2];
      for (int axis = 2; axis >= 0; --axis) {
        const auto [size, lower, upper, stride] = map_.windows[axis];
        const int offset = call.integer(argument + 2, axis);
        require(offset >= 0 && offset < 32, "an offset has 5 bits, and {} does not fit", offset);
        require(corner[axis] >= lower && corner[axis] < size + upper,
                "a corner is out of its range");
        is_inside &= corner[axis] + offset >= 0 && corner[axis] + offset < size;
        pixel = pixel * size + corner[axis] + offset;
      }
      pixels_.push_back(is_inside ? pixel : -1);
      int axis = 0;
      for (; axis < 3; ++axis) {
        const auto [size, lower, upper, stride] = map_.windows[axis];
        corner[axis] += stride;
        if (corner[axis] < size + upper) break;
        corner[axis] = int{lower};
      }
      if (axis == 3) ++corner[3];
    }
  }

  int line_bytes() const { return map_.box[0] * map_.element_bits / 8; }
  void check_place(const Block& block) const { block.shared.at(address_, bytes(), 128); }

  /// Calls `visit(shared address, global memory, bytes inside the tensor)` for each 16 bytes.
  template <class Visit>
  void for_each_chunk(Visit visit) const {
    const std::int64_t tensor_line_bytes = map_.extents[0] * map_.element_bits / 8;
    for (int offset = 0; offset < bytes(); offset += kChunkBytes) {
      const std::int64_t x = origin_[0] * map_.element_bits / 8 + offset % line_bytes();
      const int line = offset / line_bytes();
      const bool has_patches = !pixels_.empty();
      const std::int64_t y = has_patches ? pixels_[line] : origin_[1] + line % map_.box[1];
      const std::int64_t z = has_patches ? 0 : origin_[2] + line / map_.box[1];
      const bool starts_inside = std::min({x, y, z}) >= 0 && x < tensor_line_bytes &&
                                 (has_patches || y < map_.extents[1]) && z < map_.extents[2];
      const int inside =
          starts_inside ? std::min<std::int64_t>(tensor_line_bytes - x, kChunkBytes) : 0;
      const uint64_t global = map_.base + x + y * map_.stride_bytes[0] + z * map_.stride_bytes[1];
      visit(map_.swizzle(address_ + offset),
            starts_inside ? issuer_->global(global, inside, kChunkBytes) : nullptr, inside);
    }
  }

  const Block* issuer_;
  TensorMap map_{};
  std::array<std::int64_t, 3> origin_{};
  std::vector<std::int64_t> pixels_;  // Of each line of patches; -1 for padding.
  uint32_t address_;
};

void load_box(Call& call) {
  const SharedPlace to = call.block.locate(call.get(0));
  const SharedPlace barrier = call.block.locate(call.get(2));
  const Box box(call, 1, to.address);
  const int group = call.has("cta_group::2") ? 2 : 1;
  if (!call.has("multicast::cluster")) {
    require(to.block.rank / group == barrier.block.rank / group,
            "the barrier must be in the block that gets the box, or under cta_group::2 its pair");
    box.load(call.thread, to.block, barrier);
    return;
  }
  if (group > 1) fail(FaultKind::kUnmodelled, "a pair's multicast is not modelled");
  for (Block* block : call.block.peers(call.get(call.has("im2col") ? 4 : 3))) {
    box.load(call.thread, *block, {*block, barrier.address});
  }
}

void store_box(Call& call) { Box(call, 0, call.block.own(call.get(1)).address).store(call.thread); }

void wait_for_stores(Call& call) {
  if (call.thread.box_stores.committed() > call.integer(0)) stall();
  call.thread.box_stores.complete_all_but(call.integer(0));
}

constexpr Model kTmaModels[] = {
    {"prefetch.tensormap", no_effect},
    {"cp.async.bulk.prefetch.tensor.3d.L2.global", [](Call& call) { (void)Box(call, 0, 0); }},
    {"cp.async.bulk.tensor.3d.*shared::cluster.global.mbarrier::complete_tx::bytes*", load_box},
    {"cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes*",
     load_box},
    {"cp.async.bulk.tensor.3d.global.shared::cta.bulk_group", store_box},
    {"cp.async.bulk.commit_group", [](Call& call) { call.thread.box_stores.commit(); }},
    {"cp.async.bulk.wait_group.read", wait_for_stores},
};

}  // namespace

void check_tensor_map(const TensorMap& map) {
  require(map.base != 0 && map.base % 16 == 0, "a tensor starts on 16 bytes, not at {:#x}",
          map.base);
  for (const std::int64_t extent : map.extents) {
    require(extent >= 1 && extent <= std::int64_t{1} << 32, "a tensor cannot be {} long", extent);
  }
  for (const std::int64_t stride : map.stride_bytes) {
    require(stride >= 0 && stride % 16 == 0 && stride < std::int64_t{1} << 40,
            "a tensor's strides are multiples of 16 bytes under 2^40, not {}", stride);
  }
  for (const int extent : map.box) {
    require(extent >= 1 && extent <= 256, "a box is 1 to 256 long, not {}", extent);
  }
  for (const auto [size, lower, upper, stride] : map.windows) {
    require(size == 0 || (std::min(lower, upper) >= -16 && std::max(lower, upper) <= 15 &&
                          stride >= 1 && stride <= 8 && lower < size + upper),
            "the corners of patches have 5 bits and a range, and their strides go up to 8");
  }
  require(map.extents[0] * map.element_bits % 8 == 0, "a tensor's lines are whole bytes");
  require(map.swizzle.unit == 16 || map.swizzle == Swizzle{128, 32}, "there is no such swizzle");
  const int line_bytes = map.box[0] * map.element_bits / 8;
  require(line_bytes % 16 == 0, "a box's lines are multiples of 16 bytes, not {}", line_bytes);
  require(map.swizzle == Swizzle{} || line_bytes == map.swizzle.width,
          "lines of {} bytes do not fill a swizzle of {}", line_bytes, map.swizzle.width);
}

std::span<const Model> tma_models() { return kTmaModels; }

}  // namespace gemmprof::emulator
