// How threads move data.
#include <cstring>

#include "emulator/instructions/models.hpp"

namespace gemmprof::emulator {
namespace {

uint64_t in_block(int rank, uint64_t address) { return rank << Block::kRankShift | address; }

void to_shared_address(Call& call) {
  const uint64_t offset = call.get(1) - reinterpret_cast<uint64_t>(call.block.shared.data());
  call.set(0, 0, in_block(call.block.rank, 0) + SharedMemory::kBase + offset);
}

void map_to_block(Call& call) {
  const int rank = call.integer(2);
  require(rank >= 0 && rank < std::ssize(call.block.cluster.blocks), "{} is no rank", rank);
  call.set(0, 0, in_block(rank, call.get(1) % (1 << Block::kRankShift)));
}

/// Despite its name, it writes through the generic proxy.
void copy_async(Call& call) {
  const SharedPlace to = call.block.own(call.get(0));
  const int bytes = call.integer(2);
  const int read_bytes = call.integer(3);
  require(bytes == 16 || (call.has("ca") && (bytes == 4 || bytes == 8)), "it cannot move {} bytes",
          bytes);
  require(read_bytes >= 0 && read_bytes <= bytes, "it cannot read {} of {}", read_bytes, bytes);
  const uint8_t* from =
      read_bytes > 0 ? call.block.global(call.get(1), read_bytes, bytes) : nullptr;
  to.block.shared.begin_write(to.address, bytes);
  call.thread.copies.add([=, &thread = call.thread] {
    uint8_t* const data = to.block.shared.end_write(to.address, bytes);
    std::fill(std::copy_n(from, read_bytes, data), data + bytes, 0);
    thread.note_access(to, bytes, /*is_write=*/true);
  });
}

int vector_size(const Call& call) { return call.has("v4") ? 4 : call.has("v2") ? 2 : 1; }

/// Another block's memory takes time to reach, and that block may end meanwhile.
SharedPlace reach(const Call& call, int argument) {
  if (!call.has("shared::cluster")) return call.block.own(call.get(argument));
  stall();
  return call.block.locate(call.get(argument));
}

void load_words(Call& call) {
  call.require_terms(0, vector_size(call));
  std::array<uint32_t, 4> words{};
  call.thread.load_shared(words.data(), reach(call, 1), 4 * call.terms(0));
  for (int i = 0; i < call.terms(0); ++i) call.set(0, i, words[i]);
}

void store_words(Call& call) {
  call.require_terms(1, vector_size(call));
  std::array<uint32_t, 4> words{};
  for (int i = 0; i < call.terms(1); ++i) words[i] = call.get(1, i);
  call.thread.store_shared(reach(call, 0), words.data(), 4 * call.terms(1));
}

void load_global(Call& call) {
  std::array<uint32_t, 4> words{};
  call.require_terms(0, words.size());
  std::memcpy(words.data(), call.block.global(call.get(1), sizeof words, sizeof words),
              sizeof words);
  for (int i = 0; i < call.terms(0); ++i) call.set(0, i, words[i]);
}

int narrow_bytes(const Call& call) { return call.has("u16") ? 2 : 1; }

void load_bytes(Call& call) {
  uint32_t bits = 0;
  call.thread.load_shared(&bits, reach(call, 1), narrow_bytes(call));
  call.set(0, 0, bits);
}

void store_bytes(Call& call) {
  const uint32_t bits = call.get(1);
  call.thread.store_shared(reach(call, 0), &bits, narrow_bytes(call));
}

/// 8 lines of eight 16-bit elements. Lane l holds two neighbours: of line l / 4, or transposed.
struct SmallMatrix {
  std::array<std::array<std::uint16_t, 8>, 8> lines{};

  std::uint16_t& held_by(int lane, int half, bool transposed) {
    const int position = lane % 4 * 2 + half;
    return transposed ? lines[position][lane / 4] : lines[lane / 4][position];
  }
};

int count_matrices(const Call& call, int argument) {
  call.require_terms(argument, call.word(4)[1] - '0');
  return call.terms(argument);
}

void load_matrices(const Call::Lanes& lanes) {
  const bool transposed = lanes[0]->has("trans");
  for (int index = 0; index < count_matrices(*lanes[0], 0); ++index) {
    SmallMatrix matrix;
    for (int line = 0; line < 8; ++line) {
      const Call& lane = *lanes[8 * index + line];
      lane.thread.load_shared(&matrix.lines[line], lane.block.own(lane.get(1)), 16);
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      const uint32_t high = matrix.held_by(lane, 1, transposed);
      lanes[lane]->set(0, index, high << 16 | matrix.held_by(lane, 0, transposed));
    }
  }
}

void store_matrices(const Call::Lanes& lanes) {
  const bool transposed = lanes[0]->has("trans");
  for (int index = 0; index < count_matrices(*lanes[0], 1); ++index) {
    SmallMatrix matrix;
    for (int lane = 0; lane < kLanes; ++lane) {
      for (const int half : {0, 1}) {
        matrix.held_by(lane, half, transposed) = lanes[lane]->get(1, index) >> 16 * half;
      }
    }
    for (int line = 0; line < 8; ++line) {
      const Call& lane = *lanes[8 * index + line];
      lane.thread.store_shared(lane.block.own(lane.get(0)), &matrix.lines[line], 16);
    }
  }
}

void discard_line(Call& call) {
  require(call.get(1) == 128, "a line is 128 bytes");
  std::memset(call.block.global(call.get(0), 128, 128), kPoison, 128);
}

constexpr Model kCopyModels[] = {
    {"cvta.to.shared.u64", to_shared_address},
    {"mapa.shared::cluster.u32", map_to_block},
    {"cp.async.c[ag].shared.global.L2::128B", copy_async},
    {"cp.async.commit_group", [](Call& call) { call.thread.copies.commit(); }},
    {"cp.async.wait_group",
     [](Call& call) { call.thread.copies.complete_all_but(call.integer(0)); }},
    {"ld.global.*v4.u32", load_global},
    {"ld.shared*.[bsu]32", load_words},
    {"st.shared*.[bsu]32", store_words},
    {"ld.shared.u8", load_bytes},
    {"ld.shared.u16", load_bytes},
    {"st.shared.u8", store_bytes},
    {"st.shared.u16", store_bytes},
    {"ldmatrix.sync.aligned.m8n8.x[124].*shared.b16", collective<load_matrices>},
    {"stmatrix.sync.aligned.m8n8.x[124].*shared.b16", collective<store_matrices>},
    {"discard.global.L2", discard_line},
};

}  // namespace

std::span<const Model> copy_models() { return kCopyModels; }

}  // namespace gemmprof::emulator
