"""What a benchmark suite hands back, and how it is printed."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = SOURCE / "build"


@dataclass(frozen=True)
class Comparison:
    """Our figure beside a peer's from the same run."""

    work: str
    ours: float
    peer_name: str
    peer: float
    unit: str
    ratio: float
    target: float | None = None
    at_most: bool = False  # the target is a ceiling on the ratio, not a floor

    def verdict(self) -> str:
        if self.target is None:
            return ""
        met = self.ratio <= self.target if self.at_most else self.ratio >= self.target
        return f"{'≤' if self.at_most else '≥'} {self.target:g}×: {'met' if met else 'missed'}"


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def figure(value: float) -> str:
    """With two significant digits."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:#.2g}"


def comparison_table(title: str, comparisons: list[Comparison]) -> Table:
    rows = [
        [
            c.work,
            f"{figure(c.ours)} {c.unit}",
            c.peer_name,
            f"{figure(c.peer)} {c.unit}",
            f"{figure(c.ratio)}×",
            c.verdict(),
        ]
        for c in comparisons
    ]
    return Table(title, ["Work", "ration", "Peer", "Peer's", "Ratio", "Target"], rows)


# For each figure since the last note: its highest round less its lowest, over its median.
spreads: dict[str, float] = {}


def in_turn(runs: Mapping[str, Callable[[], float]], rounds: int) -> list[dict[str, float]]:
    """Runs the contestants in turn, so that a noisy moment is not charged to one of them."""
    samples = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    for name in runs:
        values = [sample[name] for sample in samples]
        spreads[name] = (max(values) - min(values)) / (statistics.median(values) or 1)
    return samples


def medians(runs: Mapping[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    samples = in_turn(runs, rounds)
    return {name: statistics.median(sample[name] for sample in samples) for name in runs}


def median_round(runs: Mapping[str, Callable[[], float]], rounds: int) -> tuple[float, float]:
    """Of two contestants, the round with the median ratio. On a machine that changes speed, their
    own medians could come from a fast moment and a slow one."""
    first, second = runs
    pairs = [(sample[first], sample[second]) for sample in in_turn(runs, rounds)]
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[rounds // 2]


def spread_note() -> str:
    """Tells how far the rounds lay apart, and starts afresh."""
    if not spreads:
        return ""
    widest = max(spreads, key=lambda name: spreads[name])
    note = (f"Spread between rounds, as a share of the median: "
            f"{statistics.median(spreads.values()):.0%} for the typical figure, "
            f"{spreads[widest]:.0%} for the widest ({widest}).\n")
    spreads.clear()
    return note
