"""Each form of answer that a reader may give, and the verdict that it gets."""

import json
import shlex
import struct
import subprocess
import unittest

from conformance.runner.tests.harness import CORPUS, FEW, RunnerTest, only
from conformance.support import testing

TRANSPOSED = "valid/view/transposed"
TWELVE = struct.pack("<12f", *range(1, 13)).hex()
BY_NAME = "for row in rows: row['name'] = '.'.join(map(str, row.pop('path')))"


def view(offset, stride):
    return f"""
        row = rows[0]
        del row['sha256'], row['hex']
        row.update(storage_hex='{TWELVE}', offset={offset}, stride={stride})
    """


class Rows(RunnerTest):
    def test_our_own_reader_passes_the_whole_corpus(self):
        report = self.validate("--objects")
        self.assertTrue(report["ok"], self.printed)
        self.assertGreater(report["counts"]["pass"], 500)

    def test_forms_that_pass(self):
        cases = only(TRANSPOSED, "valid/structure/nested-mixed", "valid/structure/bare-tensor")
        for change in (
            "for row in rows: del row['hex']",
            "for row in rows: del row['sha256']",
            "for row in rows: row['sha256'] = row['sha256'].upper()",
            BY_NAME,
            "for row in rows: row['path'] = row['path'] or None",
            "rows.reverse()",
            "rows += rows",
            "rows.append({'path': ['other'], 'dtype': 'of no kind'})",
            "rows.append({'path': [0.5, None]})",
            "sys.stdout.reconfigure(encoding='utf-8-sig', newline='\\r\\n'); print()",
        ):
            with self.subTest(change):
                self.assertEqual(self.verdicts(*cases, *self.mock(change)), ["pass"] * 3)

    def test_a_storage_with_its_view(self):
        for offset, stride, verdict in (
            (0, [1, 4], "pass"),
            (0, [3, 1], "wrong"),
            (1, [1, 4], "wrong"),
            (2**63 - 1, [2**63 - 1, 2**62], "wrong"),
            (0, [1], "crash"),
            (-1, [1, 4], "crash"),
        ):
            with self.subTest(offset=offset, stride=stride):
                case = self.one(TRANSPOSED, *self.mock(view(offset, stride)))
                self.assertEqual(case["verdict"], verdict)

    def test_forms_that_fail(self):
        for change, verdict, words in (
            ("rows.clear()", "missing", "no row for ['w']"),
            ("rows[0]['path'] = ['v']", "missing", "under the path ['v']"),
            ("rows[0]['dtype'] = 'int32'", "wrong", "should be float32"),
            ("rows[0]['shape'] = [12]", "wrong", "should be [4, 3], and is [12]"),
            ("del rows[0]['sha256']; rows[0]['hex'] += '00'", "wrong", "48 bytes"),
            ("rows.append({**rows[0], 'shape': [3, 4]})", "wrong", "and is [3, 4]"),
            ("del rows[0]['hex']; rows[0]['sha256'] = '0' * 64", "wrong", "[1, 5, 9, 2"),
            ("rows[0]['sha256'] = '0' * 64", "crash", "not the digest"),
            ("del rows[0]['shape']", "crash", 'needs "shape"'),
            ("refuse('no luck')", "refused", "no luck"),
        ):
            with self.subTest(change):
                self.assertEqual(self.one(TRANSPOSED, *self.mock(change))["verdict"], verdict)
                self.assertIn(words, self.printed)

    def test_paths_with_one_dotted_name_each_need_a_row(self):
        case = "valid/structure/integer-and-string-key"
        self.assertEqual(self.one(case, *self.mock(BY_NAME))["verdict"], "pass")
        self.assertEqual(
            self.one(case, *self.mock(BY_NAME + "\ndel rows[0]"))["verdict"], "missing"
        )

    def test_an_integer_key_is_not_its_digits(self):
        change = "for row in rows: row['path'] = list(map(str, row['path']))"
        case = self.one("valid/structure/integer-keys", *self.mock(change))
        self.assertEqual(case["verdict"], "missing")
        self.assertIn("each integer as a JSON number", self.printed)

    def test_invalid_and_either_cases(self):
        cases = only("either/zip/wrong-crc", "invalid/file/empty")
        self.assertEqual(self.verdicts(*cases, *self.mock()), ["pass", "accepted"])
        self.assertEqual(self.verdicts(*cases, *self.mock("refuse('')")), ["pass", "pass"])
        self.assertEqual(self.verdicts(*cases, *self.mock("sys.exit(3)")), ["crash", "crash"])
        misreads = self.mock("for row in rows: row['shape'] += [1]")
        self.assertEqual(self.verdicts(*cases, *misreads)[0], "wrong")

    def test_the_path_replaces_a_placeholder(self):
        command = self.mock()[1]
        reader = f"sh -c {shlex.quote(command + ' ' + chr(34) + '$1' + chr(34))} 'a b' {{}} more"
        self.assertEqual(self.one(TRANSPOSED, "--reader", reader)["verdict"], "pass")

    def test_a_failure_tells_all_and_its_command_reruns_it(self):
        case = self.one(TRANSPOSED, "--unsupported=legacy", *self.mock(view(0, [3, 1])))
        for words in (
            "this is what ignoring strides gives",
            "reshape(3, 4).t()",
            "tensor.strides",
            "element [0, 1] should be 5, and is 2",
            case["rerun"],
        ):
            self.assertIn(words, self.printed)
        again = subprocess.run(case["rerun"], shell=True, capture_output=True, text=True)
        self.assertEqual(again.returncode, 1)
        self.assertIn("1 case: 0 pass, 1 wrong", again.stdout)

    def test_misspelt_dtypes_get_one_message(self):
        change = "for row in rows: row['dtype'] = row['dtype'].upper()"
        report = self.validate("--only=valid/dtype/int*", *self.mock(change))
        (advice,) = report["advice"]
        self.assertIn("""print 'INT16' as "int16"; print 'INT32' as "int32\"""", advice)
        self.assertEqual(self.printed.count("wrong: "), 1)


