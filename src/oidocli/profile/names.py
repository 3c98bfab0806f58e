"""A profile is asked for by a bundled name or by the path of a file. No YAML is read here."""

from pathlib import Path

from oidocli.paths import bundled

DEFAULT = "int8-lm"
STARTER = "starter"  # its weights are in the package
APPLICATION_KIB = 448  # of flash, unless a profile reserves more
SUFFIXES = (".yaml", ".yml")


def bundled_names() -> list[str]:
    return sorted(path.stem for path in bundled("profiles").glob("*.yaml"))


def is_file(reference: str) -> bool:
    return reference.lower().endswith(SUFFIXES)


def name_of(reference: str) -> str:
    """What its build is called."""
    return Path(reference).stem if is_file(reference) else reference
