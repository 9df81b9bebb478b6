"""One HTML file that needs no network: text, tables, typeset formulas and figures."""

from __future__ import annotations

import base64
import io
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from markupsafe import Markup

from .mathml import typeset_formula

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..formula.formula import Formula

_FRAME = Markup(
    """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
/* A subset of STIX Two Math, by the STIX Fonts Project Authors, under the SIL Open Font License 1.1. */
@font-face {{ font-family: "Report Math"; src: url({font}); }}
{style}</style>
</head>
<body>
<main>
<header><h1>{title}</h1><p>{subtitle}</p></header>
{body}
</main>
</body>
</html>
"""
)


class Page:
    """A page, built from top to bottom. Whatever is not `Markup` is escaped, so users' text stays text."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title, self.subtitle = title, subtitle
        self._blocks: list[Markup] = []

    def _add(self, template: str, *parts: object) -> None:
        self._blocks.append(Markup(template).format(*parts))

    def heading(self, text: str) -> None:
        self._add("<h2>{}</h2>", text)

    def text(self, text: str) -> None:
        self._add("<p>{}</p>", text)

    def note(self, text: str) -> None:
        """A remark that a reader must not miss."""
        self._add('<p class="note">{}</p>', text)

    def code(self, text: str) -> None:
        self._add("<pre>{}</pre>", text)

    def details(self, summary: str, text: str) -> None:
        """Code that shows on a click."""
        self._add("<details><summary>{}</summary><pre>{}</pre></details>", summary, text)

    def formula(self, formula: Formula, symbols: Mapping[str, str] | None = None) -> None:
        self._add('<div class="display">{}</div>', typeset_formula(formula, symbols))

    def cards(self, figures: Iterable[tuple[str, str]]) -> None:
        """Headline numbers, each as its name and its value."""
        self._add('<div class="cards">{}</div>', _each("<div><span>{}</span><b>{}</b></div>", figures))

    def table(
        self, header: Sequence[object], rows: Iterable[Sequence[object]], marked: int | None = None
    ) -> None:
        """A table, with the row at position `marked` highlighted."""
        body = [
            (Markup(' class="marked"' * (position == marked)), _each("<td>{}</td>", zip(row)))
            for position, row in enumerate(rows)
        ]
        self._add(
            '<div class="scroll"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>',
            _each("<th>{}</th>", zip(header)),
            _each("<tr{}>{}</tr>\n", body),
        )

    def figures(self, *figures: Figure) -> None:
        """Figures side by side. A figure's label describes it to those who cannot see it."""
        images = [(figure.get_label(), _picture(figure)) for figure in figures]
        self._add('<div class="figures">{}</div>', _each('<img alt="{}" src="{}">', images))

    def html(self) -> str:
        assets = files("formulab.report.assets")
        return _FRAME.format(
            title=self.title,
            subtitle=self.subtitle,
            font=_embedded("font/woff2", (assets / "math.woff2").read_bytes()),
            style=Markup((assets / "page.css").read_text(encoding="utf-8")),
            body=Markup("\n").join(self._blocks),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html(), encoding="utf-8")


def _each(template: str, items: Iterable[Sequence[object]]) -> Markup:
    return Markup().join(Markup(template).format(*item) for item in items)


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _picture(figure: Figure) -> str:
    """As SVG whose text is left to the browser, which has fonts for scripts that matplotlib lacks."""
    import matplotlib

    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(file, format="svg", dpi=160, metadata={"Date": None})
    return _embedded("image/svg+xml", file.getvalue())
