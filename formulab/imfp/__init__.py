"""Electrons' inelastic mean free paths: from published formulas, and from a loss function."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
