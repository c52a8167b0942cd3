"""Runs ./dev with a PATH on which the compiler, CMake and Node.js are missing or too old."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

DEV = Path(__file__).resolve().parents[3] / "dev"


class ToolchainTest(unittest.TestCase):
    def run_dev(self, command, versions):
        """`versions` maps each program on PATH to its output. apt-get reports that it was called."""
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("bash", "dirname", "grep", "head", "nproc", "sort"):
            (directory / name).symlink_to(shutil.which(name))
        for name, output in {**versions, "apt-get": "apt-get was called"}.items():
            (directory / name).write_text(f"#!/bin/sh\necho '{output}'\n")
            (directory / name).chmod(0o755)
        result = subprocess.run([DEV, command], env={"PATH": str(directory), "HOME": str(directory)},
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertNotIn("apt-get", result.stdout)
        return result.stdout

    def test_names_every_old_tool_and_its_source(self):
        output = self.run_dev("test", {"c++": "12.2.0", "cmake": "cmake version 3.25.1", "node": "v18.19.0"})
        for expected in ("GCC 16 or later, but c++ is version 12.2.0", "CXX=g++-16",
                         "CMake 4.4 or later, but cmake is version 3.25.1", "cmake.org",
                         "Node.js 26 or later, but node is version 18.19.0", "nodejs.org"):
            self.assertIn(expected, output)

    def test_names_only_the_missing_tool(self):
        output = self.run_dev("demo", {"cmake": "cmake version 4.10.0"})
        self.assertIn("GCC 16 or later, but c++ was not found", output)
        self.assertNotIn("CMake", output)
        self.assertNotIn("Node.js", output)
