#!/usr/bin/env python3
"""Writes the table of slow deletions from botocore's waiters. Usage: update-slow-calls.py BOTOCORE/data

A deletion is slow if a waiter polls for its end, and knows of a status that the object passes through on the way. A
waiter that only polls until an object is not found waits for a write to spread, which is another matter.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent / "src/rules/tables/slow.yaml"
HEAD = "# The deletions that botocore has a waiter for. aws/update-slow-calls.py writes this file.\nslow:\n"
ENDED = re.compile("(.+?)s?(Deleted|Terminated|Inactive)")


def slow_calls(model: dict[str, Any], waiters: dict[str, Any]) -> set[str]:
    service = model["metadata"].get("signingName") or model["metadata"]["endpointPrefix"]
    calls = set()
    for name, waiter in waiters.items():
        noun = ENDED.fullmatch(name)
        if noun and any(acceptor["matcher"].startswith("path") for acceptor in waiter["acceptors"]):
            spellings = [f"{verb}{noun[1]}{plural}" for verb in ("Delete", "Terminate") for plural in ("", "s")]
            calls |= {f"{service} {call}" for call in spellings if call in model["operations"]}
    return calls


def main() -> None:
    calls: set[str] = set()
    # EKS is answered by applyrace itself, with its own slow operations.
    for service in (it for it in Path(sys.argv[1]).iterdir() if it.is_dir() and it.name != "eks"):
        newest = max(service.iterdir())
        if (newest / "waiters-2.json").exists():
            model, waiters = (json.loads((newest / name).read_text()) for name in ("service-2.json", "waiters-2.json"))
            calls |= slow_calls(model, waiters["waiters"])
    TABLE.write_text(HEAD + "".join(f"  - {call}\n" for call in sorted(calls)))


main()
