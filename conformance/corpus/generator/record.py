"""Has the torch of this Python write the cases that name its release, into corpus/cases/recorded.

Run from the root of the checkout: PYTHON -m conformance.corpus.generator.record
"""

from __future__ import annotations

import platform
import sys
import warnings

import torch

from conformance.corpus.generator.case import all_cases
from conformance.corpus.generator.saving import evaluated, pinned, save


def main() -> None:
    warnings.simplefilter("ignore")
    # Some builds add a suffix, as in 1.6.0a0 and 2.0.0.post104.
    cases = [c for c in all_cases() if c.release and torch.__version__.startswith(c.release)]
    machine = platform.machine() if sys.byteorder == "big" else ""
    cases = [case for case in cases if case.machine == machine]
    if not cases:
        sys.exit(f"no case in corpus/cases names torch {torch.__version__} as its release")
    for case in cases:
        assert case.recording
        case.recording.parent.mkdir(parents=True, exist_ok=True)
        with evaluated(case.saved or case.expression) as value, pinned(case.options):
            case.recording.write_bytes(save(value, case.options))
    print(f"torch {torch.__version__} recorded {len(cases)} files")


if __name__ == "__main__":
    main()
