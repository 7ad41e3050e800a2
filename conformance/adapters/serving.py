"""The two ways to run an adapter: once on the files in its arguments, or long-lived."""

from __future__ import annotations

import json
import sys
import traceback
from typing import Callable, Iterable, Sequence


class Refused(Exception):
    """The implementation raised an error. Any other exception is the adapter's own: a crash."""


def serve(answer: Callable[..., Iterable[dict]], files: Sequence[str], keys: Sequence[str]) -> int:
    """Prints the rows that `answer` gives for `files`, or with none, for `keys` of each request."""

    def attempt(arguments: Iterable[str]) -> str | None:
        try:
            for row in answer(*arguments):
                print(json.dumps(row))
        except Refused as refusal:
            return str(refusal)
        return None

    try:
        if files:
            refusal = attempt(files)
            print(refusal or "", end="", file=sys.stderr)
            return 0 if refusal is None else 1
        print(json.dumps({"ready": 1}), flush=True)
        for request in map(json.loads, sys.stdin):
            refusal = attempt(request[key] for key in keys)
            end = {"end": "ok"} if refusal is None else {"end": "refused", "message": refusal}
            print(json.dumps(end), flush=True)
        return 0
    except Exception:
        traceback.print_exc()
        return 2  # Python's own exit code for an exception is 1, which means refused.
