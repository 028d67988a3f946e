"""Plug-ins from the flags to the report, on the CPU. Usage: cpu_plugins_test.py PROGRAM"""

import json
import shlex
import unittest

from harness import EXAMPLES, HERE, PROGRAM, ROOT, PluginTest

EXAMPLE = f"--plugin={EXAMPLES / 'cpu_gemm.c'}"
FAULTY = (f"--plugin={HERE / 'faulty.c'}", "--plugin-flags=-O0")
KERNEL = '{"k", GEMMPROF_CPU, "A=f32", launch}'


def source(kernels=KERNEL, rest=""):
    table = f"GEMMPROF_PLUGIN({kernels})" if kernels else ""
    return f"""#include <gemmprof/plugin.h>
        static const char* launch(const gemmprof_problem* p, const gemmprof_arguments* x) {{
          return NULL;
        }}
        {rest}
        {table}
        """


def own_table(version="1", problem_bytes="sizeof(gemmprof_problem)"):
    return f"""GEMMPROF_PLUGIN_ENTRY const gemmprof_plugin* gemmprof_get_plugin(void) {{
          static const gemmprof_kernel kernel = {KERNEL};
          static const gemmprof_plugin table = {{{version}, {problem_bytes},
              sizeof(gemmprof_arguments), sizeof kernel, 1, &kernel}};
          return &table;
        }}"""


class CpuTest(PluginTest):
    usual_flags = ("--device=cpu", "--m=12", "--n=10", "--k=8", "--profiling-iterations=8")


