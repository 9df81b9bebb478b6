"""Bundled tables. README.md beside this file gives their origins."""
