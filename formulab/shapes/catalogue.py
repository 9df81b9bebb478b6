"""The shapes that science uses, as data. Each is a function of one quantity x, without its amplitude.

A constant's name says what kind it is, and so how `guesses.py` guesses it from the data:

    x0          a place within the range of x       xe      a place just outside that range
    w           a width                             K, K2   a scale of x, measured from zero
    tau         a scale of growth or decay          T, phi  a period and a phase
    n           a positive exponent                 p       any exponent
    s           a pure number
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from descriptors.tree import Node, names

from ..formula.syntax import read_statements


@dataclass(frozen=True)
class Shape:
    """`price` is the description length of the choice of this shape, in nats. Common ones are cheap.

    `from_zero` says that it needs an x that is never negative.
    """

    name: str
    text: str
    price: float
    from_zero: bool = False

    @cached_property
    def tree(self) -> Node:
        return read_statements(self.text, ["x"])[0].tree

    @cached_property
    def constants(self) -> tuple[str, ...]:
        return tuple(name for name in names(self.tree) if name != "x")


SHAPES = (
    # Decays and growth.
    Shape("exponential", "exp(-x/tau)", 1.5),
    Shape("exponential rise", "1 - exp(-x/K)", 1.5, True),
    Shape("stretched exponential", "exp(-(x/K)^n)", 2.5, True),
    Shape("double exponential", "exp(-x/K) + s*exp(-x/K2)", 2.0, True),
    Shape("rise and fall", "exp(-x/K) - exp(-x/K2)", 3.0, True),
    Shape("Arrhenius law", "exp(-K/x)", 3.0, True),
    Shape("Vogel law", "exp(-K/(x - xe))", 5.0, True),
    Shape("Bose function", "1/(exp(x/K) - 1)", 5.0, True),
    # Powers and logarithms.
    Shape("shifted power law", "(1 + x/K)^p", 3.0, True),
    Shape("critical power law", "(1 - x/xe)^p", 3.0),
    Shape("power law with a threshold", "(x - xe)^p", 3.5),
    Shape("shifted logarithm", "ln(1 + x/K)", 4.5, True),
    Shape("hyperbola", "1/(x - xe)", 2.5),
    Shape("parabola", "(x - x0)^2", 2.5),
    Shape("power law with a cut-off", "x^n*exp(-x/K)", 3.0, True),
    Shape("Ricker curve", "x*exp(-x/K)", 2.5, True),
    # Saturations.
    Shape("saturation (Michaelis-Menten, Langmuir)", "x/(K + x)", 1.0, True),
    Shape("substrate inhibition", "x/(K + x + x^2/K2)", 4.5, True),
    Shape("hyperbolic tangent", "tanh(x/K)", 4.0),
    Shape("low-pass response", "1/sqrt(1 + (x/K)^2)", 4.5, True),
    # Sigmoids.
    Shape("logistic step", "1/(1 + exp(-(x - x0)/w))", 1.5),
    Shape("Hill curve", "x^n/(K^n + x^n)", 1.5, True),
    Shape("falling Hill curve", "1/(1 + (x/K)^n)", 2.0, True),
    Shape("Gompertz curve", "exp(-exp(-(x - x0)/w))", 3.5),
    Shape("Weibull curve (Avrami)", "1 - exp(-(x/K)^n)", 3.0, True),
    Shape("Chapman-Richards curve", "(1 - exp(-x/K))^n", 4.5, True),
    Shape("error-function step", "erf((x - x0)/w)", 4.5),
    # Peaks and wells.
    Shape("Gaussian peak", "exp(-(x - x0)^2/(2*w^2))", 1.5),
    Shape("Lorentzian peak", "1/(1 + ((x - x0)/w)^2)", 2.0),
    Shape("log-normal peak", "exp(-ln(x/K)^2/(2*s^2))", 4.0, True),
    Shape("pulse", "exp(-x/tau)/(1 + exp(-(x - x0)/w))", 4.0),
    Shape("sech² peak", "1/cosh((x - x0)/w)^2", 5.0),
    Shape("Debye peak", "x/(1 + (x/K)^2)", 3.5, True),
    Shape("resonance", "1/sqrt((1 - (x/K)^2)^2 + (s*x/K)^2)", 4.5, True),
    Shape("Morse potential", "(1 - exp(-(x - x0)/w))^2", 4.5),
    Shape("Lennard-Jones potential", "(K/x)^12 - (K/x)^6", 5.0, True),
    # Oscillations.
    Shape("sinusoid", "sin(2*pi*x/T + phi)", 3.0),
    # Thresholds.
    Shape("threshold", "max(x - x0, 0)", 4.0),
    Shape("plateau", "min(x, x0)", 4.5),
    Shape("switch", "step(x - x0)", 5.0),
)
