"""Builds libtrestle.so, the command and the examples, and checks what the library exports.

To save CI a second build, this one also uses the current releases of fmt and simdjson.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from test_package import BUILD, COMPILER, SETTINGS, SOURCE, cache_of, run

FMT_VERSION = "12.2.0"
SIMDJSON_VERSION = "4.6.11"
SHARED_BUILD = BUILD / "shared"
LIBRARY = SHARED_BUILD / "src/libtrestle.so"


def install_current_libraries():
    """Returns the prefix that has fmt and simdjson, or "" when micromamba is missing outside CI."""
    script = ('source scripts/packages.sh; check_micromamba "the current fmt and simdjson" || exit 0; '
              f"install_conda_packages fmt={FMT_VERSION} simdjson={SIMDJSON_VERSION}")
    return run("bash", "-euc", script, cwd=SOURCE).strip()


def read_public_identifiers():
    text = "".join(header.read_text() for header in (SOURCE / "include").rglob("*.hpp"))
    return set(re.findall(r"\w+", re.sub(r"//.*", "", text)))


def read_exported_names():
    """Returns each exported symbol's qualified name, without parameters or template arguments."""
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", LIBRARY)
    while (stripped := re.sub(r"<[^<>\n]*>", "", symbols)) != symbols:
        symbols = stripped
    return {re.split(r"[(\[]|(?<=operator)\b", symbol)[0].split()[-1] for symbol in symbols.splitlines()}


class SharedLibraryTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = install_current_libraries()
        options = {"BUILD_SHARED_LIBS": "ON", "TRESTLE_WARNINGS_AS_ERRORS": "ON", "CMAKE_BUILD_TYPE": "Debug",
                   "CMAKE_CXX_FLAGS_DEBUG": "", "CMAKE_PREFIX_PATH": cls.prefix, "CMAKE_CXX_COMPILER": COMPILER,
                   "CMAKE_CXX_COMPILER_LAUNCHER": SETTINGS.get("CMAKE_CXX_COMPILER_LAUNCHER", "")}
        run("cmake", "--fresh", "-G", "Ninja", "-S", SOURCE, "-B", SHARED_BUILD,
            *(f"-D{name}={value}" for name, value in options.items()))
        run("cmake", "--build", SHARED_BUILD, "--parallel", os.cpu_count())

    def setUp(self):
        self.url = f"sqlite:{self.enterContext(tempfile.TemporaryDirectory())}/test.db"

    def test_uses_the_current_fmt_and_simdjson(self):
        if not self.prefix:
            self.skipTest("micromamba is not installed")
        cache = cache_of(SHARED_BUILD)
        for variable in ("fmt_DIR", "simdjson_DIR"):
            self.assertTrue(Path(cache[variable]).is_relative_to(self.prefix), cache[variable])

    def test_quick_start_runs(self):
        program = SHARED_BUILD / "bin/quick_start"
        self.assertIn("libtrestle.so", run("ldd", program))
        self.assertEqual(run(program, self.url), "receipt for ada@example.com: 15 credits left\n")

    def test_program_catches_an_exception_from_the_library(self):
        result = subprocess.run([SHARED_BUILD / "bin/quick_start", "unknown://"], capture_output=True, text=True)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("unknown", result.stderr)

    def test_command_runs(self):
        command = [SHARED_BUILD / "bin/trestle", "queue"]
        run(*command, "push", "mail", "--url", self.url, input="hello\n")
        self.assertEqual(run(*command, "take", "mail", "--url", self.url), "hello\n")

    def test_exports_only_what_the_public_headers_declare(self):
        identifiers = read_public_identifiers() | {"operator"}
        names = read_exported_names()
        self.assertLessEqual({"trestle::open", "trestle::error"}, names)
        private_names = [name for name in sorted(names)
                         if not name.startswith("trestle::") or not set(re.findall(r"\w+", name)) <= identifiers]
        self.assertFalse(private_names, "add forward-declared internal classes to cmake/opaque_types.hpp")


if __name__ == "__main__":
    unittest.main()
