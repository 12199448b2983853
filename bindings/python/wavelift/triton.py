"""Makes Triton 3.7 and later compile for AMD GPUs through wavelift."""

import hashlib
import re
import warnings
from collections.abc import Callable
from typing import Any

from triton import __version__ as triton_version
from triton import knobs

import wavelift
from wavelift._build import FINGERPRINT

# The first line of our listings. It tells the next stage whose they are, even after a user has edited them.
_MARK = f"; Compiled by wavelift {wavelift.__version__}\n"
_KERNEL = re.compile(r"^define [^@\n]*amdgpu_kernel [^@\n]*@(\w+)", re.MULTILINE)


def enable(*, strict: bool = False) -> None:
    """Replaces the last two stages of Triton's AMD back end. A hook that was there before still runs.

    A kernel that wavelift refuses goes to Triton's own back end, with a warning. With `strict` it raises the error.
    """
    if [int(number) for number in re.findall(r"\d+", triton_version)[:2]] < [3, 7]:
        raise RuntimeError(f"Triton {triton_version} would mix wavelift's kernels with others in its cache; use 3.7")
    disable()
    knobs.runtime.add_stages_inspection_hook = _Hook(knobs.runtime.add_stages_inspection_hook, strict)


def disable() -> None:
    """Undoes `enable`."""
    hook = knobs.runtime.add_stages_inspection_hook
    if isinstance(hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier


def _features() -> str:
    return "+xnack" if knobs.compilation.enable_asan else ""


class _Hook:
    def __init__(self, earlier: Callable[..., Any] | None, strict: bool) -> None:
        self.earlier = earlier
        self.strict = strict

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        """Without arguments, gives what goes into Triton's cache keys. With them, edits the stages."""
        if not arguments:
            earlier = self.earlier() if self.earlier else ""
            key = f"{earlier}wavelift {FINGERPRINT} strict={self.strict} features={_features()}"
            return key, hashlib.sha256(key.encode()).hexdigest()
        _, stages, options, *_ = arguments
        if "amdgcn" in stages:
            self.replace(stages, options)
        if self.earlier:
            self.earlier(*arguments)
        return None

    def replace(self, stages: dict[str, Any], options: Any) -> None:
        own_listing, own_code = stages["amdgcn"], stages["hsaco"]
        features = _features()
        # The code of the listing that was given out, which need not be assembled unless somebody has edited it.
        linked: dict[str, bytes] = {}

        def listing(ir: str, metadata: dict[str, Any]) -> Any:
            try:
                code = wavelift.compile(
                    ir,
                    options.arch,
                    features=features,
                    fp_contract="fast" if options.enable_fp_fusion else "on",
                    relocatable=True,
                    name="<llir>",
                )
                loadable = wavelift.link([code])
            except wavelift.Error as error:
                if self.strict:
                    raise
                warnings.warn(f"wavelift leaves this kernel to Triton's own back end:\n{error}", stacklevel=2)
                return own_listing(ir, metadata)
            (metadata["name"],) = _KERNEL.findall(ir)
            text = _MARK + wavelift.disassemble(code)
            linked[text] = loadable
            return text

        def code(text: str, metadata: dict[str, Any]) -> Any:
            if not text.startswith(_MARK):
                return own_code(text, metadata)
            return linked.get(text) or wavelift.assemble(text, options.arch, features=features, name="<amdgcn>")

        stages["amdgcn"], stages["hsaco"] = listing, code
