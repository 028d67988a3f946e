"""These test an installed wheel; `scripts/check_install.sh wheel` runs them."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def brief():
    return {"device": "cpu", "search": "one", "profiling_iterations": 3, "workspace_count": 3}


@pytest.fixture
def command():
    def run(*flags):
        program = Path(sys.executable).with_name("gemmprof")
        return subprocess.run([program, *flags], capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def device():
    import torch

    torch.manual_seed(0)
    return "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def gpu(device):
    if device != "cuda":
        pytest.skip("there is no GPU")
    return device


@pytest.fixture
def tuned(device):
    import gemmprof

    quick = {"device": "cpu", "search": "one"} if device == "cpu" else {}
    return lambda **flags: gemmprof.tune(profiling_duration=0.1, **quick, **flags)


@pytest.fixture
def launches(monkeypatch):
    """The m of each launch that a plan makes."""
    import gemmprof.torch
    import torch
    from gemmprof import _core

    rows = []

    class Counting(_core.Launcher):
        def launch(self, product, m, *addresses):
            is_done = super().launch(product, m, *addresses)
            rows.extend([m] * is_done)
            return is_done

    monkeypatch.setattr(_core, "Launcher", Counting)
    yield rows
    gemmprof.torch.forget_plans()
    torch.compiler.reset()
