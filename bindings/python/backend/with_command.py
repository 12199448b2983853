"""The build backend that pip calls: maturin's, but the wheel also gets the `wavelift` command and its HIP library.

maturin puts either a module or programs in a wheel. A script that starts Python would take longer than most compilations.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, Any] | None

# Where each file goes within the wheel's data. Installers put these in `bin` and `lib`.
FOLDERS = {"wavelift": "scripts", "wavelift.exe": "scripts", "libwavelift_amdhip64.so": "data/lib"}


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    name: str = maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    _add(Path(wheel_directory, name), _build_command(config_settings))
    return name


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    name: str = maturin.build_editable(wheel_directory, config_settings, metadata_directory)
    _add(Path(wheel_directory, name), _build_command(config_settings))
    return name


def _build_command(settings: Settings) -> list[Path]:
    """Builds with the profile and the target that maturin is given."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    chosen, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(settings))
    cargo = ["cargo", "build", "--locked", "-p", "wavelift-cli", "-p", "wavelift-amdhip64"]
    cargo += [f"--{option}={value}" for option, value in vars(chosen).items() if value]
    messages = subprocess.check_output([*cargo, "--message-format=json-render-diagnostics"], encoding="utf-8")
    built = (Path(file) for line in messages.splitlines() for file in json.loads(line).get("filenames", []))
    return [file for file in built if file.name in FOLDERS]


def _add(wheel: Path, files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.check_call([sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel])
        [contents] = Path(scratch).iterdir()
        for file in files:
            folder = contents / f"{contents.name}.data" / FOLDERS[file.name]
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder)
        subprocess.check_call([sys.executable, "-m", "wheel", "pack", "--dest-dir", wheel.parent, contents])
