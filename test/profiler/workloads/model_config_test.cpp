#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "read_problems.hpp"

namespace gemmprof::profiler {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

/// Later keys replace earlier ones.
std::string config(const std::string& more = R"("dtype": "bfloat16")") {
  return R"({"model_type": "llama", "hidden_size": 64, "intermediate_size": 160, "vocab_size": 1001,
             "num_attention_heads": 8, "num_key_value_heads": 2, "num_hidden_layers": 6, )" +
         more + "}";
}

ModelFlags on(std::string_view tokens, int ranks = 1) {
  return {IntegerList(tokens, kTokenBounds), ranks};
}

/// Such as "qkv 5x96x64 x6".
std::vector<std::string> layers_in(const std::string& text, const ModelFlags& model = on("5"),
                                   const Sweep& flags = {}) {
  std::vector<std::string> layers;
  for (const ProblemRequest& request : list_in(text, flags, model).requests) {
    const Problem& sizes = request.spec.values;
    layers.push_back(fmt::format("{} {}x{}x{} x{}", request.labels.at(0).second, sizes.m, sizes.n,
                                 sizes.k, request.calls));
    if (sizes.experts > 0) layers.back() += fmt::format(" over {}", sizes.experts);
  }
  return layers;
}

/// Those of the first layer, and of the head.
std::string types_in(const std::string& text, const Sweep& flags = {}) {
  const ProblemList list = list_in(text, flags);
  const Signature first = resolve(list.requests.front().spec.signature);
  return fmt::format("{} {} {}, {}", to_string(first.a), to_string(first.b), to_string(first.d),
                     to_string(resolve(list.requests.back().spec.signature).a));
}

TEST(ModelConfig, GivesADenseModelsLayers) {
  EXPECT_THAT(layers_in(config()),
              ElementsAre("qkv 5x96x64 x6", "output 5x64x64 x6", "gate_up 5x320x64 x6",
                          "down 5x64x160 x6", "head 5x1001x64 x1"));
  EXPECT_THAT(layers_in(config(R"("head_dim": 16, "num_key_value_heads": null)")),
              IsSupersetOf({"qkv 5x384x64 x6", "output 5x64x128 x6"}));
}

TEST(ModelConfig, TokensOrMGiveAPassEach) {
  const auto heads = IsSupersetOf({"head 1x1001x64 x1", "head 7x1001x64 x1"});
  EXPECT_THAT(layers_in(config(), on("1,7")), heads);
  EXPECT_THAT(layers_in(config(), {}, flags_of({{"m", "1,7"}})), heads);
  EXPECT_THAT(list_in(config()).notices, Contains(HasSubstr("1024 tokens")));
  EXPECT_THAT(list_in("8x8x8", {}, on("1")).notices, Contains(HasSubstr("--tp are ignored")));
}

TEST(ModelConfig, TensorParallelismDividesEachLayer) {
  EXPECT_THAT(layers_in(config(), on("5", 2)),
              ElementsAre("qkv 5x48x64 x6", "output 5x64x32 x6", "gate_up 5x160x64 x6",
                          "down 5x64x80 x6", "head 5x501x64 x1"));
  // Two query heads, and a copy of one key head and one value head.
  EXPECT_THAT(layers_in(config(), on("5", 4)), Contains("qkv 5x32x64 x6"));
  EXPECT_THAT(file_refusal(config(), on("5", 3)), HasSubstr("--tp=3 does not divide 8 attention"));
}

