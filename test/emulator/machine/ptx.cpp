#include "emulator/machine/ptx.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "emulator/fault.hpp"

namespace gemmprof::emulator {
namespace {

using enum FaultKind;

constexpr char kSpace[] = " \t\n";

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string::npos;) {
    at += pieces.emplace_back(text.substr(at, text.find_first_of(separators, at) - at)).size();
  }
  return pieces;
}

uint64_t value_of(const AsmOperand& operand) {
  uint64_t value = 0;
  std::memcpy(&value, operand.address, operand.bytes);
  return value;
}

/// An "n" operand is pasted into the text, and may be part of a mnemonic.
std::string with_constants(std::string text, std::span<const AsmOperand> operands) {
  for (std::size_t at = 0; (at = text.find('%', at)) != std::string::npos; ++at) {
    if (std::isdigit(text[at + 1]) == 0) continue;
    std::size_t digits = 0;
    const std::size_t index = std::stoul(text.substr(at + 1), &digits);
    require(index < operands.size(), "there is no operand %{} for: {}", index, text);
    if (operands[index].constraint[0] != 'n') continue;
    text.replace(at, 1 + digits, std::to_string(value_of(operands[index])));
  }
  return text;
}

class Program {
 public:
  explicit Program(std::string_view text) {
    for (const std::string& statement : split(text, ";")) parse(statement);
  }

  void run(Call& call) const {
    for (std::size_t next = 0; next < instructions_.size();) {
      const Instruction& instruction = instructions_[next++];
      call.instruction = &instruction;
      if (instruction.guard && (call.read(*instruction.guard) != 0) == instruction.is_guard_negated)
        continue;
      if (instruction.model != nullptr) {
        instruction.model->execute(call);
      } else {
        const std::size_t target = labels_.at(instruction.label);
        call.has_branched_back |= target < next;
        next = target;
      }
    }
  }

 private:
  void parse(std::string_view text) {
    const auto take_word = [&text] {
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n{}")));
      const std::string_view word = text.substr(0, text.find_first_of(kSpace));
      text.remove_prefix(word.size());
      return std::string(word);
    };
    std::string word = take_word();
    for (; word.ends_with(':'); word = take_word()) {
      labels_[word.substr(0, word.size() - 1)] = instructions_.size();
    }
    if (word.empty()) return;
    if (word == ".reg") {
      take_word();
      for (const std::string& name : split(text, ", \t\n")) registers_.push_back(name);
      return;
    }
    Instruction& instruction = instructions_.emplace_back();
    if (word.starts_with('@')) {
      instruction.is_guard_negated = word[1] == '!';
      instruction.guard = parse_term(word.substr(instruction.is_guard_negated ? 2 : 1));
      word = take_word();
    }
    instruction.mnemonic = word;
    instruction.words = split(word, ".");
    if (instruction.words[0] == "bra") {
      instruction.label = take_word();
    } else {
      instruction.model = &find_model(word);
      instruction.arguments = parse_arguments(std::string(text));
    }
  }

  std::vector<std::vector<Term>> parse_arguments(std::string text) const {
    int depth = 0;
    for (char& letter : text) {
      depth += int{letter == '{' || letter == '['} - int{letter == '}' || letter == ']'};
      if (letter == ',' && depth == 0) letter = ';';
    }
    std::vector<std::vector<Term>> arguments;
    for (const std::string& argument : split(text, ";")) {
      std::vector<Term> terms;
      for (const std::string& term : split(argument, "{}[],| \t\n")) {
        terms.push_back(parse_term(term));
      }
      if (!terms.empty()) arguments.push_back(std::move(terms));
    }
    return arguments;
  }

  Term parse_term(const std::string& text) const {
    // Time stands still, so that a wait which would run out is reported as a deadlock.
    if (text == "%%clock_hi") return {Term::kConstant, 0};
    if (const auto found = std::ranges::find(registers_, text); found != registers_.end()) {
      return {Term::kRegister, static_cast<uint64_t>(found - registers_.begin())};
    }
    const bool is_operand = text.starts_with('%');
    char* end = nullptr;
    const uint64_t value = std::strtoull(text.c_str() + int{is_operand}, &end, 0);
    if (*end != '\0') fail(kUnmodelled, "the operand {} is not modelled", text);
    return {is_operand ? Term::kOperand : Term::kConstant, value};
  }

  std::vector<Instruction> instructions_;
  std::vector<std::string> registers_{"_"};
  std::map<std::string, std::size_t> labels_;
};

}  // namespace

bool Call::has(std::string_view qualifier) const {
  return std::ranges::find(instruction->words, qualifier) != instruction->words.end();
}

int Call::terms(int argument) const {
  require(argument < arguments(), "it needs more than {} arguments", arguments());
  return static_cast<int>(instruction->arguments[argument].size());
}

void Call::require_terms(int argument, int count) const {
  require(terms(argument) == count, "argument {} takes {} registers, not {}", argument, count,
          terms(argument));
}

const Term& Call::term(int argument, int index) const {
  require(index < terms(argument), "argument {} is too short", argument);
  return instruction->arguments[argument][index];
}

const AsmOperand& Call::output(const Term& term) const {
  require(term.kind == Term::kOperand && std::strpbrk(operands_[term.value].constraint, "=+"),
          "it writes to an operand that is no output");
  return operands_[term.value];
}

uint64_t Call::read(const Term& term) const {
  if (term.kind == Term::kConstant) return term.value;
  return term.kind == Term::kRegister ? registers_.at(term.value) : value_of(operands_[term.value]);
}

void Call::set(int argument, int index, uint64_t value) {
  const Term& to = term(argument, index);
  if (to.kind == Term::kRegister) {
    registers_.at(to.value) = value;
  } else {
    const AsmOperand& operand = output(to);
    std::memcpy(operand.address, &value, operand.bytes);
  }
}

void* Call::variable(int argument, int index) const {
  return output(term(argument, index)).address;
}

const Call::Lanes* Call::gather_warp() {
  Warp& warp = thread.warp;
  warp.calls[thread.lane()] = this;
  if (warp.collective.arrived < kLanes - 1) {
    warp.collective.wait(warp.collective.arrive(), instruction->mnemonic.c_str());
    return nullptr;
  }
  for (const Call* other : warp.calls) {
    require(other->instruction == instruction, "the warp has diverged: lane {} is at {}",
            other->thread.lane(), other->instruction->mnemonic);
  }
  return &warp.calls;
}

uint64_t uniform(const Call::Lanes& lanes, int argument) {
  const uint64_t value = lanes[0]->get(argument);
  for (const Call* lane : lanes) {
    require(lane->get(argument) == value, "lanes differ in argument {}", argument);
  }
  return value;
}

void execute(Thread& thread, Site& site, std::span<const AsmOperand> operands) {
  static std::map<std::string, Program> programs;
  if (site.program == nullptr) {
    const std::string text = with_constants(site.text, operands);
    site.program = &programs.try_emplace(text, text).first->second;
  }
  Call call(thread, operands);
  try {
    static_cast<const Program*>(site.program)->run(call);
  } catch (const Fault& fault) {
    fail(fault.kind(), "{}: {}", call.instruction->mnemonic, fault.what());
  }
}

}  // namespace gemmprof::emulator
