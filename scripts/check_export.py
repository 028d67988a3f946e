#!/usr/bin/env python3
"""Checks that exported kernels are right, and as fast as the built-in ones. It needs an H100."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "call_exported.cu"
PLAN_EXAMPLE = EXAMPLE.with_name("call_plan.c")
TOLERANCE = 0.02
WINNERS = {
    "large": "--m=4096 --n=4096 --k=4096 --A=bf16:row",
    "skinny": "--m=16 --n=4096 --k=4096 --A=bf16:row",
    "unaligned": "--m=4095 --n=4095 --k=4095 --A=bf16:row",
    "fp8": "--m=4096 --n=4096 --k=4096 --A=e4m3:row",
}
# These are only verified. Each is a kernel and its problem.
OTHERS = {
    "multistage": (
        "gemm_f16_f32_f16_nnt_bias_relu_sm80_mma_128x128x32_w2x2_s3",
        "--m=1000 --n=520 --k=264 --batch_count=3 --alpha=0.5 --beta=2",
    ),
    "serial": (
        "gemm_f16_f32_f16_tnn_sm90_wgmma_128x128x64_w8x1_s4_c2x1_serial3",
        "--m=520 --n=392 --k=4096 --beta=1 --scalar_pointer_mode=device",
    ),
    "parallel": (
        "gemm_e4m3_f32_bf16_tnn_sm90_wgmma_16x64x128_w1x4_s4_swap_a1x1x1_parallel4_pdl",
        "--m=13 --n=1001 --k=4099 --scale_a=0.5 --scale_b=3",
    ),
    "stream_k": (
        "gemm_bf16_f32_bf16_tnn_sm90_wgmma_128x128x64_w8x1_s4_streamk_pdl",
        "--m=1544 --n=1544 --k=4096",
    ),
}
CALLED = ("large", "stream_k")  # By the stand-alone program.

Row = dict[str, Any]


def run(*command: str | Path, folder: Path, statuses: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in statuses:
        words = " ".join(map(str, command))
        sys.exit(f"{words}\ngave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass
class Check:
    program: Path
    folder: Path

    def gemmprof(self, *flags: str) -> None:
        run(self.program, *flags, folder=self.folder)

    def profile(self, *flags: str) -> list[Row]:
        command = [str(self.program), "--device=0", "--format=json", *flags]
        rows: list[Row] = json.loads(run(*command, folder=self.folder, statuses=(0, 1)))["results"]
        return rows

    def find_winners(self) -> dict[str, tuple[str, str]]:
        lines = [",".join(re.findall(r"=(\S+)", flags)) for flags in WINNERS.values()]
        (self.folder / "problems.csv").write_text("\n".join(["m,n,k,A", *lines, ""]))
        rows = self.profile("--problems=problems.csv", "--providers=gemmprof", "--output=all.json")
        names = [row["kernel"] for row in rows if row.get("best")]
        return dict(zip(WINNERS, zip(names, WINNERS.values(), strict=True), strict=True))

    def build(self, name: str, *flags: str) -> None:
        """Exports, compiles by the file's own command, and links a plug-in."""
        source = self.folder / name / ("kernel.cu" if name in CALLED else f"{name}.cu")
        source.parent.mkdir()
        self.gemmprof("export", f"--output={source}", *flags)
        command = re.findall(r"^// +(nvcc .*)", source.read_text(), re.MULTILINE)[0].split()
        code = source.with_suffix(".o")
        run(*command, "-Xcompiler=-fPIC", folder=source.parent)
        run("nvcc", "--no-device-link", "-shared", code, "-o", "plugin.so", folder=source.parent)
        if name in CALLED:
            run(*command[:-2], "-I.", EXAMPLE, code, "-o", "example", folder=source.parent)

    def build_plan(self) -> None:
        """By the commands at the top of the example."""
        for command in re.findall(r"^ \*   ((?:gemmprof|nvcc) .*)", PLAN_EXAMPLE.read_text(), re.M):
            program, *flags = command.replace("examples/", f"{PLAN_EXAMPLE.parent}/").split()
            run(self.program if program == "gemmprof" else program, *flags, folder=self.folder)

    def compare(self, name: str, kernel: str, problem: str) -> bool:
        """Times the built-in kernel and its exports in one run."""
        is_winner = name in WINNERS
        plugins = [name, "winners"] if is_winner else [name]
        rows = self.profile(
            *problem.split(),
            f"--kernels={kernel}" + (",exported_winners" if is_winner else ""),
            *(f"--plugin={self.folder / plugin / 'plugin.so'}" for plugin in plugins),
            "--providers=gemmprof,plugin",
            f"--profiling-duration={200 if is_winner else 20}",
        )
        print(f"{name}: {kernel}")
        built_in = [row for row in rows if row["provider"] == "gemmprof"]
        exports = [row for row in rows if row["provider"] == "plugin"]
        is_right = all(row["disposition"] == "passed" for row in rows)
        if not is_right or len(built_in) != 1 or len(exports) != len(plugins):
            for row in rows:
                print("  FAILED", *map(row.get, ("provider", "kernel", "disposition", "reason")))
            return False
        passed = True
        for row in exports:
            ours, theirs = built_in[0]["runtime_us"], row["runtime_us"]
            is_close = not is_winner or abs(theirs / ours - 1) <= TOLERANCE
            passed &= is_close
            print(
                f"  {'--kernels' if row['kernel'] == kernel else '--from':9}"
                f" built in {ours:8.2f} us, exported {theirs:8.2f} us, ratio {theirs / ours:.4f}"
                f"{'' if is_close else '  FAILED'}"
            )
        return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of gemmprof")
    program = parser.parse_args().program.resolve()
    if shutil.which("nvcc") is None:
        sys.exit("nvcc is not on the PATH")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        check = Check(program, Path(folder))
        cases = check.find_winners() | OTHERS
        builds = [pool.submit(check.build, "winners", "--from=all.json")]
        builds.append(pool.submit(check.build_plan))
        for name, (kernel, _) in cases.items():
            builds.append(pool.submit(check.build, name, f"--kernels={kernel}"))
        for build in builds:
            build.result()
        passes = [check.compare(name, *case) for name, case in cases.items()]
        for name in CALLED:
            said = run("./example", "520", "392", "4096", folder=check.folder / name)
            print(f"stand-alone: {said}", end="")
        print(run("./a.out", "1", "17", "129", "512", folder=check.folder), end="")
    print("passed" if all(passes) else "FAILED")
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
