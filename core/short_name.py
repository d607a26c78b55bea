"""Makes `core` a second name for `sepsis_atlas.core`, so that each module is loaded once.

The long name is the real one, since a user's program may have a `core` of its own.
"""

import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType


class _ShortNames(Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith("core.") else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = import_module(f"sepsis_atlas.{spec.name}")
        spec.loader_state = module.__spec__  # which Python is about to overwrite
        return module

    def exec_module(self, module: ModuleType) -> None:
        short = module.__spec__
        assert short is not None
        module.__spec__ = short.loader_state
        # Or importing a submodule by its short name would replace a function that is named like it.
        for name, value in list(vars(module).items()):
            if (hidden := sys.modules.get(f"{module.__name__}.{name}", value)) is not value:
                sys.modules[f"{short.name}.{name}"] = hidden


def take_short_name() -> None:
    sys.modules["core"] = sys.modules["sepsis_atlas.core"]
    sys.meta_path.insert(0, _ShortNames())
