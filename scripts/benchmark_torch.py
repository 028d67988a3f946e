#!/usr/bin/env python3
"""Measures gemmprof inside PyTorch, for docs/performance.md. It needs a GPU and transformers.

The model is a Llama of 3 8B's shape with random weights. It has 8 layers, but 32 for the saving.
Each figure is the median over rounds of the untouched side's time divided by ours.
"""

import argparse
import collections
import copy
import csv
import functools
import math
import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gemmprof
import gemmprof.torch
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

Call = Callable[[], object]
Record = dict[str, Any]

SCRIPTS = Path(__file__).resolve().parent
LLAMA = transformers.LlamaConfig(
    hidden_size=4096,
    intermediate_size=14336,
    num_hidden_layers=8,
    num_attention_heads=32,
    num_key_value_heads=8,
    vocab_size=128256,
    use_cache=False,
    dtype=torch.bfloat16,
)
QWEN = transformers.Qwen3MoeConfig(num_hidden_layers=1, vocab_size=128)
ROUNDS = 30
MOST_SERVED_TOKENS = 512  # In long prompts, the power limit's swings may hide the saving.
PLAN_HEADING = ("device", "compute_capability")
PLAN_FIELDS = ("n", "k", "A", "B", "D", "activation")


def as_graph(call: Call) -> Call:
    for _ in range(3):
        call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    return graph.replay  # type: ignore[no-any-return]


def alternate(theirs: Call, ours: Call, rounds: int = ROUNDS) -> tuple[float, float]:
    """Each side's microseconds. They take turns to go first."""
    times: dict[Call, list[float]] = {theirs: [], ours: []}
    for turn in range(rounds + 4):
        for call in (theirs, ours)[:: 1 if turn % 2 else -1]:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            call()  # So that the GPU is already busy.
            start.record()
            call()
            end.record()
            end.synchronize()
            times[call].append(1e3 * start.elapsed_time(end))
    pairs = list(zip(times[theirs], times[ours], strict=True))[4:]
    usual = statistics.median(before for before, _ in pairs)
    return usual, usual / statistics.median(before / after for before, after in pairs)


def compared(theirs: Call, ours: Call) -> str:
    before, after = alternate(theirs, ours)
    return f"{before / after:.3f} ({before:.0f} to {after:.0f} us)"


