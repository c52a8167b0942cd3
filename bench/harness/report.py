"""Results as a Markdown table, as JSON and as a chart."""

import math
from dataclasses import dataclass

from . import Row


def figure(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


@dataclass(frozen=True)
class Result:
    row: Row
    trestle: float
    peer: float | None = None

    @property
    def ratio(self) -> float | None:
        """Above 1 when trestle is better."""
        if self.peer is None:
            return None
        return self.trestle / self.peer if self.row.unit.endswith("/s") else self.peer / self.trestle

    @property
    def missed(self) -> bool:
        return self.row.target is not None and (self.ratio or 0) < self.row.target

    def cells(self) -> list[str]:
        row = self.row
        cells = [f"`{row.name}`", row.work, f"{figure(self.trestle)} {row.unit}"]
        if self.peer is None or self.ratio is None:
            return [*cells, "", "", ""]
        target = "" if row.target is None else f"{row.target:g}" + (", **missed**" if self.missed else "")
        return [*cells, f"{row.peer_name}, {figure(self.peer)} {row.unit}", figure(self.ratio), target]

    def line(self) -> str:
        return "  ".join(cell for at, cell in enumerate(self.cells()) if at != 1)

    def as_json(self) -> dict[str, str | float | None]:
        return {"row": self.row.name, "unit": self.row.unit, "trestle": self.trestle, "peer": self.peer,
                "peer_name": self.row.peer_name, "ratio": self.ratio}


def table(results: list[Result]) -> str:
    width = 6 if any(result.peer is not None for result in results) else 3
    lines = [["Row", "Work", "trestle", "Peer", "Ratio", "Target"], ["---"] * 6]
    return "\n".join("| " + " | ".join(line[:width]) + " |" for line in lines + [r.cells() for r in results])


def chart(results: list[Result]) -> str:
    """A bar for each ratio, on a logarithmic scale, with a tick at its target."""
    bars = [(result, result.ratio) for result in results if result.ratio]
    height = 24 * len(bars) + 64

    def x(ratio: float) -> float:
        return 230 + 160 * math.log10(min(max(ratio, 0.5), 1000))

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" font-family="sans-serif" '
             'font-size="13"><rect width="100%" height="100%" fill="white"/>',
             '<text x="230" y="18">Times better than the peer; the tick is the target</text>']
    for mark in (1, 10, 100):
        parts.append(f'<path d="M{x(mark):.0f} 28V{height - 28}" stroke="#ccc"/>'
                     f'<text x="{x(mark):.0f}" y="{height - 12}" text-anchor="middle">{mark}×</text>')
    for at, (result, ratio) in enumerate(bars):
        y = 34 + 24 * at
        left, right = sorted((x(1), x(ratio)))
        parts.append(f'<text x="175" y="{y + 13}" text-anchor="end">{result.row.name}</text>'
                     f'<rect x="{left:.0f}" y="{y}" width="{right - left:.0f}" height="17" '
                     f'fill="{"#d9822b" if result.missed else "#2b7bba"}"/>'
                     f'<text x="{max(right, x(result.row.target or 1)) + 6:.0f}" y="{y + 13}">{figure(ratio)}×</text>')
        if result.row.target:
            parts.append(f'<path d="M{x(result.row.target):.0f} {y - 2}v21" stroke="black" stroke-width="2"/>')
    return "\n".join([*parts, "</svg>\n"])
