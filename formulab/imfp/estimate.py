"""One method's mean free paths for one material."""

from dataclasses import dataclass

from descriptors.arrays import Array

COVERAGE, DEVIATIONS = 0.9, 1.645  # the share of a normal distribution within so many standard deviations


@dataclass(frozen=True, eq=False)
class Estimate:
    """A formula's values at `energies`, in eV.

    Attributes:
        imfp: In nm. NaN where the formula lacks an input or gives no positive length.
        in_range: Whether each value lies within the formula's range of energy and material.
        remark: Why some value does not; empty if all do.
        lacks: The inputs that the formula needs and the material does not have.
        is_attenuation: Whether the lengths are attenuation lengths, which include elastic scattering.
        uncertainty: In nm, half the width of the 90% interval, where the method has one.
        basis: What a recommended value rests on.
    """

    formula: str
    energies: Array
    imfp: Array
    in_range: Array
    remark: str = ""
    lacks: tuple[str, ...] = ()
    is_attenuation: bool = False
    uncertainty: Array | None = None
    basis: str = ""
