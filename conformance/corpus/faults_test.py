"""The corpus exposes every mistake of conformance/faulty/reader.py, however narrow that reader is.

The runner gives every verdict. To run it on the whole corpus for each fault would take an hour, so
this process looks for a case on which the fault changes the reader's answer, and the runner judges
those cases, all in one corpus of trials.
"""

import functools
import itertools
import json
import re
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

from conformance.corpus.testing import CASES, CORPUS, MANIFEST, answer_of, by_path, file_of
from conformance.faulty.reading.checkpoint import read
from conformance.faulty.reading.faults import FAULTS, NARROW_MODES, Refused, planted
from conformance.support.testing import ROOT, TestCase, ptspec

READER = ROOT / "conformance" / "faulty" / "reader.py"
BY_ID = {case["id"]: case for case in CASES}
FLOATS, CONTIGUOUS, FLAT = NARROWEST = tuple(NARROW_MODES)

# The faults that lie wholly in what such a reader refuses.
OUT_OF_REACH = {
    FLOATS: """
        ignores-conj conj-negates-real neg-flips-integer-sign v3-bits-misplaced v3-dtype-ignored
        int8-as-uint8 bool-as-uint8 long-is-32-bits complex-as-float dtype-by-prefix skips-int64
        swaps-whole-complex swaps-floats-only
    """,
    CONTIGUOUS: """
        ignores-strides strides-as-permutation contiguous-if-last-stride-1 zero-stride-is-one
        whole-storage-if-as-many view-cached-by-shape bounds-by-count
    """,
    FLAT: """
        top-level-only depth-limit skips-lists skips-tuples joins-paths-with-dots skips-integer-keys
        integer-keys-as-strings binint-unsigned long-unsigned long-as-double binfloat-little-endian
    """,
}

# Bugs that real readers had and release 0.1.0 missed, each in a reader as narrow as its owner.
REAL_BUGS = [
    (NARROWEST, "skips-parameters", "valid/plain/parameter", "missing"),
    (NARROWEST, "skips-parameters", "valid/pair/parameter-keep-vars", "missing"),
    (NARROWEST, "skips-subclasses", "valid/carried/tensor-buffer", "missing"),
    (NARROWEST, "binint2-signed", "valid/edge/offset-32768", "refused"),
    (NARROWEST, "binint-cut-to-16-bits", "valid/edge/size-65536", "wrong"),
    (NARROWEST, "legacy-bare-storage-gives-zeros", "valid/pair/legacy-2-storage", "wrong"),
    ((FLOATS, CONTIGUOUS), "long-cut-to-64-bits", "valid/collision/64-bits", "wrong"),
    (NARROWEST, "memo-counts-each-use", "valid/shared/tuple", "refused"),
    ((FLOATS, FLAT), "whole-storage-if-as-many", "valid/pair/as-many-expanded-element", "wrong"),
    (NARROWEST, "refuses-empty-arrays", "valid/numpy/empty-matrix", "refused"),
    (NARROWEST, "refuses-complex-scalars", "valid/numpy/scalar-complex64", "refused"),
]

# The name of a trial's file lists what is planted while it is read: with.NAME.NAME.pt
ADAPTER = f"""
import sys
from pathlib import Path
sys.path[:0] = [{str(ROOT)!r}, {str(ROOT / "conformance" / "adapters")!r}]
import serving
from conformance.faulty.reading import checkpoint, faults

def rows(file):
    with faults.planted(*Path(file).name.split(".")[1:-1]):
        try:
            return checkpoint.read(Path(file).read_bytes())
        except faults.Refused as reason:
            raise serving.Refused(str(reason))

sys.exit(serving.serve(rows, [], ["file"]))
"""


@functools.cache
def answer(case, *names):
    with planted(*names):
        try:
            return read(file_of(BY_ID[case]).read_bytes())
        except Refused:
            return None
        except Exception:
            return "crash"


@functools.cache
def words(*texts):
    return frozenset(re.findall(r"\w{4,}", " ".join(texts).lower()))


def likeliest_first(fault):
    """Every case. The order only saves time."""
    wanted = words(fault, FAULTS[fault])
    ranks = {c["id"]: (-len(wanted & words(c["id"], c["catches"])), c["size"]) for c in CASES}
    yield from sorted(ranks, key=ranks.get)


def suspects(modes, fault, first):
    """The cases that the narrow reader answers like the full one, but otherwise with the fault."""
    for case in itertools.chain(first, likeliest_first(fault)):
        right = answer(case)
        if answer(case, *modes) == right != answer.__wrapped__(case, *modes, fault):
            yield case


def run(*arguments):
    return subprocess.run([sys.executable, READER, *arguments], capture_output=True, text=True)