class Declarations(RunnerTest):
    def test_a_declaration_excuses_only_a_refusal(self):
        for change, expected in (
            ("refuse('no')", ["refused", "refused", "unsupported"]),
            ("rows[0]['shape'] = []", ["wrong"] * 3),
            ("rows.clear()", ["missing"] * 3),
            ("sys.exit(2)", ["crash"] * 3),
            ("pass", ["pass"] * 3),
        ):
            with self.subTest(change):
                options = ["--unsupported", "legacy, strided", *self.mock(change)]
                self.assertEqual(self.verdicts(*only(*FEW), *options), expected)

    def test_a_declared_skip_excuses_only_the_absence_of_such_a_tensor(self):
        for change, verdict in (
            ("rows = [row for row in rows if row['dtype'] != 'uint8']", "unsupported"),
            ("rows.clear()", "missing"),
            ("for row in rows: row['shape'] += [1] * (row['dtype'] == 'uint8')", "wrong"),
            ("refuse('no')", "refused"),
        ):
            with self.subTest(change):
                case = self.one("valid/plain/uint8", "--skips=uint8", *self.mock(change))
                self.assertEqual(case["verdict"], verdict)
                self.assertEqual("1 by a declared skip" in self.printed, verdict == "unsupported")

    def test_naming_by_the_last_key(self):
        by_last_key = "for row in rows: row['name'] = row.pop('path')[-1]"
        nested, twice = "valid/structure/nested", "valid/structure/same-name-twice"
        self.assertEqual(self.one(nested, *self.mock(by_last_key))["verdict"], "missing")
        self.assertIn("pass --last-key", self.printed)
        self.assertEqual(self.one(twice, "--last-key", *self.mock(by_last_key))["verdict"], "pass")
        overwrites = self.mock(by_last_key + "\nrows = {row['name']: row for row in rows}.values()")
        self.assertEqual(self.one(twice, "--last-key", *overwrites)["verdict"], "missing")

    def test_rows_inside_objects_are_due_only_when_declared(self):
        module = "either/gpu/torchvision-module"
        self.assertEqual(self.one(module, "--reader=true")["verdict"], "pass")
        self.assertEqual(self.one(module, "--objects", "--reader=true")["verdict"], "missing")
        options = ["--objects", "--reader", f"{testing.PTSPEC} tensors --objects"]
        self.assertEqual(self.one(module, *options)["verdict"], "pass")

    def test_a_tier_stands_for_its_features(self):
        cases = only("valid/legacy/offset", "valid/protocol/4")
        options = ["--unsupported=tier:exotic", *self.mock("refuse('no')")]
        self.assertEqual(self.verdicts(*cases, *options), ["refused", "unsupported"])

    def test_an_unknown_feature_lists_the_known_ones(self):
        self.assertIn("strided", self.usage_error("validate", "--unsupported=stride", *self.mock()))

    def test_widened_floats(self):
        widens = """
            import struct
            row = rows[0]
            halves = [half for half, in struct.iter_unpack('2s', bytes.fromhex(row['hex']))]
            wide = [b'\\0\\0' + half if row['dtype'] == 'bfloat16'
                    else struct.pack('<f', *struct.unpack('<e', half)) for half in halves]
            del row['sha256']
            row.update(dtype='float32', hex=b''.join(wide[::STEP]).hex())
        """
        cases = only("valid/dtype/*float16*")
        right = self.mock(widens.replace("STEP", "1"))
        self.assertEqual(self.verdicts(*cases, *right, "--widened-floats"), ["pass"] * 4)
        self.assertEqual(self.verdicts(*cases, *right), ["wrong"] * 4)
        self.assertIn("pass --widened-floats", self.printed)
        backwards = self.mock(widens.replace("STEP", "-1"))
        self.assertEqual(self.verdicts(*cases, *backwards, "--widened-floats"), ["wrong"] * 4)

    def test_a_reader_is_told_each_root_key(self):
        one_level = """
            key = [sys.argv[2]] if sys.argv[2] else []
            rows = [{**row, 'path': row['path'][-1:]} for row in rows if row['path'][:-1] == key]
        """
        cases = only("valid/structure/beside-state-dict", TRANSPOSED)
        self.assertEqual(self.verdicts(*cases, "--root-key", *self.mock(one_level)), ["pass"] * 2)

    def test_nothing_is_missing_under_a_root_key_that_cannot_be_told(self):
        file = self.scratch / "keys.pt"
        described = json.loads(self.succeed("dump", "--data", CORPUS / f"{TRANSPOSED}.pt"))
        inner = described["value"]
        rows = json.loads((CORPUS / f"{TRANSPOSED}.json").read_bytes())["tensors"]
        for key, otherwise in (
            ("", "pass"),
            ("a\0b", "pass"),
            ("\ud800", "pass"),
            ("a", "missing"),
        ):
            with self.subTest(key):
                text = {"str": {"hex": key.encode(errors="surrogatepass").hex()}}
                described["value"] = {"dict": [[text, inner]]}
                file.with_suffix(".json").write_text(json.dumps(described))
                self.succeed("write", file.with_suffix(".json"), "-o", file)
                self.assertEqual(self.verdicts(file, "--root-key", "--reader=true"), [otherwise])
                self.assertEqual(self.verdicts(file, "--reader=true"), ["missing"])
                wrong = {**rows[0], "path": ["w"] if key == "a" else [key, "w"], "shape": [12]}
                reader = self.script(f"print({json.dumps(wrong)!r})")
                self.assertEqual(self.verdicts(file, "--root-key", "--reader", reader), ["wrong"])

    def test_options_of_the_other_role_are_refused(self):
        self.assertIn("--flat needs --writer", self.usage_error("validate", "--flat", *self.mock()))
        self.assertIn("not both", self.usage_error("validate", "--writer=x", *self.mock()))
        self.assertIn("--tree needs", self.usage_error("validate", "--tree", "--writer=x"))


