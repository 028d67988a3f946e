"""Each op against float64. They run on a GPU if there is one, and otherwise on our CPU kernels."""

import gemmprof
import gemmprof.torch as ops
import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

N, K, ROWS = 256, 256, [5, 24]


def draw(device, *shape, dtype=torch.bfloat16):
    return torch.randn(shape, device=device).to(dtype)


def finished(sums, activation):
    if activation == "swiglu":
        return functional.silu(sums[..., : N // 2]) * sums[..., N // 2 :]
    return functional.gelu(sums) if activation == "gelu" else sums


@pytest.fixture
def check(launches, tuned):
    """The op must be right with no plan, and right again in one launch of ours."""

    def run(call, expected, **flags):
        for count in (0, 1):
            error = (call().double() - expected).norm() / expected.norm()
            assert error < 0.01 and len(launches) == count
            if count == 0:
                ops.use_plan(tuned(**{"m": ROWS, "n": N, "k": K} | flags))
        compiled = torch.compile(call, fullgraph=True, backend="aot_eager")
        assert torch.equal(compiled(), call()) and len(launches) == 3

    return run


@pytest.mark.parametrize("activation", ["identity", "gelu", "swiglu"])
@pytest.mark.parametrize("layout", ["column", "row"])
def test_linear(device, check, activation, layout):
    x, weight, bias = draw(device, 2, 12, K), draw(device, N, K) / 16, draw(device, N)
    weight = weight if layout == "column" else weight.T.contiguous().T
    expected = finished(x.double() @ weight.double().T + bias, activation)
    flags = {"A": "bf16", "B": f"bf16:{layout}", "bias": True, "activation": activation}
    check(lambda: ops.linear(x, weight, bias, activation), expected, **flags)


@pytest.mark.parametrize("kind", ["row", "vec128", "block128"])
def test_scaled_linear(device, check, kind):
    x, weight = (draw(device, rows, K, dtype=torch.float8_e4m3fn) for rows in (5, N))
    blocks, bands = 1 if kind == "row" else K // 128, N // 128 if kind == "block128" else N
    of_x, of_weight = (torch.rand(rows, blocks, device=device) + 0.1 for rows in (5, bands))
    wide_x = x.double().view(5, blocks, -1) * of_x[..., None]
    wide = weight.double().view(bands, N // bands, blocks, -1) * of_weight[:, None, :, None]
    expected = wide_x.view(5, K) @ wide.view(N, K).T
    flags = {"A": "e4m3", "block_scale": kind}
    check(lambda: ops.scaled_linear(x, weight, of_x, of_weight), expected, **flags)


@pytest.mark.parametrize(
    "kind, layout", [("u4", "plain"), ("s4", "plain"), ("s8", "plain"), ("u4", "gptq_v2")]
)
def test_quantized_linear(device, check, kind, layout):
    bits, has_zeros = int(kind[1]), kind[0] == "u"
    low, dtype = (0, torch.uint8) if has_zeros else (-(2 ** (bits - 1)), torch.int8)
    values, zeros = (torch.randint(low, low + 2**bits, (N, size)) for size in (K, 4))
    scales = (torch.rand(N, 4) + 0.5).bfloat16()
    wide = (values.view(N, 4, -1) - zeros[..., None] * has_zeros) * scales[..., None].double()
    stored = [values.to(dtype), scales, zeros.to(dtype) if has_zeros else None]
    if layout != "plain":

        def words(matrix):
            return (matrix.unflatten(1, (-1, 8)) << 4 * torch.arange(8)).sum(-1).int()

        stored = [words(values).T, scales.T, words(zeros.T)]
    weight = ops.pack_weight(stored[0].to(device), *stored[1:], kind=kind, layout=layout)
    x = draw(device, 5, K)
    expected = x.double() @ wide.view(N, K).T.to(device)
    flags = {"A": "bf16", "B": kind, "scale_group": 64, "zero_point": has_zeros}
    check(lambda: ops.quantized_linear(x, weight), expected, **flags)


def test_grouped_linear(device, check):
    x, weights = draw(device, 24, K), draw(device, 4, N, K) / 16
    offsets = torch.tensor([3, 3, 20, 24], dtype=torch.int32, device=device)
    parts = zip(x.double().split([3, 0, 17, 4]), weights.double(), strict=True)
    expected = finished(torch.cat([rows @ weight.T for rows, weight in parts]), "swiglu")
    flags = {"A": "bf16", "experts": 4, "activation": "swiglu"}
    check(lambda: ops.grouped_linear(x, weights, offsets, "swiglu"), expected, **flags)


def test_what_no_plan_covers_goes_to_pytorch(device, tuned, launches):
    ops.use_plan(tuned(m=ROWS, n=N, k=K, A="bf16", alpha=[1, 2]))
    x, weight = draw(device, 5, K), draw(device, N, K)
    for case in [
        (draw(device, 6, K), weight),
        (x[:0], weight),
        (x.half(), weight.half()),
        (draw(device, 5, 2 * K)[:, ::2], weight),
        (draw(device, 5 * K + 1)[1:].view(5, K), weight),
        (x, draw(device, N, 2 * K)[:, :K]),
        (x, weight, draw(device, N)),
        (x, weight[0]),
    ]:
        assert torch.equal(ops.linear(*case), functional.linear(*case))
    assert ops.linear(x.to("meta"), weight.to("meta")).shape == (5, N)
    with torch.autocast(device, torch.float16):
        assert ops.linear(x, weight).dtype == torch.float16
    assert torch.vmap(ops.linear, (0, None))(x.expand(2, 5, K), weight).shape == (2, 5, N)
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        ops.linear(draw(device, 10, K // 2), weight)
    ops.linear(x, weight.clone().requires_grad_()).sum().backward()
    assert not launches
    torch.testing.assert_close(
        ops.linear(x, weight), functional.linear(x, weight), atol=0.2, rtol=0.02
    )
    assert len(launches) == 1


@torch.no_grad()
def test_a_repeated_call_still_heeds_what_has_changed(device, tuned, launches):
    class Recording(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            seen.append(str(op))
            return op(*args, **kwargs or {})

    ops.use_plan(tuned(m=ROWS, n=N, k=K, A="bf16"))
    x, weight, seen = draw(device, 5, K), draw(device, N, K), []
    for case in [
        (x.half(), weight.half()),
        (draw(device, K, 5).T, weight),
        (draw(device, 5 * K + 1)[1:].view(5, K), weight),
        (x, weight.T),
    ]:
        ops.linear(x, weight)
        assert torch.equal(ops.linear(*case), functional.linear(*case))
    with torch.autocast(device, torch.float16):
        assert ops.linear(x, weight).dtype == torch.float16
    assert torch.vmap(ops.linear, (0, None))(x.expand(2, 5, K), weight).shape == (2, 5, N)
    with torch.enable_grad():
        assert ops.linear(x, weight.clone().requires_grad_()).requires_grad
    assert len(launches) == 4
    with Recording():
        expected = ops.linear(x, weight)
    assert seen == ["gemmprof.linear.default"]
    assert torch.equal(ops.linear(x, -weight), -expected)
    ops.forget_plans()
    ops.linear(x, weight)
    assert len(launches) == 6


@torch.no_grad()
def test_tracers_and_unusual_tensors_see_pytorchs_result_after_a_repeat(device, tuned, launches):
    ops.use_plan(tuned(m=ROWS, n=N, k=K, A="f32"))
    x, y, weight = (draw(device, rows, K, dtype=torch.float32) for rows in (5, 5, N))
    ops.linear(x, weight)
    assert len(launches) == 1
    results = [
        make_fx(lambda x: ops.linear(x, weight), pre_dispatch=is_early)(x)(y)
        for is_early in (False, True)
    ]
    with forward_ad.dual_level():
        results += [forward_ad.unpack_dual(ops.linear(forward_ad.make_dual(x, y), weight)).tangent]
    results += [
        ops.linear(torch._neg_view(-y), weight),
        ops.linear(torch.nested.nested_tensor([x, y]), weight)[1],
        ops.linear(y.to_sparse_csr(), weight),
    ]
    for result in results:
        torch.testing.assert_close(result, functional.linear(y, weight), atol=1e-3, rtol=1e-3)


def test_an_op_runs_on_the_current_stream_and_in_a_graph(gpu, tuned, launches):
    ops.use_plan(tuned(m=16, n=N, k=16384, A="bf16"))
    x, weight = draw(gpu, 16, 16384), draw(gpu, N, 16384)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = ops.linear(x, weight)
    x.copy_(draw(gpu, 16, 16384))
    graph.replay()
    assert torch.equal(out, ops.linear(x, weight)) and len(launches) == 2


@pytest.mark.parametrize("activation", ["identity", "swiglu"])
def test_under_a_batch_invariant_plan_a_rows_bits_do_not_depend_on_m(device, activation, launches):
    rows, k = ([1, 16, 100, 1000, 3000], 4096) if device == "cuda" else ([1, 40, 200], 600)
    flags = {"device": 0 if device == "cuda" else "cpu", "activation": activation}
    plan = gemmprof.tune(m=rows, n=1024, k=k, A="bf16", batch_invariant=True, **flags)
    ops.use_plan(plan)
    x, weight = draw(device, rows[-1], k), draw(device, 1024, k) / 64
    whole = ops.linear(x, weight, activation=activation)
    for m in rows:
        assert torch.equal(ops.linear(x[-m:], weight, activation=activation), whole[-m:])
    assert len(launches) == len(rows) + 1


def test_bad_input_is_named(tmp_path):
    with pytest.raises(ValueError, match="'swish' is not one of identity"):
        ops.linear(torch.ones(2, 2), torch.ones(2, 2), activation="swish")
    with pytest.raises(gemmprof.Error, match="zero points is 3 x 1"):
        byte = {"dtype": torch.uint8}
        ops.pack_weight(
            torch.ones(8, 32, **byte), torch.ones(8, 1).half(), torch.ones(3, 1, **byte)
        )
    with pytest.raises(gemmprof.Error, match="absent.json: cannot be read"):
        ops.use_plan(tmp_path / "absent.json")