class Faults(TestCase):
    def validate(self, *arguments):
        report = self.scratch / "report.json"
        result = ptspec("validate", "--experiments=0", "--json", report, *arguments)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return {case["id"]: case["verdict"] for case in json.loads(report.read_bytes())["cases"]}

    def judge(self, *arguments):
        reader = shlex.join([sys.executable, "-B", "-S", "-c", ADAPTER])
        return self.validate("--long-lived", "--jobs=1", "--reader", reader, *arguments)

    def verdicts(self, trials, *options):
        """The runner's verdict on each trial, which is a case and the names to plant."""
        folder = self.scratch / f"trials-{len(list(self.scratch.iterdir()))}"
        ids = {trial: ".".join([f"{trial[0]}/with", *trial[1:]]) for trial in trials}
        entries = []
        for (case, *_), name in sorted(ids.items(), key=lambda item: item[1]):
            (folder / case).mkdir(parents=True, exist_ok=True)
            for suffix in (".pt", ".json"):
                Path(f"{folder}/{name}{suffix}").symlink_to(f"{CORPUS}/{case}{suffix}")
            entries.append({**BY_ID[case], "id": name})
        manifest = {**MANIFEST, "cases": entries, "on_demand": []}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        found = self.judge("--corpus", folder, *options)
        return {trial: found[name] for trial, name in ids.items()}

    def unexposed(self, modes, witnesses):
        """The faults that turn no pass into a failure. `witnesses` has the cases to try first."""
        exempt = " ".join(OUT_OF_REACH[mode] for mode in modes).split()
        searches = {f: suspects(modes, f, witnesses[f]) for f in FAULTS if f not in exempt}
        missed = []
        while searches:
            tried = {fault: next(search, None) for fault, search in searches.items()}
            missed += [fault for fault, case in tried.items() if not case]
            tried = {fault: case for fault, case in tried.items() if case}
            trials = {(c, *modes, *more) for f, c in tried.items() for more in ([], [f])}
            found = self.verdicts(trials) if trials else {}
            for fault, case in list(tried.items()):
                if found[(case, *modes)] == "pass" != found[(case, *modes, fault)]:
                    witnesses[fault] = [case]
                    del tried[fault]
            searches = {fault: searches[fault] for fault in tried}
        return missed

    def test_the_reader_without_a_fault_passes(self):
        verdicts = self.judge()
        self.assertEqual([case for case in BY_ID if verdicts[case] != "pass"], [])

    def test_every_fault_is_exposed_in_every_narrow_reader_and_the_full_one(self):
        witnesses = {fault: [] for fault in FAULTS}
        for _, fault, case, _ in REAL_BUGS:
            witnesses[fault].append(case)
        for modes in (NARROWEST, (FLOATS,), (CONTIGUOUS,), (FLAT,), ()):
            with self.subTest(modes):
                self.assertEqual(self.unexposed(modes, witnesses), [])

    def test_real_bugs_turn_a_pass_into_a_failure(self):
        expected = {}
        for modes, fault, case, verdict in REAL_BUGS:
            expected |= {(case, *modes): "pass", (case, *modes, fault): verdict}
        self.assertEqual(self.verdicts(expected), expected)

    def test_no_declaration_excuses_a_dropped_parameter(self):
        alone, beside = (
            (case, *NARROWEST, "skips-parameters")
            for case in ("valid/tensor/parameter", "valid/plain/parameter")
        )
        found = self.verdicts([alone, beside], "--unsupported=parameter")
        self.assertEqual(found, {alone: "unsupported", beside: "missing"})

    def test_a_writer_that_takes_a_key_for_a_class_fails(self):
        case = "valid/word/key-ordered-dict"
        for options, verdict in (([], "pass"), (["--fault=class-for-its-name"], "missing")):
            writer = shlex.join([sys.executable, str(READER.with_name("writer.py")), *options])
            found = self.validate("--flat", "--writer", writer, "--only", case)
            self.assertEqual(found, {case: verdict})

    def test_the_core_tier_alone_exposes_the_common_faults(self):
        common = "ignores-strides ignores-offset prefix-is-archive memo-copies pads-short-storage"
        trials = [
            (next(c for c in suspects((), fault, []) if BY_ID[c]["tier"] == "core"), fault)
            for fault in common.split()
        ]
        self.assertNotIn("pass", self.verdicts(trials).values())


class Program(unittest.TestCase):
    def test_every_name_in_the_code_and_here_is_listed(self):
        sources = "".join(path.read_text() for path in (READER.parent / "reading").glob("*.py"))
        names = re.findall(r"fault\(['\"]([^'\"]+)", sources)
        names += " ".join(OUT_OF_REACH.values()).split()
        self.assertEqual(set(names) - {*FAULTS, *NARROW_MODES}, set())
        self.assertEqual(run("--list").stdout.split(), list(FAULTS))

    def test_faults_add_up(self):
        case = {"id": "valid/view/block"}
        offset, strides = "--fault=ignores-offset", "--fault=ignores-strides"
        right, *wrong = (
            by_path(map(json.loads, run(*options, file_of(case)).stdout.splitlines()))
            for options in ([], [offset], [strides], [offset, strides])
        )
        self.assertEqual(right, by_path(answer_of(case)["tensors"]))
        self.assertEqual(len({str(rows) for rows in (right, *wrong)}), 4)

    def test_each_narrow_mode_refuses_its_feature_alone(self):
        features = {FLOATS: "uint8", CONTIGUOUS: "strided", FLAT: "sequences"}
        for mode, feature in itertools.product(features, features.values()):
            result = run("--narrow", mode, CORPUS / f"valid/plain/{feature}.pt")
            self.assertEqual(result.returncode, features[mode] == feature, (mode, feature))

    def test_exit_codes_tell_a_refusal_from_a_crash(self):
        cycle = CORPUS / "valid/memo/list-cycle.pt"
        self.assertEqual(run(CORPUS / "invalid/file/empty.pt").returncode, 1)
        self.assertEqual(run("--fault", "misspelt", cycle).returncode, 2)
        self.assertEqual(run("--fault", "follows-cycles", cycle).returncode, 3)


if __name__ == "__main__":
    unittest.main()
