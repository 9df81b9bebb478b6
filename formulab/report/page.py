"""One HTML file that needs no network: text, tables, typeset formulas and figures."""

from __future__ import annotations

import base64
import hashlib
import io
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from ..table.names import unused
from .mathml import typeset_formula

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..formula.formula import Formula

# It marks the figures that a later run may move aside.
CREATOR = "drawn by formulab"
_FRAME = Markup(
    """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; script-src '{hash}'">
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
<script>{script}</script>
</body>
</html>
"""
)


class Export(NamedTuple):
    """`remark` says what a user of the text must know, or why there is no text."""

    name: str
    text: str
    remark: str = ""


class Page:
    """A page, built from top to bottom. Whatever is not `Markup` is escaped, so users' text stays text."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title, self.subtitle = title, subtitle
        self._blocks: list[Markup] = []
        # Each figure as SVG, by the name of its file.
        self.pictures: dict[str, bytes] = {}

    def _add(self, template: str, *parts: object) -> None:
        self._blocks.append(Markup(template).format(*parts))

    def heading(self, text: str) -> None:
        self._add("<h2>{}</h2>", text)

    def text(self, text: str) -> None:
        self._add("<p>{}</p>", text)

    def note(self, text: str) -> None:
        """A remark that a reader must not miss."""
        self._add('<p class="note">{}</p>', text)

    def verdict(self, text: str, kind: str) -> None:
        self._add('<p class="verdict {}">{}</p>', kind, text)

    def code(self, text: str) -> None:
        self._add("<pre>{}</pre>", text)

    def details(self, summary: str, text: str) -> None:
        """Code that shows on a click."""
        self._add("<details><summary>{}</summary><pre>{}</pre></details>", summary, text)

    def formula(self, formula: Formula, symbols: Mapping[str, str] | None = None) -> None:
        self._add('<div class="display">{}</div>', typeset_formula(formula, symbols))

    def exports(self, exports: Iterable[Export]) -> None:
        """Texts to take away, each with a copy control."""
        self._blocks.append(_exports(exports))

    def choice(
        self, caption: str, formula: Markup, exports: Iterable[Export], is_marked: bool = False
    ) -> None:
        """One formula of a list, whose exports show on a click."""
        self._add(
            '<div class="choice{}"><p>{}</p>{}<details><summary>LaTeX and code</summary>{}</details></div>',
            *(" marked" * is_marked, caption, formula, _exports(exports)),
        )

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
        """Figures side by side. A figure's label is its caption, and its gid names its file."""
        images = []
        for figure in figures:
            name, picture = unused(figure.get_gid() or "figure", self.pictures), _picture(figure)
            self.pictures[name] = picture
            images.append((figure.get_figwidth(), figure.get_label(), _embedded("image/svg+xml", picture)))
        image = '<figure style="width: {0}in"><figcaption>{1}</figcaption><img alt="{1}" src="{2}"></figure>'
        self._add('<div class="figures">{}</div>', _each(image, images))

    def html(self) -> str:
        assets = files("formulab.report.assets")
        script = (assets / "copy.js").read_text(encoding="utf-8")
        page = _FRAME.format(
            script=Markup(script),
            hash=f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}",
            title=self.title,
            subtitle=self.subtitle,
            font=_embedded("font/woff2", (assets / "math.woff2").read_bytes()),
            style=Markup((assets / "page.css").read_text(encoding="utf-8")),
            body=Markup("\n").join(self._blocks),
        )
        # Markup would escape whatever a caller adds to it.
        return str(page)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html(), encoding="utf-8")


def _each(template: str, items: Iterable[Sequence[object]]) -> Markup:
    return Markup().join(Markup(template).format(*item) for item in items)


def _exports(exports: Iterable[Export]) -> Markup:
    return _each(
        '<div class="export"><p><b>{}</b> <span>{}</span></p>{}</div>',
        ((name, remark, text and Markup("<pre>{}</pre>").format(text)) for name, text, remark in exports),
    )


def _embedded(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _picture(figure: Figure) -> bytes:
    """As SVG whose text is left to the browser, which has fonts for scripts that matplotlib lacks."""
    import matplotlib

    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(file, format="svg", dpi=200, metadata={"Date": None, "Creator": CREATOR})
    return file.getvalue()
