"""The ten properties of the Timescales benchmark (D. Ulus, RV 2019), and seeded traces for them.

A trace is a chain of episodes. An episode is a list of rows, and a row names the signals that are true in it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from random import Random


@dataclass(frozen=True)
class Dice:
    """Draws the parts of an episode, within a property's time bounds."""

    random: Random
    lower: int
    upper: int

    def noise(self) -> list[str]:
        """A stretch in which p is free."""
        return self.random.choices(["p", ""], k=self.upper)

    def pause(self, least: int, *, too_long: bool) -> list[str]:
        """The empty rows between two events that lie from `least` to the upper bound apart, or further."""
        return [""] * (self.upper if too_long else self.random.randint(least, self.upper) - 1)


def steady(length: int, kept: str, broken: bool) -> list[str]:
    """Rows that all equal `kept`, save the last of a broken episode."""
    return [kept] * (length - 1) + [("" if kept else "p") if broken else kept]


def after_q(kept: str, dice: Dice, broken: bool) -> list[str]:
    return ["q" + kept, *steady(dice.upper, kept, broken), *dice.noise()]


def before_r(kept: str, dice: Dice, broken: bool) -> list[str]:
    return [*dice.noise(), *steady(dice.upper, kept, broken), "r" + kept]


def between(kept: str, dice: Dice, broken: bool) -> list[str]:
    length = dice.random.randint(dice.lower, dice.upper) - 1
    return ["q" + kept, *steady(length, kept, broken), "r" + kept, *dice.noise()]


def recurrence(dice: Dice, broken: bool) -> list[str]:
    return ["p", *dice.pause(1, too_long=broken), *([""] if broken else [])]


def response(dice: Dice, broken: bool) -> list[str]:
    return ["p", *dice.pause(dice.lower, too_long=broken), "s"]


def scoped(inner: Callable[[Dice, bool], list[str]], dice: Dice, broken: bool) -> list[str]:
    """Up to seven inner episodes from q to r."""
    earlier = [row for _ in range(dice.random.randrange(7)) for row in inner(dice, False)]
    return ["q", *earlier, *inner(dice, broken), "r"]


@dataclass(frozen=True)
class Family:
    """A property that must hold at every row. In its `body`, A and B stand for the bounds."""

    name: str
    body: str
    episode: Callable[[Dice, bool], list[str]]

    def for_shakedown(self, bound: int) -> str:
        body = self.body.replace("A", f"{lower_of(bound)}s").replace("B", f"{bound}s")
        return f"always ({body.replace('[0,', '[0s,')})"

    def for_reelay(self, bound: int) -> str:
        body = self.body.replace("A", str(lower_of(bound))).replace("B", str(bound))
        body = re.sub(r"\b[pqrs]\b", r"{\g<0>}", body.replace("inf", "").replace(",", ":"))
        return f"historically({body})"

    def write_trace(self, path: Path, bound: int, rows: int, *, seed: int, violated: bool) -> None:
        """Writes at least `rows` rows that keep the property, then a last episode that may break it."""
        dice = Dice(Random(seed), lower_of(bound), bound)
        trace: list[str] = []
        while len(trace) < rows:
            trace += self.episode(dice, False)
        trace += self.episode(dice, violated)
        signals = sorted(set(re.findall(r"\b[pqrs]\b", self.body)))
        cells = cache(lambda row: ",".join(str(signal in row) for signal in signals))
        with path.open("w") as file:
            file.write(",".join(["time", *signals]) + "\n")
            file.writelines(f"{time},{cells(row)}\n" for time, row in enumerate(trace))


def lower_of(bound: int) -> int:
    return bound * 3 // 10


CLOSES = "(r and (not q) and (once q))"
RESPONDS = "((s -> (once[A,B] p)) and (not ((not s) since[B,inf] p)))"

FAMILIES = [
    Family("AbsentAQ", "(once[0,B] q) -> ((not p) since q)", partial(after_q, "")),
    Family("AbsentBR", "r -> (historically[0,B] (not p))", partial(before_r, "")),
    Family("AbsentBQR", f"{CLOSES} -> ((not p) since[A,B] q)", partial(between, "")),
    Family("AlwaysAQ", "(once[0,B] q) -> (p since q)", partial(after_q, "p")),
    Family("AlwaysBR", "r -> (historically[0,B] p)", partial(before_r, "p")),
    Family("AlwaysBQR", f"{CLOSES} -> (p since[A,B] q)", partial(between, "p")),
    Family("RecurGLB", "once[0,B] p", recurrence),
    Family("RecurBQR", f"{CLOSES} -> ((once[0,B] (p or q)) since q)", partial(scoped, recurrence)),
    Family("RespondGLB", RESPONDS, response),
    Family("RespondBQR", f"{CLOSES} -> ({RESPONDS} since q)", partial(scoped, response)),
]
