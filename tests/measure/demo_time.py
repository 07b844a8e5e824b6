"""The wall time of `shakedown demo`. Run it on an idle machine."""

import statistics
import sys
import timeit

from product import report, result_of

MOST_SECONDS = 10


def measure() -> bool:
    seconds = timeit.repeat(lambda: result_of("demo"), number=1, repeat=5)
    figure = f"demo takes {statistics.median(seconds):.1f} s, and at most {max(seconds):.1f} s in {len(seconds)} tries"
    return report(figure, f"under {MOST_SECONDS} s on two cores", is_met=max(seconds) < MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(not measure())
