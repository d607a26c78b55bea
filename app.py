"""The dashboard. `python app.py` starts it, with the options of `sepsis-atlas serve`."""

import sys
from pathlib import Path

if __package__:  # as `sepsis_atlas.app`, it needs its neighbours by their short names
    sys.path.insert(0, str(Path(__file__).parent))

import cli
from commands.dashboard import create_app

__all__ = ["create_app"]

if __name__ == "__main__":
    sys.argv.insert(1, "serve")
    cli.main()
