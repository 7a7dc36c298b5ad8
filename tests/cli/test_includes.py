"""scripts/check-includes, on trees that break each of its rules."""

import subprocess
from pathlib import Path

from driver import CommandTest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-includes"


class Includes(CommandTest):
    def faults(self, includes):
        for name, header in includes.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(f"#include {header}\n")
        run = subprocess.run(
            [SCRIPT, *includes], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(run.returncode, 1 if run.stderr else 0)
        return run.stderr

    def test_includes_may_run_downwards(self):
        tree = {
            "app/a/a.cpp": '"comm/b/b.hpp"',
            "comm/b/b.hpp": '"kernels/core/c.hpp"',
            "comm/b/b.cpp": "<mpi.h>",
        }
        self.assertEqual(self.faults(tree), "")

    def test_folders_may_not_include_each_other(self):
        tree = {"app/io/a.cpp": '"app/setup/b.hpp"', "app/setup/b.cpp": '"app/io/a.hpp"'}
        self.assertIn("include each other", self.faults(tree))

    def test_includes_may_not_leave_their_layer(self):
        for name, header in (
            ("kernels/a/a.cpp", '"comm/b/b.hpp"'),
            ("comm/b/b.cpp", '"kernels/model/c.hpp"'),
            ("app/step/a.cpp", "<mpi.h>"),
            ("app/tune/a.cpp", "<cxxopts.hpp>"),
        ):
            self.assertIn(f"{name} may not include", self.faults({name: header}))
