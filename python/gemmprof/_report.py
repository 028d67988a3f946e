"""What a run gives back."""

import contextlib
import html
import json
from collections.abc import Iterator
from typing import Any

from . import _core

Record = dict[str, Any]


class Report(list[Record]):
    """A flat record for each row, as `pandas.DataFrame` takes them.

    `document` is the whole JSON report, and `results` its rows. `passed` is false if a kernel was
    wrong or failed, or a problem could not run.
    """

    def __init__(self, run: _core.Run) -> None:
        self._table = run.formatted("table")
        self._page = run.formatted("html")
        self.document: Record = json.loads(run.formatted("json"))
        self.results: list[Record] = self.document["results"]
        self.passed = run.passed
        super().__init__(map(_flat, self.results))

    def __repr__(self) -> str:
        return self._table

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and scripts stay apart from the notebook's.
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self._page)}" '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
        )


class Error(Exception):
    """It has the command's message. `report` has the rows, if the run went ahead."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report


@contextlib.contextmanager
def refusals_as_errors() -> Iterator[None]:
    try:
        yield
    except _core.Refusal as refusal:
        raise Error(str(refusal)) from None


def _flat(row: Record) -> Record:
    problem = dict(row["problem"])
    labels = problem.pop("labels", {})
    record = problem | {name: value for name, value in row.items() if name != "problem"}
    return record | {
        f"label_{name}" if name in record else name: text for name, text in labels.items()
    }