TEST(ModelConfig, ExpertsShareTheRoutedRows) {
  const std::string text = config(R"("n_routed_experts": 16, "num_experts_per_tok": 4,
      "moe_intermediate_size": 24, "n_shared_experts": 2, "first_k_dense_replace": 1)");
  EXPECT_THAT(layers_in(text, on("20")),
              IsSupersetOf({"gate_up 20x320x64 x1", "expert_gate_up 80x48x64 x5 over 16",
                            "expert_down 80x64x24 x5 over 16", "shared_gate_up 20x96x64 x5"}));
  EXPECT_THAT(layers_in(text, on("1")), Contains("expert_down 4x64x24 x5 over 16"));
  const ProblemList skewed = list_in(text, flags_of({{"routing", "skewed"}}));
  EXPECT_THAT(list_in(text).notices, Contains(HasSubstr("spread evenly")));
  EXPECT_THAT(skewed.notices, testing::Not(Contains(HasSubstr("spread evenly"))));
  for (const ProblemRequest& request : skewed.requests) {
    const Problem problem = resolve(request.spec);
    EXPECT_FALSE(why_invalid(problem));
    EXPECT_EQ(problem.routing.kind == Routing::kSkewed,
              request.labels.at(0).second.starts_with("expert_"));
  }
  // Blocks 1, 3 and 5, but for 3.
  EXPECT_THAT(layers_in(config(R"("num_experts": 5, "num_experts_per_tok": 1,
                                  "decoder_sparse_step": 2, "mlp_only_layers": [3])")),
              IsSupersetOf({"down 5x64x160 x4", "expert_down 5x64x160 x2 over 5"}));
}

TEST(ModelConfig, LatentAttentionDividesOnlyItsHeads) {
  const std::string latent =
      R"("kv_lora_rank": 20, "qk_nope_head_dim": 10, "qk_rope_head_dim": 3, "v_head_dim": 7, )";
  EXPECT_THAT(layers_in(config(latent + R"("q_lora_rank": 30)"), on("5", 2)),
              IsSupersetOf({"qkv_down 5x53x64 x6", "q_up 5x52x30 x6", "kv_up 5x68x20 x6",
                            "output 5x64x28 x6"}));
  EXPECT_THAT(layers_in(config(latent + R"("q_lora_rank": null)")),
              IsSupersetOf({"q 5x104x64 x6", "kv_down 5x23x64 x6"}));
}

TEST(ModelConfig, TakesItsTypesFromTheFileAndElseFromFlags) {
  EXPECT_EQ(types_in(config(), flags_of({{"A", "f32"}})),
            "bf16:row bf16:column bf16:row, bf16:row");
  EXPECT_EQ(types_in(config(R"("dtype": null)"), flags_of({{"A", "f32"}})),
            "f32:row f32:column f32:row, f32:row");
  const std::string fp8 = config(R"("torch_dtype": "float16",
      "quantization_config": {"quant_method": "fp8", "weight_block_size": [8, 8]})");
  EXPECT_EQ(types_in(fp8), "e4m3:row e4m3:column f16:row, f16:row");
  EXPECT_THAT(list_in(fp8).notices, Contains("Dropped from 24 calls: block scaling."));
  EXPECT_EQ(types_in(config(R"("dtype": "bfloat16", "quantization_config": {"config_groups": {"g":
                {"weights": {"num_bits": 8, "type": "int"}, "input_activations": {"num_bits": 8}}}})")),
            "s8:row s8:column bf16:row, bf16:row");
  EXPECT_THAT(list_in(config(R"("quantization_config": {"quant_method": "hqq"})")).notices,
              Contains(HasSubstr("'hqq' quantization")));
}

std::string quantized(const std::string& keys, const std::string& more = "") {
  return config(more + R"("dtype": "bfloat16", "quantization_config": {)" + keys + "}");
}

std::string config_group(const std::string& weights, const std::string& inputs = "null") {
  return R"("config_groups": {"g": {"weights": )" + weights + R"(, "input_activations": )" +
         inputs + "}}";
}

/// Such as "qkv bf16 u4 none 128 zeros x6": A, B, the block scale and the scale group.
std::vector<std::string> products_in(const std::string& text, const Sweep& flags = {}) {
  return transformed(list_in(text, flags).requests, [](const ProblemRequest& request) {
    const Problem problem = resolve(request.spec);
    EXPECT_FALSE(why_invalid(problem));
    const Signature& s = problem.signature;
    return fmt::format("{} {} {} {} {}{} x{}", request.labels.at(0).second, to_string(s.a.element),
                       to_string(s.b.element), to_string(s.block_scale), s.scale_group.value_or(-1),
                       s.zero_point ? " zeros" : "", request.calls);
  });
}

