// Words of global memory through which blocks signal each other.
#include "emulator/instructions/models.hpp"

namespace gemmprof::emulator {
namespace {

uint32_t& global_word(const Call& call, int argument) {
  return *reinterpret_cast<uint32_t*>(call.block.global(call.get(argument), 4, 4));
}

/// In a loop, it sleeps until the flag differs from what the last pass read.
void load_flag(Call& call) {
  const uint32_t& flag = global_word(call, 1);
  flag_watchers().wait_until(
      [&] { return !call.has_branched_back || call.is_waiting_for_others || flag != call.get(0); },
      [&] { return fmt::format("for a flag to change from {}", flag); });
  call.set(0, 0, flag);
}

void store_flag(Call& call) {
  global_word(call, 0) = call.get(1);
  flag_watchers().wake_all();
}

uint32_t updated(const Call& call, uint32_t old, uint32_t operand) {
  if (call.has("add")) return old + operand;
  if (call.has("inc")) return old >= operand ? 0 : old + 1;
  if (call.has("exch")) return operand;
  fail(FaultKind::kUnmodelled, "only add, inc and exch are modelled");
}

/// `atom` returns the old value, and `red` does not. Any other block may get there first.
///
/// A ticket may be taken before griddepcontrol.wait. That keeps two launches' tickets apart only if
/// every block has taken its own before it lets the next launch start.
void update_word(Call& call) {
  const int address = call.has("atom") ? 1 : 0;
  uint32_t& word = *reinterpret_cast<uint32_t*>(global_memory(call.get(address), 4, 4));
  stall();
  if (call.block.has_allowed_next_grid) {
    fail(FaultKind::kRace,
         "it follows griddepcontrol.launch_dependents, so the next launch may come first");
  }
  const uint32_t old = std::exchange(word, updated(call, word, call.get(address + 1)));
  if (call.has("atom")) call.set(0, 0, old);
  flag_watchers().wake_all();
}

constexpr Model kAtomicModels[] = {
    {"ld.*.gpu.global.u32", load_flag},
    {"st.*.gpu.global.u32", store_flag},
    {"atom.*global.*.[bsu]32", update_word},
    {"red.*global.*.[bsu]32", update_word},
};

}  // namespace

std::span<const Model> atomic_models() { return kAtomicModels; }

}  // namespace gemmprof::emulator
