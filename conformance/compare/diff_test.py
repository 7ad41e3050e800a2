"""What `ptspec diff` says of tensors, against torch's own arithmetic."""

import copy
import re
import unittest
import zipfile

import numpy as np
import torch
from torch import nn

from conformance.support import forge
from conformance.support.testing import TestCase, ptspec


class Diff(TestCase):
    def diff(self, a, b, **options):
        torch.save(a, self.scratch / "a.pt")
        torch.save(b, self.scratch / "b.pt", **options)
        return ptspec("diff", self.scratch / "a.pt", self.scratch / "b.pt")

    def listed(self, a, b):
        result = self.diff(a, b)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        return [line.strip() for line in result.stdout.partition("  tensors  ")[2].splitlines()]

    def test_every_tensor_that_differs_is_listed(self):
        w, nan = torch.arange(6.0).reshape(2, 3), float("nan")
        a = {"step": 1, "same": w, "w": w, "half": w / 5, "cast": w, "shape": w, "old": w}
        b = {"step": 2, "new": w, "same": w.t().contiguous().t(), "half": (w / 5).half()}
        b.update(w=w + torch.tensor([[0, 1, nan], [0, -8, 0]]), cast=w.long(), shape=w.t())
        self.assertEqual(
            self.listed(a, b),
            [
                "4 of 5 differ, 1 only in the first file, 1 only in the second file",
                "['w']: element [0, 1]: 1 against 2; 3 of 6 differ; "
                "largest difference 8 at [1, 1]; 1 NaN on one side only",
                "['half']: dtype float32 against float16; element [0, 1]: 0.2 against 0.19995117; "
                "4 of 6 differ; largest difference 0.000195324 at [1, 1]",
                "['cast']: dtype float32 against int64; the elements are equal",
                "['shape']: shape [2, 3] against [3, 2]",
                "['old']: only in the first",
                "['new']: only in the second",
            ],
        )

    def test_tensors_inside_modules_and_sparse_ones_are_listed(self):
        a = nn.Sequential(nn.Linear(1, 1), nn.Linear(1, 1))
        a.mask = torch.eye(2).to_sparse()
        b = copy.deepcopy(a)
        b[1].bias.data += 2
        b.mask = a.mask * 4
        counts, bias, mask = self.listed(a, b)
        self.assertEqual(counts, "2 of 5 differ")
        self.assertRegex(bias, r"^\['1'\]\['bias'\]: .*largest difference 2 at")
        self.assertRegex(mask, r"^\['mask'\].*: 1 against 4; 2 of 2 differ; largest difference 3 ")

    def test_the_largest_difference_is_torchs_for_every_dtype(self):
        torch.manual_seed(1)
        a, b, largest = [], [], []
        for dtype in sorted(
            {v for v in vars(torch).values() if isinstance(v, torch.dtype)}, key=str
        ):
            if not re.search(r"\.(b?float(8|\d\d)|u?int(8|\d\d)|complex(64|128))", str(dtype)):
                continue
            for _ in range(30):
                x, y = (
                    torch.randint(256, [dtype.itemsize], dtype=torch.uint8).view(dtype)
                    for _ in "xy"
                )
                wide = torch.complex128 if dtype.is_complex else torch.float64
                if (distance := (x.to(wide) - y.to(wide)).abs().item()) > 0:
                    a.append(x)
                    b.append(y)
                    largest.append(distance)
        self.assertGreater(len(largest), 500)
        for line, x, distance in zip(self.listed(a, b)[1:], a, largest, strict=True):
            found = float(re.search(r"largest difference (\S+)", line)[1])
            self.assertTrue(np.isclose(found, distance, rtol=1e-5, atol=0), (x, line, distance))

    def test_a_late_element_of_a_large_view_is_found(self):
        a = torch.zeros(700, 900)
        b = a.t().contiguous().t()
        b[698, 5] = -3
        self.assertIn("element [698, 5]: 0 against -3; 1 of 630000 differ", self.listed(a, b)[1])

    def test_numpy_arrays_are_compared_by_value(self):
        array = np.arange(6, dtype="<i4").reshape(2, 3)
        others = [np.asfortranarray(array), array.astype(">i4"), array.copy()]
        for protocol in (2, 5):
            result = self.diff([array] * 3, others, pickle_protocol=protocol)
            self.assertEqual(result.returncode, 0, result.stdout)
        self.assertEqual(
            self.listed([array], [np.asfortranarray(array * (array != 4))])[1],
            "[0]: element [1, 1]: 4 against 0; 1 of 6 differ; largest difference 4 at [1, 1]",
        )
        self.assertIn("0.5 against 0.25", self.diff(np.float64(0.5), np.float64(0.25)).stdout)
        for a, b in ((np.float64(1), np.array(1.0)), (array, array.view(np.recarray))):
            self.assertEqual(self.diff(a, b).returncode, 1)
        self.assertEqual(self.diff(*(np.ma.array([1], mask=[m]) for m in (0, 1))).returncode, 1)

    def test_numpy_1_and_2_save_the_same_values(self):
        new, old = self.scratch / "new.pt", self.scratch / "old.pt"
        torch.save([np.ones(2), np.float32(1), np.array(["a"])], new)
        with zipfile.ZipFile(new) as archive:
            members = [
                (n, archive.read(n).replace(b"._core.", b".core.")) for n in archive.namelist()
            ]
        old.write_bytes(forge.zipped(members))
        self.assertIn("the same values", self.succeed("diff", old, new))


if __name__ == "__main__":
    unittest.main()
