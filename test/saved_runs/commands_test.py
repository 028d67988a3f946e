"""gemmprof compare and gemmprof report, as a user types them."""

import csv
import json
import os
import random
import resource
import unittest
from pathlib import Path
from xml.etree import ElementTree

from support import (
    CAVEAT,
    CPU,
    HOSTILE,
    PRINTED,
    TCGEN05,
    UNPRINTABLE,
    ProgramTest,
    h100_report,
    rows_of,
    wrong_row,
)

VERSION_1 = Path(__file__).resolve().parent / "version_1"


class Commands(ProgramTest):
    def test_each_is_listed_and_has_its_own_help(self):
        for command in ("compare", "report"):
            self.assertIn(f"\n  {command} ", self.gemmprof("--help"))
            self.assertIn(f"Usage: gemmprof {command}", self.gemmprof(command, "--help"))

    def test_mistakes_are_named(self):
        name = self.save("a.json", h100_report(rows_of()))
        for arguments, cause in [
            (["compair", name, name], "did you mean compare?"),
            (["compare", name], "two files"),
            (["compare", name, name, name], "merge shards"),
            (["compare", name, name, "--treshold=3"], "did you mean --threshold?"),
            (["compare", name, name, "--threshold=-1"], "negative"),
            (["compare", name, name, "--output=gate.pdf"], ".md or .xml"),
            (["compare", name, name, "--output=absent/gate.md"], "no folder"),
            (["compare", name, "absent.json"], "absent.json: cannot be read"),
            (["report"], "needs a JSON report"),
            (["report", name, f"--output=./{name}"], "one of the files to read"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.refusal(*arguments))

    def test_a_limit_on_file_size_is_an_error_that_leaves_the_folder_as_it_was(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

        name = self.save("a.json", h100_report(rows_of()))
        for output, arguments in [
            ("r.csv", [*CPU, "--mnk=8x8x8"]),
            ("r.html", ["report", name]),
            ("gate.md", ["compare", name, name]),
        ]:
            with self.subTest(output):
                self.gemmprof(*arguments, f"--output={output}", status=1, preexec_fn=limit)
                self.assertIn(f"cannot write {output}: File too large", self.stderr)
                self.assertEqual(os.listdir(self.folder), [name])


class Compare(ProgramTest):
    def setUp(self):
        super().setUp()
        old = rows_of(m=1) + rows_of(m=2) + rows_of(m=3) + rows_of(m=4) + rows_of(m=5)
        new = rows_of(m=1) + rows_of(m=2, ratio=1, kernel="other") + rows_of(m=3, ratio=2)
        new += [wrong_row("D[0, 0] is 1, not 2", m=4), *rows_of(m=6)]
        self.save("old.json", h100_report(old, driver_version="13.0"))
        self.save("new.json", h100_report(new, driver_version="13.1"))

    def test_a_run_passes_against_itself(self):
        self.assertIn(
            "Passed at a threshold of 3%: 5 unchanged.", self.gemmprof("compare", *["old.json"] * 2)
        )

    def test_the_table_names_every_change_and_what_differs(self):
        out = " ".join(
            self.gemmprof("compare", "old.json", "--threshold", "4%", "new.json", status=1).split()
        )
        self.assertIn("differs driver_version: 13.0 -> 13.1", out)
        self.assertRegex(out, r"slower 2 x 4096 x 4096 [^+]* \+25.0% .*1.250 -> 1.000 times cublas")
        self.assertIn("other, was ours", out)
        for start in ("faster 3 x", "newly wrong 4 x", "missing 5 x", "new 6 x"):
            self.assertIn(start, out)
        self.assertIn("4%: 1 newly wrong, 1 missing, 1 slower, 1 faster, 1 new, 1 unchanged.", out)

    def test_faster_and_new_problems_pass(self):
        self.save("one.json", h100_report(rows_of(m=3, ratio=0.5)))
        self.assertIn("1 faster, 4 new", self.gemmprof("compare", "one.json", "old.json"))

    def test_junit_has_a_case_for_each_and_fails_those_that_fail_the_gate(self):
        self.gemmprof("compare", "old.json", "new.json", "--output=gate.xml", status=1)
        suite = ElementTree.fromstring(self.text("gate.xml"))
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("6", "3"))
        failed = [case.get("name").split()[0] for case in suite.findall("testcase[failure]")]
        self.assertEqual(sorted(failed), ["2", "4", "5"])

    def test_every_format_has_a_kernels_caveat(self):
        name = self.save("b200.json", h100_report(rows_of(kernel=TCGEN05)))
        for flag in ("--format=table", "--format=markdown", "--format=junit"):
            self.assertIn(CAVEAT, self.gemmprof("compare", name, name, flag))
            self.assertNotIn(CAVEAT, self.gemmprof("compare", "old.json", "old.json", flag))

    def test_an_old_run_that_is_part_of_its_sweep_is_named(self):
        report = h100_report(rows_of(m=1))
        shard = {"index": 0, "count": 1, "problems": 5, "sweep_problems": 5, "sweep": "a"}
        report["settings"]["shard"] = shard
        out = self.gemmprof("compare", self.save("part.json", report), "old.json", status=1)
        self.assertIn("part.json: NVIDIA H100, only 1 of its sweep's 5 problems", out)
        self.assertIn("4 untimed, 1 unchanged", out)
        out = self.gemmprof("compare", "part.json", "part.json", status=1)
        self.assertIn("The new run is unfinished: it has 1 of its 5 problems.", out)

    def test_every_format_says_why_a_run_was_not_compared(self):
        flags = [*CPU, "--mnk=8x8x8"]
        self.gemmprof(*flags, "--output=sound.json")
        self.gemmprof(*flags, "--verification-enabled=false", "--output=unverified.json")
        self.gemmprof(*flags, "--profiling-enabled=false", "--output=untimed.json")
        self.save("wrong.json", h100_report([wrong_row("it hung")]))
        self.save("fixed.json", h100_report(rows_of()))
        for old, new, cause in [
            ("sound.json", "unverified.json", "was verified, and is now not verified"),
            ("untimed.json", "sound.json", "the old run has no time for it"),
            ("wrong.json", "fixed.json", "no speed was compared"),
        ]:
            for flag in ("--format=table", "--format=markdown", "--format=junit"):
                with self.subTest(old=old, flag=flag):
                    self.assertIn(cause, self.gemmprof("compare", old, new, flag, status=1))

    def test_every_setting_of_a_measurement_is_saved_and_compared(self):
        flags = ["--device=cpu", "--search=one", "--mnk=8x8x8", "--mode=dry_run"]
        settings = {
            "--verification-enabled=false": "verification_enabled: true -> false",
            "--verification-providers=host": 'verifiers: [] -> ["host"]',
            "--verification-required": "verification_required: false -> true",
            "--epsilon=0.5": "epsilon: none -> 0.5",
            "--nonzero-floor=0.25": "nonzero_floor: 0.00390625 -> 0.25",
            "--save-workspace=incorrect": "save_workspace: never -> incorrect",
            "--seed=9007199254740993": "seed: 2019 -> 9007199254740993",
            "--profiling-enabled=false": "timing_enabled: true -> false",
            "--context=layer": "context: back_to_back -> layer",
            "--warmup-iterations=3": "warmup_iterations: 10 -> 3",
            "--profiling-iterations=4": "iterations: 0 -> 4",
            "--profiling-duration=1.5": "duration_ms: 10 -> 1.5",
            "--min-iterations=5": "min_iterations: 0 -> 5",
            "--sleep-duration=6": "sleep_ms: 0 -> 6",
            "--dist=uniform,min:0": "dist: none -> uniform,min:0",
            "--llc-capacity=7": "llc_capacity_kib: 0 -> 7",
            "--workspace-count=8": "buffer_sets: 0 -> 8",
            "--use-cuda-graphs=false": "use_graphs: true -> false",
            "--sustain=0.5": "sustain_seconds: 0 -> 0.5",
            "--time-budget=9": "time_budget_seconds: none -> 9",
        }
        for name, more in (("usual.json", []), ("other.json", settings)):
            saved = json.loads(self.gemmprof(*flags, *more, "--format=json"))["settings"]
            del saved["shard"]
            self.save(name, h100_report(rows_of()) | {"settings": saved})
        out = self.gemmprof("compare", "usual.json", "other.json")
        named = [line.split(maxsplit=1)[1] for line in out.splitlines() if "differs" in line]
        self.assertCountEqual(named, settings.values())

    def test_a_setting_that_a_report_lacks_is_neither_a_difference_nor_made_up(self):
        report = json.loads((VERSION_1 / "report.json").read_text())
        self.save("released.json", report)
        report["settings"] |= {"llc_capacity_kib": 7, "nonzero_floor": 0.5, "min_speedup": 1}
        out = self.gemmprof("compare", "released.json", self.save("later.json", report))
        self.assertNotIn("differs", out)
        self.assertNotIn("llc_capacity", self.gemmprof("report", "released.json", "--format=json"))

    def test_times_that_grew_with_cublas_pass_with_a_remark(self):
        report = json.loads(self.text("old.json"))
        for row in report["results"][:4]:
            row["runtime_us"] *= 1.1
        names = ["old.json", self.save("drifted.json", report)]
        self.assertIn("In 2 of the 5 the time grew", self.gemmprof("compare", *names))
        self.assertIn("2 slower", self.gemmprof("compare", *names, "--metric=time", status=1))

    def test_a_cpu_is_not_compared_with_a_gpu(self):
        self.gemmprof(*CPU, "--mnk=8x8x8", "--output=cpu.json")
        self.assertIn("cpu.json is of a CPU", self.refusal("compare", "old.json", "cpu.json"))


class Reading(ProgramTest):
    def converted(self, name):
        return json.loads(self.gemmprof("report", name, "--format=json"))

    def assert_holds(self, whole, part):
        """Every field of `part` is in `whole`, which may have gained others."""
        if isinstance(part, dict):
            for name, value in part.items():
                self.assert_holds(whole[name], value)
        elif isinstance(part, list):
            for one, other in zip(whole, part, strict=True):
                self.assert_holds(one, other)
        else:
            self.assertEqual(whole, part)

    def test_the_files_of_version_1_open_whole(self):
        report, journal = str(VERSION_1 / "report.json"), str(VERSION_1 / "journal.jsonl")
        for name in (report, journal):
            self.assert_holds(self.converted(name), json.loads(Path(report).read_text()))
        self.assertIn("Passed", self.gemmprof("compare", report, journal))

    def test_rows_can_be_appended_to_the_csv_of_version_1(self):
        released = (VERSION_1 / "report.csv").read_text()
        (self.folder / "r.csv").write_text(released)
        rows = "a,f16,\nb,e4m3,\nc,cf32,\nd,b1,\ne,e2m1,nvf4\n"
        (self.folder / "list.csv").write_text("layer,A,block_scale\n" + rows)
        flags = ["--device=cpu", "--search=one", "--mode=dry_run", "--problems=list.csv"]
        self.gemmprof(*flags, "--tags=release:new", "--append", "--output=r.csv")
        self.assertTrue(self.text("r.csv").startswith(released))
        lines = csv.DictReader(self.text("r.csv").splitlines())
        self.assertEqual([row["layer"] for row in lines if row["release"] == "new"], list("abcde"))

    def test_a_saved_run_gives_the_files_that_the_run_gave(self):
        formats = ("json", "csv", "xml", "html")
        flags = [*CPU, "--mnk=8x8x8,8x8x8,9x8x7", "--beta=0.5", "--tags=a:b", "--journal=j.jsonl"]
        self.gemmprof(*flags, *(f"--output=run.{name}" for name in formats))
        for source in ("run.json", "j.jsonl"):
            self.gemmprof("report", source, *(f"--output=copy.{name}" for name in formats))
            for name in formats:
                self.assertEqual(self.text(f"copy.{name}"), self.text(f"run.{name}"), name)

    def test_unknown_fields_and_the_order_of_rows_change_nothing(self):
        report = h100_report([row for m in range(1, 6) for row in rows_of(m=m)])
        expected = self.converted(self.save("plain.json", report))["results"]
        row = report["results"][0]
        for part in (report, report["environment"], report["settings"], row, row["problem"]):
            part["from_a_later_release"] = {"results": [{"m": 1}]}
        random.Random(1).shuffle(report["results"])
        rows = self.converted(self.save("later.json", report))["results"]
        self.assertEqual(sorted(rows, key=lambda row: row["problem"]["m"]), expected)

    def test_nothing_is_made_up_for_a_report_with_only_the_required_fields(self):
        rows = [
            {name: value for name, value in row.items() if name not in ("rounds", "spread_percent")}
            for row in rows_of()
        ]
        name = self.save("r.json", h100_report(rows) | {"environment": {"device": "H100"}})
        self.assertNotRegex(self.gemmprof("report", name), "thread|round|buffer")
        self.assertIn('"is_cpu":false', self.gemmprof("report", name, "--format=html"))

    def test_junit_tells_problems_of_one_size_apart(self):
        name = self.save("r.json", h100_report(rows_of() + rows_of(dtype="e4m3")))
        suite = ElementTree.fromstring(self.gemmprof("report", name, "--format=junit"))
        self.assertEqual(len({case.get("name") for case in suite.iter("testcase")}), 4)

    def test_junit_fails_each_problem_that_missed_min_speedup(self):
        def failures(text):
            cases = ElementTree.fromstring(text).findall("testcase[failure]")
            return [(one.get("name")[0], one.find("failure").get("message")) for one in cases]

        report = h100_report(rows_of(m=1) + rows_of(m=2, ratio=0.5))
        report["settings"]["min_speedup"] = 1.1
        self.assertEqual(
            failures(self.gemmprof("report", self.save("r.json", report), "--format=junit")),
            [("2", "--min-speedup=1.1 is not met: 0.500 times cublas (0.499 to 0.501)")],
        )
        self.assertIn("r.json: --min-speedup=1.1 is not met by 1 of 2 problems", self.stderr)

        flags = [*CPU, "--mnk=8x8x8", "--min-speedup=2", "--format=junit"]
        live = self.gemmprof(*flags, "--journal=j.jsonl", status=1)
        self.assertIn("there is no baseline", failures(live)[0][1])
        self.assertEqual(self.gemmprof("report", "j.jsonl", "--format=junit"), live)
        self.assertEqual(failures(self.gemmprof(*flags, "--mode=dry_run")), [])

    def test_whole_numbers_may_have_a_point(self):
        plain = self.save("plain.json", h100_report(rows_of()))
        pointed = self.save("pointed.json", json.loads(self.text(plain), parse_int=float))
        self.assertEqual(self.converted(pointed), self.converted(plain))

    def test_a_newer_version_is_refused_whatever_its_rows_hold(self):
        name = self.save("r.json", {"results": [{"shape": "8x8x8"}], "format_version": 2})
        self.assertRegex(self.refusal("report", name), "r.json: its format_version is 2.*newer")

    def test_a_damaged_file_is_refused_with_the_cause(self):
        sound = json.dumps(h100_report(rows_of()))
        for text, cause in [
            ("", "it is empty"),
            (sound[:-40], "not valid JSON"),
            ("m,n,k\n1,2,3\n", "not valid JSON"),
            (sound.encode("utf-16-le").decode(), "this is UTF-16"),
            ('{"m": 1}', "not a gemmprof report"),
            ("[" * 100_000, "nested too deeply"),
            (sound.replace('"m": 4096', '"m": "many"'), 'results[0]: problem: "m" cannot be'),
            (sound.replace('"runtime_us": ', '"runtime_us": -'), '"runtime_us" is'),
            (sound.replace('"results": [', '"results": [7, '), "not a list of objects"),
        ]:
            with self.subTest(cause):
                (self.folder / "r.json").write_text(text)
                self.assertIn(cause, self.refusal("report", "r.json"))


class Merging(ProgramTest):
    def shards(self, *indices, sizes="8:48:8", prefix="s"):
        for index in indices:
            flags = [f"--m={sizes}", "--n=8", "--k=8", f"--shard={index}/3"]
            self.gemmprof(*CPU, *flags, f"--output={prefix}{index}.json")
        return [f"{prefix}{index}.json" for index in indices]

    def merged(self, *names, status=0):
        report = json.loads(self.gemmprof("report", *names, "--format=json", status=status))
        return [row["problem"] for row in report["results"]]

    def test_shards_give_their_sweep_in_its_order(self):
        sizes = [problem["m"] for problem in self.merged(*self.shards(2, 0, 1))]
        self.assertEqual((sizes, self.stderr), ([8, 16, 24, 32, 40, 48], ""))

    def test_a_missing_shard_is_named_and_can_be_added_later(self):
        self.gemmprof("report", *self.shards(0, 2), "--output=most.json", status=1)
        self.assertIn("shard 1 of 3 is missing", self.stderr)
        self.assertEqual(len(self.merged("most.json", *self.shards(1))), 6)

    def test_shards_can_be_merged_in_stages(self):
        self.gemmprof("report", *self.shards(0, 2), "--output=most.json", status=1)
        self.gemmprof("report", *self.shards(1), "--output=rest.json", status=1)
        sizes = [problem["m"] for problem in self.merged("rest.json", "most.json")]
        self.assertEqual(sizes, [8, 16, 24, 32, 40, 48])

    def test_a_doubled_shard_is_named_and_counts_once(self):
        names = self.shards(0, 1, 2) + self.shards(1, prefix="again")
        self.assertEqual(len(self.merged(*names, status=1)), 6)
        self.assertRegex(self.stderr, "shard 1 of 3 is doubled: again1.json repeats .* of s1.json")

    def test_an_unfinished_shard_is_named(self):
        names = self.shards(0, 1, 2)
        self.save("s1.json", json.loads(self.text("s1.json")) | {"results": []})
        self.merged(*names, status=1)
        self.assertIn("s1.json is unfinished", self.stderr)

    def test_other_sweeps_and_devices_are_refused(self):
        names = self.shards(0) + self.shards(1, sizes="8:56:8")
        self.assertIn("s0.json and s1.json are of different sweeps", self.refusal("report", *names))
        self.save("h.json", h100_report(rows_of()))
        self.save("a.json", h100_report(rows_of(), device="A100"))
        self.assertIn(
            "H100 in h.json and A100 in a.json", self.refusal("report", "h.json", "a.json")
        )

    def test_unrelated_runs_follow_each_other_and_keep_their_tags(self):
        self.save(
            "a.json", h100_report(rows_of(m=2), {"team": "x", "run": "a"}, cublas_version="1")
        )
        self.save(
            "b.json", h100_report(rows_of(m=1), {"team": "x", "run": "b"}, cublas_version="2")
        )
        problems = [(one["m"], one["labels"]) for one in self.merged("a.json", "b.json")]
        self.assertEqual(problems[::2], [(2, {"run": "a"}), (1, {"run": "b"})])
        self.assertIn("cublas_version is 1 in a.json and 2 in b.json", self.stderr)


class UsersText(ProgramTest):
    def setUp(self):
        super().setUp()
        with (self.folder / "list.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["m", "n", "k", "layer"], [8, 8, 8, HOSTILE]])
        tags = [f"--tags=note:{HOSTILE}", b"--tags=bytes:" + UNPRINTABLE]
        outputs = [f"--output=r.{name}" for name in ("json", "xml", "csv", "html")]
        self.gemmprof(*CPU, "--problems=list.csv", *tags, *outputs)

    def properties(self, name):
        suite = ElementTree.fromstring(self.text(name))
        return {one.get("name"): one.get("value") for one in suite.iter("property")}

    def test_stays_text_in_a_report(self):
        properties = self.properties("r.xml")
        self.assertEqual((properties["note"], properties["bytes"]), (HOSTILE, PRINTED))
        with (self.folder / "r.csv").open(errors="replace", newline="") as file:
            row = next(csv.DictReader(file))
        self.assertEqual((row["note"], row["layer"]), ("'" + HOSTILE, "'" + HOSTILE))
        self.assertEqual(
            self.text("r.html").count("</script"), self.text("r.html").count("<script")
        )

    def test_stays_text_in_a_comparison(self):
        name = b'<a b="&">' + UNPRINTABLE
        (self.folder / os.fsdecode(name)).write_text(self.text("r.json"))
        out = self.gemmprof("compare", "r.json", name, "--output=gate.xml")
        self.assertNotIn("\x1b", out)
        self.assertTrue(self.properties("gate.xml")["new"].startswith('<a b="&">' + PRINTED))
        self.assertIn(
            HOSTILE, ElementTree.fromstring(self.text("gate.xml")).find("testcase").get("name")
        )


if __name__ == "__main__":
    unittest.main()
