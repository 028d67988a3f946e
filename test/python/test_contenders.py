import json
import runpy
from pathlib import Path

import gemmprof
import pytest
import torch

EXAMPLES = Path(__file__).parents[2] / "examples/plugins"


def contender_row(function, brief, **flags):
    flags = {"m": 24, "n": 16, "k": 32, "A": "f32", **brief, **flags}
    (row,) = gemmprof.profile(kernels={"f": function}, providers="plugin", **flags)
    return row


@pytest.mark.parametrize("d", ["row", "column"])
@pytest.mark.parametrize("a", ["f32:row", "f64:column", "bf16:row", "cf32:row"])
def test_a_torch_op_is_verified_and_timed(a, d, brief):
    row = contender_row(torch.matmul, brief, A=a, D=f"{a.split(':')[0]}:{d}", lda=40)
    assert row["disposition"] == "passed"
    assert row["runtime_us"] > 0
    assert not row["rerun"]


def test_a_function_gets_what_it_names(brief):
    def fused(a, b, c, alpha, beta, bias, out, scale_a, problem, activation, groups=7):
        assert (activation, groups) == ("relu", 7)
        assert scale_a is None and problem["batch_count"] == 3 and a.shape == (3, 24, 32)
        out.copy_((alpha * a @ b + beta * c + bias).relu())

    flags = {"alpha": 2, "beta": -1, "bias": True, "activation": "relu", "D": "f32:row"}
    assert contender_row(fused, brief, batch_count=3, **flags)["disposition"] == "passed"


def test_offsets_along_k_come_as_a_vector(brief):
    def gradient(a, b, groups):
        ends = groups.tolist()
        return torch.stack([a[:, i:j] @ b[i:j] for i, j in zip([0, *ends], ends, strict=False)])

    row = contender_row(gradient, brief, experts=4, routing="skewed", grouped_along="k")
    assert row["disposition"] == "passed"


def test_scales_come_as_tensors(brief):
    def by_blocks(a, b, block_scales_a, block_scales_b):
        a = a.float() * block_scales_a.repeat_interleave(128, 1)
        return a @ (
            b.float() * block_scales_b.T.repeat_interleave(128, 0).repeat_interleave(128, 1)
        )

    def whole(a, b, scale_a, scale_b):
        return scale_a * scale_b * a.float() @ b.float()

    flags = {"A": "e4m3", "D": "f32", "n": 256, "k": 256}
    assert (
        contender_row(by_blocks, brief, block_scale="block128", **flags)["disposition"] == "passed"
    )
    assert contender_row(whole, brief, scale_a=0.5, scale_b=4, **flags)["disposition"] == "passed"


def test_pytorch_agrees_with_our_convolution(brief):
    convolve = runpy.run_path(str(EXAMPLES / "pytorch_ops.py"))["conv2d"]
    flags = {"operation": "conv2d", "m": None, "n": 2, "k": 5, "c": 3, "h": 7, "w": 9}
    flags |= {"A": "f64", "stride_h": 2, "pad_w": 0, "dilation_w": 2}
    assert contender_row(convolve, brief, **flags)["disposition"] == "passed"
    assert "problem" in contender_row(torch.mm, brief, **flags)["reason"]


def test_a_result_that_is_returned_is_copied_and_the_row_says_so(brief):
    row = contender_row(lambda a, b: a @ b, brief)
    assert row["disposition"] == "passed"
    assert "copied" in row["plan"]


@pytest.mark.parametrize("function", [torch.Tensor.mm, lambda *both, out: torch.mm(*both, out=out)])
def test_any_signature_gets_conjugated_inputs(function, brief):
    assert (
        contender_row(function, brief, A="cf32", transform_a="conjugate")["disposition"] == "passed"
    )


def test_a_tensor_that_was_kept_outlives_the_run(brief):
    kept = []
    contender_row(lambda a, b: kept.append((a, a.clone())) or a @ b, brief, m=512, k=512)
    assert torch.equal(*kept[-1])


