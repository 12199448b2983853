"""Stands in for the last two stages of Triton's AMD back end, and for LLVM's optimiser in the one before them."""

import hashlib
import re
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from triton import knobs
from triton.compiler.compiler import parse

import wavelift
from wavelift._build import FINGERPRINT

from . import _optimiser

# The first line of our listings. It tells the next stage whose they are, even after a user has edited them.
_MARK = f"; Compiled by wavelift {wavelift.__version__}\n"
_KERNEL = re.compile(r"\ndefine [^@\n]*amdgpu_kernel [^@\n]*@(\w+)")


def cache_key(*, keeps_optimiser: bool = False) -> str:
    return f"wavelift {FINGERPRINT} features={_features()} optimiser={keeps_optimiser or _optimiser.is_needed()}"


def _features() -> str:
    wishes = {"+xnack": knobs.compilation.enable_asan, "-packed-fp32-ops": knobs.amd.scalarize_packed_fops}
    return ",".join(feature for feature, is_wished in wishes.items() if is_wished)


def _resources(kernel: wavelift.Kernel) -> str:
    """The comments of LLVM's listings that programs search for, as Triton's own examples do."""
    return (
        f"; codeLenInByte = {kernel.code_bytes}\n"
        f"; ScratchSize: {kernel.scratch_bytes}\n"
        f"; Occupancy: {kernel.occupancy.waves}\n"
    )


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
            # Only then is the runtime spared the services, such as a thread for hostcalls, that the kernel does not use.
            internalise=True,
            relocatable=True,
            name="<llir>",
        )
        linked = wavelift.link([code])
        text = _MARK + wavelift.disassemble(code) + "".join(map(_resources, wavelift.info(linked)))
        self.linked[text] = linked
        (metadata["name"],) = _KERNEL.findall("\n" + ir)
        return text

    def code(self, text: str, options: Any) -> bytes:
        return self.linked.get(text) or wavelift.assemble(text, options.arch, features=_features(), name="<amdgcn>")


class IrStage:
    """The `llir` stage of one compilation, which can run once more for a kernel that goes to Triton's own back end."""

    def __init__(self, own: Callable[..., str], keeps_optimiser: bool) -> None:
        self.own = own
        self.keeps_optimiser = keeps_optimiser
        # The stage uses up its input, so that is kept as text, with its context.
        self.source: tuple[str, Any] | None = None
        self.result = ""

    def __call__(self, source: Any, metadata: dict[str, Any]) -> str:
        self.source = None if self.keeps_optimiser else (str(source), source.context)
        with _optimiser.leaving_out(_optimiser.idle_steps(self.source[0]) if self.source else ()):
            self.result = self.own(source, metadata)
        return self.result

    def optimised(self, ir: str, metadata: dict[str, Any], whole_stage: Callable[..., str]) -> str:
        """What Triton would have made in place of `ir`. `whole_stage` is this one with what other hooks have added."""
        is_overridden = ir != self.result and (knobs.compilation.override or metadata.get("ir_override"))
        if self.source is None or is_overridden:
            return ir
        text, context = self.source
        self.keeps_optimiser = True
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "kernel.ttgir")
            path.write_text(text, encoding="utf-8")
            return whole_stage(parse(str(path), "ttgir", context), metadata)


class Hook:
    """Triton's `add_stages_inspection_hook`."""

    def __init__(self, earlier: Callable[..., Any] | None, strict: bool, keeps_optimiser: bool) -> None:
        self.earlier = earlier
        self.strict = strict
        self.keeps_optimiser = keeps_optimiser

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        """Without arguments, gives what goes into Triton's cache keys. With them, edits the stages."""
        if not arguments:
            earlier = self.earlier() if self.earlier else ""
            key = f"{earlier}{cache_key(keeps_optimiser=self.keeps_optimiser)} strict={self.strict}"
            return key, hashlib.sha256(key.encode()).hexdigest()
        _, stages, options, *_ = arguments
        if "amdgcn" in stages:
            self.replace(stages, options)
        if self.earlier:
            self.earlier(*arguments)
        return None

    def replace(self, stages: dict[str, Any], options: Any) -> None:
        own_listing, own_code, ours = stages["amdgcn"], stages["hsaco"], Stages()
        make_ir = IrStage(stages["llir"], self.keeps_optimiser)

        def listing(ir: str, metadata: dict[str, Any]) -> Any:
            try:
                return ours.listing(ir, metadata, options)
            except wavelift.Error as error:
                if self.strict:
                    raise
                warnings.warn(f"wavelift leaves this kernel to Triton's own back end:\n{error}", stacklevel=2)
                return own_listing(make_ir.optimised(ir, metadata, stages["llir"]), metadata)

        def code(text: str, metadata: dict[str, Any]) -> Any:
            return ours.code(text, options) if text.startswith(_MARK) else own_code(text, metadata)

        stages["llir"], stages["amdgcn"], stages["hsaco"] = make_ir, listing, code
