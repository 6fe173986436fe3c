"""Frozen data and its validation."""