def test_no_journal_vouches_for_a_function(brief):
    contender_row(torch.mm, brief, journal="run.jsonl")
    with pytest.raises(gemmprof.Error, match="has changed"):
        contender_row(spoil_last, brief, journal="run.jsonl", resume=True)


def spoil_last(a, b, out):
    torch.mm(a, b, out=out)[-1, -1] += 1


def write_inputs(a, b, out):
    torch.mm(a, b, out=out)
    a.zero_()


@pytest.mark.parametrize(
    ("function", "flags", "disposition", "reason"),
    [
        (spoil_last, {}, "incorrect", "exact pass"),
        (write_inputs, {}, "incorrect", ""),
        (lambda a, b, out: None, {}, "incorrect", "exact pass"),
        (lambda a, b: None, {}, "failed", "shape (24, 16)"),
        (lambda a, b: 1 / 0, {}, "failed", "ZeroDivisionError"),
        (lambda a, b: exit(3), {}, "failed", "SystemExit"),
        (lambda a, b, **rest: a @ b, {}, "failed", "returned another tensor"),
        (lambda a, b: gemmprof.profile(), {}, "failed", "another run"),
        (torch.mm, {"activation": "relu"}, "not_supported", "named activation"),
        (torch.mm, {"bias": True}, "not_supported", "named bias"),
        (torch.mm, {"beta": 1}, "not_supported", "named c or beta"),
    ],
)
def test_faults_get_rows_with_reasons(function, flags, disposition, reason, brief):
    row = contender_row(function, brief, **flags)
    assert row["disposition"] == disposition
    assert reason in row["reason"]


@pytest.mark.parametrize(
    ("kernels", "cause"),
    [({"a b": torch.mm}, "kernel name"), ({"f": 3}, "callable"), (torch.mm, "dictionary")],
)
def test_bad_kernels_are_refused(kernels, cause, brief):
    with pytest.raises(gemmprof.Error, match=cause):
        gemmprof.profile(kernels=kernels, **brief)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("torch_mm", "--A=bf16"),
        ("torch_addmm", "--A=bf16 --bias"),
        ("torch_swiglu", "--A=bf16 --activation=swiglu"),
        ("torch_scaled_mm", "--A=e4m3 --block_scale=row"),
        ("torch_grouped_mm", "--A=bf16 --routing=8+0+24"),
        ("torch_grouped_mm", "--A=bf16 --experts=1"),
        ("torch_widened_mm", "--A=bf16 --B=u4 --scale_group=16 --zero_point"),
    ],
)
def test_the_examples_are_right(name, flags, brief):
    words = dict((word[2:] + "=true").split("=")[:2] for word in flags.split())
    (row,) = gemmprof.profile(
        plugin=EXAMPLES / "pytorch_ops.py",
        kernels=name,
        providers="plugin",
        mnk="32x32x32",
        D="bf16:row",
        **words,
        **brief,
    )
    assert row["disposition"] == "passed", row["reason"]


def test_the_command_isolates_a_script(command):
    Path("helper.py").write_text("from torch import mm\n")
    Path("mine.py").write_text(
        "import os\nprint('loading')\n"
        "def right(a, b): import helper; return helper.mm(a, b)\n"
        "KERNELS = {'crash': lambda a, b: os.abort(), 'right': right}\n"
    )
    flags = ["--plugin=mine.py", "--device=cpu", "--mnk=8x8x8", "--A=f32", "--search=one"]
    done = command(*flags, "--format=json")
    assert done.returncode == 1
    assert "loading" in done.stderr
    rows = {row["kernel"]: row for row in json.loads(done.stdout)["results"]}
    assert "signal 6" in rows["crash"]["reason"]
    assert rows["right"]["disposition"] == "passed"
    assert command(*rows["right"]["rerun"].split()[1:]).returncode == 0


@pytest.mark.parametrize(
    ("text", "cause"), [("x = 1", "must define KERNELS"), ("\nimport absent", "line 2")]
)
def test_a_script_that_cannot_load_is_refused(text, cause, command):
    Path("mine.py").write_text(text)
    done = command("--plugin=mine.py", "--device=cpu")
    assert done.returncode == 2
    assert cause in done.stderr
