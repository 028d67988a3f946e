import html
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import gemmprof
import numpy
import pandas
import pytest
import torch
from gemmprof._profile import check_tune_flags


def test_profiling_neither_imports_torch_nor_keeps_it_from_loading():
    code = (
        "import sys, gemmprof; assert gemmprof.profile(mnk='8x8x8', device='cpu').passed;"
        "assert 'torch' not in sys.modules; import torch"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_keywords_give_what_the_commands_flags_do(command):
    report = gemmprof.profile(
        mode="dry_run",
        arch="h100",
        m=range(16, 50, 16),
        n=numpy.array([64, 128]),
        k=numpy.int64(32),
        A=torch.bfloat16,
        bias=True,
        lda=None,
        tags={"who": "me"},
    )
    flags = "--mode=dry_run --arch=h100 --m=16,32,48 --n=64,128 --k=32 --A=bf16 --bias=true"
    expected = json.loads(command(*flags.split(), "--tags=who:me", "--format=json").stdout)
    assert report.results == expected["results"]
    assert report.document["tags"] == expected["tags"]


def test_a_complex_scalar_keeps_both_parts(brief):
    report = gemmprof.profile(mnk="8x8x8", A="cf32", alpha=1 - 2j, **brief)
    assert report[0]["alpha"] == [1, -2]


def test_pandas_takes_the_records(brief):
    Path("list.csv").write_text("m,n,k,layer,kernel\n8,4,2,up,theirs\n16,4,2,down,theirs\n")
    frame = pandas.DataFrame(gemmprof.profile(problems=Path("list.csv"), **brief))
    assert list(frame.flops) == [2 * 8 * 4 * 2, 2 * 16 * 4 * 2]
    assert list(frame.layer) == ["up", "down"]
    assert set(frame.label_kernel) == {"theirs"}
    assert set(frame.disposition) == {"passed"}
    assert frame.runtime_us.dtype == float


def test_a_notebook_gets_the_page_in_a_frame(brief):
    report = gemmprof.profile(mnk="8x8x8", output=["a,b.html", "a.json"], **brief)
    framed = report._repr_html_()
    assert framed.count("<") == 2
    assert html.unescape(framed.split('srcdoc="')[1].split('"')[0]) == Path("a,b.html").read_text()
    assert "8 x 8 x 8" in repr(report)


@pytest.mark.parametrize(
    "flags", [{"m": "4k"}, {"mm": 4}, {"A": "bf17"}, {"problems": "absent.csv"}, {"m": []}]
)
def test_a_refusal_has_the_commands_message(flags, command):
    with pytest.raises(gemmprof.Error) as caught:
        gemmprof.profile(**flags)
    done = command(*(f"--{name}={value or ''}" for name, value in flags.items()))
    assert done.returncode == 2
    assert done.stderr == f"gemmprof: error: {caught.value}\n"


def test_a_failed_gate_raises_and_keeps_the_rows(brief):
    with pytest.raises(gemmprof.Error, match="min-speedup") as caught:
        gemmprof.profile(mnk="8x8x8", min_speedup=1, **brief)
    assert caught.value.report[0]["disposition"] == "passed"


def test_notices_go_to_the_logger(brief, caplog):
    gemmprof.profile(mnk="8x8x8", batch_stride_a=64, **brief)
    assert "--batch_stride_a is ignored" in caplog.text


def test_an_interrupt_keeps_what_was_done_and_leaves_no_thread(brief):
    def interrupt_at_three(a, b, out):
        if len(a) == 3 and not sent:
            sent.append(True)
            os.kill(os.getpid(), signal.SIGINT)
        torch.mm(a, b, out=out)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    sent = []
    flags = {"n": 8, "k": 8, "A": "f32", "kernels": {"f": interrupt_at_three}, **brief}
    gemmprof.profile(m=1, **flags)  # PyTorch may start threads of its own.
    threads = len(os.listdir("/proc/self/task"))
    with pytest.raises(KeyboardInterrupt):
        gemmprof.profile(m=range(1, 2000), output="part.json", **flags)
    sizes = {row["problem"]["m"] for row in json.loads(Path("part.json").read_text())["results"]}
    assert {1, 2} <= sizes <= {1, 2, 3}
    assert len(os.listdir("/proc/self/task")) <= threads
    assert gemmprof.profile(m=1, **flags).passed


def test_it_runs_off_the_main_thread(brief):
    reports = []
    thread = threading.Thread(target=lambda: reports.append(gemmprof.profile(mnk="8x8x8", **brief)))
    thread.start()
    thread.join()
    assert reports[0].passed


def test_a_refusal_that_quotes_a_byte_of_no_encoding_is_still_an_error(tmp_path):
    problems = tmp_path / "problems.csv"
    problems.write_bytes(b"m,n,k,A\n1,2,3,\xe9x\n")
    for call in (check_tune_flags, lambda flags: gemmprof.profile(**flags)):
        with pytest.raises(gemmprof.Error, match="problems.csv"):
            call({"problems": problems})
