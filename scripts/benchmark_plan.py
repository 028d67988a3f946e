#!/usr/bin/env python3
"""Tunes a plan for Llama 3 8B, and times it at token counts that it did not time.

It needs a GPU. A plan.json that is already in the results folder is used as it is.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
MOST_TOKENS = 8192
FIELDS = ("n", "k", "A", "B", "D", "activation")

Row = dict[str, Any]


def tune(program: str, plan: Path) -> None:
    flags = [f"--problems={SCRIPTS / 'llama_3_8b.json'}", f"--tokens=1:{MOST_TOKENS}"]
    with tempfile.TemporaryDirectory() as empty:
        start = time.monotonic()
        subprocess.run(
            [program, "tune", *flags, f"--output={plan}", f"--cache-dir={empty}"], check=True
        )
        print(f"From an empty cache, tuning took {time.monotonic() - start:.0f} s.", flush=True)


def untimed_counts(products: list[Row], count: int, seed: int) -> list[int]:
    """Spread evenly over the logarithm."""
    timed = {sample["m"] for product in products for sample in product["samples"]}
    draw = random.Random(seed)
    counts: set[int] = set()
    while len(counts) < count:
        counts |= {round(MOST_TOKENS ** draw.random())} - timed
    return sorted(counts)


def write_list(path: Path, rows: list[Row], columns: tuple[str, ...]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def speedups(command: list[str], report: Path) -> dict[tuple[int, ...], float]:
    """Of our fastest kernel over cuBLAS, by m, n and k."""
    subprocess.run([*command, f"--output={report}"], check=True, stdout=subprocess.DEVNULL)
    best: dict[tuple[int, ...], float] = {}
    for row in json.loads(report.read_text())["results"]:
        if row["provider"] == "gemmprof" and row["disposition"] == "passed":
            best.setdefault(tuple(row["problem"][size] for size in "mnk"), row["speedup_vs_cublas"])
    return best


def main() -> None:
    build = SCRIPTS.parent / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(build / "bin" / "gemmprof"))
    parser.add_argument("--results", type=Path, default=build / "benchmark")
    parser.add_argument("--counts", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0, help="draws the counts")
    options = parser.parse_args()
    folder: Path = options.results
    folder.mkdir(parents=True, exist_ok=True)

    if not (folder / "plan.json").exists():
        tune(options.program, folder / "plan.json")
    products = json.loads((folder / "plan.json").read_text())["products"]
    rows = [
        product["problem"] | stretch | {"m": m}
        for m in untimed_counts(products, options.counts, options.seed)
        for product in products
        for stretch in product["ranges"]
        if stretch["first_m"] <= m <= stretch["last_m"]
    ]
    write_list(folder / "untimed.csv", rows, ("m", *FIELDS))
    write_list(folder / "planned.csv", rows, ("kernel", "m", *FIELDS))
    profile = [options.program, "--device=0", "--context=layer", "--advice=false"]
    quick = speedups([*profile, f"--problems={folder}/untimed.csv"], folder / "untimed.json")
    planned = speedups([*profile, f"--testlist-file={folder}/planned.csv"], folder / "planned.json")
    planned |= {(row["m"], row["n"], row["k"]): 1 for row in rows if row["keeps_cublas"]}
    for name, values in (("The plan", planned), ("--search=quick", quick)):
        lowest = min(values, key=values.__getitem__)
        print(
            f"{name}, over cuBLAS on {len(values)} problems: geometric mean "
            f"{statistics.geometric_mean(values.values()):.3f}, and the lowest "
            f"{values[lowest]:.3f} at {'x'.join(map(str, lowest))}."
        )


if __name__ == "__main__":
    main()
