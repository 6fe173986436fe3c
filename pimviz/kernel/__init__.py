"""Passes inside one core: hoisting, ordering and sync insertion."""
