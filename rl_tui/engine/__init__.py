"""The numerics and their configuration, free of interfaces and processes."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Modules that programs may import under an earlier name, and where their contents are.
MOVED = {
    "catalogue": ["config.fields"],
    "config_file": ["config.file"],
    "errors": ["core.errors"],
    "estimate": ["planning.estimate"],
    "experiments.labelling": ["labels", "labels.splits"],
    "metrics": ["core.quantities"],
    "options": ["core.options", "experiments.options"],
    "plan": ["planning.plan"],
    "results": ["core.results"],
    "session": ["config.session"],
    "summary": ["report.summary"],
    "tasks": ["planning.tasks"],
    "types": ["core.types"],
    "values": ["core.values"],
    "verdict": ["report.diagnosis", "report.verdict"],
}
# Names in those modules that have changed since.
_RENAMED = {"options": {"Numbers": "NumberList"}, "summary": {"Summary": "RunSummary"}}


class _EarlierNames:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        moved = name.startswith(f"{__name__}.") and name.removeprefix(f"{__name__}.") in MOVED
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        earlier = module.__name__.removeprefix(f"{__name__}.")
        for home in MOVED[earlier]:
            names = vars(import_module(f"{__name__}.{home}"))
            vars(module).update({key: its for key, its in names.items() if key[0] != "_"})
        for name, now in _RENAMED.get(earlier, {}).items():
            setattr(module, name, getattr(module, now))


sys.meta_path.append(_EarlierNames())
