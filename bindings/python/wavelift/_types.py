"""The values that the package's functions take, give and raise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict


class Error(Exception):
    """A fault in the input. As a string it is the whole report, with the source line underlined."""

    def __init__(self, report: str, message: str, file: str | None, line: int | None, column: int | None) -> None:
        super().__init__(report, message, file, line, column)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


class Fault(Error, RuntimeError):
    """A kernel has done something wrong while it ran. It is a `RuntimeError`, as PyTorch's errors from a GPU are."""


class Trap(Fault):
    """A kernel has trapped, as it does when an assertion fails."""


class KernelWarning(UserWarning):
    """A fault that hardware lets pass, in a launch with `keep_going`."""


@dataclass(frozen=True)
class Finding:
    """An instruction that can go wrong, or that is suspect. `offset` counts bytes from the start of `function`."""

    rule: str
    is_error: bool
    message: str
    cure: str
    function: str
    offset: int
    line: int | None


@dataclass(frozen=True)
class Lds:
    """A kernel argument that points to this many bytes of LDS, as a `local` parameter of OpenCL does."""

    size: int


@dataclass(frozen=True)
class Wave:
    """Picks a wave to trace: the one at `index` in the workgroup with these one to three ids."""

    workgroup: int | Sequence[int] = 0
    index: int = 0


class Options(TypedDict, total=False):
    """The keywords of a launch. They are the options of `wavelift run`."""

    lds: int
    """The bytes of dynamic LDS for each workgroup."""
    stack: int
    """The bytes of stack for each lane, for a kernel that recurses or calls through pointers."""
    max_steps: int
    """It is a fault if one workgroup runs more wave instructions than this."""
    threads: int
    """How many threads run workgroups, or 0 for all cores. With 1, atomics always come in the same order."""
    cooperative: bool
    """Allows grid synchronisation."""
    cluster: int | Sequence[int]
    """The workgroups of a cluster. The default is what the kernel was compiled for."""
    keep_going: bool
    """Turns the faults that hardware lets pass into `KernelWarning`s."""
    allow_lds_races: bool
    """Lets waves share LDS without a barrier between them."""
    allow_global_races: bool
    """Lets workgroups share global memory without synchronising."""
    stats: bool
    """Counts everything that `Statistics` can show, at some cost in speed."""
    compute_units: int
    """Those of the GPU that the `Estimate` is for, or 0 for the processor's largest product."""
    trace: bool | Wave
    """Prints each instruction of one wave with the values that it writes. `True` is the first wave."""


@dataclass(frozen=True)
class Estimate:
    """How long a launch would take on a GPU, by a timing model and not by a measurement. `waves` share a SIMD."""

    cycles: int
    compute_units: int
    waves: int
    bound: str


@dataclass(frozen=True)
class Statistics:
    """What a run did. As a string it is the table of `wavelift run --stats`, whose whole numbers are in `counts`.

    Each instruction counts once for a whole wave. The classes of instructions, the bank conflicts, `estimate` and
    `lane_utilisation`, which is a share from 0 to 1, need the option `stats`.
    """

    instructions: int
    counts: Mapping[str, int] = field(default_factory=dict, compare=False)
    lane_utilisation: float | None = field(default=None, compare=False)
    estimate: Estimate | None = field(default=None, compare=False)
    _table: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._table or repr(self)


@dataclass(frozen=True)
class Argument:
    """One argument of a `Kernel`. `kind` is spelled as in the metadata, such as "by_value" or "global_buffer"."""

    name: str | None
    type: str | None
    kind: str
    is_hidden: bool
    offset: int
    size: int


@dataclass(frozen=True)
class Occupancy:
    """How many waves of a kernel can share a SIMD, and what runs out first."""

    waves: int
    max_waves: int
    limit: str


@dataclass(frozen=True)
class Kernel:
    """A kernel's arguments and the resources that it takes, under the names of `wavelift info --json`."""

    name: str
    target: str
    wave_size: int
    arguments: tuple[Argument, ...]
    argument_bytes: int
    vgprs: int
    agprs: int
    sgprs: int
    spilled_vgprs: int
    spilled_sgprs: int
    lds_bytes: int
    scratch_bytes: int
    dynamic_stack: bool
    code_bytes: int
    max_workgroup_size: int
    cluster: tuple[int, int, int] | None
    named_barriers: int
    occupancy: Occupancy

    @classmethod
    def _from_native(cls, fields: dict[str, Any]) -> Self:
        fields["arguments"] = tuple(Argument(*argument) for argument in fields["arguments"])
        fields["occupancy"] = Occupancy(*fields["occupancy"])
        return cls(**fields)


@dataclass(frozen=True)
class Loop:
    """A loop of machine code, under the names of `wavelift info --json`. Its cycles come from a timing model.

    With `waves` on a SIMD, one of them ends a trip every `cycles`, and `busy` has each unit's share of those. A wave
    that has the SIMD to itself takes `cycles_alone`, and loses `stalls` of them.
    """

    kernel: str | None
    function: str
    offset: int
    file: str | None
    line: int | None
    depth: int
    instructions: int
    matrix_instructions: int
    waves: int
    cycles: int
    bound: str
    busy: Mapping[str, int]
    cycles_alone: int
    stalls: Mapping[str, int]

    @classmethod
    def _from_native(cls, fields: dict[str, Any]) -> Self:
        fields["busy"], fields["stalls"] = dict(fields["busy"]), dict(fields["stalls"])
        return cls(**fields)
