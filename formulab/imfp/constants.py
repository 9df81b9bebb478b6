"""Physical constants, in the digits that the IMFP literature uses."""

REST_ENERGY = 510998.9  # of the electron, in eV
HARTREE = 27.211386  # eV
BOHR = 0.0529177211  # nm
PLASMON = 28.816  # the plasmon energy of one mole of electrons per cm^3, in eV
PHOTON = 1239.841984  # a photon's energy times its wavelength, in eV nm
AVOGADRO = 6.02214076e23
