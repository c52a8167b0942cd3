"""Measures trestle beside its peers. Run it through `./dev bench`."""

import argparse
import json
import statistics
import sys
from pathlib import Path

from harness import Row, Stage, use_fake_aws_credentials
from harness.report import Result, chart, table
from queues import rows as queue_rows
from records import rows as record_rows

HEADLINE = record_rows.HEADLINE + queue_rows.HEADLINE
WIDE = record_rows.WIDE + queue_rows.WIDE


def measure(row: Row, stage: Stage) -> Result:
    """Warms both up, then takes their samples in turns, and keeps the medians."""
    samplers = [sampler for sampler in row.prepare(stage) if sampler]
    rounds = [[sampler() for sampler in samplers] for _ in range(1 + row.samples)]
    return Result(row, *(statistics.median(samples) for samples in zip(*rounds[1:])))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Measures trestle beside its peers.")
    parser.add_argument("--only", action="append", metavar="ROW", choices=[row.name for row in HEADLINE + WIDE],
                        help="run this row; may be repeated")
    parser.add_argument("--wide", action="store_true", help="run the rows that have no target instead")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results as a JSON array")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    options = parser.parse_args()

    use_fake_aws_credentials()

    rows = WIDE if options.wide else HEADLINE
    if options.only:
        rows = [row for row in HEADLINE + WIDE if row.name in options.only]
    results = []
    with Stage() as stage:
        for row in rows:
            results.append(measure(row, stage))
            print(results[-1].line(), file=sys.stderr)
    print(table(results))
    if options.json:
        options.json.write_text(json.dumps([result.as_json() for result in results], indent=1) + "\n")
    if options.chart:
        options.chart.write_text(chart(results))


if __name__ == "__main__":
    main()
