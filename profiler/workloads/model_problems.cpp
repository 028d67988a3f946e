// The problems of a model's forward passes.

#include "workloads/model.hpp"

namespace gemmprof::profiler::models {
namespace {

/// Empty for one that gemmprof lacks. Gemma's hidden_act says gelu where it runs the tanh form.
std::optional<Activation> read_gate(const Keys& keys) {
  const bool is_gemma = keys.text("model_type").starts_with("gemma");
  const std::string name = keys.text(is_gemma                        ? "hidden_activation"
                                     : keys.has("feed_forward_proj") ? "feed_forward_proj"
                                                                     : "hidden_act");
  if (name.empty()) return is_gemma ? Activation::kGegluTanh : Activation::kSwiglu;
  if (is_spelled_as(name, "silu swish swiglu swigluoai gated-silu")) return Activation::kSwiglu;
  if (is_spelled_as(name, "gelu_pytorch_tanh gelu_new gelu_fast gated-gelu"))
    return Activation::kGegluTanh;
  return name == "gelu" ? std::optional(Activation::kGeglu) : std::nullopt;
}

bool is_microscaled(const SignatureSpec& signature) {
  return gemmprof::is_microscaled(signature.block_scale.value_or(BlockScale::kNone));
}

/// What the flags take away from every layer.
struct Omissions {
  bool block_scales;
  bool gates;
};

/// All but m.
ListedProblem problem_of(const Layer& layer, const Keys& keys, Omissions omits) {
  Quantization quantization = quantization_of(layer.weight.scheme);
  if (omits.block_scales && is_microscaled(quantization.signature)) quantization = {};
  auto& [signature, dropped] = quantization;
  if (omits.block_scales) signature.block_scale.reset();
  std::optional<NumericType> type = layer.weight.type;
  if (signature.options.values().scale_group && type && sizeof_bits(*type) > 16) {
    dropped.insert(fmt::format("{} beside narrow weights; it runs as f16", to_string(*type)));
    type = NumericType::kF16;
  }
  if (signature.b.element.value) signature.d.element = {type};
  if (!signature.a.element.value) signature.a.element = {type};
  if (!signature.b.element.value) signature.b.element = {type};
  signature.a.layout = signature.d.layout = {Layout::kRow};
  signature.b.layout = {Layout::kColumn};
  if (layer.name.ends_with("gate_up")) {
    // No kernel has both a gate and the hardware's block scales.
    const bool fuses = !omits.gates && !is_microscaled(signature);
    const std::optional<Activation> gate = fuses ? read_gate(keys) : std::nullopt;
    if (gate) signature.options.set(&Signature::activation, *gate);
    if (!gate) dropped.insert("the gated activation of " + layer.name);
    if (gate && keys.has("swiglu_limit")) dropped.insert("the clamp of swiglu_limit");
  }
  if (is_spelled_as(layer.name, "up expert_up shared_up") && !omits.gates)
    dropped.insert("the activation after " + layer.name);
  std::string given = signature.a.element.value ? "m n k C D A" : "m n k C D";
  if (signature.b.element.value) given += " B block_scale scale_group zero_point";
  if (signature.block_scale > BlockScale::kRow) given += " fast_accum";
  if (layer.batch_count > 1 || layer.weight.experts > 0) given += " batch_count";
  given += layer.weight.experts > 0 ? " experts grouped_along"
                                    : " experts grouped_along routing masked slot_rows";
  ProblemSpec spec{.signature = signature,
                   .values = {.n = layer.weight.outputs, .k = layer.weight.inputs}};
  spec.values.batch_count = layer.batch_count;
  spec.values.experts = layer.weight.experts;
  return {{spec, layer.calls, {{"layer", layer.name}}}, given, dropped};
}

/// Only a checkpoint with no configuration leaves it open.
int64_t experts_per_token(const Keys& keys, int64_t experts) {
  if (!keys.has("num_experts_per_tok")) return std::min<int64_t>(experts, 2);
  return keys.size("num_experts_per_tok", {1, experts});
}

void add_notices(const std::vector<Layer>& layers, const std::vector<ListedProblem>& problems,
                 const Config& config, const Sweep& flags, std::vector<std::string>& notices) {
  const auto scaled = std::ranges::find_if(
      problems, [](auto& problem) { return is_microscaled(problem.request.spec.signature); });
  if (scaled != problems.end()) {
    notices.push_back(
        fmt::format("Its layers are {}, which no GPU before Blackwell runs; --block_scale=none "
                    "gives them the model's plain type.",
                    to_string(*scaled->request.spec.signature.block_scale)));
  }
  const auto has = [&](const auto& test) { return std::ranges::any_of(layers, test); };
  if (has([](const Layer& layer) { return layer.weight.experts > 0; })) {
    if (flags.only("routing").empty())
      notices.emplace_back("Tokens are spread evenly over the experts; --routing changes that.");
    if (!config.keys().has("num_experts_per_tok"))
      notices.emplace_back("No config.json gives num_experts_per_tok, so it is taken to be 2.");
  }
  if (has([](const Layer& layer) {
        return is_spelled_as(layer.name, "cross_q pooler classifier");
      }))
    notices.emplace_back("Every layer gets all the tokens, even one that sees another sequence.");
  if (!config.used_defaults().empty()) {
    notices.push_back(fmt::format("The defaults of {} fill in: {}.",
                                  config.keys().text("model_type"),
                                  fmt::join(config.used_defaults(), ", ")));
  }
}

}  // namespace

ProblemList problems_of(Model model, const Config& config, const Sweep& flags,
                        const ModelFlags& model_flags) {
  const Keys& keys = config.keys();
  const auto& [tokens, ranks] = model_flags;
  const Sweep scales = flags.only("block_scale");
  const Omissions omits{
      .block_scales = scales.size() == 1 && scales[0].signature.block_scale == BlockScale::kNone,
      // These flags ask for an epilogue that a gated product cannot have.
      .gates = !flags.only("activation beta accum compute").empty()};
  const std::vector<Layer> layers = layers_of(model, keys, ranks.value_or(1));
  const std::vector<ListedProblem> problems =
      transformed(layers, [&](const Layer& layer) { return problem_of(layer, keys, omits); });
  // --m stands in for --tokens, and so does its default.
  const Sweep sizes = flags.only("m");
  const int64_t passes = tokens ? tokens->size() : sizes.size();
  check_problem_count(static_cast<double>(passes) * static_cast<double>(layers.size()));

  Tally tally;
  for (int64_t pass = 0; pass < passes; ++pass) {
    const int64_t rows = tokens ? (*tokens)[pass] : sizes[pass].values.m;
    for (std::size_t i = 0; i < layers.size(); ++i) {
      ListedProblem problem = problems[i];
      const int64_t experts = layers[i].weight.experts;
      problem.request.spec.values.m = experts > 0 ? rows * experts_per_token(keys, experts) : rows;
      problem.request.labels.emplace_back(kTokensLabel, std::to_string(rows));
      tally.add(std::move(problem));
    }
  }
  const Sweep rest = omits.block_scales ? flags.without("block_scale") : flags;
  ProblemList list = std::move(tally).finish(model.format, tokens ? rest : rest.without("m"));
  if (!tokens && sizes.empty()) {
    list.notices.push_back(
        fmt::format("A pass has {} tokens; --tokens changes that.", sizes[0].values.m));
  }
  std::ranges::move(model.notices, std::back_inserter(list.notices));
  add_notices(layers, problems, config, flags, list.notices);
  return list;
}

}  // namespace gemmprof::profiler::models
