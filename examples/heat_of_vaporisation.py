"""A liquid's heat of vaporisation at its boiling point, beside the rules of Trouton and of Riedel.

The heats are from the CRC Handbook and the critical constants from IUPAC's reviews, both through the
chemicals package. Run: python examples/heat_of_vaporisation.py
"""

from typing import Any

import pandas as pd
from chemicals import critical, phase_change

from formulab import Discovery, discover

TROUTON = "88 [J/(mol K)]*Tb"
RIEDEL = "1.093*8.314 [J/(mol K)]*Tb*(ln(Pc/(1 [bar])) - 1.013)/(0.930 - Tb/Tc)"
HEADERS = {
    "Chemical": "liquid",
    "Tb": "Tb [K]",
    "Tc": "Tc [K]",
    "Pc": "Pc [Pa]",
    "Vc": "Vc [m^3/mol]",
    "MW": "M [g/mol]",
    "HvapTb": "Hvap [J/mol]",
}


def table() -> pd.DataFrame:
    constants = critical.critical_data_IUPAC[["MW", "Tc", "Pc", "Vc"]]
    liquids = phase_change.Hvap_data_CRC.join(constants, how="inner")
    return liquids[list(HEADERS)].dropna().rename(columns=HEADERS)


def find(**settings: Any) -> Discovery:
    symbols = {"Hvap": r"\Delta H_\mathrm{vap}"}
    return discover(table(), "Hvap", loss="relative", compare=[TROUTON, RIEDEL], symbols=symbols, **settings)


if __name__ == "__main__":
    found = find()
    print(found)
    print(f"\nWrote {found.save('results/heat_of_vaporisation').report}")
