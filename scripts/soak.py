#!/usr/bin/env python3
"""Verifies and times random kernels on random large problems, to find races. It needs a GPU.

With no flags it takes about a minute. It exits with 1 if any kernel was wrong or failed.
"""

import argparse
import csv
import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Flags = dict[str, str]
Row = dict[str, Any]

# A's type, the outputs that suit it, and its weight among the cases.
TYPES = [
    ("bf16", ("bf16", "f32"), 6),
    ("f16", ("f16", "f32"), 4),
    ("tf32", ("f32",), 2),
    ("e4m3", ("bf16", "f16", "f32", "e4m3"), 3),
    ("e5m2", ("bf16", "f32", "e5m2"), 1),
    ("s8", ("s32", "s8", "f32"), 2),
    ("u8", ("s32",), 1),
    ("f32", ("f32",), 1),
    ("f64", ("f64",), 1),
    ("cf16", ("cf16",), 0.3),
    ("cf32", ("cf32",), 0.3),
    ("cf64", ("cf64",), 0.3),
    ("s32", ("s32",), 0.2),
    ("s4", ("s32",), 0.3),
    ("u4", ("s32",), 0.2),
    ("b1", ("s32",), 0.3),
]
# Each with the types of its A. This gemm converts its inputs.
OTHER_OPERATIONS = {
    "gemm": "f32 cf32",
    "spgemm": "bf16 f16 tf32 e4m3 s8",
    "conv2d": "bf16 f16 f16 tf32 f32 s8",
    "conv3d": "bf16 f16 tf32",
    "rank_k": "bf16 tf32 f64 cf64",
    "rank_2k": "f16 tf32 f64 cf32",
    "trmm": "bf16 tf32 f64 cf64",
    "symm": "f16 tf32 f64 cf32",
}
GATES = ("swiglu", "geglu", "geglu_tanh")
ACTIVATIONS = ("relu", "leaky_relu", "gelu", "gelu_tanh", "silu", "sigmoid", "tanh", "hardswish")
# Each narrows a ranking to kernels that the cost model may never put first.
SELECTIONS = (
    "--schedule=cooperative",
    "--schedule=overlapped",
    "--schedule=pingpong",
    "--schedule=direct",
    "--swizzle=stream_k",
    "--split_k_mode=serial --split_k_slices=3",
    "--split_k_mode=parallel --split_k_slices=2",
    "--split_k_mode=parallel_serial --split_k_slices=4",
    "--use_pdl=false --raster_order=along_m",
    "--atom=mma",
    "--atom=wmma",
)
TRAITS = re.compile(
    r"_(fma|wmma|mma|wgmma|tcgen05|cpu|overlapped|pingpong|streamk|parallel_serial|parallel|serial"
    r"|direct|swap|pdl|bias|row|block128|vec128|group|zp|swiglu|geglu|experts|masked"
    r"|dgrad|phases|wgrad|fast_tf32|fast_f32)(?![a-z])"
)
PROBLEMS_PER_CASE = 12
KERNELS_PER_RANKING = 2


def draw_quantization(draw: random.Random, flags: Flags) -> Flags:
    """Scales for 8-bit inputs, or narrow weights beside 16-bit ones."""
    name, output = (flags[operand].split(":")[0] for operand in "AD")
    if name in ("e4m3", "e5m2", "s8") and output != "s32":
        scales = draw.choice(("row", "block128", "vec128"))
        return {"block_scale": scales} | ({} if scales == "row" else {"fast_accum": "false"})
    if name not in ("bf16", "f16"):
        return {}
    weights = draw.choice(("u4", "u4", "s4", "u8", "s8", "e4m3"))
    return {
        "B": weights + draw.choice((":column", ":column", ":column", ":row")),
        "scale_group": draw.choice(("0", "32", "64", "128", "128")),
        "zero_point": "false" if weights == "e4m3" else draw.choice(("true", "false")),
    }


def draw_signature(draw: random.Random) -> Flags:
    name, outputs, _ = draw.choices(TYPES, [weight for *_, weight in TYPES])[0]
    layouts = ["row", "column"]
    if name not in ("s4", "u4", "b1") and draw.random() < 0.5:
        layouts = draw.choices(layouts, k=2)
    output = draw.choice(outputs)
    flags = {
        "A": f"{name}:{layouts[0]}",
        "B": f"{name}:{layouts[1]}",
        "D": f"{output}:{draw.choice(('row', 'column'))}",
    }
    if not name.startswith("c") and draw.random() < 0.3:
        flags["bias"] = draw.choice(("true", "false"))
        flags["activation"] = "relu" if output == "s32" else draw.choice(ACTIVATIONS)
    if name in ("e4m3", "e5m2"):
        flags["fast_accum"] = draw.choice(("true", "false"))
        flags["scale_a"] = draw.choice(("1", "0.5"))
    if output in ("e4m3", "e5m2"):
        flags["scale_d"] = draw.choice(("1", "0.25"))
    if draw.random() < 0.4:
        flags |= draw_quantization(draw, flags)
    if name in ("bf16", "f16", "e4m3") and draw.random() < 0.15:
        flags["activation"] = draw.choice(GATES)
    return flags


