"""validate on a user's own files, and on several corpora at once."""

import json
import shutil
import subprocess
import unittest
import zipfile

from conformance.runner.tests.harness import CORPUS, FEW, RunnerTest, faulty, only

TRANSPOSED = CORPUS / "valid/view/transposed.pt"
# Prints a ZIP file's storage 0 as the tensor 'w', piece by piece and with no regard to strides.
STREAMS_HEX = """
    import sys, zipfile
    archive = zipfile.ZipFile(sys.argv[1])
    data = archive.open(next(name for name in archive.namelist() if name.endswith('data/0')))
    print('{"path": ["w"], "dtype": "uint8", "shape": [6000, 6000], "hex": "', end='')
    while piece := data.read(2**20):
        print(piece.hex(), end='')
    print('"}')
"""


class OwnFiles(RunnerTest):
    def write(self, name, value, **members):
        description = self.scratch / "description.json"
        description.write_text(json.dumps({"version": 1, "value": value, **members}))
        self.succeed("write", description, "-o", self.scratch / name)
        return self.scratch / name

    def test_every_wrong_tensor_is_named_with_its_first_wrong_element(self):
        storage = {"size": 4, "hex": "01020304"}
        view = {"tensor": "uint8", "shape": [2, 2], "storage": "0", "offset": 0}
        tensors = [[f"t{i}", {**view, "stride": [1, 2] if i % 2 else [2, 1]}] for i in range(20)]
        file = self.write("model.pt", {"dict": tensors}, storages={"0": storage})
        (case,) = self.validate(*faulty("ignores-strides"), file)["cases"]
        self.assertEqual(case["mistake"], "ignores-strides")
        self.assertEqual(
            [each["name"] for each in case["tensors"]], [f"t{i}" for i in range(1, 20, 2)]
        )
        self.assertIn("['t19']: element [0, 1] should be 3, and is 2", self.printed)

    def test_each_bug_that_one_file_shows_is_named(self):
        view = {"tensor": "uint8", "shape": [2, 2], "storage": "0", "offset": 0, "stride": [2, 1]}
        tensors = [["a", {**view, "stride": [1, 2]}], ["b", {**view, "offset": 1}], [7, view]]
        storages = {"0": {"size": 5, "hex": "0102030405"}}
        file = self.write("model.pt", {"dict": tensors}, storages=storages)
        reader = faulty("ignores-strides", "ignores-offset", "skips-integer-keys")
        (case,) = self.validate(*reader, file)["cases"]
        self.assertEqual(["symptom" in each for each in case["tensors"]], [False, True, True])
        steps = self.printed.split("What to do")[1]
        for words in ("ignoring strides", "ignoring the storage offset", "leaves out"):
            self.assertIn(words, steps)

    def test_a_module_that_is_left_out_is_not_blamed_on_an_opcode(self):
        file = shutil.copy(CORPUS / "either/gpu/torchvision-module.pt", self.scratch)
        (cause,) = self.validate("--objects", *faulty(), file)["causes"]
        self.assertRegex(cause["cause"], "with a tensor inside an object$")

    def test_a_tensor_inside_60000_lists(self):
        file = self.scratch / "deep.pt"
        with zipfile.ZipFile(TRANSPOSED) as source, zipfile.ZipFile(file, "w") as deep:
            for name in source.namelist():
                data = source.read(name)
                if name.endswith("data.pkl"):
                    data = data[:2] + b"]" * 60_000 + data[2:-1] + b"a" * 60_000 + b"."
                deep.writestr(name, data)
        self.assertEqual(self.verdicts(file), ["pass"])
        self.assertEqual(self.verdicts("--reader=true", file), ["missing"])
        self.succeed("shrink", file, "-o", self.scratch / "small.pt")
        self.assertLess((self.scratch / "small.pt").stat().st_size, 2048)
        self.assertIn("1 tensor", self.succeed("corpus", "add", self.scratch / "corpus", file))

    def test_a_tensor_whose_hex_is_over_the_limit_on_output(self):
        file = self.write(
            "large.pt",
            {
                "dict": [
                    [
                        "w",
                        {
                            "tensor": "uint8",
                            "shape": [6000, 6000],
                            "storage": "0",
                            "offset": 0,
                            "stride": [6000, 1],
                        },
                    ]
                ]
            },
            storages={"0": {"size": 36_000_000, "hex": "01020304" * 9_000_000}},
        )
        self.assertEqual(self.verdicts("--reader", self.script(STREAMS_HEX), file), ["pass"])
        late = STREAMS_HEX.replace(
            "piece.hex()", "piece.hex().replace('04', '09' if len(piece) < 2**20 else '04')"
        )
        (case,) = self.validate("--reader", self.script(late), file)["cases"]
        self.assertEqual(case["detail"], "['w']: element [5941, 5587] should be 4, and is 9")

    def test_a_folder_with_awkward_names_under_a_baseline(self):
        folder, baseline = self.scratch / "models", self.scratch / "known.txt"
        (folder / "deep").mkdir(parents=True)
        for name in ("my model #1.bin", "deep/::error::\n\udcff.pth"):
            shutil.copy(TRANSPOSED, folder / name)
        (folder / "config.json").write_text("{}")
        (folder / "truncated.pt").write_bytes(TRANSPOSED.read_bytes()[:100])
        options = [*faulty("ignores-strides"), folder, "--baseline", baseline]
        report = self.validate(*options, "--update-baseline")
        self.assertEqual([case["verdict"] for case in report["cases"]], ["wrong", "wrong", "pass"])
        self.assertEqual(len(report["causes"]), 1)
        self.assertIn("truncated.pt passes because the reader is right to refuse", self.printed)
        self.assertTrue(self.validate(*options)["ok"])
        again = subprocess.run(report["cases"][0]["rerun"], shell=True, capture_output=True)
        self.assertIn(b"1 case: 0 pass, 1 wrong", again.stdout)

    def test_what_cannot_be_judged_is_a_usage_error(self):
        copy = shutil.copy(TRANSPOSED, self.scratch)
        (self.scratch / "empty").mkdir()
        for arguments, words in (
            ([self.scratch / "absent.pt"], "no file or folder"),
            ([self.scratch / "empty"], "holds no checkpoint"),
            (["--writer=true", copy], "for a --reader"),
            (["--json", copy, copy], "would overwrite"),
        ):
            self.assertIn(words, self.usage_error("validate", *arguments))

    def test_the_shipped_corpus_and_ones_own_share_a_baseline(self):
        own, baseline = self.scratch / "own", self.scratch / "known.txt"
        self.succeed("corpus", "add", own, TRANSPOSED)
        options = [*faulty("ignores-strides"), "--corpus", own, "--shipped", "--baseline", baseline]
        options += only(*FEW, "valid/own")
        baseline.write_text("valid/view/transposed wrong\n")
        self.assertFalse(self.validate(*options)["ok"])
        baseline.write_text("valid/view/transposed wrong\nvalid/own/transposed wrong\n")
        report = self.validate(*options)
        self.assertEqual((report["ok"], len(report["cases"])), (True, 4))


if __name__ == "__main__":
    unittest.main()
