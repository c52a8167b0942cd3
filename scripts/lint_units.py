"""Prints the translation units that hold the given files, largest first.

usage: lint_units.py BUILD_FOLDER FILE...

A .cpp file that no unit holds is an error, so that none escapes clang-tidy.
"""

import json
import re
import sys
from pathlib import Path


def sources_in(unit: Path) -> set[Path]:
    included = re.findall(r'^#include "(.*\.cpp)"', unit.read_text(), re.MULTILINE)
    # A unity file names each source relative to the project's root.
    return {(Path(__file__).resolve().parents[1] / source).resolve() for source in included or [unit]}


def main(build: Path, files: list[Path]) -> None:
    commands = json.loads((build / "compile_commands.json").read_text())
    units = {Path(entry["file"]): sources_in(Path(entry["file"])) for entry in commands}
    wanted = {file.resolve() for file in files if file.suffix == ".cpp"}
    if missing := wanted.difference(*units.values()):
        sys.exit("not part of the test build: " + " ".join(map(str, sorted(missing))))
    chosen = [unit for unit, sources in units.items() if sources & wanted]
    chosen.sort(key=lambda unit: -sum(source.stat().st_size for source in units[unit]))
    print(*chosen, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