def build(config: Any) -> nn.Module:
    with torch.device("cuda"):
        return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.tokens: list[int] = options.tokens
        self.folder: Path = options.results
        self.config: Path = options.config
        self.tuned = self.tokens if options.only_these else range(1, 4097)

    def with_twin(self, model: nn.Module, name: str) -> tuple[nn.Module, nn.Module]:
        twin, plan = copy.deepcopy(model), self.folder / f"{name}_plan.json"
        source, start = "a saved plan" if plan.exists() else "no plan", time.monotonic()
        gemmprof.torch.optimize(twin, self.tuned, plan=plan)
        print(f"optimize, from {source}: {time.monotonic() - start:.1f} s")
        return model, twin

    @functools.cached_property
    def llamas(self) -> tuple[nn.Module, nn.Module]:
        return self.with_twin(build(LLAMA), "llama")

    def passes(self, *models: Any) -> Iterator[tuple[int, list[Call]]]:
        for count in self.tokens:
            ids = torch.randint(LLAMA.vocab_size, (1, count), device="cuda")
            yield count, [functools.partial(model, ids) for model in models]

    def llama(self) -> None:
        exact = copy.deepcopy(self.llamas[0]).float()
        for count, (*calls, reference) in self.passes(*self.llamas, exact):
            right = reference().logits  # type: ignore[attr-defined]
            theirs, ours = ((call().logits - right).norm() for call in calls)  # type: ignore[attr-defined]
            print(
                f"{count} tokens: graphs {compared(*map(as_graph, calls))}; "
                f"eager {compared(*calls)}; error {ours / theirs:.3f} times theirs"
            )

    def compiled(self) -> None:
        models = [
            torch.compile(model, mode=mode, fullgraph=True, dynamic=False)
            for model, mode in zip(self.llamas, ("max-autotune-no-cudagraphs", None), strict=True)
        ]
        for count, calls in self.passes(*models):
            print(f"{count} tokens, compiled, under graphs: {compared(*map(as_graph, calls))}")

    def host(self) -> None:
        weight = self.llamas[1].model.layers[0].self_attn.o_proj.weight
        x = weight[:1].clone()
        for name, op in (("F.linear", functional.linear), ("ours", gemmprof.torch.linear)):
            times = []
            for _ in range(20):
                torch.cuda.synchronize()
                start = time.perf_counter()
                for _ in range(100):
                    op(x, weight)
                times.append((time.perf_counter() - start) * 1e4)
            print(f"host time for a call, {name}: {statistics.median(times):.1f} us")

    def mixture(self) -> None:
        model = build(QWEN)
        model.set_experts_implementation("grouped_mm")
        blocks = self.with_twin(model.model.layers[0].mlp, "qwen")
        for count in self.tokens:
            x = torch.randn(1, count, QWEN.hidden_size, device="cuda", dtype=torch.bfloat16)
            calls = [functools.partial(block, x) for block in blocks]
            theirs, ours = (call().float() for call in calls)
            print(
                f"experts, {count} tokens: graphs {compared(*map(as_graph, calls))}; eager "
                f"{compared(*calls)}; they differ by {(ours - theirs).norm() / theirs.norm():.4f}"
            )

    def experts(self) -> None:
        """Each row of experts.csv, with PyTorch's grouped op in the same run where it has one."""
        ops = runpy.run_path(str(SCRIPTS.parent / "examples/plugins/pytorch_ops.py"))
        theirs = {"": {"torch": ops["grouped_mm"]}, "row": {"torch": ops["scaled_grouped_mm"]}}
        groups: dict[str, list[list[Record]]] = collections.defaultdict(list)
        with (SCRIPTS / "experts.csv").open() as file:
            for flags in csv.DictReader(file):
                group, kernels = flags.pop("group"), theirs.get(flags["block_scale"], {})
                report = gemmprof.profile(
                    **{name: value for name, value in flags.items() if value},
                    providers=["gemmprof", "cublas_tuned", *["plugin"] * len(kernels)],
                    kernels=kernels,
                    search="full",
                    advice=False,
                )
                print(describe_experts(group, report.results), flush=True)
                groups[group].append(report.results)
        for group, runs in groups.items():
            for provider in ("cublas_tuned", "plugin"):
                if ratios := [*filter(None, (speedup_over(provider, rows) for rows in runs))]:
                    mean = statistics.geometric_mean(ratios)
                    print(f"{group}, over {provider}: {mean:.3f}, and the lowest {min(ratios):.3f}")

    def saving(self) -> None:
        """What the summary says that a layer saves, and what a server's form of that layer does."""
        config = transformers.LlamaConfig.from_json_file(self.config)
        counts = [count for count in self.tokens if count <= MOST_SERVED_TOKENS]
        report = gemmprof.profile(problems=self.config, tokens=counts)
        gemmprof.torch.use_plan(plan_of_winners(report))
        layers = ServedLayers(config)
        for count in counts:
            said = sum(
                saving["saved_us"] / config.num_hidden_layers
                for saving in report.document["summary"]["savings"]
                if saving["problem"]["m"] == count and saving["problem"]["n"] != config.vocab_size
            )
            x = torch.randn(count, config.hidden_size, device="cuda", dtype=torch.bfloat16)
            theirs, ours = (
                as_graph(functools.partial(layers.run, op, x))
                for op in (their_linear, gemmprof.torch.linear)
            )
            # A saving is a few percent of either time, so it needs more rounds than a ratio.
            before, after = (
                us / config.num_hidden_layers for us in alternate(theirs, ours, 2 * ROUNDS)
            )
            print(
                f"{count} tokens: a layer of {before:.0f} us saves {before - after:.1f}, "
                f"and {said:.1f} was reported"
            )


def fastest(provider: str, rows: list[Record]) -> Record:
    right = (row for row in rows if (row["provider"], row["disposition"]) == (provider, "passed"))
    return next(right, {})


def speedup_over(provider: str, rows: list[Record]) -> float | None:
    ours, theirs = fastest("gemmprof", rows), fastest(provider, rows)
    return theirs["runtime_us"] / ours["runtime_us"] if theirs else None


def describe_experts(group: str, rows: list[Record]) -> str:
    ours = fastest("gemmprof", rows)
    ratios = (speedup_over(provider, rows) or math.nan for provider in ("cublas_tuned", "plugin"))
    return (
        f"{group}, "
        + "{m}x{n}x{k}, {experts} {routing}: ".format(**ours["problem"])
        + f"{ours['runtime_us']:.1f} us, {ours['bytes'] / ours['runtime_us'] / 1e6:.2f} TB/s, "
        + "{:.3f} over cuBLAS, {:.3f} over PyTorch, ".format(*ratios)
        + str(ours["kernel"]).partition("_sm")[2]
    )


