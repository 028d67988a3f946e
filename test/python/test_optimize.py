"""On a GPU if there is one. Otherwise a plan of our CPU kernels stands in."""

import copy

import gemmprof
import pytest
import safetensors.torch
import torch
import transformers
from gemmprof.torch import forget_plans, optimize
from torch import nn
from torch.nn import functional

SIZES = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "vocab_size": 96}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2}
NO_IDS = {"pad_token_id": None, "eos_token_id": None, "bos_token_id": None}
MIXTURE = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def optimized(device):
    """Batch invariance keeps cuBLAS from winning these tiny products."""

    def run(model, tokens=12, **more):
        flags = {"device": "cpu"} if device == "cpu" else {"batch_invariant": True}
        return optimize(model, tokens, search="one", profiling_duration=0.1, **flags | more)

    return run


def tiny(family, device, **more):
    config = transformers.AutoConfig.for_model(family, **SIZES | HEADS | NO_IDS | more)
    return transformers.AutoModelForCausalLM.from_config(config).to(device).eval()


def swapped(result):
    return {line.split()[2] for line in result.summary.splitlines() if line.endswith("swapped")}


def test_a_real_model_on_the_cpu_is_left_as_it_is():
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    ids = torch.randint(1000, (2, 6))
    before = model(ids).last_hidden_state
    assert "Nothing was changed" in optimize(model, tokens=range(1, 4097)).summary
    assert torch.equal(model(ids).last_hidden_state, before)


@pytest.mark.parametrize(
    "family, more, names",
    [
        ("llama", {}, {"q_proj+k_proj+v_proj", "gate_proj+up_proj+swiglu", "o_proj", "lm_head"}),
        ("qwen2", {}, {"q_proj+k_proj+v_proj", "down_proj"}),
        ("gemma", {"head_dim": 16}, {"gate_proj+up_proj+geglu_tanh"}),
        ("phi3", {}, {"gate_up_proj+swiglu", "qkv_proj"}),
        ("gpt2", {}, {"c_fc+gelu_tanh", "c_attn"}),
        ("bert", {"is_decoder": True}, {"dense+gelu", "query+key+value"}),
        ("qwen3_moe", MIXTURE, {"experts", "q_proj+k_proj+v_proj"}),
    ],
)
def test_a_model_gives_the_same_logits_on_our_kernels(
    device, optimized, launches, family, more, names
):
    model, ids = tiny(family, device, **more), torch.randint(96, (2, 6), device=device)
    for name, parameter in model.named_parameters():
        parameter.normal_(1 if "norm" in name.lower() else 0, 0.1)
    before, state = model(ids).logits, copy.deepcopy(model.state_dict())
    result = optimized(model)
    assert names <= swapped(result)
    torch.testing.assert_close(model(ids).logits, before, atol=1e-4, rtol=1e-4)
    assert len(launches) == sum(len(site.products) for site in result._sites)
    torch.testing.assert_close(model.state_dict(), state, atol=0, rtol=0)
    launches.clear()
    result.undo()
    assert torch.equal(model(ids).logits, before) and not launches


def test_a_saved_plan_serves_again_and_compiles_with_no_break(device, optimized, launches):
    model, ids = tiny("llama", device, use_cache=False), torch.randint(96, (1, 12), device=device)
    twin = copy.deepcopy(model)
    optimized(twin, plan="plan.json")
    expected = twin(ids).logits
    forget_plans()
    optimize(model, plan="plan.json")
    assert torch.equal(model(ids).logits, expected)
    launches.clear()
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    # Compiled, the model gives its attention a mask, for which a GPU has another kernel.
    exactly = {"atol": 0, "rtol": 0} if device == "cpu" else {}
    torch.testing.assert_close(compiled(ids).logits, expected, **exactly)
    assert len(launches) == 9


def test_weights_can_still_be_trained_loaded_cast_and_saved(device, optimized, launches):
    model, ids = tiny("llama", device), torch.randint(96, (2, 6), device=device)
    plain, other = copy.deepcopy(model), tiny("llama", device)
    optimized(model)
    with torch.enable_grad():
        for each in (model, plain):
            each(ids, labels=ids).loss.backward()
    torch.testing.assert_close(*([p.grad for p in each.parameters()] for each in (model, plain)))
    model.load_state_dict(other.state_dict())
    torch.testing.assert_close(model(ids).logits, other(ids).logits)
    assert len(launches) == 9
    safetensors.torch.save_model(model, "model.safetensors")
    torch.save(model, "model.pt")
    loaded = torch.load("model.pt", weights_only=False)
    torch.testing.assert_close(loaded(ids).logits, other(ids).logits)
    assert "q_proj+k_proj+v_proj" in swapped(optimized(loaded))
    torch.testing.assert_close(copy.deepcopy(model)(ids).logits, other(ids).logits)
    torch.testing.assert_close(model.double()(ids).logits, other.double()(ids).logits)


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.one, self.two, self.clamp = nn.Linear(16, 16), nn.Linear(16, 16), nn.ReLU6()


class Gated(Pair):
    def forward(self, x):
        return self.two(x) * functional.silu(self.one(x))


class Clamped(Pair):
    def forward(self, x):
        return self.clamp(self.one(x) * 100) + self.clamp(self.two(x + 1))


class Reused(Pair):
    def forward(self, x):
        gates = self.one(x)
        return functional.silu(gates) * self.two(gates)


class ChangedBetween(Pair):
    def forward(self, x):
        first = self.one(x)
        x.add_(1)
        return first + self.two(x)


