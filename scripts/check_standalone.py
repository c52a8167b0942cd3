"""Checks that each file compiles as its own translation unit, without generating code.

usage: check_standalone.py BUILD_DIRECTORY FILE...

BUILD_DIRECTORY must be configured with TRESTLE_UNITY_BUILD=OFF. A header is skipped when one of the
.cpp FILEs includes it first, since that compiles it with no preceding include.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: tests/unit/aws_sdk compiles it, with the SDK's include directory.
AWS_SDK_ADAPTER = ROOT / "include/trestle/aws_sdk.hpp"


def read_compile_commands(build_directory: Path) -> dict[Path, list[str]]:
    """Maps each source file to its compiler and options, without the trailing `-o OBJECT -c SOURCE`."""
    entries = json.loads((build_directory / "compile_commands.json").read_text())
    return {Path(entry["file"]).resolve(): shlex.split(entry["command"])[:-4] for entry in entries}


def find_first_includes(sources: list[Path]) -> set[Path]:
    matches = (re.search(r'^#include [<"](.+)[>"]', source.read_text(), re.MULTILINE) for source in sources)
    return {ROOT / directory / match[1] for match in matches if match for directory in ("include", "src", "cli")}


def compile_file(file: Path, commands: dict[Path, list[str]]) -> bool:
    """A header gets the options of the source file that shares the most directories with it."""
    directory = ROOT / "src/core" if file.is_relative_to(ROOT / "include") else file
    nearest_source = max(commands, key=lambda source: len(os.path.commonpath([source, directory])))
    # As the main file, a header would get a warning for its `#pragma once`.
    result = subprocess.run([*commands[nearest_source], "-Wno-subobject-linkage", "-fsyntax-only", "-x", "c++", "-"],
                            input=f'#include "{file}"\n', capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"{file.relative_to(ROOT)} does not compile alone:\n{result.stderr[:3000]}", flush=True)
    return result.returncode == 0


def main(build_directory: Path, files: list[Path]) -> int:
    commands = read_compile_commands(build_directory)
    skipped = find_first_includes([file for file in files if file.suffix == ".cpp"]) | {AWS_SDK_ADAPTER}
    with ThreadPoolExecutor(os.cpu_count()) as executor:
        results = list(executor.map(lambda file: compile_file(file, commands), sorted(set(files) - skipped)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), [Path(name).resolve() for name in sys.argv[2:]]))
