"""How well `demo` tells bad changes from harmless ones, over ten seeds with all faults and three repeats."""

import sys
from collections import Counter

from product import report, result_of

BAD = [f"E{number}" for number in range(1, 9)]
HARMLESS = ["none", *(f"B{number}" for number in range(1, 6))]
SEEDS = range(1, 11)
LEAST_F1 = 0.95
LEAST_PASSED = 0.9


def verdicts(changes: list[str]) -> Counter[str]:
    total: Counter[str] = Counter()
    for change in changes:
        command = ["demo", "--change", change, "--faults", "all", "--repeats", "3", "--seed"]
        own = Counter(result_of(*command, str(seed))["change"]["verdict"] for seed in SEEDS)
        print(f"{change:5}{dict(own)}", flush=True)
        total += own
    return total


def measure() -> bool:
    bad, harmless = verdicts(BAD), verdicts(HARMLESS)
    found, false_alarms, passed = bad["less_resilient"], harmless["less_resilient"], harmless["no_regression"]
    f1 = 2 * found / (found + bad.total() + false_alarms)
    finds = f"F1 {f1:.3f}: {found} of {bad.total()} found, with {false_alarms} false alarms"
    passes = f"{passed} of {harmless.total()} harmless changes pass"
    return report(finds, f"at least {LEAST_F1}", is_met=f1 >= LEAST_F1) & report(
        passes, f"at least {LEAST_PASSED:.0%}", is_met=passed / harmless.total() >= LEAST_PASSED
    )


if __name__ == "__main__":
    sys.exit(not measure())
