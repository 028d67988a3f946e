"""Runs the program that the first argument names, in a folder of its own for each test."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
EXAMPLES = ROOT / "examples/plugins"
PROGRAM = Path(sys.argv.pop(1)).resolve()


class PluginTest(unittest.TestCase):
    usual_flags = ()

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {**os.environ, "GEMMPROF_CACHE_DIR": str(self.folder / "cache")}

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def execute(self, *command):
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )

    def gemmprof(self, *flags, status=0):
        done = self.execute(PROGRAM, *self.usual_flags, *flags)
        self.assertEqual(done.returncode, status, f"{flags}\n{done.stderr}{done.stdout}")
        return done

    def report(self, *flags, status=0):
        return json.loads(self.gemmprof(*flags, "--format=json", status=status).stdout)

    def plugin_rows(self, *flags, status=0):
        """The plug-ins' rows of a run with one problem, by kernel."""
        rows = self.report(*flags, status=status)["results"]
        return {row.get("kernel", ""): row for row in rows if row["provider"] == "plugin"}

    def assert_row(self, row, disposition, reason=""):
        self.assertEqual(row["disposition"], disposition, row)
        self.assertIn(reason, row.get("reason", ""), row)
        self.assertEqual("runtime_us" in row, disposition == "passed", row)

    def assert_refused(self, message, *flags):
        done = self.gemmprof(*flags, status=2)
        self.assertIn(message, done.stderr)
        self.assertEqual(done.stdout, "")
        return done
