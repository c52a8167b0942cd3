"""What the benchmark rows are made of.

A contender is a long-lived process. It reads the name of a piece of work on each line of its input,
does that work once, and prints one number on a line.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trestle"
# micromamba installs it.
HAS_MYSQL = shutil.which("micromamba") is not None

Sampler = Callable[[], float]
Command = Sequence[str | Path]
T = TypeVar("T")


def use_fake_aws_credentials() -> None:
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test",
                      AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)


class Contender:
    def __init__(self, command: Command, environment: dict[str, str] | None = None) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, env={**os.environ, **(environment or {})})

    def ask(self, work: str) -> float:
        assert self.process.stdin and self.process.stdout
        print(work, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise RuntimeError(f"{self.process.args[0]} ended during {work}")
        return float(answer)

    def sampler(self, work: str) -> Sampler:
        return lambda: self.ask(work)

    def close(self) -> None:
        try:
            self.process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            self.process.kill()


class Stage(contextlib.ExitStack):
    """Owns the servers, processes and files of one run, and starts each when it is first needed."""

    def __init__(self, source_root: Path = ROOT, with_peers: bool = True) -> None:
        super().__init__()
        #: The checkout whose release build is measured.
        self.source_root = source_root
        self.programs = source_root / "build/release/bin"
        self.with_peers = with_peers
        self.made: dict[Any, Any] = {}
        # Beside the build rather than in /tmp, which may be in memory.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build")))

    def once(self, make: Callable[..., T], *arguments: Any) -> T:
        """The result of `make(stage, *arguments)`, which is called only the first time."""
        if (make, arguments) not in self.made:
            self.made[make, arguments] = make(self, *arguments)
        return self.made[make, arguments]

    def contender(self, command: Command, environment: dict[str, str] | None = None) -> Contender:
        return self.enter_context(contextlib.closing(Contender(command, environment)))

    def shell(self, script: str) -> str:
        """Runs bash with the functions of scripts/, and returns what it prints."""
        setup = ("set -euo pipefail; source scripts/servers.sh; "
                 f"servers_dir={shlex.quote(str(self.folder / 'servers'))}; ")
        return subprocess.run(["bash", "-c", setup + script], cwd=ROOT, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    def server(self, name: str, script: str | None = None) -> dict[str, str]:
        """The variables of a server from scripts/servers/, or of one that `script` starts alike."""
        return self.once(Stage._start_server, name, script)

    def _start_server(self, name: str, script: str | None) -> dict[str, str]:
        folder = self.folder / "servers" / name
        folder.mkdir(parents=True)
        self.callback(self.shell, f"stop_server {shlex.quote(str(folder))}")
        printed = self.shell(f"bash {script or f'scripts/servers/{name}.sh'} {shlex.quote(str(folder))}")
        return dict(word.split("=", 1) for word in shlex.split(printed) if "=" in word)


@dataclass(frozen=True)
class Row:
    name: str
    #: A unit that ends in "/s" is a rate; for any other, less is better.
    unit: str
    work: str
    #: Gets both contenders ready, and returns trestle's sampler and the peer's, if there is one.
    prepare: Callable[[Stage], tuple[Sampler, Sampler | None]]
    peer_name: str = ""
    target: float | None = None
    samples: int = 5
