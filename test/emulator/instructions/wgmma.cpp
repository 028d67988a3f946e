// Hopper's asynchronous MMA. Each warp makes its own 16 rows, when it waits for them.
#include <cstring>

#include "emulator/instructions/models.hpp"
#include "emulator/instructions/shared_operand.hpp"
#include "emulator/instructions/sparse.hpp"

namespace gemmprof::emulator {
namespace wgmma {
namespace {

enum Argument { kD, kA, kB, kAccumulates, kSignA, kSignB, kTransposesA, kTransposesB };

/// The metadata and the selector of a sparse A follow B, and move the arguments after it.
int sparse_arguments(const Call& call) { return call.has("sp") ? 2 : 0; }

constexpr int kWarpRows = 16;

struct Accumulators {
  const Format* format;
  bool accumulates;
  bool saturates;
  int sign;
  std::vector<void*> registers;  // Lane after lane.

  void add(const Panel& product) const {
    const int packed = 32 / format->bits;
    const int lane_registers = static_cast<int>(registers.size()) / kLanes;
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int index = 0; index < lane_registers; ++index) {
        void* const variable = registers[lane * lane_registers + index];
        uint32_t old = 0;
        if (accumulates) std::memcpy(&old, variable, sizeof old);
        uint32_t word = 0;
        for (int part = 0; part < packed; ++part) {
          const int i = index * packed + part;
          const double term =
              product.at(lane / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2);
          const double sum = decode(*format, old >> 16 * part) + sign * term;
          word |= encode(*format, sum, saturates) << 16 * part;
        }
        std::memcpy(variable, &word, sizeof word);
      }
    }
  }
};

void check_form(const Call& call, MmaShape shape, const Format& input, const Format& sum) {
  const bool is_integer = sum.kind == Format::kSigned;
  require(shape.k * input.bits == (call.has("sp") ? 512 : 256),
          "one instruction takes 32 bytes of A");
  require(shape.n <= 256 && shape.n % (is_integer && shape.n > 32 ? 16 : 8) == 0,
          "N cannot be {} for {}", shape.n, input.name);
  const int transposes = input.bits != 16 ? 0 : call.terms(kA) > 1 ? 1 : 2;
  const int arguments = (is_integer ? kSignA : kSignB + 1 + transposes) + sparse_arguments(call);
  require(call.arguments() == arguments, "{} takes {} arguments", input.name, arguments);
  call.require_terms(kD, shape.n * sum.bits / 64);
  require(call.thread.index / 128 < std::ssize(call.block.warps) / 4, "it needs a whole warpgroup");
  require(call.thread.warp.is_fenced_for_mmas, "it needs a wgmma.fence before it");
}

/// A 16-bit A in four registers of each lane.
Panel gather_a(const Call::Lanes& lanes, const Format& format) {
  require(format.bits == 16, "only a 16-bit A is modelled in registers");
  lanes[0]->require_terms(kA, 4);
  Panel panel(kWarpRows, 16);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < 8; ++i) {
      panel.at(lane / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2) =
          decode(format, lanes[lane]->get(kA, i / 2) >> 16 * (i % 2));
    }
  }
  return panel;
}

/// wgmma.mma_async{.sp}.sync.aligned.SHAPE{.satfinite}.D.A.B
void issue(const Call::Lanes& lanes) {
  const Call& call = *lanes[0];
  const int moved = sparse_arguments(call);
  const MmaShape shape = parse_shape(call.word(4 + moved / 2));
  const int types = (call.has("satfinite") ? 6 : 5) + moved / 2;
  const auto format = [&](Argument argument) -> const Format& {
    return format_named(call.word(types + argument));
  };
  const auto option = [&](Argument argument, int otherwise) {
    return argument + moved < call.arguments() ? call.integer(argument + moved) : otherwise;
  };
  const auto input = [&](Argument argument, Argument transposes, SharedOperand::Extent extent) {
    return SharedOperand(call.block.shared, call.thread.fences,
                         decode_wgmma_descriptor(uniform(lanes, argument)), format(argument),
                         option(transposes, 0) == 0, extent);
  };
  check_form(call, shape, format(kA), format(kD));

  Accumulators d{&format(kD), uniform(lanes, kAccumulates + moved) != 0, call.has("satfinite"),
                 option(kSignA, 1) * option(kSignB, 1)};
  for (const Call* lane : lanes) {
    for (int i = 0; i < call.terms(kD); ++i) d.registers.push_back(lane->variable(kD, i));
  }
  if (call.terms(kA) > 1) {
    // Such an A cannot be transposed, so B's option takes that place.
    call.thread.warp.mmas.add([a = gather_a(lanes, format(kA)),
                               b = input(kB, kTransposesA, {shape.n, shape.k}),
                               d = std::move(d)] { d.add(multiply(a, b.read())); });
    return;
  }
  const int first_row = call.thread.index / kLanes % 4 * kWarpRows;
  if (moved > 0) {
    call.thread.warp.mmas.add([a = input(kA, kTransposesA, {kWarpRows, shape.k / 2, first_row}),
                               positions = read_positions(lanes, kB + 1, format(kA).bits, shape.k),
                               b = input(kB, kTransposesB, {shape.n, shape.k}), d = std::move(d)] {
      d.add(multiply(spread_out(a.read(), positions), b.read()));
    });
    return;
  }
  call.thread.warp.mmas.add([a = input(kA, kTransposesA, {kWarpRows, shape.k, first_row}),
                             b = input(kB, kTransposesB, {shape.n, shape.k}),
                             d = std::move(d)] { d.add(multiply(a.read(), b.read())); });
}

void fence(const Call::Lanes& lanes) { lanes[0]->thread.warp.is_fenced_for_mmas = true; }

void commit(const Call::Lanes& lanes) { lanes[0]->thread.warp.mmas.commit(); }

/// Once no MMA owns the registers, the warp is taken to use them, and so to need a new fence.
void wait(const Call::Lanes& lanes) {
  const Call& call = *lanes[0];
  Warp& warp = call.thread.warp;
  if (warp.mmas.committed() > call.integer(0)) stall();
  warp.mmas.complete_all_but(call.integer(0));
  if (warp.mmas.is_idle()) warp.is_fenced_for_mmas = false;
}

constexpr Model kModels[] = {
    {"wgmma.mma_async.sync.aligned.m64n*", collective<issue>},
    {"wgmma.mma_async.sp.sync.aligned.m64n*", collective<issue>},
    {"wgmma.fence.sync.aligned", collective<fence>},
    {"wgmma.commit_group.sync.aligned", collective<commit>},
    {"wgmma.wait_group.sync.aligned", collective<wait>},
};

}  // namespace
}  // namespace wgmma

std::span<const Model> wgmma_models() { return wgmma::kModels; }

}  // namespace gemmprof::emulator
