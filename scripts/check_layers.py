"""Checks the #include lines of include/, src/ and cli/ against the architecture.

usage: check_layers.py LAYERS_FILE [ROOT]

LAYERS_FILE is layers.txt in a build directory that has every backend. Each line has a directory of
src/, and then the directories that it uses.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE_DIRECTIVE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
STANDARD_HEADER = re.compile(r"[a-z_]+")
DATABASE_NAME = re.compile(r"sqlite|mysql|mariadb|innodb|postgres|dynamodb", re.IGNORECASE)
#: Each client library's headers, and the only directory that may include them.
DRIVER_HEADERS = {
    "sqlite3": "backends/sqlite",
    "mysql": "backends/mysql",
    "mariadb": "backends/mysql",
    "errmsg": "backends/mysql",
    "curl/": "backends/dynamodb",
}
#: The layers that each directory of the command may include. The first matching prefix applies.
COMMAND_LAYERS = {
    "cli/adopt/": {"core", "json", "ports", "sql", "backends/mysql"},
    "cli/": {"core", "json"},
}
#: Selects a backend by URL scheme, and so may include every layer.
BACKEND_FACTORY_SOURCE = "src/backends/open.cpp"
AWS_SDK_ADAPTER = "include/trestle/aws_sdk.hpp"


class LayerChecker:
    """All paths are relative to `root`."""

    def __init__(self, layers_file: Path, root: Path) -> None:
        self.root = root
        self.uses = {words[0]: words[1:] for words in map(str.split, layers_file.read_text().splitlines()) if words}

    def get_layer(self, path: str) -> str | None:
        return next((layer for layer in self.uses if path.startswith(f"src/{layer}/")), None)

    def get_reachable_layers(self, layer: str) -> set[str]:
        return {layer}.union(*map(self.get_reachable_layers, self.uses[layer]))

    def get_allowed_layers(self, path: str) -> set[str]:
        if path == BACKEND_FACTORY_SOURCE:
            return set(self.uses)
        if layer := self.get_layer(path):
            # A backend may not use another, whatever layers.txt says.
            return {used for used in self.get_reachable_layers(layer)
                    if used == layer or not used.startswith("backends/")}
        return next((layers for prefix, layers in COMMAND_LAYERS.items() if path.startswith(prefix)), set())

    def resolve_header(self, path: str, header: str) -> str | None:
        """Returns the project file that `header` names when `path` includes it, or None for an external header."""
        directories = (posixpath.dirname(path), "include", *(["cli"] if path.startswith("cli/") else []), "src", "")
        candidates = (posixpath.normpath(posixpath.join(directory, header)) for directory in directories)
        return next((candidate for candidate in candidates if (self.root / candidate).is_file()), None)

    def is_external_header_allowed(self, path: str, header: str) -> bool:
        if path.startswith("include/"):
            return bool(STANDARD_HEADER.fullmatch(header)) or (path == AWS_SDK_ADAPTER and header.startswith("aws/"))
        return all(layer in self.get_allowed_layers(path)
                   for prefix, layer in DRIVER_HEADERS.items() if header.startswith(prefix))

    def is_include_allowed(self, path: str, header: str) -> bool:
        target = self.resolve_header(path, header)
        if target is None:
            return self.is_external_header_allowed(path, header)
        return (target.startswith("include/")
                or (path.startswith("cli/") and target.startswith("cli/"))
                or self.get_layer(target) in self.get_allowed_layers(path))

    def find_violations(self, path: str) -> Iterator[str]:
        if path.startswith("src/") and not self.get_allowed_layers(path):
            yield f"{path}:1: the file is in no layer of src/CMakeLists.txt"
            return
        for line_number, line in enumerate((self.root / path).read_text().splitlines(), start=1):
            if (directive := INCLUDE_DIRECTIVE.match(line)) and not self.is_include_allowed(path, directive[1]):
                allowed = ", ".join(["include/", *sorted(self.get_allowed_layers(path))])
                yield f"{path}:{line_number}: may not include {directive[1]}; allowed: {allowed}"
            elif path.startswith("src/sql/") and (name := DATABASE_NAME.search(line)):
                yield f"{path}:{line_number}: src/sql may not name the database {name[0]}"


def main(layers_file: Path, root: Path = ROOT) -> int:
    checker = LayerChecker(layers_file, root)
    paths = sorted(file.relative_to(root).as_posix()
                   for directory in ("include", "src", "cli") for file in (root / directory).rglob("*.[ch]pp"))
    violations = [violation for path in paths for violation in checker.find_violations(path)]
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*map(Path, sys.argv[1:])))