TEST(ModelConfig, KeepsScalesAndWeightTypes) {
  const std::string per_token = R"({"num_bits": 8, "strategy": "token"})";
  for (const auto& [keys, product] : std::vector<std::pair<std::string, std::string>>{
           {R"("quant_method": "fp8")", "e4m3 e4m3 none -1"},
           {R"("quant_method": "fp8", "weight_block_size": [128, 128])", "e4m3 e4m3 block128 -1"},
           {R"("quant_method": "fbgemm_fp8")", "e4m3 e4m3 row -1"},
           {R"("quant_method": "gptq", "bits": 4, "group_size": 64)", "bf16 s4 none 64"},
           {R"("quant_method": "gptq", "bits": 8, "group_size": -1, "sym": false)",
            "bf16 u8 none 0 zeros"},
           {R"("quant_method": "awq", "zero_point": true)", "bf16 u4 none 128 zeros"},
           {config_group(R"({"num_bits": 8, "type": "int", "strategy": "channel"})", per_token),
            "s8 s8 row -1"},
           {config_group(R"({"num_bits": 8, "type": "float", "block_structure": [128, 128]})",
                         R"({"num_bits": 8, "group_size": 128})"),
            "e4m3 e4m3 block128 -1"},
           {config_group(R"({"num_bits": 4, "group_size": 32, "symmetric": false})"),
            "bf16 u4 none 32 zeros"},
           {config_group(R"({"num_bits": 8, "type": "float", "group_size": null})"),
            "bf16 e4m3 none 0"}}) {
    EXPECT_THAT(products_in(quantized(keys)),
                IsSupersetOf<std::string>({"qkv " + product + " x6", "head bf16 bf16 none -1 x1"}));
    EXPECT_THAT(list_in(quantized(keys)).notices, testing::Not(Contains(HasSubstr("Dropped"))));
  }
}

TEST(ModelConfig, NamesThePartsOfAQuantizationThatItDrops) {
  for (const auto& [keys, part] : std::vector<std::pair<std::string, std::string>>{
           {R"("quant_method": "gptq", "bits": 3)", "'gptq' quantization"},
           {R"("quant_method": "gptq", "desc_act": true)", "reordering of k"},
           {config_group(R"({"num_bits": 4})", R"({"num_bits": 8})"), "of the activations"},
           {config_group(R"({"num_bits": 8})", R"({"num_bits": 8, "symmetric": false})"),
            "zero points"}}) {
    EXPECT_THAT(list_in(quantized(keys)).notices, Contains(HasSubstr(part)));
  }
}

