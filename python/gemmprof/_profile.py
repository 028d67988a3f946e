"""From keywords to a report or a plan."""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping

from . import _contenders, _core
from ._plan import Plan
from ._report import Error, Report, refusals_as_errors

_ONE_RUN = threading.Lock()
_REPEATED_FLAGS = ("output", "plugin")  # Their values are paths, which may hold commas.


def flag_values(value: object) -> list[str]:
    if isinstance(value, os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, type):  # Such as numpy.float32.
        return [value.__name__]
    if callable(value):
        raise Error('functions go in a dictionary, as in kernels={"mine": function}')
    if hasattr(value, "tolist"):  # An array or a number of NumPy or PyTorch.
        return flag_values(value.tolist())
    if isinstance(value, bool):
        return [str(value).lower()]
    if isinstance(value, complex):
        return [f"{value.real}{value.imag:+}i"]
    if isinstance(value, range) and len(value) > 1 and value.step > 0:
        return [f"{value[0]}:{value[-1]}:{value.step}"]
    if isinstance(value, Mapping):
        return [f"{name}:{text}" for name, text in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [text for item in value for text in flag_values(item)]
    return [str(value).removeprefix("torch.")]


def _arguments(flags: Mapping[str, object]) -> list[str]:
    arguments = []
    for name, value in flags.items():
        if value is not None:
            values = flag_values(value)
            for text in values if name in _REPEATED_FLAGS else [",".join(values)]:
                arguments.append(f"--{name}={text}")
    return arguments


@contextlib.contextmanager
def _running() -> Iterator[Callable[[str], None]]:
    """Gives the function that takes notices."""
    if not _ONE_RUN.acquire(blocking=False):
        raise Error("another run is in progress, and two would disturb each other's times")
    try:
        with refusals_as_errors():
            yield logging.getLogger("gemmprof").warning
    finally:
        _ONE_RUN.release()


def check_tune_flags(flags: Mapping[str, object]) -> None:
    with refusals_as_errors():
        _core.check_tune_flags(_arguments(flags))


def tune(**flags: object) -> Plan:
    """Runs what `gemmprof tune` would, with its flags as keywords.

    >>> tune(m=range(1, 513), n=4096, k=4096, A="bf16").save("plan.json")
    """
    with _running() as on_notice:
        return Plan(_core.tune_in_process(_arguments(flags), on_notice))


def profile(
    *,
    kernels: Mapping[str, Callable[..., object]] | str | Iterable[str] | None = None,
    **flags: object,
) -> Report:
    """Runs what the gemmprof command would, with its flags as keywords.

    >>> profile(m=[1, 16], n=4096, k=4096, A="bf16", kernels={"torch": torch.mm})

    `kernels` holds callables to time beside the others, or else is the flag of that name. Notices
    go to the logger "gemmprof". Raises Error where the command would refuse, or a gate fails.
    """
    callables = dict(kernels) if isinstance(kernels, Mapping) else {}
    if not isinstance(kernels, Mapping):
        flags["kernels"] = kernels
    with _running() as on_notice, _contenders.offered(callables):
        run = _core.run_in_process(_arguments(flags), bool(callables), on_notice)
    if run.errors:
        raise Error("\n".join(run.errors), Report(run))
    return Report(run)
