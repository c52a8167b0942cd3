"""Runs scripts/check_layers.py on a small source tree."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[3] / "scripts/check_layers.py"
LAYERS = {"core": "", "json": "core", "ports": "core", "runtime": "ports", "sql": "runtime",
          "backends/sqlite": "sql", "backends/mysql": "sql backends/sqlite"}


class CheckLayersTest(unittest.TestCase):
    def run_checker(self, path, text):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {f"src/{layer}/api.hpp": "" for layer in LAYERS}
        files |= {"include/trestle/api.hpp": "", "cli/output.hpp": "", path: text + "\n",
                  "layers.txt": "".join(f"{layer} {used}\n" for layer, used in LAYERS.items())}
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content)
        return subprocess.run([sys.executable, SCRIPT, root / "layers.txt", root], capture_output=True, text=True)

    def test_accepts_allowed_includes(self):
        for path, text in [
            ("src/sql/a.cpp", '#include "core/api.hpp"'),
            ("src/core/a.cpp", "#include <trestle/api.hpp>"),
            ("src/backends/sqlite/a.cpp", "#include <sqlite3.h>"),
            ("src/backends/open.cpp", '#include "backends/mysql/api.hpp"'),
            ("include/trestle/a.hpp", "#include <string_view>"),
            ("cli/queue/a.cpp", '#include "json/api.hpp"\n#include "output.hpp"'),
            ("cli/adopt/a.cpp", '#include "backends/mysql/api.hpp"'),
        ]:
            with self.subTest(path=path, text=text):
                result = self.run_checker(path, text)
                self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def test_reports_violations(self):
        for path, text in [
            ("src/core/a.cpp", '#include "json/api.hpp"'),
            ("src/ports/a.hpp", '#include "../json/api.hpp"'),
            ("src/core/a.cpp", '#include "../../cli/output.hpp"'),
            ("src/backends/mysql/a.cpp", '#include "backends/sqlite/api.hpp"'),
            ("src/backends/mysql/a.cpp", "#include <sqlite3.h>"),
            ("src/sql/a.cpp", "bool is_SQLite;"),
            ("src/unlisted/a.cpp", ""),
            ("include/trestle/a.hpp", "#include <fmt/format.h>"),
            ("include/trestle/a.hpp", '#include "core/api.hpp"'),
            ("cli/queue/a.cpp", '#include "sql/api.hpp"'),
            ("cli/adopt/a.cpp", '#include "backends/sqlite/api.hpp"'),
        ]:
            with self.subTest(path=path, text=text):
                result = self.run_checker(path, text)
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stdout, f"^{path}:1: ")
