"""A corpus of one's own, from checkpoints and seeds. None of it needs torch."""

import fcntl
import hashlib
import json
import os
import shutil
import signal
import subprocess
import time
import unittest

from conformance.corpus.coverage_test import validator
from conformance.golden.testing import FAULTY, SHIPPED, TestCase, snapshot
from conformance.support.testing import PTSPEC, ptspec

VIEW, LEGACY = SHIPPED / "valid/view/transposed.pt", SHIPPED / "valid/legacy/state-dict.pt"
TRUNCATED = SHIPPED / "invalid/file/cut-in-a-storage.pt"


def assert_fits_the_schemas(folder):
    manifest = validator(folder / "manifest.schema.json")
    manifest.validate(json.loads((folder / "manifest.json").read_bytes()))
    case = validator(folder / "case.schema.json", **{"$defs": manifest.schema["$defs"]})
    for path in folder.glob("*/*/*.json"):
        case.validate(json.loads(path.read_bytes()))


class Add(TestCase):
    def copy(self, source, name):
        (self.scratch / name).parent.mkdir(exist_ok=True)
        return shutil.copy(source, self.scratch / name)

    def test_a_file_gets_the_answers_that_torch_gave_for_it(self):
        files = [VIEW, LEGACY, SHIPPED / "valid/big-endian/mixed.pt"]
        self.corpus("add", *files, "--note", "bug 42")
        for file in files:
            ours = self.cases()[f"valid/own/{file.stem}"]
            torchs = json.loads(file.with_suffix(".json").read_bytes())
            for key in ("tensors", "features", "tier", "sha256", "weights_only", "canonical"):
                self.assertEqual(ours[key], torchs[key], f"{file}: {key}")
            self.assertIn("bug 42", ours["catches"])
            self.assertIn("answers are those of ptspec", ours["provenance"])

    def test_it_is_an_ordinary_corpus(self):
        self.corpus("add", VIEW)
        self.corpus("add", LEGACY)
        self.corpus("add", TRUNCATED, "--invalid")
        self.corpus("random", "--count", 1, "--seed", 1, "--feature", "legacy")
        assert_fits_the_schemas(self.folder)
        self.assert_sound()
        listed = self.succeed("corpus", "list", "--corpus", self.folder, "--feature", "strided")
        self.assertEqual(listed.split()[:2], ["valid/own/transposed", "core"])
        self.assertIn("float32", self.succeed("explain", "--corpus", self.folder, "transposed"))
        writer = f"'{PTSPEC}' write {{}} -o {{out}}"
        self.succeed("validate", "--corpus", self.folder, "--writer", writer, "--level", "bytes")
        self.succeed("corpus", "export", self.scratch / "copy", "--corpus", self.folder)
        self.assertEqual(snapshot(self.scratch / "copy"), snapshot(self.folder))

    def test_any_name_gives_an_id(self):
        names = ["Epoch=3 (final).v2.ckpt", "模型.pt", "重み.pt", "..pt", "-x.pt", "n" * 240]
        names.append(os.fsdecode(b"caf\xe9\n.pt"))
        self.corpus("add", *(self.copy(VIEW, name) for name in names))
        self.assertEqual(len(self.cases()), len(names))
        self.assertIn("valid/own/epoch-3-final-v2", self.cases())
        for name in self.cases():
            self.assertRegex(name, r"^valid/own/[a-z0-9][a-z0-9._-]*$")
        self.assert_sound()

    def test_keys_that_json_libraries_cannot_hold(self):
        tensor = {"tensor": "int8", "shape": [1], "values": [1]}
        keys = [2**70 + 1, 2**70, {"int": str(10**400)}, {"str": {"hex": "eda080"}}]
        description = {"version": 1, "value": {"dict": [[key, tensor] for key in keys]}}
        (self.scratch / "keys.json").write_text(json.dumps(description))
        self.succeed("write", self.scratch / "keys.json", "-o", self.scratch / "keys.pt")
        self.corpus("add", self.scratch / "keys.pt")
        rows = self.cases()["valid/own/keys"]["tensors"]
        self.assertEqual(
            [row["path"] for row in rows],
            [[{"int": str(2**70 + 1)}], [2**70], [{"int": str(10**400)}], ["\ufffd"]],
        )
        self.assert_sound()
        self.corpus("regenerate")

    def test_what_explore_finds_is_added_with_its_python(self):
        reader = f"{FAULTY} --fault ignores-offset"
        found = self.scratch / "found"
        self.assertEqual(ptspec("explore", "--reader", reader, "--out", found).returncode, 1)
        self.corpus("add", *found.iterdir(), "--note", "bug 7")
        (case,) = self.cases().values()
        self.assertIn("torch.save", case["expression"])
        self.assertEqual(
            ptspec("validate", "--corpus", self.folder, "--reader", reader).returncode, 1
        )
        self.changes_nothing(2, "already has", "add", found)

    def test_a_damaged_file_is_added_only_as_invalid(self):
        self.changes_nothing(1, "cut-in-a-storage.pt", "add", VIEW, TRUNCATED)
        self.changes_nothing(1, "is a valid checkpoint", "add", VIEW, "--invalid")
        self.corpus("add", TRUNCATED, "--invalid")
        self.assertEqual(self.cases()["invalid/own/cut-in-a-storage"]["rules"], ["file.complete"])
        self.assert_sound()
        self.corpus("regenerate")

    def test_a_file_that_torch_cannot_load_may_be_refused(self):
        self.corpus("add", SHIPPED / "either/legacy/untyped-storage.pt")
        self.assertFalse(self.cases()["either/own/untyped-storage"]["torch_loads"])
        self.assert_sound()

    def test_a_clash_of_names_adds_nothing(self):
        self.corpus("add", VIEW)
        other = self.copy(LEGACY, "other/Transposed.pth")
        self.changes_nothing(2, "already has the case valid/own/transposed", "add", LEGACY, other)
        self.changes_nothing(2, "would both be called", "add", VIEW, other, "--topic", "new")
        self.corpus("add", other, "--replace")
        self.assertIn("legacy", self.cases()["valid/own/transposed"]["features"])
        self.assert_sound()

    def test_files_that_are_not_the_corpuss_stay(self):
        self.copy(VIEW, "golden/mine.pt")
        self.changes_nothing(2, "is not a corpus", "add", VIEW)
        shutil.rmtree(self.folder)
        self.corpus("add", VIEW)
        self.copy(VIEW, "golden/valid/own/state-dict.pt")
        self.changes_nothing(2, "is in the way", "add", LEGACY)

    def test_a_failed_write_is_undone(self):
        self.corpus("add", VIEW)
        (self.folder / "invalid").write_text("no folder")
        self.changes_nothing(2, "left as it was", "add", TRUNCATED, "--invalid")

    def test_one_change_at_a_time(self):
        self.corpus("add", VIEW)
        descriptor = os.open(self.folder, os.O_RDONLY)
        self.addCleanup(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        self.changes_nothing(2, "another ptspec", "add", LEGACY)

    def test_an_interrupt_adds_nothing(self):
        self.corpus("add", VIEW)
        python, started = self.scratch / "python", self.scratch / "started"
        python.write_text(f"#!/bin/sh\ntouch '{started}'\nexec sleep 600\n")
        python.chmod(0o755)
        before = snapshot(self.scratch)
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen(
                [PTSPEC, "corpus", "add", self.folder, LEGACY, "--python", python],
                stderr=subprocess.PIPE,
                env={**os.environ, "TMPDIR": str(self.scratch)},
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                while not started.exists() and process.poll() is None:
                    time.sleep(0.01)
                started.unlink()
                process.send_signal(number)
                self.assertIn(b"left as it was", process.communicate()[1])
            self.assertEqual(process.returncode, -number)
            self.assertEqual(snapshot(self.scratch), before)

    def test_wrong_usage(self):
        self.changes_nothing(2, "give either", "add")
        self.changes_nothing(2, "needs --name", "add", "--expr", "1")
        self.changes_nothing(2, "needs a single file", "add", VIEW, LEGACY, "--name", "x")
        self.changes_nothing(2, "--topic", "add", VIEW, "--topic", "../x")
        self.changes_nothing(2, "absent.pt", "add", self.scratch / "absent.pt")
        self.changes_nothing(2, "is empty", "add", VIEW, "--python", "")
        self.changes_nothing(2, "is not a Python", "add", VIEW, "--python", "true")

    def test_remove(self):
        self.corpus("add", VIEW, LEGACY)
        self.changes_nothing(2, "no case", "remove", "valid/own/transposed", "valid/own")
        self.corpus("remove", "valid/own/transposed")
        self.assertEqual(list(self.cases()), ["valid/own/state-dict"])
        self.assert_sound()


class Marks(TestCase):
    def test_an_export_says_what_a_reader_is_excused_from(self):
        baseline = self.scratch / "known.txt"
        baseline.write_text("version 1\nvalid/view/tail wrong\nvalid/view/transposed # Any way.\n")
        chosen = "view/tail", "view/transposed", "legacy/state-dict", "plain/carrier"
        options = "--unsupported", "strided,tier:extended", "--baseline", baseline
        self.corpus("export", *options, *(f"--only={name}" for name in chosen))
        keys = "unsupported", "known_failure", "newer_than_baseline"
        cases = json.loads((self.folder / "manifest.json").read_bytes())["cases"]
        self.assertEqual(
            {case["id"]: {key: case[key] for key in keys if key in case} for case in cases},
            {
                "valid/view/tail": {"known_failure": "wrong"},
                "valid/view/transposed": {"known_failure": "any", "unsupported": ["strided"]},
                "valid/legacy/state-dict": {"unsupported": ["legacy"]},
                "valid/plain/carrier": {"newer_than_baseline": True},
            },
        )
        assert_fits_the_schemas(self.folder)
        self.assert_sound()

    def test_a_wrong_option_leaves_no_export(self):
        self.changes_nothing(2, "is not a feature", "export", "--unsupported", "stride")
        self.changes_nothing(2, "absent.txt", "export", "--baseline", self.scratch / "absent.txt")


class Random(TestCase):
    def features(self, *options):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.corpus("random", "--count", 6, "--seed", 1, *options)
        return [set(case["features"]) | {case["tier"]} for case in self.cases().values()]

    def test_the_same_options_give_the_same_files_on_every_machine(self):
        self.corpus("random", "--count", 20, "--seed", 7)
        self.assert_sound()
        digest = hashlib.sha256("".join(c["sha256"] for c in self.cases().values()).encode())
        self.assertEqual(digest.hexdigest()[:16], "ba1fa7c739931469")
        self.succeed("corpus", "random", self.scratch / "again", "--count", 20, "--seed", 7)
        self.assertEqual(snapshot(self.scratch / "again"), snapshot(self.folder))
        self.changes_nothing(2, "already has", "random", "--count", 21, "--seed", 7)
        self.corpus("random", "--count", 2, "--seed", 7, "--feature", "legacy")
        self.assertEqual(len({case["sha256"] for case in self.cases().values()}), 22)

    def test_each_case_has_the_features_asked_for(self):
        for wanted in (
            {"strided", "bfloat16", "parameter"},
            {"legacy", "protocol-4"},
            {"conj", "sets"},
            {"sparse", "uint16"},
            {"qint8"},
            {"skip-data"},
        ):
            for found in self.features(*(f"--feature={name}" for name in wanted)):
                self.assertLessEqual(wanted, found)

    def test_no_case_has_what_is_ruled_out(self):
        options = ["--without", "tier:extended", "--without", "tier:exotic,strided"]
        for found in self.features(*options):
            self.assertEqual(found & {"core", "strided"}, {"core"})

    def test_a_profile_decides_the_release_and_the_options(self):
        for found in self.features("--profile", "2.8,protocol=4,alignment=128"):
            self.assertEqual(
                found & {"protocol-4", "alignment", "no-crc"}, {"protocol-4", "alignment"}
            )
        self.assertTrue(all("legacy" in found for found in self.features("--profile", "1.0")))
        self.features("--profile", "1.6")
        for name in self.cases():
            self.assertNotIn(b"byteorder", (self.folder / f"{name}.pt").read_bytes())

    def test_options_that_cannot_be_met(self):
        for message, options in {
            "any of": "--feature deflate",
            "is not a feature": "--without stride",
            "is not a tier": "--without tier:basic",
            "rules out sets": "--feature sets --without tier:extended",
            "one container": "--feature zip --profile legacy",
            "meets all": "--without tier:core --without legacy",
            "none of": "--feature rank-zero --feature tier:exotic --without tier:exotic",
        }.items():
            self.changes_nothing(2, message, "random", "--count", 1, "--seed", 1, *options.split())


class Regenerate(TestCase):
    def test_it_reports_a_change_and_writes_only_when_asked(self):
        self.corpus("add", VIEW, "--note", "bug 42")
        self.corpus("random", "--count", 3, "--seed", 1, "--without", "tier:exotic")
        self.changes_nothing(0, "4 unchanged", "regenerate")
        before = snapshot(self.folder)
        name = list(self.cases())[-1]
        (self.folder / f"{name}.pt").unlink()
        (self.folder / "valid/own/transposed.json").write_text("{}")
        self.changes_nothing(1, f"{name}: its files do not match", "regenerate")
        self.assertIn("2 cases updated", self.corpus("regenerate", "--update"))
        self.assertEqual(snapshot(self.folder), before)

    def test_a_checkpoint_that_is_gone_is_not_dropped(self):
        self.corpus("add", VIEW, LEGACY)
        (self.folder / "valid/own/transposed.pt").write_bytes(b"")
        self.changes_nothing(1, "valid/own/transposed", "regenerate", "--update")
        (self.folder / "valid/own/transposed.pt").unlink()
        self.changes_nothing(1, "its file is gone", "regenerate", "--update")

    def test_shipped_cases_are_left_to_generate(self):
        self.corpus("export", "--only", "valid/view/t*")
        self.changes_nothing(2, "corpus generate", "regenerate")
        self.corpus("add", LEGACY)
        self.changes_nothing(0, "1 unchanged", "regenerate", "--update")
        self.changes_nothing(2, "valid/own/state-dict", "generate")


if __name__ == "__main__":
    unittest.main()
