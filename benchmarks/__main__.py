"""Runs the benchmarks, or those named, and writes each one's table into docs/benchmarks.md."""

import re
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.common import markdown

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
TABLE = r"(<!-- {0} -->\n).*?(<!-- end -->)"


def main(names: list[str]) -> None:
    for name in names or re.findall(r"<!-- (?!end)(\w+) -->", PAGE.read_text("utf-8")):
        print(f"\n{name}", flush=True)
        try:
            module = import_module(f"benchmarks.{name}")
            table = markdown(module.run(), getattr(module, "HEADER", None))
        except FileNotFoundError as missing:
            print(f"left as it was: {missing}")
            continue
        print(table, flush=True)
        page = PAGE.read_text("utf-8")
        page = re.sub(TABLE.format(name), lambda m, table=table: f"{m[1]}{table}\n{m[2]}", page, flags=re.S)
        PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
