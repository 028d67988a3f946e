// mma.sync and WMMA: products of a warp's registers.
#include "emulator/instructions/models.hpp"
#include "emulator/instructions/sparse.hpp"

namespace gemmprof::emulator {
namespace {

enum Argument { kD, kA, kB, kC, kMetadata };

struct Cell {
  int row;
  int column;
};

int per_register(const Format& format) { return std::max(1, 32 / format.bits); }

/// A matrix in the registers of a warp. `cell(lane, i)` is where a lane's i-th element lies.
template <class Layout>
Panel gather(const Call::Lanes& lanes, Argument argument, const Format& format, Panel panel,
             Layout cell) {
  const int packed = per_register(format);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int index = 0; index < lanes[0]->terms(argument); ++index) {
      const uint64_t word = lanes[lane]->get(argument, index);
      for (int i = 0; i < packed; ++i) {
        const auto [row, column] = cell(lane, index * packed + i);
        panel.at(row, column) = decode(format, word >> i * format.bits);
      }
    }
  }
  return panel;
}

/// D = C + `product`.
template <class Layout>
void accumulate(const Call::Lanes& lanes, const Format& format, const Panel& product, Layout cell) {
  const int packed = per_register(format);
  const int registers = product.rows() * product.columns() / kLanes / packed;
  const bool saturates = lanes[0]->has("satfinite");
  for (const Argument argument : {kC, kD}) lanes[0]->require_terms(argument, registers);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int index = 0; index < registers; ++index) {
      uint64_t word = 0;
      for (int i = 0; i < packed; ++i) {
        const auto [row, column] = cell(lane, index * packed + i);
        const double c = decode(format, lanes[lane]->get(kC, index) >> i * format.bits);
        word |= encode(format, c + product.at(row, column), saturates) << i * format.bits;
      }
      lanes[lane]->set(kD, index, word);
    }
  }
}

/// mma{.sp::ordered_metadata}.sync.aligned.SHAPE.row.col{.satfinite}.D.A.B.C{.xor.popc}
void mma(const Call::Lanes& lanes) {
  const Call& call = *lanes[0];
  const int sparse_words = call.has("sp::ordered_metadata") ? 1 : 0;
  const MmaShape shape = parse_shape(call.word(3 + sparse_words));
  const int types = (call.has("satfinite") ? 7 : 6) + sparse_words;
  const auto input = [&](Argument argument, int rows, int k) {
    const Format& format = format_named(call.word(types + argument));
    const int packed = per_register(format);
    const int down = rows / 8;
    call.require_terms(argument, rows * k / kLanes / packed);
    return gather(lanes, argument, format, Panel(rows, k), [=](int lane, int i) {
      const int index = i / packed;
      return Cell{lane / 4 + 8 * (index % down),
                  packed * (lane % 4 + 4 * (index / down)) + i % packed};
    });
  };
  const Panel a =
      sparse_words == 0
          ? input(kA, shape.m, shape.k)
          : spread_out(input(kA, shape.m, shape.k / 2),
                       read_positions(lanes, kMetadata, format_named(call.word(types + kA)).bits,
                                      shape.k));
  const Panel b = input(kB, shape.n, shape.k);
  Panel product = multiply(a, b);
  if (call.has("xor")) {
    for (int m = 0; m < shape.m; ++m) {
      for (int n = 0; n < shape.n; ++n) {
        product.at(m, n) = 0;
        for (int k = 0; k < shape.k; ++k) product.at(m, n) += a.at(m, k) != b.at(n, k) ? 1 : 0;
      }
    }
  }
  accumulate(lanes, format_named(call.word(types)), product, [](int lane, int i) {
    return Cell{lane / 4 + 8 * (i / 2), lane % 4 * 2 + i % 2};
  });
}

// WMMA keeps its layouts secret. Here each lane has half a line of the matrix as it lay in memory,
// so that a kernel which assumes the layout of mma.sync gets a wrong result.
constexpr int kSide = 16;
constexpr int kLaneElements = kSide * kSide / kLanes;

Cell wmma_cell(int lane, int i) { return {lane / 2, lane % 2 * kLaneElements + i % kLaneElements}; }

/// Each line must start on a multiple of the fragment's size.
uint32_t wmma_address(const Call::Lanes& lanes, int lane, int address, int fragment) {
  const Call& call = *lanes[lane];
  const int element_bytes = format_named(call.instruction->words.back()).bits / 8;
  const uint32_t line = call.get(address) + lane / 2 * call.get(2) * element_bytes;
  call.block.shared.at(call.block.own(line).address, kSide * element_bytes,
                       4 * call.terms(fragment));
  return line + lane % 2 * kLaneElements * element_bytes;
}

/// An f16 fragment holds each element twice.
void wmma_load(const Call::Lanes& lanes) {
  const int words = format_named(lanes[0]->instruction->words.back()).bits / 4;
  lanes[0]->require_terms(0, lanes[0]->has("f16") ? 2 * words : words);
  for (const int argument : {1, 2}) uniform(lanes, argument);
  for (int lane = 0; lane < kLanes; ++lane) {
    Call& call = *lanes[lane];
    std::array<uint32_t, 4> data{};
    call.thread.load_shared(data.data(), call.block.own(wmma_address(lanes, lane, 1, 0)),
                            4 * words);
    for (int i = 0; i < call.terms(0); ++i) call.set(0, i, data[i % words]);
  }
}

void wmma_store(const Call::Lanes& lanes) {
  const int words = format_named(lanes[0]->instruction->words.back()).bits / 4;
  lanes[0]->require_terms(1, words);
  for (const int argument : {0, 2}) uniform(lanes, argument);
  for (int lane = 0; lane < kLanes; ++lane) {
    const Call& call = *lanes[lane];
    std::array<uint32_t, kLaneElements> data{};
    for (int i = 0; i < words; ++i) data[i] = call.get(1, i);
    call.thread.store_shared(call.block.own(wmma_address(lanes, lane, 0, 1)), data.data(),
                             4 * words);
  }
}

/// wmma.mma.sync.aligned.LAYOUT.LAYOUT.m16n16k16.D{.A.B}.C{.satfinite}
void wmma_multiply(const Call::Lanes& lanes) {
  const Call& call = *lanes[0];
  const bool names_inputs = call.instruction->words.size() > 10;
  const auto input = [&](Argument argument, const char* k_major_layout) {
    const bool k_major = call.word(3 + argument) == k_major_layout;
    return gather(lanes, argument, format_named(names_inputs ? call.word(7 + argument) : "f16"),
                  Panel(kSide, kSide), [=](int lane, int i) {
                    const Cell cell = wmma_cell(lane, i);
                    return k_major ? cell : Cell{cell.column, cell.row};
                  });
  };
  accumulate(lanes, format_named(call.word(7)), multiply(input(kA, "row"), input(kB, "col")),
             wmma_cell);
}

constexpr Model kWarpMmaModels[] = {
    {"mma.sync.aligned.m*n8k*.row.col.*", collective<mma>},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k*.row.col.*", collective<mma>},
    {"wmma.load.[ab].sync.aligned.???.m16n16k16.shared.*", collective<wmma_load>},
    {"wmma.store.d.sync.aligned.row.m16n16k16.shared.*", collective<wmma_store>},
    {"wmma.mma.sync.aligned.???.???.m16n16k16.*", collective<wmma_multiply>},
};

}  // namespace

std::span<const Model> warp_mma_models() { return kWarpMmaModels; }

}  // namespace gemmprof::emulator
