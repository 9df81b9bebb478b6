"""How long the light commands take, as multiples of importing sympy."""

import subprocess
import sys
from functools import partial

from .common import Figure, show, timed

COMMANDS = ("--help", "show tpp-lasso-s --format latex", "imfp Si --energy 1000")
ROUNDS = 7


def run() -> list[Figure]:
    lines = [["-c", "import sympy"], *(["-m", "formulab", *command.split()] for command in COMMANDS)]
    jobs = [
        partial(subprocess.run, [sys.executable, *line], check=True, capture_output=True) for line in lines
    ]
    # In turns, so that a busy moment hits them all alike.
    rounds = [[timed(job)[0] for job in jobs] for _ in range(ROUNDS)]
    sympy, *ours = map(min, zip(*rounds, strict=True))
    return [
        Figure(
            f"`formulab {command}`",
            f"{seconds:.2f} s ({seconds / sympy:.1f}×)",
            f"`import sympy`: {sympy:.2f} s",
        )
        for command, seconds in zip(COMMANDS, ours, strict=True)
    ]


if __name__ == "__main__":
    show(run())