class Rows(CpuTest):
    def test_the_example_supplies_its_types_and_runs_beside_our_kernels(self):
        rows = self.report(EXAMPLE)["results"]
        self.assertEqual({row["provider"] for row in rows}, {"gemmprof", "plugin"})
        self.assertEqual({row["problem"]["B"] for row in rows}, {"f32:row"})
        self.assertLessEqual({"dot_products", "row_updates"}, {row["kernel"] for row in rows})
        for row in rows:
            self.assert_row(row, "passed")
        fastest = min(rows, key=lambda row: row["runtime_us"])
        self.assertEqual([row for row in rows if row.get("best")], [fastest])

    def test_the_table_says_how_the_best_plugin_stands(self):
        self.assertRegex(
            self.gemmprof(EXAMPLE, "--search=one").stdout,
            r"The best plug-in \(#\d, verified\) takes .* times as long as ours",
        )

    def test_a_kernel_gets_only_the_features_that_it_claims(self):
        for flag, feature in [
            ("--alpha=2", "ALPHA_BETA"),
            ("--beta=1", "ALPHA_BETA"),
            ("--ldb=16", "STRIDES"),
            ("--batch_count=3", "BATCHES"),
        ]:
            with self.subTest(flag):
                rows = self.plugin_rows(EXAMPLE, flag)
                self.assert_row(rows["dot_products"], "not_supported", f"GEMMPROF_{feature}")
                self.assert_row(rows["row_updates"], "passed")
        rows = self.plugin_rows(EXAMPLE, "--scalar_pointer_mode=device")
        self.assert_row(rows["row_updates"], "not_supported", "GEMMPROF_DEVICE_SCALARS")

    def test_another_signature_gets_a_row_that_says_what_the_plugin_takes(self):
        for flags, difference in [
            ("--A=f32", "B=f32:column D=f32:column;"),
            ("--A=f32 --B=f32:row --D=f32:row --activation=relu", "activation=relu;"),
        ]:
            (row,) = self.plugin_rows(EXAMPLE, *flags.split()).values()
            reason = "takes only A=f32:row B=f32:row D=f32:row, and the problem has "
            self.assert_row(row, "not_supported", reason + difference)
        self.assert_refused("takes only A=f32:row", EXAMPLE, "--A=bf16", "--providers=plugin")

    def test_each_fault_costs_one_row(self):
        flags = ("--A=f32", "--ignore-kernels=hangs,wears_out,lapses,waver", "--k=7")
        rows = self.plugin_rows(*FAULTY, *flags, status=1)
        for name, (disposition, reason) in {
            "sound": ("passed", ""),
            "uses_state": ("passed", ""),
            "wrong": ("incorrect", "exact pass"),
            "idle": ("incorrect", "exact pass"),
            "overruns": ("incorrect", "out of bounds"),
            "spoils_a": ("incorrect", "may write to its inputs"),
            "spoils_a_and_fails": ("failed", "launch: too late"),
            "complains": ("failed", "launch: out of luck"),
            "mumbles": ("failed", "only null means success"),
            "crashes": ("failed", "died of signal 6"),
            "exits": ("failed", "exited with status 0"),
            "crashes_when_asked": ("failed", "while setting up"),
            "cannot_prepare": ("failed", "prepare: no tables"),
            "negative_workspace": ("failed", "asks for -1"),
            "sound_for_even_k": ("not_supported", "k is odd"),
            "for_a_gpu": ("not_supported", "is a GPU kernel"),
        }.items():
            with self.subTest(name):
                self.assert_row(rows.pop(name), disposition, reason)
        self.assertEqual(rows, {})

    def test_a_fault_that_comes_only_now_and_then_is_caught(self):
        rows = self.plugin_rows(
            *FAULTY, "--kernels=lapses,waver", "--profiling-iterations=200", "--k=7", status=1
        )
        self.assert_row(rows["lapses"], "incorrect", "not when timed: 1 of")
        self.assert_row(rows["claims_not_to_waver"], "incorrect", "bits differ")
        self.assert_row(rows["wavers"], "passed")

    def test_a_crash_while_several_are_timed_is_traced_to_its_kernel(self):
        flags = ("--kernels=sound,wears_out", "--profiling-iterations=10000", "--workspace-count=1")
        rows = self.plugin_rows(*FAULTY, *flags, "--warmup-iterations=0", status=1)
        self.assert_row(rows["wears_out"], "failed", "while timing")
        self.assert_row(rows["sound"], "passed")

    def test_a_kernel_that_hangs_is_ended(self):
        rows = self.plugin_rows(*FAULTY, "--kernels=hangs,sound", "--timeout=2", status=1)
        self.assert_row(rows["hangs"], "failed", "timed out")
        self.assert_row(rows["sound"], "passed")

    def test_a_crash_is_not_laid_on_our_kernel_of_the_same_name(self):
        name = self.report("--A=f32", "--search=one")["results"][0]["kernel"]
        self.write("p.c", source(f'{{"{name}", GEMMPROF_CPU, "A=f32", (void*)8}}'))
        rows = self.report("--plugin=p.c", "--plugin-flags=-w", f"--kernels={name}", status=1)
        self.assertEqual(
            [(row["provider"], row["disposition"]) for row in rows["results"]],
            [("gemmprof", "passed"), ("plugin", "failed")],
        )

    def test_state_is_prepared_and_released_once_for_each_problem(self):
        done = self.gemmprof(*FAULTY, "--kernels=uses_state", "--k=4,6")
        self.assertIn("[prepare 4][release 4][prepare 6][release 6]", done.stderr)

    def test_a_kernel_is_handed_the_problem_and_arguments_that_were_asked_for(self):
        flags = "--batch_count=2 --lda=16 --alpha=2 --beta=3 --scale_a=0.5"
        flags += " --scalar_pointer_mode=device --kernels=echoes --mode=trace"
        self.assertIn(
            "12 10 8 2|e4m3:row 16 192|f16:row f16|f32 batched relu f16 31|2 3 0.5 1|",
            self.gemmprof(*FAULTY, *flags.split()).stderr,
        )


