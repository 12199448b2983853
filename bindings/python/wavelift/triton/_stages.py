"""Stands in for the last two stages of Triton's AMD back end, which make a listing and then a code object."""

import hashlib
import re
import warnings
from collections.abc import Callable
from typing import Any

from triton import knobs

import wavelift
from wavelift._build import FINGERPRINT

# The first line of our listings. It tells the next stage whose they are, even after a user has edited them.
_MARK = f"; Compiled by wavelift {wavelift.__version__}\n"
_KERNEL = re.compile(r"^define [^@\n]*amdgpu_kernel [^@\n]*@(\w+)", re.MULTILINE)


def cache_key() -> str:
    return f"wavelift {FINGERPRINT} features={_features()}"


def _features() -> str:
    return "+xnack" if knobs.compilation.enable_asan else ""


class Stages:
    """The two stages of one compilation."""

    def __init__(self) -> None:
        # The code of the listing that was given out, which need not be assembled unless somebody has edited it.
        self.linked: dict[str, bytes] = {}

    def listing(self, ir: str, metadata: dict[str, Any], options: Any) -> str:
        code = wavelift.compile(
            ir,
            options.arch,
            features=_features(),
            fp_contract="fast" if options.enable_fp_fusion else "on",
            relocatable=True,
            name="<llir>",
        )
        text = _MARK + wavelift.disassemble(code)
        self.linked[text] = wavelift.link([code])
        (metadata["name"],) = _KERNEL.findall(ir)
        return text

    def code(self, text: str, options: Any) -> bytes:
        return self.linked.get(text) or wavelift.assemble(text, options.arch, features=_features(), name="<amdgcn>")


class Hook:
    """Triton's `add_stages_inspection_hook`."""

    def __init__(self, earlier: Callable[..., Any] | None, strict: bool) -> None:
        self.earlier = earlier
        self.strict = strict

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        """Without arguments, gives what goes into Triton's cache keys. With them, edits the stages."""
        if not arguments:
            earlier = self.earlier() if self.earlier else ""
            key = f"{earlier}{cache_key()} strict={self.strict}"
            return key, hashlib.sha256(key.encode()).hexdigest()
        _, stages, options, *_ = arguments
        if "amdgcn" in stages:
            self.replace(stages, options)
        if self.earlier:
            self.earlier(*arguments)
        return None

    def replace(self, stages: dict[str, Any], options: Any) -> None:
        own_listing, own_code, ours = stages["amdgcn"], stages["hsaco"], Stages()

        def listing(ir: str, metadata: dict[str, Any]) -> Any:
            try:
                return ours.listing(ir, metadata, options)
            except wavelift.Error as error:
                if self.strict:
                    raise
                warnings.warn(f"wavelift leaves this kernel to Triton's own back end:\n{error}", stacklevel=2)
                return own_listing(ir, metadata)

        def code(text: str, metadata: dict[str, Any]) -> Any:
            return ours.code(text, options) if text.startswith(_MARK) else own_code(text, metadata)

        stages["amdgcn"], stages["hsaco"] = listing, code
