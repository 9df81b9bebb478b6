"""Runs a command with numpy and OpenBLAS as they are on a processor without AVX-512."""

import os
import sys

import numpy as np

# numpy's names for these features change between its releases, so it is asked for them.
found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
if features := [name for name in found if name.startswith(("AVX512", "X86_V4"))]:
    os.environ.update(NPY_DISABLE_CPU_FEATURES=" ".join(features), OPENBLAS_CORETYPE="Haswell")
os.execvp(sys.argv[1], sys.argv[1:])