class OptionalLevels(RunnerTest):
    def test_the_tree(self):
        def tree(node):
            return self.mock(f"rows.append({{'tree': {node}}})")

        right = "{'dict': [['w', {'other': 'Tensor'}]]}"
        self.assertEqual(self.one(TRANSPOSED, "--tree", *tree(right))["verdict"], "pass")
        self.assertEqual(self.one(TRANSPOSED, "--tree", *self.mock())["verdict"], "missing")
        for node in ("None", "[1]", "{'dict': []}", "{'dict': [3]}", right.replace("'w'", "'v'")):
            with self.subTest(node):
                self.assertEqual(self.one(TRANSPOSED, *tree(node))["verdict"], "wrong")

    def test_integers_of_any_size_and_lone_surrogates(self):
        file = self.scratch / "edges.pt"
        huge = 7**500
        value = [2**64, {"int": str(-huge)}, {"str": {"hex": "eda080"}}]
        (self.scratch / "edges.json").write_text(json.dumps({"version": 1, "value": value}))
        self.succeed("write", self.scratch / "edges.json", "-o", file)
        for last, verdict in ((-huge, "pass"), (1 - huge, "wrong")):
            line = json.dumps({"tree": [2**64, last, "\ud800"]})
            reader = self.script(f"print({line!r})")
            self.assertEqual(self.verdicts("--reader", reader, "--tree", file), [verdict])

    def test_parts(self):
        coo = "valid/special/coo"
        self.assertEqual(self.one(coo, *self.mock())["verdict"], "pass")
        self.assertEqual(self.one(coo, "--parts", *self.mock())["verdict"], "missing")
        self.assertIn("(indices)", self.printed)


if __name__ == "__main__":
    unittest.main()
