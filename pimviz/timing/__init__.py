"""The engine that times a program and explains its period."""
