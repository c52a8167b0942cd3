"""Measures trestle's rows on this tree and on a baseline build. Run it through `./dev bench --baseline COMMIT`."""

import argparse
import fnmatch
import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import Row, Stage, use_fake_aws_credentials
from harness.report import figure
from run import HEADLINE, WIDE

#: The rows of --short: at least one for each hot path.
SHORT_ROWS = """
    encode decode_page request_cpu cold_start sharded_query embedded_get embedded_put embedded_query
    queue_bulk_push queue_drain queue_push_8 queue_take_8 queue_wake embedded_drain
    file_put_64 file_increment_key file_modify file_transaction file_get_many file_put_many file_scan
    mariadb_get mariadb_query mariadb_put mariadb_modify mariadb_transaction serve_get
    embedded_queue_push_1 embedded_queue_take_1 embedded_queue_notify embedded_queue_wake
    queue_push_1 queue_take_1 dynamodb_queue_take_1
""".split()
MIN_SAMPLE_COUNT = 3
#: A row is reported as slower when its ratio is below this, and every pair of samples agrees.
REGRESSION_THRESHOLD = 0.95


@dataclass(frozen=True)
class Comparison:
    """Samples with the same index were taken consecutively."""

    row: str
    unit: str
    baseline: list[float]
    current: list[float]

    def get_ratios(self) -> list[float]:
        """One for each pair of samples; above 1 when this tree is better."""
        return [current / baseline if self.unit.endswith("/s") else baseline / current
                for baseline, current in zip(self.baseline, self.current, strict=True)]

    def is_regression(self) -> bool:
        ratios = self.get_ratios()
        return statistics.median(ratios) < REGRESSION_THRESHOLD and max(ratios) < 1

    def format_table_row(self) -> str:
        ratios = self.get_ratios()
        medians = [f"{figure(statistics.median(samples))} {self.unit}" for samples in (self.baseline, self.current)]
        ratio = f"{statistics.median(ratios):.2f}" + (", **slower**" if self.is_regression() else "")
        return f"| `{self.row}` | {' | '.join(medians)} | {ratio} | {min(ratios):.2f} to {max(ratios):.2f} |"


def compare_row(row: Row, stages: Sequence[Stage], sample_count: int) -> Comparison:
    """Discards one warm-up sample of each build, and alternates which build runs first."""
    samplers = [row.prepare(stage)[0] for stage in stages]
    samples: tuple[list[float], list[float]] = [], []
    for iteration in range(1 + sample_count):
        for index in (0, 1) if iteration % 2 == 0 else (1, 0):
            samples[index].append(samplers[index]())
    return Comparison(row.name, row.unit, samples[0][1:], samples[1][1:])


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench --baseline COMMIT",
                                     description="Measures this tree against a build of COMMIT, without peers.")
    parser.add_argument("baseline_root", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", action="append", default=[], metavar="PATTERN",
                        help="run the rows that match this name or glob; may be repeated")
    parser.add_argument("--short", action="store_true", help="run one row or more for each hot path")
    parser.add_argument("--samples", type=int, metavar="COUNT", help="take COUNT samples of each row on each build")
    parser.add_argument("--list", action="store_true", help="print the selected rows' names and exit")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every sample as JSON")
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if options.samples is not None and options.samples < 1:
        parser.error(f"--samples must be at least 1, but is {options.samples}")
    patterns = options.only + (SHORT_ROWS if options.short else []) or ["*"]
    for pattern in patterns:
        if not fnmatch.filter((row.name for row in HEADLINE + WIDE), pattern):
            parser.error(f"no row matches {pattern!r}")
    rows = [row for row in HEADLINE + WIDE if any(fnmatch.fnmatch(row.name, pattern) for pattern in patterns)]
    if options.list:
        print(*(row.name for row in rows), sep="\n")
        return

    use_fake_aws_credentials()
    print("| Row | Baseline | This tree | Ratio | Range |\n|---|---|---|---|---|", flush=True)
    comparisons = []
    # Each build has its own servers and files, so neither sees the other's data.
    with Stage(options.baseline_root, with_peers=False) as baseline, Stage(with_peers=False) as current:
        for row in rows:
            sample_count = options.samples or max(MIN_SAMPLE_COUNT, 0 if options.short else row.samples)
            comparisons.append(compare_row(row, (baseline, current), sample_count))
            print(comparisons[-1].format_table_row(), flush=True)
            if options.json:
                options.json.write_text(json.dumps([asdict(comparison) for comparison in comparisons]) + "\n")
    regressions = [comparison.row for comparison in comparisons if comparison.is_regression()]
    print(f"\nA ratio above 1 means that this tree is better. Slower rows: {', '.join(regressions) or 'none'}.")


if __name__ == "__main__":
    main()