class Choosing(CpuTest):
    def kernels(self, *flags):
        return [row["kernel"] for row in self.report(*flags, "--mode=dry_run")["results"]]

    def test_a_full_name_selects_one_kernel_and_a_pattern_all_that_hold_it(self):
        self.assertEqual(self.kernels(*FAULTY, "--kernels=sound"), ["sound"])
        self.assertEqual(self.kernels(*FAULTY, "--kernels=SOUND*"), ["sound", "sound_for_even_k"])
        flags = ("--providers=plugin", "--ignore-kernels=dot")
        self.assertEqual(self.kernels(EXAMPLE, *flags), ["row_updates"])

    def test_a_pattern_beside_a_plugin_selects_our_kernels_of_its_signature(self):
        self.assertCountEqual(
            self.kernels(EXAMPLE, "--kernels=row_updates,cpu_64x64"),
            ["row_updates", "gemm_f32_f32_f32_ttt_cpu_64x64x256"],
        )

    def test_enumerate_lists_plugins_in_each_format(self):
        flags = (EXAMPLE, "--mode=enumerate", "--providers=plugin")
        self.assertIn("plugin, 2 kernels\n    dot_products\n", self.gemmprof(*flags).stdout)
        (signature,) = self.report(*flags)["signatures"]
        self.assertEqual(signature["kernels"][1], {"name": "row_updates", "provider": "plugin"})

    def test_every_rows_rerun_command_runs_that_row_alone(self):
        for row in self.report(EXAMPLE, "--search=one", "--plugin-flags=-DA='b c'")["results"]:
            done = self.execute(PROGRAM, *shlex.split(row["rerun"])[1:], "--format=json")
            (again,) = json.loads(done.stdout)["results"]
            for field in ["provider", "kernel", "problem", "disposition"]:
                self.assertEqual(again[field], row[field])

    def test_the_old_formats_arguments_run_a_plugins_row_again(self):
        flags = ("--compat", "--plugin-flags=-DA='b c'", "--kernels=row_updates")
        block = self.gemmprof(EXAMPLE, *flags).stdout
        arguments = block.split("Arguments:")[1].split("\n\n")[0].replace("\\\n", "")
        (row,) = self.report(*shlex.split(arguments))["results"]
        self.assertEqual((row["kernel"], row["disposition"]), ("row_updates", "passed"))

    def test_a_plugin_that_is_left_out_is_mentioned(self):
        done = self.gemmprof(EXAMPLE, "--providers=gemmprof", "--mode=dry_run")
        self.assertIn("--plugin is ignored: plugin is not among --providers", done.stderr)
        done = self.gemmprof(EXAMPLE, "--kernels=cpu", "--A=f32", "--mode=dry_run")
        self.assertIn("select no plug-in's kernel", done.stderr)
        self.assert_refused("needs a --plugin", "--providers=plugin")


class Loading(CpuTest):
    def test_a_broken_plugin_is_refused_with_the_cause(self):
        constructor = "__attribute__((constructor)) static void start(void)"
        for text, message in [
            (source(""), "lacks the symbol gemmprof_get_plugin"),
            (source("", own_table(version="2")), "built for version 2"),
            (source("", own_table(problem_bytes="4096")), "a later release"),
            (source(f"{KERNEL}, {KERNEL}"), "already has a kernel named k"),
            (source(KERNEL.replace('"k"', '"a,b"')), "is not 1 to 400 letters"),
            (source(KERNEL.replace("launch", "NULL")), "no launch function"),
            (source(KERNEL.replace("GEMMPROF_CPU", "0")), "neither GEMMPROF_GPU"),
            (source(KERNEL.replace("f32", "f33")), "f33"),
            (source(KERNEL.replace("f32", "f32,f64")), "takes one value"),
            (source(KERNEL.replace("f32", "f32 m=64")), "for why_unsupported to judge"),
            (source(KERNEL.replace("f32", "f32 B=s8")), "no GEMM takes s8"),
            (source(rest="void gone(void); void (*use)(void) = gone;"), "undefined symbol: gone"),
            (source(rest=constructor + "{ __builtin_trap(); }"), "died of signal"),
            (source(rest=constructor + "{ for (;;); }"), "timed out"),
        ]:
            with self.subTest(message):
                self.write("p.c", text)
                self.assert_refused(message, "--plugin=p.c", "--timeout=2")

    def test_a_file_that_is_no_plugin_is_refused(self):
        for name in ["p.so", "p.txt", "p.cu"]:
            self.write(name, "text")
        self.assert_refused("cannot be read", "--plugin=absent.c")
        self.assert_refused("cannot be loaded", "--plugin=p.so")
        self.assert_refused("ends in one of", "--plugin=p.txt")
        self.assert_refused("needs a GPU", "--plugin=p.cu")

    def test_a_shared_object_whose_kernels_lack_the_later_fields_still_runs(self):
        table = """GEMMPROF_PLUGIN_ENTRY const gemmprof_plugin* gemmprof_get_plugin(void) {
              static const struct { const char* a; uint32_t b; const char* c; void* d; } old[] = {
                  {"one", GEMMPROF_CPU, "A=f32", sound}, {"two", GEMMPROF_CPU, "A=f32", sound}};
              static const gemmprof_plugin table = {1, 8, 8, sizeof old[0], 2, (void*)old};
              return &table;
            }"""
        self.write("p.c", (HERE / "faulty.c").read_text().split("#define KERNEL")[0] + table)
        include = f"-I{ROOT}/library/include"
        self.execute("cc", "-shared", "-fPIC", include, "p.c", "-o", "p.so").check_returncode()
        rows = self.plugin_rows("--plugin=p.so")
        self.assert_row(rows["one"], "passed")
        self.assert_row(rows["two"], "passed")