def plan_of_winners(report: gemmprof.Report) -> gemmprof.Plan:
    """Our fastest kernel in a layer, for each problem; or cuBLAS, where the summary keeps that."""
    savings = report.document["summary"]["savings"]
    won = {(saving["kernel"], *(saving["problem"][size] for size in "mnk")) for saving in savings}
    products: dict[tuple[int, int], dict[str, Any]] = {}
    ours = [row for row in report.results if row["provider"] == "gemmprof" and "layer_us" in row]
    for row in sorted(ours, key=lambda row: (row["problem"]["m"], row["layer_us"])):
        problem = {name: row["problem"][name] for name in PLAN_FIELDS}
        empty = {"name": "", "problem": problem, "ranges": []}
        ranges = products.setdefault((problem["n"], problem["k"]), empty)["ranges"]
        m = row["problem"]["m"]
        if not ranges or ranges[-1]["last_m"] < m:
            is_lost = (row["kernel"], m, problem["n"], problem["k"]) not in won
            ranges += [
                {"first_m": m, "last_m": m, "kernel": row["kernel"], "keeps_cublas": is_lost}
            ]
    heading = {name: report.document["environment"][name] for name in PLAN_HEADING}
    return gemmprof.Plan(
        heading | {"gemmprof_plan": 1, "batch_invariant": False, "products": [*products.values()]}
    )


@torch.compile(dynamic=False, fullgraph=True)  # type: ignore[untyped-decorator]
def swiglu(sums: Tensor) -> Tensor:
    gates, values = sums.chunk(2, dim=-1)
    return functional.silu(gates) * values


def their_linear(x: Tensor, weight: Tensor, activation: str = "identity") -> Tensor:
    sums = functional.linear(x, weight)
    return sums if activation == "identity" else swiglu(sums)


class ServedLayers:
    """With merged projections, one kernel for SwiGLU, and 512 tokens of context.

    It has all the model's layers: the keys and values of a few would stay in L2.
    """

    def __init__(self, config: Any) -> None:
        def draw(*shape: int) -> Tensor:
            return torch.randn(shape, device="cuda", dtype=torch.bfloat16)

        width, inner, self.head = config.hidden_size, config.intermediate_size, config.head_dim
        self.queries, keys = config.num_attention_heads * self.head, config.num_key_value_heads
        qkv = self.queries + 2 * keys * self.head
        shapes = ((qkv, width), (width, self.queries), (2 * inner, width), (width, inner))
        self.layers = [
            (
                [draw(n, k) / k**0.5 for n, k in shapes],
                draw(2, width),
                draw(2, 1, keys, 512, self.head),
            )
            for _ in range(config.num_hidden_layers)
        ]

    def run(self, linear: Callable[..., Tensor], x: Tensor) -> Tensor:
        for (qkv, o, gate_up, down), gains, context in self.layers:
            q = linear(functional.rms_norm(x, x.shape[1:], gains[0]), qkv)[:, : self.queries]
            heads = functional.scaled_dot_product_attention(
                q.view(1, len(x), -1, self.head).transpose(1, 2), *context, enable_gqa=True
            )
            x = x + linear(heads.transpose(1, 2).reshape(len(x), -1).contiguous(), o)
            normed = functional.rms_norm(x, x.shape[1:], gains[1])
            x = x + linear(linear(normed, gate_up, activation="swiglu"), down)
        return x


def main() -> None:
    steps = ["llama", "host", "mixture", "compiled", "saving", "experts"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    parser.add_argument("--tokens", nargs="+", type=int, default=[1, 16, 64, 2048])
    parser.add_argument("--only-these", action="store_true", help="tune no other token counts")
    parser.add_argument(
        "--config",
        type=Path,
        default=SCRIPTS / "llama_3_8b.json",
        help="the config.json of a Llama-like bf16 model, for the step `saving`",
    )
    parser.add_argument("--results", type=Path, default=SCRIPTS.parent / "build/benchmark")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    bench = Bench(options)
    with torch.no_grad():
        for step in options.steps:
            getattr(bench, step)()


if __name__ == "__main__":
    main()
