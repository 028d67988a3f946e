// Interprets the text of `asm` statements.
#pragma once

#include <span>
#include <string_view>

#include "emulator/device/link.hpp"
#include "emulator/machine/threads.hpp"

namespace gemmprof::emulator {

/// What an instruction does, for the mnemonics that match a shell pattern.
struct Model {
  const char* pattern;
  void (*execute)(Call& call);
};

/// Fails if there is none.
const Model& find_model(const std::string& mnemonic);

struct Term {
  enum Kind { kOperand, kRegister, kConstant } kind;
  uint64_t value;  // Or the index of the operand or register.
};

struct Instruction {
  std::string mnemonic;
  std::vector<std::string> words;  // The mnemonic's, between its dots.
  const Model* model = nullptr;    // Null for a branch.
  std::string label;               // That a branch goes to.
  std::optional<Term> guard;
  bool is_guard_negated = false;
  /// Those in braces or brackets have several terms: `[map, {x, y}]` has three.
  std::vector<std::vector<Term>> arguments;
};

/// One thread's execution of an instruction.
class Call {
 public:
  using Lanes = std::array<Call*, kLanes>;

  Call(Thread& caller, std::span<const AsmOperand> operands)
      : thread(caller), block(caller.block), operands_(operands) {}

  Thread& thread;
  Block& block;
  const Instruction* instruction = nullptr;
  bool has_branched_back = false;
  bool is_waiting_for_others = false;  // It loops only because another lane voted to.

  const std::string& word(int index) const { return instruction->words.at(index); }
  bool has(std::string_view qualifier) const;

  int arguments() const { return static_cast<int>(instruction->arguments.size()); }
  int terms(int argument) const;
  void require_terms(int argument, int count) const;

  uint64_t get(int argument, int index = 0) const { return read(term(argument, index)); }
  int integer(int argument, int index = 0) const { return static_cast<int>(get(argument, index)); }
  uint64_t read(const Term& term) const;
  void set(int argument, int index, uint64_t value);

  /// The variable behind a 32-bit output, for a result that comes after the statement has ended.
  void* variable(int argument, int index) const;

  /// Waits for the whole warp to come to this instruction. The last lane to do so gets them all,
  /// and the others null; it must then call `release_warp`.
  const Lanes* gather_warp();
  void release_warp() const { thread.warp.collective.arrive(); }

 private:
  const Term& term(int argument, int index) const;
  const AsmOperand& output(const Term& term) const;

  std::span<const AsmOperand> operands_;
  std::array<uint64_t, 16> registers_{};
};

/// Makes a model of a function that runs once for the whole warp.
template <void (*kFunction)(const Call::Lanes&)>
void collective(Call& call) {
  if (const Call::Lanes* lanes = call.gather_warp()) {
    kFunction(*lanes);
    call.release_warp();
  }
}

/// An argument that every lane must give alike.
uint64_t uniform(const Call::Lanes& lanes, int argument);

void execute(Thread& thread, Site& site, std::span<const AsmOperand> operands);

}  // namespace gemmprof::emulator