TEST(ModelConfig, LeavesTheModulesThatAreNotQuantized) {
  EXPECT_THAT(
      products_in(quantized(R"("quant_method": "fp8", "modules_to_not_convert": ["gate", "o_proj"],
                  "ignore": ["re:.*[qkv]_proj$", "model.layers.1.*"])")),
      ElementsAre("qkv bf16 bf16 none -1 x6", "output bf16 bf16 none -1 x6",
                  "gate_up e4m3 e4m3 none -1 x5", "gate_up bf16 bf16 none -1 x1",
                  "down e4m3 e4m3 none -1 x5", "down bf16 bf16 none -1 x1",
                  "head bf16 bf16 none -1 x1"));
  EXPECT_THAT(products_in(quantized(R"("quant_method": "gptq", "lm_head": true)")),
              Contains("head bf16 s4 none 128 x1"));
  EXPECT_THAT(file_refusal(quantized(R"("quant_method": "fp8", "ignore": ["re:["])")),
              HasSubstr("ignore: the pattern 're:['"));
}

TEST(ModelConfig, GateUpCarriesItsActivation) {
  const auto gate = [](const std::string& keys, const Sweep& flags = {}) {
    const auto requests = list_in(config(keys), flags).requests;
    EXPECT_FALSE(why_invalid(resolve(requests.at(2).spec)));
    EXPECT_FALSE(is_gated(resolve(requests.at(3).spec).signature.activation));
    return to_string(resolve(requests.at(2).spec).signature.activation);
  };
  const std::string silu = R"("hidden_act": "silu")";
  EXPECT_EQ(gate(silu), "swiglu");
  EXPECT_EQ(gate(R"("hidden_act": "gelu")"), "geglu");
  EXPECT_EQ(gate(R"("model_type": "gemma", "head_dim": 8, "hidden_act": "gelu")"), "geglu_tanh");
  EXPECT_EQ(gate(silu, flags_of({{"beta", "1"}})), "identity");
  EXPECT_EQ(gate(silu, flags_of({{"activation", "relu"}})), "relu");
  EXPECT_THAT(list_in(config(R"("hidden_act": "relu2")")).notices,
              Contains("Dropped from 6 calls: the gated activation of gate_up."));
}

TEST(ModelConfig, BlockScalesEveryLayerButTheHeadWhereActivationsHaveScalesToo) {
  const auto scales_in = [](const std::string& quantization) {
    const auto requests =
        list_in(config(R"("dtype": "bfloat16", "quantization_config": )" + quantization)).requests;
    EXPECT_EQ(resolve(requests.back().spec).signature.block_scale, BlockScale::kNone);
    const Problem first = resolve(requests.front().spec);
    EXPECT_FALSE(why_invalid(first));
    return first.signature.block_scale;
  };
  const auto group = [](int bits, int block, const std::string& second = "input_activations") {
    const std::string part = R"(": {"type": "float", "num_bits": )" + std::to_string(bits) +
                             R"(, "group_size": )" + std::to_string(block) + "}";
    return R"({"config_groups": {"g": {"weights)" + part + ", \"" + second + part + "}}}";
  };
  EXPECT_EQ(scales_in(R"({"quant_method": "modelopt", "quant_algo": "NVFP4"})"), BlockScale::kNvf4);
  EXPECT_EQ(scales_in(group(4, 16)), BlockScale::kNvf4);
  EXPECT_EQ(scales_in(group(4, 32)), BlockScale::kMxf4);
  EXPECT_EQ(scales_in(group(8, 32)), BlockScale::kMxf8);
  EXPECT_EQ(scales_in(group(8, 128)), BlockScale::kVec128);
  EXPECT_EQ(scales_in(group(4, 16, "output_activations")), BlockScale::kNone);
}

TEST(ModelConfig, SaysHowABlockScaledModelRunsInItsPlainType) {
  const std::string text =
      config(R"("dtype": "bfloat16", "quantization_config": {"quant_algo": "NVFP4"})");
  EXPECT_THAT(list_in(text).notices, Contains(HasSubstr("--block_scale=none gives")));
  const Sweep plain = flags_of({{"block_scale", "none"}});
  EXPECT_EQ(types_in(text, plain), "bf16:row bf16:column bf16:row, bf16:row");
  EXPECT_THAT(list_in(text, plain).notices, testing::Not(Contains(HasSubstr("--block_scale"))));
}

TEST(ModelConfig, ReadsTheLanguageModelOfAMultimodalOne) {
  const std::string text = R"({"model_type": "llava", "dtype": "float32", "hidden_size": 3,
      "vision_config": {"hidden_size": 5}, "text_config": )" +
                           config(R"("dtype": null)") + "}";
  EXPECT_EQ(layers_in(text), layers_in(config()));
  EXPECT_THAT(types_in(text), testing::StartsWith("f32:row"));
}

// The published sizes of these models are their families' defaults.
TEST(ModelConfig, EachFamilyHasItsOwnDefaults) {
  EXPECT_THAT(layers_in(R"({"model_type": "gpt2"})"),
              ElementsAre("qkv 5x2304x768 x12", "output 5x768x768 x12", "up 5x3072x768 x12",
                          "down 5x768x3072 x12", "head 5x50257x768 x1"));
  EXPECT_THAT(layers_in(R"({"model_type": "bert"})"),
              ElementsAre("qkv 5x2304x768 x12", "output 5x768x768 x12", "up 5x3072x768 x12",
                          "down 5x768x3072 x12"));
  EXPECT_THAT(layers_in(R"({"model_type": "t5"})"),
              IsSupersetOf({"qkv 5x1536x512 x12", "cross_q 5x512x512 x6", "cross_kv 5x1024x512 x6",
                            "up 5x2048x512 x12"}));
  const std::string gemma = R"({"model_type": "gemma3", "text_config": {"hidden_size": 2560}})";
  EXPECT_THAT(layers_in(gemma), IsSupersetOf({"qkv 5x4096x2560 x26", "head 5x262208x2560 x1"}));
  EXPECT_THAT(list_in(gemma).notices, Contains(HasSubstr("head_dim 256")));
}

