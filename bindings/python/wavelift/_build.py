"""Tells this build from all others, for the keys of caches. The version does not, since many builds have the same."""

import hashlib
from pathlib import Path

from . import _native


def _fingerprint() -> str:
    digest = hashlib.sha256()
    # The adapters count too, since they choose the options.
    for file in [Path(_native.__file__), *sorted(Path(__file__).parent.rglob("*.py"))]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:32]


# Taken at once, since an upgrade may replace the files while this process runs.
FINGERPRINT = _fingerprint()
