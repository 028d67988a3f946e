"""Checks the report on stdin against the published schema, which must name every field in it."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMA = Path(__file__).resolve().parents[3] / "docs" / "report.schema.json"


def main() -> None:
    schema = json.loads(SCHEMA.read_text())
    for part in (schema, *schema["$defs"].values()):
        if "properties" in part:
            part["additionalProperties"] = False
    Draft202012Validator.check_schema(schema)
    report = json.loads(sys.stdin.buffer.read().decode("utf-8"))
    errors = [error.message for error in Draft202012Validator(schema).iter_errors(report)]
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
