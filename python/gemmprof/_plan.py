"""What tuning gives back."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from . import _core
from ._report import Record, refusals_as_errors


class Plan:
    """For each product, a kernel for every token count. `document` is its JSON."""

    def __init__(self, document: Record | _core.Plan) -> None:
        with refusals_as_errors():
            if not isinstance(document, _core.Plan):
                document = _core.parse_plan(json.dumps(document))
        self.native = document
        self.document: Record = json.loads(self.native.text)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Plan":
        with refusals_as_errors():
            return cls(_core.load_plan(os.fsdecode(path)))

    @classmethod
    def joined(cls, plans: Iterable["Plan"]) -> "Plan":
        """Of plans for one device."""
        documents = [plan.document for plan in plans]
        whole = documents[0] | {
            "batch_invariant": all(each["batch_invariant"] for each in documents),
            "products": [product for each in documents for product in each["products"]],
        }
        return cls(whole)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.native.text, encoding="utf-8")

    def __repr__(self) -> str:
        return self.native.summary
