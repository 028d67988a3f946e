#!/usr/bin/env python3
"""Measures what docs/performance.md reports, and prints it as Markdown. It needs a GPU.

Each step keeps its results in the output folder, so steps can be run at different times.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
SUITE = [f"--problems={SCRIPTS / 'suite.csv'}", "--providers=gemmprof,cublas,cublas_tuned"]
BF16 = ["--A=bf16:row", "--B=bf16:column"]
HEADLINE = ["--m=4096", "--n=4096", "--k=4096", *BF16]
SWEEP = ["--m=512:4096:512", "--n=1024,4096", "--k=4096", *BF16]
SUSTAINED = [
    "--mnk=4096x4096x4096,4095x4095x4095,16x4096x4096",
    *BF16,
    "--search=one",
    "--sustain=2",
]
# Shapes that the cost model was not fitted to.
UNSEEN = [
    "--mnk=2x7168x2048,48x5120x13824,192x3584x3584,640x2560x10240,1152x896x1792,5000x3600x2400",
    "--A=f16:row",
    "--D=f16:row",
    SUITE[1],
]
IN_LAYER = ["--context=layer", "--constant=B"]
F64 = [
    "--mnk=2000x2000x2000,3000x3000x3000,4096x4096x4096,5000x5000x5000",
    "--A=f64:row,f64:column",
    "--B=f64:row,f64:column",
    SUITE[1],
]
OPERATIONS = [f"--problems={SCRIPTS / 'operations.csv'}", SUITE[1]]
MODEL_LISTS = ("quantized", "epilogues")
SEARCHES = ("full", "quick", "one")
ALIGNED_GROUPS = ("square", "decode", "prefill", "awkward", "batched")

Row = dict[str, Any]


@dataclass
class Bench:
    programs: Path
    results: Path
    cache: Path

    def profile(self, name: str, *flags: str, cache: Path | None = None) -> None:
        """Runs gemmprof, and keeps its report and how long it took."""
        command = [
            str(self.programs / "gemmprof"),
            "--device=0",
            f"--cache-dir={cache or self.cache}",
            f"--output={self.results / name}.json",
            *flags,
        ]
        start = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        (self.results / f"{name}.seconds").write_text(str(time.monotonic() - start))

    def keep_output(self, name: str, program: str, *flags: str) -> None:
        with (self.results / name).open("w") as output:
            subprocess.run([str(self.programs / program), *flags], stdout=output, check=True)

    def has(self, name: str) -> bool:
        return (self.results / name).exists()

    def report(self, name: str) -> Any:
        return json.loads((self.results / f"{name}.json").read_text())

    def seconds(self, name: str) -> float:
        return float((self.results / f"{name}.seconds").read_text())

    def fastest(self, name: str, provider: str = "gemmprof") -> list[Row]:
        """A provider's fastest verified row for each problem, in the problems' order."""
        rows: dict[str, Row] = {}
        for row in self.report(name)["results"]:
            if row["provider"] == provider and row["disposition"] == "passed":
                rows.setdefault(json.dumps(row["problem"]), row)
        return list(rows.values())


def run_quick(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as empty:
        bench.profile("quick", *SUITE, "--search=quick", cache=Path(empty))


def run_commands(bench: Bench) -> None:
    for name, flags in (("headline", HEADLINE), ("sweep", SWEEP)):
        bench.profile(name, *flags)  # Fills the cache.
        bench.profile(name, *flags)
    bench.keep_output("self_ratio.txt", "self_ratio")
    with tempfile.TemporaryDirectory() as empty:
        flags = ["--mode=compile", "--search=one", "--format=json", f"--cache-dir={empty}"]
        bench.keep_output("compile.json", "gemmprof", *HEADLINE, *flags)


def run_unseen(bench: Bench) -> None:
    for search in SEARCHES:
        bench.profile(f"unseen_{search}", *UNSEEN, f"--search={search}")


def run_models(bench: Bench) -> None:
    for name in MODEL_LISTS:
        for search in ("full", "quick"):
            flags = [f"--problems={SCRIPTS / name}.csv", "--providers=gemmprof,cublas_tuned"]
            bench.profile(f"{name}_{search}", *flags, f"--search={search}")


def run_clock(bench: Bench) -> None:
    """The clock falls as a load goes on, so both runs start at rest and last 0.3 s a problem."""
    flags = [SUITE[0], "--sleep-duration=200", "--advice=false"]
    bench.profile("clock_alone", *flags, "--providers=cublas", "--profiling-duration=300")
    bench.profile("clock_shared", *flags, "--profiling-duration=50")  # Six contenders.


STEPS: dict[str, Callable[[Bench], None]] = {
    "full": lambda bench: bench.profile("full", *SUITE, "--search=full"),
    "no_pdl": lambda bench: bench.profile("no_pdl", *SUITE, "--search=full", "--use_pdl=false"),
    "layer": lambda bench: bench.profile("layer", *SUITE, *IN_LAYER, "--search=full"),
    "quick": run_quick,
    "one": lambda bench: bench.profile("one", *SUITE, "--search=one"),
    "unseen": run_unseen,
    "models": run_models,
    "f64": lambda bench: bench.profile("f64", *F64, "--search=full"),
    "operations": lambda bench: bench.profile("operations", *OPERATIONS, "--search=full"),
    "commands": run_commands,
    "baseline": lambda bench: bench.profile("baseline", SUITE[0], "--providers=cublas"),
    "clock": run_clock,
    "sustained": lambda bench: bench.profile("sustained", *SUSTAINED),
}


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |")
    print()


def group_of(row: Row) -> str:
    return str(row["problem"]["labels"]["group"])


def speedups(rows: list[Row], groups: Iterable[str] = ()) -> list[float]:
    return [r["speedup_vs_cublas_tuned"] for r in rows if not groups or group_of(r) in groups]


def describe(row: Row) -> list[str]:
    problem = row["problem"]
    batches = f" x{problem['batch_count']}" if problem["batch_count"] > 1 else ""
    signature, tuning = re.split(r"_sm\d+_", row["kernel"])
    _, element, _, _, layouts, *_ = signature.split("_")
    return [
        group_of(row),
        f"{problem['m']}x{problem['n']}x{problem['k']}{batches}",
        f"{element} {layouts}",
        f"{row['runtime_us']:.1f}",
        f"{row['tflops']:.1f}",
        f"{row['roofline_percent']:.0f}% {row['roof']}",
        f"{row['speedup_vs_cublas']:.3f}",
        f"{row['speedup_vs_cublas_tuned']:.3f}",
        f"`{tuning}`",
    ]


def mean_text(values: list[float]) -> str:
    return f"{statistics.geometric_mean(values):.3f} ({min(values):.3f})"


def print_means(bench: Bench) -> None:
    titles = {
        "full": "full",
        "layer": "full, in a layer",
        "no_pdl": "full, no dependent launch",
        "quick": "quick",
        "one": "one",
    }
    runs = {
        title: bench.fastest(name) for name, title in titles.items() if bench.has(f"{name}.json")
    }
    selections: dict[str, tuple[str, ...]] = {"whole suite": (), "aligned 16-bit": ALIGNED_GROUPS}
    selections |= {group: (group,) for group in (*ALIGNED_GROUPS, "unaligned", "types")}

    print("Speed-up over `cublas_tuned`: geometric mean, and in brackets the lowest row.\n")
    print_table(
        ["Rows", *runs],
        (
            [title, *(mean_text(speedups(rows, groups)) for rows in runs.values())]
            for title, groups in selections.items()
        ),
    )


def print_models(bench: Bench) -> None:
    def by_group(search: str) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in bench.fastest(f"quantized_{search}"):
            groups.setdefault(group_of(row), []).append(row)
        return groups | {"epilogues": bench.fastest(f"epilogues_{search}")}

    mean = statistics.geometric_mean
    quick = by_group("quick")
    print_table(
        ["Rows", "full", "Lowest row", "Roofline", "quick"],
        (
            [
                f"{group} ({len(rows)})",
                f"{mean(speedups(rows)):.3f}",
                f"{min(speedups(rows)):.3f}",
                f"{mean(row['roofline_percent'] for row in rows):.0f}%",
                f"{mean(speedups(quick[group])):.3f}",
            ]
            for group, rows in by_group("full").items()
        ),
    )


def print_operations(bench: Bench) -> None:
    groups: dict[str, list[Row]] = {}
    for row in bench.fastest("operations"):
        groups.setdefault(group_of(row), []).append(row)
    tuned: dict[str, set[str]] = {}
    for row in bench.fastest("operations", "cublas_tuned"):
        tuned.setdefault(group_of(row), set()).add(row["kernel"].split("_")[0])

    def means(rows: list[Row], figure: str) -> str:
        return mean_text([row[figure] for row in rows]) if all(figure in r for r in rows) else ""

    figures = ("tflops", "speedup_vs_cublas", "speedup_vs_cublas_tuned")
    print_table(
        ["Rows", "TFLOP/s", "cublas", "tuned", "Tuned library"],
        (
            [
                f"{group} ({len(rows)})",
                *(means(rows, figure) for figure in figures),
                ", ".join(sorted(tuned.get(group, ()))),
            ]
            for group, rows in groups.items()
        ),
    )


def command_figures(bench: Bench) -> list[list[str]]:
    sweep_rows = sum("runtime_us" in row for row in bench.report("sweep")["results"])
    return [
        ["bf16 4096^3, kernels cached, whole command", f"{bench.seconds('headline'):.2f} s"],
        [
            f"a row of the bf16 sweep ({sweep_rows} rows), kernels cached, with start-up",
            f"{1e3 * bench.seconds('sweep') / sweep_rows:.1f} ms",
        ],
        [
            "a problem of that sweep: the search, our finalists and cuBLAS",
            f"{1e3 * bench.seconds('sweep') / len(bench.fastest('sweep')):.0f} ms",
        ],
        [
            "compiling the first pick for bf16 4096^3",
            f"{bench.report('compile')['kernels'][0]['compile_seconds']:.2f} s",
        ],
        [
            "a kernel against itself at 4096^3",
            (bench.results / "self_ratio.txt").read_text().splitlines()[-1],
        ],
    ]


def baseline_figure(bench: Bench, name: str, title: str, known_times: Path) -> list[str]:
    with known_times.open() as file:
        pairs = zip(bench.fastest(name, "cublas"), csv.DictReader(file), strict=True)
        ratios = sorted(
            row["runtime_us"] / float(known["default_us"])
            for row, known in pairs
            if "f16" in known["A"]
        )
    return [
        f"`cublas` {title}, over its known time, 16-bit rows",
        f"median {statistics.median(ratios):.3f}; highest {ratios[-1]:.3f}, then {ratios[-2]:.3f}",
    ]


def clock_figure(bench: Bench) -> list[str]:
    runs = (bench.fastest(f"clock_{name}", "cublas") for name in ("shared", "alone"))
    ratios = [one["runtime_us"] / alone["runtime_us"] for one, alone in zip(*runs, strict=True)]
    title = "`cublas` beside our finalists over `cublas` alone, both from rest and for 0.3 s"
    return [title, f"{min(ratios):.3f} to {max(ratios):.3f}"]


def print_sustained(bench: Bench) -> None:
    print("Sustained: the cost model's pick and `cublas`, each alone for seconds.\n")
    print_table(
        ["m x n x k", "us", "Speed-up", "mJ a call", "cuBLAS's mJ"],
        (
            [
                "{m}x{n}x{k}".format(**ours["problem"]),
                f"{ours['runtime_us']:.1f}",
                f"{ours['speedup_vs_cublas']:.3f}",
                *(f"{1e3 * row['energy_joules']:.1f}" for row in (ours, theirs)),
            ]
            for ours, theirs in zip(
                bench.fastest("sustained"), bench.fastest("sustained", "cublas"), strict=True
            )
        ),
    )


def print_report(bench: Bench, known_times: Path | None) -> None:
    figures = command_figures(bench) if bench.has("sweep.json") else []
    if bench.has("quick.json"):
        title = f"the suite, `--search=quick`, empty cache, {os.cpu_count()} cores"
        figures.append([title, f"{bench.seconds('quick'):.0f} s"])
    for search in ("quick", "one"):
        if bench.has("full.json") and bench.has(f"{search}.json"):
            means = [
                statistics.geometric_mean(speedups(bench.fastest(n))) for n in (search, "full")
            ]
            figures.append([f"`--search={search}` behind `full`", f"{1 - means[0] / means[1]:.1%}"])
    if bench.has("unseen_one.json"):
        runs = (speedups(bench.fastest(f"unseen_{search}")) for search in SEARCHES)
        title = "six other f16 shapes, over `cublas_tuned`: `full`, `quick`, `one`"
        figures.append([title, ", ".join(f"{statistics.geometric_mean(run):.3f}" for run in runs)])
    if bench.has("f64.json"):
        figures.append(
            ["f64, four layouts, 2000 to 5000", mean_text(speedups(bench.fastest("f64")))]
        )
    if bench.has("clock_shared.json"):
        figures.append(clock_figure(bench))
    if bench.has("full.json"):
        environment = bench.report("full")["environment"]
        print(f"{environment['device']}, cuBLAS {environment['cublas_version']}.\n")
        print_means(bench)
        header = ["Group", "m x n x k", "Type", "us", "TFLOP/s", "Roofline"]
        print_table([*header, "cublas", "tuned", "Kernel"], map(describe, bench.fastest("full")))
    if bench.has("epilogues_quick.json"):
        print_models(bench)
    if bench.has("operations.json"):
        print_operations(bench)
    if bench.has("sustained.json"):
        print_sustained(bench)
    for name, title in (("baseline", "alone"), ("full", "interleaved with our finalists")):
        if known_times and bench.has(f"{name}.json"):
            figures.append(baseline_figure(bench, name, title, known_times))
    print_table(["Measure", "Result"], figures)


def main() -> None:
    build = SCRIPTS.parent / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=list(STEPS))
    parser.add_argument(
        "--programs", type=Path, default=build / "bin", help="as test.sh built them"
    )
    parser.add_argument("--results", type=Path, default=build / "benchmark")
    parser.add_argument("--cache", type=Path, default=build / "benchmark-cache")
    parser.add_argument(
        "--known-times",
        type=Path,
        help="the suite with a default_us column of cuBLAS times, to check our baseline against",
    )
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.programs, options.results, options.cache)
    try:
        for step in options.steps:
            print(f"benchmark: {step}", file=sys.stderr)
            STEPS[step](bench)
        print_report(bench, options.known_times)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"benchmark: {error}")


if __name__ == "__main__":
    main()
