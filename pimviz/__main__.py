"""`python -m pimviz` is the `pimviz` command."""

from pimviz.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