class Flattened(Pair):
    def forward(self, x):
        return self.one(x).view(-1, 4) + self.two(x).view(-1, 4)


class Remembering(Pair):
    def forward(self, x):
        self.last = functional.relu(self.one(x))
        return self.two(self.last)


class ChangedByAlias(Pair):
    def forward(self, x):
        residual = x
        first = self.one(x)
        functional.relu(residual, True)
        return first + self.two(x)


class ChangedByView(Pair):
    def forward(self, x):
        half = x[:6]
        first = self.one(x)
        half += 1
        return first + self.two(x)


class Joined(Pair):
    def forward(self, x):
        return self.one(x).view(2, 6 * 16) + self.two(x).view(2, 6 * 16)


class Scaled(Pair):
    scale = 2

    def forward(self, x):
        return self.two(functional.relu(self.one(x))) * self.scale


class Tied(Gated):
    def __init__(self):
        super().__init__()
        self.two.weight = self.one.weight


@pytest.mark.parametrize(
    "kind",
    [Clamped, Reused, ChangedBetween, ChangedByAlias, ChangedByView]
    + [Flattened, Joined, Remembering, Scaled, Tied],
)
def test_what_cannot_be_proved_is_neither_fused_nor_merged(device, optimized, kind):
    model, x = kind().to(device), torch.randn(12, 16, device=device)
    before = model(x.clone())
    assert swapped(optimized(model)) == {"one", "two"}
    torch.testing.assert_close(model(x.clone()), before, atol=1e-4, rtol=1e-4)


def test_a_layer_that_is_hooked_or_replaced_later_still_runs(device, optimized, launches):
    model, x = Gated().to(device), torch.randn(12, 16, device=device)
    before = model(x)
    assert swapped(optimized(model)) == {"one+two+swiglu"}
    torch.testing.assert_close(model(x), before)
    hook = model.two.register_forward_hook(lambda layer, given, out: 2 * out)
    torch.testing.assert_close(model(x), 2 * before)
    hook.remove()
    with nn.modules.module.register_module_forward_hook(
        lambda layer, given, out: 2 * out if layer is model.two else out
    ):
        torch.testing.assert_close(model(x), 2 * before)
    model.two = nn.Sequential(model.two, nn.Identity())
    torch.testing.assert_close(model(x), before)
    assert len(launches) == 1


def test_a_fused_module_follows_later_changes(device, optimized, launches):
    class Linear(nn.Linear):
        def forward(self, x):
            return super().forward(x) + 1

    model, x = nn.Sequential(nn.Linear(16, 16), nn.ReLU()).to(device), torch.randn(12, 16)
    x = x.to(device)
    assert swapped(optimized(model)) == {"0+relu"}
    for change in (
        lambda twin: None,
        lambda twin: twin[1].register_forward_hook(lambda layer, given, out: 2 * out),
        lambda twin: twin.add_module("1", nn.Tanh()),
        lambda twin: twin.add_module("0", Linear(16, 16, device=device)),
        lambda twin: twin.append(nn.Tanh()),
    ):
        change(twin := copy.deepcopy(model))
        torch.testing.assert_close(twin(x), nn.Sequential.forward(twin, x))
    assert len(launches) == 1


def test_optimizing_again_adds_counts_and_keeps_fusion(device, optimized, launches):
    model, x = Gated().to(device), torch.randn(12, 16, device=device)
    with torch.inference_mode():
        optimized(model, plan="plan.json")
    assert swapped(optimized(model, 5)) == {"one+two+swiglu"}
    for rows in (x, x[:5], x[:6]):
        torch.testing.assert_close(model(rows), Gated.forward(model, rows))
    assert launches == [12, 5]
    assert (
        "lacks 2 of the token counts, from 7"
        in optimized(model, [7, 8, 12], plan="plan.json").summary
    )
    with torch.enable_grad():
        model(x.requires_grad_()).sum().backward()


def test_a_row_has_the_same_bits_in_any_batch(device, optimized, launches):
    layer, x = nn.Linear(256, 16).to(device), torch.randn(4, 6, 256, device=device)
    optimized(layer, [1, 4], batch_invariant=True)
    optimized(nn.Linear(256, 16).to(device), 1)
    assert torch.equal(layer(x[:1, -1:]), layer(x[:, -1:])[:1]) and launches == [1, 4]


def test_experts_that_compute_something_else_are_left(device, optimized):
    model = tiny("qwen3_moe", device, **MIXTURE)
    experts = model.model.layers[0].mlp.experts
    experts._apply_gate = lambda sums: functional.silu(sums[:, :32].clamp(max=7)) * sums[:, 32:]
    model.set_experts_implementation("grouped_mm")
    assert "   1 x experts" in optimized(model).summary


def test_bad_requests_change_nothing(device, optimized):
    model = Gated().to(device)
    free = gemmprof.tune(m=1, n=8, k=8, A="f32", device="cpu", search="one", profiling_duration=0.1)
    for more, cause in [
        *(({"tokens": tokens}, "tokens must") for tokens in ([], "1:8", 12.0, None)),
        ({"plan": "no/p.json"}, "no writable"),
        ({"plan": free, "serach": "full"}, "serach"),
        ({"plan": free, "batch_invariant": True}, "tuned without batch_invariant"),
    ]:
        with pytest.raises(gemmprof.Error, match=cause):
            optimized(model, **more)
    assert "forward" not in vars(model)
