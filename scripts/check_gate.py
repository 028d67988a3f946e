#!/usr/bin/env python3
"""Shows whether `gemmprof compare` raises false alarms on this machine.

It runs the benchmark suite again and again, each time in a new process, and compares each repeat
with the first run. Flags that it does not know go to gemmprof.
"""

import argparse
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=Path, required=True, help="keeps every report")
    parser.add_argument("--program", type=Path, default=SCRIPTS.parent / "build/bin/gemmprof")
    parser.add_argument("--problems", type=Path, default=SCRIPTS / "suite.csv")
    parser.add_argument("--device", default="0")
    parser.add_argument("--repeats", type=int, default=10, help="after the first run")
    parser.add_argument("--threshold", default="3", help="in percent")
    options, other_flags = parser.parse_known_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    options.folder.mkdir(parents=True, exist_ok=True)
    program = options.program.resolve()

    def profile(number: int) -> Path:
        report: Path = options.folder / f"run-{number}.json"
        flags = [f"--problems={options.problems}", f"--device={options.device}", "--search=quick"]
        command = [program, *flags, "--verbose=false", f"--output={report}", *other_flags]
        if subprocess.run(command).returncode != 0:
            sys.exit(f"run {number} failed")
        return report

    first = profile(0)
    alarms = 0
    for number in range(1, options.repeats + 1):
        report = profile(number)
        command = [program, "compare", first, report, f"--threshold={options.threshold}"]
        gate = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if gate.returncode not in (0, 1):
            sys.exit(f"repeat {number} could not be compared")
        report.with_suffix(".txt").write_text(gate.stdout)
        alarms += gate.returncode
        shown = gate.stdout if gate.returncode else gate.stdout.splitlines()[-1]
        print(f"repeat {number}: {shown}", flush=True)
    print(f"{alarms} of {options.repeats} repeats raised an alarm")
    sys.exit(1 if alarms else 0)


if __name__ == "__main__":
    main()