TEST(ModelConfig, BlocksOfOneModelMayDiffer) {
  EXPECT_THAT(
      layers_in(config(R"("model_type": "llama4_text", "head_dim": 8, "num_local_experts": 4,
                                  "interleave_moe_layer_step": 3, "intermediate_size_mlp": 200)")),
      IsSupersetOf(
          {"down 5x64x200 x4", "expert_down 5x64x160 x2 over 4", "shared_down 5x64x160 x2"}));
  EXPECT_THAT(layers_in(config(R"("model_type": "nemotron_h", "hybrid_override_pattern": "M-M*",
      "head_dim": 8, "mamba_num_heads": 4, "mamba_head_dim": 10, "n_groups": 1, "ssm_state_size": 3)")),
              IsSupersetOf({"mamba_input 5x90x64 x2", "qkv 5x96x64 x1", "up 5x160x64 x1"}));
}

TEST(ModelConfig, TakesPythonsInfinityAndNaN) {
  EXPECT_EQ(layers_in(config(R"("limits": [-Infinity, Infinity, NaN], "name": "NaN \" Infinity")")),
            layers_in(config()));
}

TEST(ModelConfig, ReadsEveryConfigGroup) {
  EXPECT_THAT(products_in(quantized(R"("config_groups": {
      "a": {"targets": ["re:.*self_attn.*"], "weights": {"num_bits": 8, "type": "float"}, "input_activations": {"num_bits": 8}},
      "b": {"targets": ["re:.*down_proj"], "weights": {"num_bits": 4, "group_size": 32}}})")),
              ElementsAre("qkv e4m3 e4m3 none -1 x6", "output e4m3 e4m3 none -1 x6",
                          "gate_up bf16 bf16 none -1 x6", "down bf16 s4 none 32 x6",
                          "head bf16 bf16 none -1 x1"));
}

TEST(ModelConfig, RefusesWhatItCannotDerive) {
  EXPECT_THAT(
      file_refusal(config(R"("model_type": "rwkv")")),
      HasSubstr("'rwkv' are not known; give the folder of the model's checkpoint, or a trace"));
  EXPECT_THAT(file_refusal(config(R"("vocab_size": null)")), HasSubstr("has no vocab_size"));
  EXPECT_THAT(file_refusal(config(R"("hidden_size": 6.5)")), HasSubstr("hidden_size: '6.5'"));
  EXPECT_THAT(file_refusal(config(R"("num_attention_heads": 0)")), HasSubstr("is less than 1"));
  EXPECT_THAT(file_refusal(config(R"("head_dim": 2147483647)")), HasSubstr("past the limit"));
  EXPECT_THAT(file_refusal(config("\n,")), HasSubstr("at line 3"));
  EXPECT_THAT(file_refusal(config(), on("1:2000000000")), HasSubstr("limit of 1000000"));
}

TEST(ModelConfig, NestsUpToTheLimit) {
  const auto nested = [](int depth) {
    return config("\"x\": " + std::string(depth - 1, '[') + std::string(depth - 1, ']'));
  };
  EXPECT_EQ(layers_in(nested(kMaxJsonDepth)).size(), 5U);
  EXPECT_THAT(file_refusal(nested(kMaxJsonDepth + 1)), HasSubstr("limit of 64 levels"));
  EXPECT_THAT(file_refusal(nested(30'000)), HasSubstr("limit of 64 levels"));
}

TEST(ModelConfig, TheGpusTogetherMultiplyEachTokenByEachActiveWeightOnce) {
  std::mt19937 random(8);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 100; ++trial) {
    const int ranks = up_to(4), hidden = up_to(99), blocks = up_to(9), head = up_to(9);
    const int kv = ranks * up_to(3), heads = kv * up_to(3), width = ranks * up_to(50);
    const int words = ranks * up_to(99), experts = up_to(8), chosen = up_to(experts);
    const int tokens = experts * up_to(9);
    const std::string text = fmt::format(
        R"({{"hidden_size": {}, "num_hidden_layers": {}, "head_dim": {}, "num_key_value_heads": {},
             "num_attention_heads": {}, "intermediate_size": {}, "vocab_size": {},
             "num_local_experts": {}, "num_experts_per_tok": {}}})",
        hidden, blocks, head, kv, heads, width, words, experts, chosen);
    std::int64_t products = 0;
    for (const auto& request : list_in(text, {}, on(std::to_string(tokens), ranks)).requests) {
      products += ranks * request.calls * request.spec.values.m * request.spec.values.n *
                  request.spec.values.k;
    }
    const std::int64_t weights =
        hidden * (blocks * (2 * (heads + kv) * head + 3 * chosen * width) + words);
    ASSERT_EQ(products, tokens * weights) << text;
  }
}

}  // namespace
}  // namespace gemmprof::profiler
