"""Finds a model's products, tunes them, and swaps in the kernels that win."""

import collections
import csv
import dataclasses
import logging
import operator
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from torch import nn

from .._plan import Plan
from .._profile import check_tune_flags, tune
from .._report import Error, Record
from ._experts import experts_site
from ._fusion import fused_site
from ._launch import TYPE_NAMES, Product, products_of, use_plan
from ._sites import Site, is_layer, layer_site, merged_sites, swap_out

_COLUMNS = ("layer", "A", "B", "n", "k", "bias", "activation", "experts", "routing")
_NOTICES = logging.getLogger("gemmprof")
_PASSES_SHOWN = (1, 16, 64, 256, 1024, 4096)


@dataclasses.dataclass(repr=False)
class Optimization:
    """What `optimize` did. `plan` is None if nothing could be tuned."""

    plan: Plan | None
    summary: str
    _sites: list[Site] = dataclasses.field(default_factory=list)

    def undo(self) -> None:
        """Gives the modules their own `forward` back."""
        swap_out(module for site in self._sites for module in site.forwards)
        self._sites = []

    def __repr__(self) -> str:
        return self.summary


def _find_sites(model: nn.Module, merge: bool) -> list[Site]:
    sites: list[Site] = []
    taken: set[nn.Module] = set()
    owners = collections.Counter(  # Tied weights must stay where they are.
        each.data_ptr()
        for module in model.modules()
        for each in module.parameters(recurse=False)
        if type(each) is nn.Parameter
    )

    def add(found: Iterator[Site]) -> None:
        for site in found:
            sites.append(site)
            taken.update(site.layers)

    def free_layers(module: nn.Module) -> dict[str, nn.Module]:
        return {
            name: child
            for name, child in module.named_children()
            if is_layer(child)
            and child not in taken
            and all(owners[each.data_ptr()] == 1 for each in child.parameters())
        }

    modules = [(path.rpartition(".")[2] or "model", each) for path, each in model.named_modules()]
    for name, module in modules:
        add(experts_site(name, module))
        add(fused_site(module, free_layers(module)))
        if merge:
            add(merged_sites(module, free_layers(module)))
    for name, module in modules:
        if is_layer(module) and module not in taken:
            add(layer_site(name, module))
    return sites


def _concerns_user(notice: logging.LogRecord) -> bool:
    """The list of products is ours, and so is its column of names."""
    return "kept as labels" not in notice.getMessage()