def with_experts(draw: random.Random, problems: list[Flags]) -> list[Flags]:
    """Each gets a routing of its own, with empty, short and long experts."""
    signature = problems[0]
    is_quantized = "block_scale" in signature or "scale_group" in signature
    along = "m" if is_quantized else draw.choice(("m", "m", "m", "k", "k", "mnk"))
    if along == "mnk" and signature.get("activation") in GATES:
        along = "m"
    form = {"grouped_along": along, "masked": str(along == "m" and draw.random() < 0.25).lower()}
    if draw.random() < 0.8:  # The layouts that models have.
        inputs = ("row", "column") if along != "k" else ("column", "row")
        if signature["A"].startswith(("s4", "u4", "b1")):
            inputs = ("row", "column")
        for name, layout in zip("ABD", (*inputs, "row"), strict=True):
            form[name] = f"{signature[name].split(':')[0]}:{layout}"

    def routing(problem: Flags) -> str:
        if along == "mnk":  # Multiples of 128 keep every alignment.
            whole = [int(problem[name]) for name in "mnk"]
            parts = [[size // draw.choice((256, 512)) * 128 for size in whole] for _ in range(4)]
            return "+".join("x".join(map(str, sizes)) for sizes in (*parts, whole))
        total = int(problem[along])
        ends = sorted(int(total * draw.random() ** 4) for _ in range(draw.choice((2, 7, 15))))
        sizes = [end - start for start, end in itertools.pairwise([0, 0, *ends, total])]
        draw.shuffle(sizes)
        return "+".join(map(str, sizes))

    return [
        problem | form | {"batch_count": "1", "routing": routing(problem)} for problem in problems
    ]


def draw_problems(draw: random.Random, largest: int) -> list[Flags]:
    """They share a signature and an alignment, so that one kernel can run them all."""
    signature = draw_signature(draw)
    is_sub_byte = signature["A"].startswith(("s4", "u4", "b1"))
    unit = 128 if is_sub_byte else draw.choice((32, 32, 16, 16, 1))
    is_gated = signature.get("activation") in GATES
    if is_gated:
        unit *= 2
    # The second and third have few tiles and a long k, for which k is split.
    shape = draw.choices(((1, 1, 0.5), (0.03, 1, 1), (0.2, 0.2, 2)), (4, 1, 1))[0]
    batches = draw.choice((1, 1, 1, 1, 3))

    def size(share: float) -> str:
        return str(unit * (1 + int(draw.uniform(0.4, 1) * share * largest / unit)))

    return [
        signature
        | {name: size(share) for name, share in zip("mnk", shape, strict=True)}
        | {
            "batch_count": str(batches),
            "constant": draw.choice(("none", "B", "B", "A")),
            "alpha": draw.choice(("1", "1", "-2")),
            "beta": draw.choice(("1", "-3")) if index % 2 and not is_gated else "0",
        }
        for index in range(PROBLEMS_PER_CASE)
    ]


def draw_convolution(draw: random.Random, largest: int, depth: bool, unit: int) -> Flags:
    groups = draw.choice((1, 1, 1, 2))
    flags = {"n": draw.randint(1, 1 + largest // 400), "g": groups}
    flags |= {name: groups * unit * draw.randint(1, 3) for name in "ck"}
    for pixels, taps in (("d", "t"), ("h", "r"), ("w", "s"))[0 if depth else 1 :]:
        flags |= {
            pixels: draw.randint(5, 5 + largest // (400 if depth else 100)),
            taps: draw.choice((1, 2, 3, 3)),
            f"pad_{pixels}": draw.randint(0, 2),
            f"stride_{pixels}": draw.choice((1, 1, 1, 2)),
            f"dilation_{pixels}": draw.choice((1, 1, 2)),
        }
    return {name: str(size) for name, size in flags.items()}


def draw_other_operation(draw: random.Random, largest: int) -> list[Flags]:
    """Problems of one signature, which is not that of a plain GEMM."""
    operation, types = draw.choice(list(OTHER_OPERATIONS.items()))
    name = draw.choice(types.split())
    flags = {"operation": operation, "A": name}
    sizes = {"rank_k": "nk", "rank_2k": "nk", "trmm": "mn", "symm": "mn"}.get(operation, "mnk")
    if operation == "gemm":
        flags["math_op"] = "multiply_add_fast_" + draw.choice(("tf32", "f32"))
    elif operation.startswith("conv"):
        flags["conv_kind"] = draw.choice(("fprop", "dgrad", "wgrad"))
        flags["conv_mode"] = draw.choice(("cross", "conv"))
    elif operation != "spgemm":
        flags["A"] += draw.choice((":row", ":column"))
        flags["fill_mode"] = draw.choice(("lower", "upper"))
        if sizes == "mn":
            flags["side_mode"] = draw.choice(("left", "right"))
        if operation == "trmm":
            flags["diag_type"] = draw.choice(("unit", "nonunit"))
        elif name.startswith("c"):
            flags["blas_mode"] = draw.choice(("symmetric", "hermitian"))
    unit = draw.choice((128, 128, 32, 4))

    def draw_sizes() -> Flags:
        if operation.startswith("conv"):
            return draw_convolution(draw, largest, operation == "conv3d", unit)
        return {
            size: str(unit * (1 + int(draw.uniform(0.3, 0.8) * largest / unit))) for size in sizes
        }

    return [
        flags | draw_sizes() | {"beta": "-3" if index % 2 and operation != "trmm" else "0"}
        for index in range(PROBLEMS_PER_CASE)
    ]


@dataclass
class Soak:
    options: argparse.Namespace
    start: float = field(default_factory=time.monotonic)
    cases: Iterator[int] = field(default_factory=itertools.count)
    passed: list[Row] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def rows(self, *flags: str, providers: str = "gemmprof", may_refuse: bool = False) -> list[Row]:
        command = [self.options.program, f"--device={self.options.device}", "--format=json"]
        command += [f"--providers={providers}", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.stdout:
            return list(json.loads(done.stdout)["results"])
        if not may_refuse:
            self.faults.append(f"exit {done.returncode}: {done.stderr.strip()}")
        return []

    def choose_kernels(self, draw: random.Random, problems: list[Flags]) -> set[str]:
        kernels: set[str] = set()
        for selection in ("", "", *draw.sample(SELECTIONS, 4)):
            flags = [f"--{name}={value}" for name, value in draw.choice(problems).items()]
            flags += ["--mode=dry_run", "--search=full", *selection.split()]
            names = [row["kernel"] for row in self.rows(*flags, may_refuse=bool(selection))]
            names = [name for name in names if name]
            kernels.update(draw.sample(names, min(len(names), KERNELS_PER_RANKING)))
        return kernels

    def run_case(self, index: int) -> None:
        draw = random.Random(f"{self.options.seed} {index}")
        problems = draw_problems(draw, self.options.largest)
        family = draw.random()
        if family < 0.2:
            problems = with_experts(draw, problems)
        elif family < 0.45:
            problems = draw_other_operation(draw, self.options.largest)
        kernels = ",".join(sorted(self.choose_kernels(draw, problems)))
        if not kernels:
            return
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            writer = csv.DictWriter(file, problems[0].keys())
            writer.writeheader()
            writer.writerows(problems)
            file.flush()
            flags = [f"--problems={file.name}", f"--kernels={kernels}", f"--seed={index}"]
            flags += ["--profiling-iterations=20", "--warmup-iterations=0"]
            # The baselines of experts are our code too.
            providers = "gemmprof,cublas" if "routing" in problems[0] else "gemmprof"
            for row in self.rows(*flags, providers=providers):
                if row["disposition"] == "passed":
                    self.passed += [row] if row["provider"] == "gemmprof" else []
                elif row["disposition"] != "not_supported":
                    self.faults.append(f"{row['reason']}\n  {row.get('rerun', row['problem'])}")

    def is_done(self) -> bool:
        if self.options.pairs:
            return len(self.passed) + len(self.faults) >= int(self.options.pairs)
        return time.monotonic() - self.start >= float(self.options.seconds)

    def work(self) -> None:
        while not self.is_done():
            self.run_case(next(self.cases))

    def print_summary(self) -> None:
        for fault in self.faults:
            print(fault)
        traits = Counter(trait for row in self.passed for trait in TRAITS.findall(row["kernel"]))
        traits.update(row["problem"]["A"].split(":")[0] for row in self.passed)
        traits.update(row["problem"].get("operation", "gemm") for row in self.passed)
        with_c = sum(row["problem"]["beta"] != 0 for row in self.passed)
        kernels = len({row["kernel"] for row in self.passed})
        print(", ".join(f"{trait} {count}" for trait, count in traits.most_common()))
        print(
            f"{len(self.passed)} pairs of kernel and problem passed, {with_c} of them with beta "
            f"other than 0, in {kernels} kernels; {len(self.faults)} were wrong or failed "
            f"({time.monotonic() - self.start:.0f} s)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build/bin/gemmprof"
    parser.add_argument("--program", default=str(built))
    parser.add_argument("--device", default="0")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=45, help="after which no case starts")
    parser.add_argument("--pairs", type=int, help="run this many, however long that takes")
    parser.add_argument("--largest", type=int, default=4608, help="the largest m or n")
    parser.add_argument("--jobs", type=int, default=4, help="processes that share the GPU")
    soak = Soak(parser.parse_args())
    try:
        with ThreadPoolExecutor(soak.options.jobs) as pool:
            for job in [pool.submit(soak.work) for _ in range(soak.options.jobs)]:
                job.result()
    except OSError as error:
        sys.exit(f"soak: {error}")
    soak.print_summary()
    sys.exit(1 if soak.faults or not soak.passed else 0)


if __name__ == "__main__":
    main()
