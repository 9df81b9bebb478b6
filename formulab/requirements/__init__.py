"""What a formula must do, and where: read, checked, met by moving constants, and proved."""

from .rules import violated

__all__ = ["violated"]
