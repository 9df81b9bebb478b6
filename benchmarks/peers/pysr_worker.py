"""PySR in its own environment. It answers each line of JSON with one, and compiles only once."""

import json
import os
import sys
import tempfile
import time
import warnings

import numpy as np
from pysr import PySRRegressor

MARK = "formulab-answer "


def answers(job: dict) -> list[dict]:
    """Each budget goes on from the one before, and its seconds include those."""
    X, y, done, seconds, found = np.array(job["X"]), np.array(job["y"]), 0, 0.0, []
    model = PySRRegressor(
        binary_operators=["+", "-", "*", "/"],
        unary_operators=job["functions"],
        maxsize=job["nodes"],
        precision=64,
        early_stop_condition=float(1e-18 * y.var()),
        procs=0,
        multithreading=False,
        deterministic=True,
        random_state=0,
        warm_start=True,
        update=False,
        progress=False,
        verbosity=0,
        equation_file=f"{tempfile.mkdtemp()}/front.csv",
    )
    for iterations in job["budgets"]:
        if not done or model.equations_.loss.min() > model.early_stop_condition:
            start = time.process_time()
            model.set_params(niterations=iterations - done).fit(X, y)
            done, seconds = iterations, seconds + time.process_time() - start
        front = list(map(str, model.equations_.sympy_format))
        found.append({"seconds": seconds, "chosen": str(model.sympy()), "front": front})
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        answer = json.dumps(answers(json.loads(line)))
        # Julia makes the pipes non-blocking, and Python would take an empty one for a closed one.
        for pipe in (0, 1):
            os.set_blocking(pipe, True)
        print(f"\n{MARK}{answer}", flush=True)
