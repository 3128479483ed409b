"""A package only so that mypy tells this setup.py from the other."""
