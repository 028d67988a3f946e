#include "launch/instruction_source.hpp"

#include <fmt/format.h>

#include "catalog/geometry.hpp"
#include "launch/asm_operands.hpp"

namespace gemmprof {
namespace {

struct RegisterType {
  std::string_view name;
  char constraint;
};

constexpr RegisterType kWord{"uint32", 'r'};

/// What the kinds of instruction have in common.
struct Form {
  Shape shape;
  std::string mnk;
  std::string_view a, b, d;  // PTX's names for the types.
  int input_bits;
  RegisterType sum;
  int sums_per_register;
  std::string_view saturation;
  bool is_sparse;
};

Form form_of(const KernelConfig& config) {
  const Geometry geometry = geometry_of(config);
  const NumericType accum = get_real_type(config.signature.accum);
  const auto multiplied = [&](const KernelOperand& input) {
    return converts_inputs(config.signature.math_op) ? multiplied_type(config.signature)
                                                     : get_real_type(input.type.element);
  };
  const NumericType a = multiplied(geometry.a);
  const Shape shape = instruction_shape(config);
  const RegisterType sum = accum == NumericType::kF32   ? RegisterType{"float", 'f'}
                           : accum == NumericType::kF64 ? RegisterType{"double", 'd'}
                           : accum == NumericType::kS32 ? RegisterType{"int", 'r'}
                                                        : kWord;
  const bool saturates = config.signature.math_op == MathOperation::kMultiplyAddSaturate;
  return {.shape = shape,
          .mnk = fmt::format("m{}n{}k{}", shape.m, shape.n, shape.k),
          .a = to_string(a),
          .b = to_string(multiplied(geometry.b)),
          .d = to_string(accum),
          .input_bits = sizeof_bits(a),
          .sum = sum,
          .sums_per_register = accum == NumericType::kF16 ? 2 : 1,
          .saturation = saturates ? ".satfinite" : "",
          .is_sparse = multiplies_sparse(config)};
}

std::string wgmma_members(const KernelConfig& config, const Form& form) {
  const kernel::TmaGeometry geometry = tma_geometry(config);
  AsmOperands operands;
  const std::string d =
      operands.add_array("d", form.shape.n / 2 / form.sums_per_register, form.sum.constraint, "+");
  const bool from_registers = geometry.narrow_bits > 0;
  const std::string a = from_registers ? operands.add_array("a", 4, 'r') : operands.add("a", 'l');
  std::string b = operands.add("b", 'l');
  if (form.is_sparse) b += fmt::format(", {}, 0", operands.add("metadata", 'r'));
  const std::string accumulate = operands.add("accumulate", 'r');
  std::string modifiers = form.d == "s32" ? "" : ", 1, 1";
  if (form.input_bits == 16 && !from_registers)
    modifiers += fmt::format(", {:d}", !geometry.a_k_major);
  if (form.input_bits == 16) modifiers += fmt::format(", {:d}", !geometry.b_k_major);
  return operands.function(
      fmt::format("mma(Register* d, {} a, uint64 b, uint32 accumulate{})",
                  from_registers ? "const uint32*" : "uint64",
                  form.is_sparse ? ", uint32 metadata" : ""),
      fmt::format("{{ .reg .pred p; setp.ne.u32 p, {}, 0;\"\n        \" "
                  "wgmma.mma_async{}.sync.aligned.{}{}.{}.{}.{}\"\n        \" {}, {}, {}, p{}; }}",
                  accumulate, form.is_sparse ? ".sp" : "", form.mnk, form.saturation, form.d,
                  form.a, form.b, d, a, b, modifiers),
      false);
}

std::string mma_members(const KernelConfig& config, Form form) {
  const RegisterType input = form.input_bits == 64 ? form.sum : kWord;
  const int register_k = 4 * std::max(1, 32 / form.input_bits);
  const int b_registers = form.shape.k / register_k;
  const int a_registers = b_registers * form.shape.m / (form.is_sparse ? 16 : 8);
  // From Hopper on, tensor cores have no 4-bit integers; two 8-bit instructions stand in.
  const bool widens = form.input_bits == 4 && config.min_cc >= 90;
  if (widens) {
    form.mnk = "m16n8k32";
    form.a = form.a == "s4" ? "s8" : "u8";
    form.b = form.b == "s4" ? "s8" : "u8";
  }
  const MathOperation math_op = config.signature.math_op;
  const std::string_view popc = math_op == MathOperation::kXorPopc   ? ".xor.popc"
                                : math_op == MathOperation::kAndPopc ? ".and.popc"
                                                                     : "";
  AsmOperands operands;
  const std::string d =
      operands.add_array("d", form.shape.m / 4 / form.sums_per_register, form.sum.constraint, "+");
  const std::string a = operands.add_array("a", a_registers, input.constraint);
  const std::string b = operands.add_array("b", b_registers, input.constraint);
  const std::string metadata =
      form.is_sparse ? fmt::format(", {}, 0", operands.add("metadata", 'r')) : "";
  return fmt::format("  using Input = {};\n  static constexpr bool kWidens = {};\n", input.name,
                     widens) +
         operands.function(
             fmt::format("mma(Register* d, const Input* a, const Input* b{})",
                         form.is_sparse ? ", uint32 metadata" : ""),
             fmt::format("mma{9}.sync.aligned.{0}.row.col{1}.{2}.{3}.{4}.{2}{5}\"\n        \" "
                         "{6}, {7}, {8}, {6}{10};",
                         form.mnk, form.saturation, form.d, form.a, form.b, popc, d, a, b,
                         form.is_sparse ? ".sp::ordered_metadata" : "", metadata),
             false);
}

std::string wmma_members(const KernelConfig& config, const Form& form) {
  const kernel::MultistageLayout layout = kernel::multistage_layout(multistage_geometry(config));
  const std::string_view a_layout = layout.a.along_rows ? "row" : "col";
  const std::string_view b_layout = layout.b.along_rows ? "col" : "row";
  // f16 fragments hold each element twice.
  const int input_registers = form.a == "f16" ? 8 : form.input_bits / 4;
  const int sum_registers = 8 / form.sums_per_register;

  const auto load = [&](std::string_view operand, std::string_view order) {
    AsmOperands operands;
    const std::string to = operands.add_array("to", input_registers, kWord.constraint, "=");
    const std::string from = operands.add("from", 'r');
    return operands.function(
        fmt::format("load_{}(uint32* to, uint32 from, int pitch)", operand),
        fmt::format("wmma.load.{}.sync.aligned.{}.{}.shared.{} {}, [{}], {};", operand, order,
                    form.mnk, form.a, to, from, operands.add("pitch", 'r')),
        true);
  };

  AsmOperands mma;
  const std::string d = mma.add_array("d", sum_registers, form.sum.constraint, "+");
  const std::string a = mma.add_array("a", input_registers, kWord.constraint);
  const std::string b = mma.add_array("b", input_registers, kWord.constraint);
  const std::string inputs = form.a == "f16" ? "" : fmt::format(".{}.{}", form.a, form.b);

  AsmOperands store;
  const std::string to = store.add("to", 'r');
  const std::string sums = store.add_array("d", sum_registers, form.sum.constraint);

  return fmt::format("  static constexpr int kInputRegisters = {};\n", input_registers) +
         load("a", a_layout) + load("b", b_layout) +
         mma.function(
             "mma(Register* d, const uint32* a, const uint32* b)",
             fmt::format("wmma.mma.sync.aligned.{0}.{1}.{2}.{3}{4}.{3}{5}\"\n        \" "
                         "{6}, {7}, {8}, {6};",
                         a_layout, b_layout, form.mnk, form.d, inputs, form.saturation, d, a, b),
             false) +
         store.function("store(uint32 to, const Register* d)",
                        fmt::format("wmma.store.d.sync.aligned.row.{}.shared.{} [{}], {}, 16;",
                                    form.mnk, form.d, to, sums),
                        true);
}

std::string tcgen05_members(const KernelConfig& config) {
  const tcgen05::Mma mma = tcgen05_mma(config);
  const tcgen05::Transfer load = choose_load(mma, mma.n, tcgen05::LoadOrder::kFragments);
  const tcgen05::Copy scale_copy{.block_group = mma.block_group};
  return fmt::format(
      "  static constexpr uint32 kDescriptor = {:#010x};\n"
      "  static constexpr int kLoadColumns = {};\n{}{}{}",
      instruction_descriptor(mma), extent(load).columns, wrapper(mma, "mma"),
      mma.scale_elements > 0 ? wrapper(scale_copy, "copy") : "", wrapper(load, "load"));
}

}  // namespace

std::string instruction_source(const KernelConfig& config) {
  const Form form = form_of(config);
  const std::string members = config.atom == Atom::kTcgen05 ? tcgen05_members(config)
                              : config.atom == Atom::kWgmma ? wgmma_members(config, form)
                              : config.atom == Atom::kMma   ? mma_members(config, form)
                                                            : wmma_members(config, form);
  return fmt::format(
      "struct Instruction {{\n  using Register = {};\n"
      "  static constexpr Shape kShape{{{}, {}, {}}};\n{}}};\n",
      form.sum.name, form.shape.m, form.shape.n, form.shape.k, members);
}

}  // namespace gemmprof
