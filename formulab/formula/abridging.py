"""Equations that fit a page: long names get short symbols, and wide parts get equations of their own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import count

from descriptors.tree import Call, Name, Node, call, walk

from .arithmetic import operands, product, replaced
from .latex_printer import WIDTH, LatexPrinter, width
from .lettering import assign_symbols, free_symbol
from .parts import Equations

# In characters. Long names are shortened if a line needs it, or if one of them is very long.
_LONG, _VERY_LONG = 10, 20
# A narrower part gains too little from a symbol.
_WORTH_A_SYMBOL = 7


class Abridged:
    """`pieces` gives the parts of a tree between which a line may break; by default, a sum's terms.

    Attributes:
        equations: Each name with its tree, in printing order.
        symbols: The LaTeX of each name.
        stand_ins: The names whose symbols do not show what they stand for.
    """

    def __init__(
        self,
        formula: Equations,
        chosen: Mapping[str, str] | None = None,
        unicode: bool = False,
        pieces: Callable[[LatexPrinter, Node], list[str]] = LatexPrinter.terms,
    ) -> None:
        names = [part.name for part in formula.named] + [formula.label] * bool(formula.label)
        chosen = {**dict(formula.symbols), **(chosen or {})}
        self.symbols, self.stand_ins = assign_symbols(names, chosen, unicode)
        self.printer, self._pieces = LatexPrinter(self.symbols), pieces
        self.equations = [(part.name, part.tree) for part in formula.equations]
        self._taken, self.room = set(chosen.values()), self._room()
        widths = {name: width(self.symbols[name]) for name in names if name not in chosen}
        if max(widths.values(), default=0) > _VERY_LONG or not all(
            self._fits(tree) for _, tree in self.equations
        ):
            targets = formula.name, *(one.name for one in formula.outputs)
            for name in (name for name in widths if widths[name] > _LONG):
                self._letter(name, "y" if name in targets else "x")
                self.stand_ins.append(name)
            self.room = self._room()
        # The list grows while it is read, since a part may be too wide in its turn.
        for at, (name, tree) in enumerate(self.equations):
            if not self._fits(tree):
                terms = [self._narrowed(term) for term in operands(tree, "+")]
                self.equations[at] = name, call("+", *terms) if len(terms) > 1 else terms[0]

    def _room(self) -> float:
        """The width that is left beside the widest left-hand side."""
        return WIDTH - min(max(width(self.symbols[name]) for name, _ in self.equations), _VERY_LONG)

    def _letter(self, name: str, letter: str) -> None:
        self.symbols[name] = free_symbol(name, letter, {*self._taken, *self.symbols.values()})

    def _fits(self, tree: Node) -> bool:
        return max(map(width, self._pieces(self.printer, tree))) <= self.room - 2

    def _width(self, node: Node) -> float:
        return width(self.printer(node))

    def _narrowed(self, term: Node) -> Node:
        """A sum goes first, since its own equation can break over lines."""
        while self._width(term) > self.room - 5:
            parts = [part for part in walk(term) if isinstance(part, Call) and part is not term]
            parts = [part for part in parts if self._width(part) >= _WORTH_A_SYMBOL]
            sums = [part for part in parts if part.function == "+" and 3 * self._width(part) > self.room]
            factors = operands(term, "*")
            if len(factors) > 3 and not sums:
                half = len(factors) // 2
                term = product(*factors[:half], self._defined(product(*factors[half:])))
            elif parts:
                part = max(sums or parts, key=self._width)
                term = replaced(term, part, self._defined(part))
            else:
                break
        return term

    def _defined(self, part: Node) -> Name:
        for name, tree in self.equations:
            if tree == part and name.startswith("\0"):
                return Name(name)
        # No column has such a name.
        name = next(name for number in count() if (name := f"\0{number}") not in self.symbols)
        self._letter(name, "u")
        self.equations.append((name, part))
        return Name(name)