def _tune(sites: list[Site], tokens: list[int], flags: dict[str, object]) -> Plan:
    by_rows: dict[int, dict[Product, str]] = collections.defaultdict(dict)
    for site in sites:
        for product in site.products:
            by_rows[site.rows_per_token].setdefault(product._replace(device=0), site.name)
    device = sites[0].products[0].device
    flags = {"device": "cpu" if device < 0 else device} | flags
    plans = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "products.csv")
        for rows, products in by_rows.items():
            with path.open("w", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(_COLUMNS)
                writer.writerows(
                    (name, TYPE_NAMES[each.dtype], each.weights, each.n, each.k, each.bias)
                    + (each.activation, each.experts, "skewed" if each.experts else "even")
                    for each, name in products.items()
                )
            _NOTICES.addFilter(_concerns_user)
            try:
                plans.append(tune(problems=path, m=[rows * count for count in tokens], **flags))
            finally:
                _NOTICES.removeFilter(_concerns_user)
    return Plan.joined(plans)


def _times_at(entry: Record, m: int) -> tuple[float, float] | None:
    """cuBLAS's time and the plan's, if that m was timed."""
    for sample in entry.get("samples", ()):
        if sample["m"] == m and "cublas_us" in sample:
            return sample["cublas_us"], sample["runtime_us"]
    return None


def _gain_lines(sites: list[Site], entries: dict[Product, Record]) -> Iterator[str]:
    timed = {
        sample["m"] // site.rows_per_token
        for site in sites[:1]
        for sample in entries[site.products[0]].get("samples", ())
    }
    for tokens in sorted(timed if len(timed) <= len(_PASSES_SHOWN) else timed & {*_PASSES_SHOWN}):
        times = [
            _times_at(entries[product], tokens * site.rows_per_token)
            for site in sites
            for product in site.products
        ]
        if all(times):
            before, after = map(sum, zip(*filter(None, times), strict=True))
            yield (
                f"At {tokens} token{'s' * (tokens > 1)} they take {after:.0f} us a pass, and "
                f"{before:.0f} us with cuBLAS: {before / after:.3f} times as fast."
            )


def _gap_lines(
    sites: list[Site], entries: dict[Product, Record], tokens: list[int]
) -> Iterator[str]:
    gaps: set[int] = set()
    for product, rows in {(each, site.rows_per_token) for site in sites for each in site.products}:
        left = set(tokens)
        for each in entries[product]["ranges"]:
            left = {n for n in left if not each["first_m"] <= n * rows <= each["last_m"]}
        gaps |= left
    if gaps:
        yield (
            f"The plan lacks {len(gaps)} of the token counts, from {min(gaps)} on. "
            "They go to PyTorch."
        )


def optimize(
    model: nn.Module,
    tokens: int | Iterable[int] = range(1, 4097),
    *,
    plan: Plan | str | os.PathLike[str] | None = None,
    merge: bool = True,
    verbose: bool = True,
    **flags: object,
) -> Optimization:
    """Makes the model's products run on the fastest kernels, for passes of so many tokens in all.

    `plan` is a plan or its file. A file that is not there yet gets the plan that is made. `merge`
    lets layers that share an input run as one. Other keywords are flags of `gemmprof tune`.
    """
    flags = {name: value for name, value in flags.items() if value is not None}
    check_tune_flags(flags)  # A saved plan would hide a mistake in them.
    counts, sites = _counts_in(tokens), _find_sites(model, merge)
    has_plan = isinstance(plan, Plan) or (plan is not None and Path(plan).exists())
    if any(site.products[0].device >= 0 for site in sites) or not (has_plan or "device" in flags):
        sites = [site for site in sites if site.products[0].device >= 0]
    if not sites:
        result = Optimization(None, "Nothing was changed: no layer on a GPU is left to swap.")
    else:
        result = _swap(model, sites, _plan_for(sites, counts, plan, flags), counts)
    if verbose:
        print(result)
    return result


def _counts_in(tokens: int | Iterable[int]) -> list[int]:
    try:
        counts = list(map(operator.index, tokens if isinstance(tokens, Iterable) else [tokens]))
    except TypeError:
        counts = []
    if not counts or min(counts) < 1:
        raise Error(f"tokens must be whole counts of 1 or more, as in range(1, 9), not {tokens!r}")
    return counts


def _plan_for(
    sites: list[Site],
    counts: list[int],
    plan: Plan | str | os.PathLike[str] | None,
    flags: dict[str, object],
) -> Plan:
    if isinstance(plan, Plan) or (plan is not None and Path(plan).exists()):
        given = plan if isinstance(plan, Plan) else Plan.load(plan)
        if flags.get("batch_invariant") and not given.document["batch_invariant"]:
            raise Error("the plan was tuned without batch_invariant: name a new file for it")
        return given
    if plan is not None and not os.access(Path(plan).parent, os.W_OK):
        raise Error(f"the plan could not be saved: {Path(plan).parent} is no writable folder")
    made = _tune(sites, counts, flags)
    if plan is not None:
        made.save(plan)
    return made


def _swap(model: nn.Module, sites: list[Site], plan: Plan, tokens: list[int]) -> Optimization:
    entries: dict[Product, Record] = {}
    for device in {site.products[0].device for site in sites}:
        if (device < 0) != (plan.document["compute_capability"] == 0):
            raise Error(f"the plan is for {plan.document['device']}, and the model is not there")
        use_plan(plan, device)
        for index, product in products_of(plan, device):
            entries[product] = plan.document["products"][index]

    def verdict(site: Site) -> str:
        if not all(product in entries for product in site.products):
            return "left, as the plan lacks them"
        ranges = [each for product in site.products for each in entries[product]["ranges"]]
        is_lost = all(each["keeps_cublas"] for each in ranges)
        return "left, as cuBLAS is faster" if is_lost else "swapped"

    verdicts = [verdict(site) for site in sites]
    swapped = [site for site, each in zip(sites, verdicts, strict=True) if each == "swapped"]
    swap_out(model.modules())
    for site in swapped:
        site.swap_in()
    counts = collections.Counter(
        (site.name, " and ".join(f"{each.n} x {each.k}" for each in site.products), text)
        for site, text in zip(sites, verdicts, strict=True)
    )
    lines = [f"{count:4} x {name} ({size}): {text}" for (name, size, text), count in counts.items()]
    lines += [*_gain_lines(swapped, entries), *_gap_lines(swapped, entries, tokens)]
    return Optimization(plan, "\n".join(lines), swapped)
