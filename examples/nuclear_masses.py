"""The binding energy of nuclei, beside the liquid-drop formula of Bethe and Weizsäcker.

The masses are those of AME2020 (Wang et al., Chin. Phys. C 45, 030003), from the periodictable package.
A few of them are the evaluators' estimates. Run: python examples/nuclear_masses.py
"""

from typing import Any

import pandas as pd
import periodictable
from scipy.constants import physical_constants

from formulab import Discovery, discover

MEV_PER_DALTON = physical_constants["atomic mass constant energy equivalent in MeV"][0]
# The names that are no columns are fitted.
LIQUID_DROP = "a_V*A - a_S*A^(2/3) - a_C*Z*(Z - 1)/A^(1/3) - a_A*(N - Z)^2/A + a_P*pairing/sqrt(A)"


def table() -> pd.DataFrame:
    hydrogen, neutron = periodictable.H[1].mass, periodictable.constants.neutron_mass
    return pd.DataFrame(
        {
            "nuclide": f"{element.symbol}-{A}",
            "element": element.symbol,
            "Z": Z,
            "N": A - Z,
            "A": A,
            "pairing": 1 - Z % 2 - (A - Z) % 2,
            "B [MeV]": (Z * hydrogen + (A - Z) * neutron - element[A].mass) * MEV_PER_DALTON,
        }
        for element in periodictable.elements
        for A in element.isotopes
        if (Z := element.number) >= 8 and A - Z >= 8
    )


def find(**settings: Any) -> Discovery:
    # An isotope is easy to predict from its neighbours, so whole elements are held out.
    return discover(table(), "B", group="element", compare=[LIQUID_DROP], **settings)


if __name__ == "__main__":
    found = find()
    print(found)
    print(f"\nWrote {found.save('results/nuclear_masses').report}")