class Compiling(CpuTest):
    def build(self, *flags):
        """The kernel's name, the plug-in's digest, and whether it was compiled."""
        done = self.gemmprof(*flags, "--mode=dry_run", "--providers=plugin", "--format=json")
        report = json.loads(done.stdout)
        digest = report["settings"]["plugins"][0]["digest"]
        return report["results"][0]["kernel"], digest, "Compiling" in done.stderr

    def test_the_cache_follows_headers_flags_and_damage(self):
        self.write("p.c", source(KERNEL.replace('"k"', "NAME"), '#include "name.h"'))
        self.write("my $headers/name.h", '#define NAME "first"')
        flags = ("--plugin=p.c", "--plugin-flags=-I'my $headers'")
        name, digest, compiled = self.build(*flags)
        self.assertEqual((name, compiled), ("first", True))
        self.assertEqual(self.build(*flags), ("first", digest, False))
        for library in self.folder.glob("cache/plugins/*.so"):
            library.write_text("damaged")
        self.assertEqual(self.build(*flags), ("first", digest, True))

        with_flag = self.build(*flags, "--plugin-flags=--std=c11")
        self.write("my $headers/name.h", '#define NAME "again"')
        edited = self.build(*flags)
        self.assertEqual((with_flag[2], edited[0], edited[2]), (True, "again", True))
        self.assertEqual(len({digest, with_flag[1], edited[1]}), 3)

    def test_the_cache_follows_the_compiler(self):
        self.write("p.c", source())
        for version, compiles in [(1, True), (1, False), (2, True)]:
            self.write("cc.sh", f'[ "$1" = --version ] && echo {version} || exec cc "$@"')
            self.environment["CC"] = "sh cc.sh"
            self.assertEqual(self.build("--plugin=p.c")[2], compiles)

    def test_a_sweep_is_not_resumed_with_a_plugin_that_has_changed(self):
        example = (EXAMPLES / "cpu_gemm.c").read_text()
        flags = ("--plugin=p.c", "--providers=plugin", "--journal=j.jsonl")
        self.write("p.c", example)
        self.gemmprof(*flags)
        self.gemmprof(*flags, "--resume")
        self.write("p.c", example + "int edited;")
        self.assert_refused("the content of --plugin 1", *flags, "--resume")

    def test_a_cache_that_cannot_be_written_only_costs_time(self):
        self.write("file", "")
        self.assert_row(self.plugin_rows(EXAMPLE, "--cache-dir=file")["row_updates"], "passed")

    def test_no_shell_reads_the_name_or_the_flags(self):
        self.write("-$(touch made) 'p'.cpp", source())
        flags = ("--plugin=-$(touch made) 'p'.cpp", "--plugin-flags=-DX=`touch${IFS}made`")
        self.assertEqual(self.build(*flags)[0], "k")
        self.assertFalse((self.folder / "made").exists())

    def test_the_compilers_errors_are_shown_as_they_are(self):
        self.write("p.c", "\n#error my own words\n")
        done = self.assert_refused("could not compile it", "--plugin=p.c")
        self.assertRegex(done.stderr, r"p\.c:2:\d+: error: .*my own words")
        self.assert_refused("not closed", "--plugin=p.c", "--plugin-flags=-I'a")
        self.assert_refused("second source", "--plugin=p.c", "--plugin-flags=other.c")
        self.environment["CC"] = "./absent"
        self.assert_refused("./absent cannot be run", "--plugin=p.c")
        self.environment["TMPDIR"] = "absent"
        self.assert_refused("TMPDIR: No such file", "--plugin=p.c")

    def test_the_header_is_c99(self):
        self.write("p.c", source())
        self.build("--plugin=p.c", "--plugin-flags=-std=c99 -pedantic-errors -Wall -Werror")

    def test_cuda_source_is_compiled_and_listed_with_no_gpu(self):
        if self.execute("sh", "-c", "PATH=$PATH:/usr/local/cuda/bin; nvcc --version").returncode:
            self.skipTest("no nvcc")
        self.write("$HOME's naive.cu", (EXAMPLES / "naive.cu").read_text())
        flags = ("--plugin=$HOME's naive.cu", "--arch=h100")
        name, digest, _ = self.build(*flags)
        self.assertEqual(name, "naive")
        self.assertEqual(self.build(*flags), (name, digest, False))


if __name__ == "__main__":
    unittest.main()
