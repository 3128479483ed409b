"""A module and its parts, as read-only views of the library's."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import html
import json
import threading
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from hlopipe._library import (
    Error,
    Options,
    c,
    c_string,
    decode,
    free_with,
    get_bytes,
    get_handle,
    get_optional_bytes,
    get_string,
)

T = TypeVar("T")

# A notebook stores what it displays, and a page takes some 300 bytes an instruction.
_MAX_DISPLAYED_INSTRUCTIONS = 50_000


@dataclasses.dataclass(frozen=True)
class AuditEvent:
    """Something that a pass did to a frontend attribute, other than carrying it along."""

    pass_name: str
    kind: str
    """Today eliminated, dead, overridden, united, duplicated or blocked."""
    instruction: str
    key: str
    values: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Metadata:
    """Where an instruction came from. What is not known is empty, or 0."""

    op_name: str
    op_type: str
    source_file: str
    source_line: int


@dataclasses.dataclass(frozen=True)
class Shape:
    """The type of a value. `str` gives it as in HLO text, without the layout."""

    element_type: str
    """As in HLO text, such as f32 or pred, or else tuple, token, opaque or buffer."""
    dimensions: tuple[int | None, ...] = ()
    """A dynamic dimension has its bound, or None."""
    dynamic_dimensions: tuple[int, ...] = ()
    minor_to_major: tuple[int, ...] = ()
    elements: tuple[Shape, ...] = ()
    """Of a tuple, or the array of a buffer."""

    def __str__(self) -> str:
        if self.elements or self.element_type == "tuple":
            return f"{'' if self.element_type == 'tuple' else 'b'}({', '.join(map(str, self.elements))})"
        sizes = (
            "?" if size is None else f"<={size}" if i in self.dynamic_dimensions else str(size)
            for i, size in enumerate(self.dimensions)
        )
        return f"{self.element_type}[{','.join(sizes)}]"


@dataclasses.dataclass(frozen=True)
class Variable:
    """A variable of a TensorFlow model that is a parameter of its module."""

    name: str
    parameter: int
    result: int | None
    """Where the tuple of results has its new value, if it does."""
    shape: Shape
    _elements: bytes | None = dataclasses.field(repr=False)

    @property
    def value(self) -> Any:
        """What it starts from, as a read-only NumPy array; None if the model does not tell."""
        from hlopipe import _arrays

        return None if self._elements is None else _arrays.from_bytes(self._elements, self.shape)


def _read_shape(shape: int) -> Shape:
    axes = range(c.hlopipe_shape_rank(shape))
    sizes = (c.hlopipe_shape_dimension(shape, i) for i in axes)
    elements = (c.hlopipe_shape_tuple_element(shape, i) for i in range(c.hlopipe_shape_tuple_size(shape)))
    return Shape(
        element_type=get_string(c.hlopipe_shape_element_type, shape),
        dimensions=tuple(None if size < 0 else size for size in sizes),
        dynamic_dimensions=tuple(i for i in axes if c.hlopipe_shape_is_dynamic_dimension(shape, i)),
        minor_to_major=tuple(c.hlopipe_shape_minor_to_major(shape, i) for i in axes),
        elements=tuple(map(_read_shape, elements)),
    )


class Handle:
    """Owns an `hlopipe_module`, which one thread at a time may use. Views keep it alive."""

    def __init__(self, address: int) -> None:
        self.address = address
        self.lock = threading.RLock()
        free_with(self, c.hlopipe_module_free, address)


class _View:
    """Something inside a module. Two views of the same thing are equal."""

    __slots__ = ("_address", "_handle")

    def __init__(self, handle: Handle, address: int) -> None:
        self._handle = handle
        self._address = address

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._address == other._address

    def __hash__(self) -> int:
        return hash(self._address)

    def _get(self, function: Any) -> int:
        with self._handle.lock:
            return int(function(self._address))

    def _string(self, function: Any, *arguments: object) -> str:
        with self._handle.lock:
            return get_string(function, self._address, *arguments)

    def _views(self, view: Callable[[Handle, int], T], count: Any, at: Any) -> tuple[T, ...]:
        with self._handle.lock:
            return tuple(view(self._handle, at(self._address, i)) for i in range(count(self._address)))


class Instruction(_View):
    """One operation. `str` gives its line of HLO text, which has all its other fields."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return self._string(c.hlopipe_instruction_name)

    @property
    def opcode(self) -> str:
        """As in HLO text: "add", "get-tuple-element"."""
        return self._string(c.hlopipe_instruction_opcode)

    @property
    def shape(self) -> Shape:
        with self._handle.lock:
            return _read_shape(self._get(c.hlopipe_instruction_shape))

    @property
    def operands(self) -> tuple[Instruction, ...]:
        return self._views(Instruction, c.hlopipe_instruction_operand_count, c.hlopipe_instruction_operand)

    @property
    def callees(self) -> tuple[Computation, ...]:
        """The computations that it calls. A loop's are its condition and its body."""
        return self._views(Computation, c.hlopipe_instruction_callee_count, c.hlopipe_instruction_callee)

    @property
    def attributes(self) -> dict[str, str]:
        """A copy of its frontend attributes."""
        key, value = c.hlopipe_instruction_attribute_key, c.hlopipe_instruction_attribute_value
        count = self._get(c.hlopipe_instruction_attribute_count)
        return {self._string(key, i): self._string(value, i) for i in range(count)}

    @property
    def metadata(self) -> Metadata:
        return Metadata(
            op_name=self._string(c.hlopipe_instruction_op_name),
            op_type=self._string(c.hlopipe_instruction_op_type),
            source_file=self._string(c.hlopipe_instruction_source_file),
            source_line=self._get(c.hlopipe_instruction_source_line),
        )

    def __str__(self) -> str:
        with self._handle.lock:
            return decode(get_bytes(c.hlopipe_instruction_print, self._address, None))

    def __repr__(self) -> str:
        return f"<hlopipe.Instruction {self.name} = {self.shape} {self.opcode}>"


class Computation(_View):
    """A function: a list of instructions, some its parameters and one its root."""

    __slots__ = ()

    @property
    def name(self) -> str:
        return self._string(c.hlopipe_computation_name)

    @property
    def root(self) -> Instruction:
        return Instruction(self._handle, self._get(c.hlopipe_computation_root))

    @property
    def parameters(self) -> tuple[Instruction, ...]:
        return self._views(Instruction, c.hlopipe_computation_parameter_count, c.hlopipe_computation_parameter)

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """In an order in which they could run."""
        instructions = []
        with self._handle.lock:
            address = c.hlopipe_computation_first(self._address)
            while address is not None:
                instructions.append(Instruction(self._handle, address))
                address = c.hlopipe_instruction_next(address)
        return tuple(instructions)

    def __repr__(self) -> str:
        return f"<hlopipe.Computation {self.name}>"


class Module(_View):
    """A program, as `optimize` and `lower` return it. It never changes, and threads may share it.

    `str` gives its HLO text, and a notebook shows its graph beside that text.
    """

    def __init__(self, handle: Handle, audits: tuple[bytes, ...] = (), variables: tuple[Variable, ...] = ()) -> None:
        super().__init__(handle, handle.address)
        self._audits = audits  # The JSON of each run of passes.
        self._variables = variables

    @property
    def name(self) -> str:
        return self._string(c.hlopipe_module_name)

    @property
    def entry(self) -> Computation:
        return Computation(self._handle, self._get(c.hlopipe_module_entry))

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those of a TensorFlow model that are parameters, in the order of these."""
        return self._variables

    @functools.cached_property
    def computations(self) -> tuple[Computation, ...]:
        """Each comes after those that it calls."""
        return self._views(Computation, c.hlopipe_module_computation_count, c.hlopipe_module_computation)

    @functools.cached_property
    def instructions(self) -> tuple[Instruction, ...]:
        """Those of all computations."""
        return tuple(instruction for computation in self.computations for instruction in computation.instructions)

    @functools.cached_property
    def audit(self) -> tuple[AuditEvent, ...]:
        """What loading it and all passes since have done to attributes, in order."""
        return tuple(
            AuditEvent(event["pass"], event["kind"], event["instruction"], event["key"], tuple(event["values"]))
            for audit in self._audits
            for event in json.loads(decode(audit))["events"]
        )

    def to_text(
        self,
        format: Literal["hlo", "pbtxt", "stablehlo", "dot", "html"] = "hlo",
        *,
        elide_constants: bool = False,
        hide_metadata: bool = False,
        hide_layouts: bool = False,
        color_by: str | None = None,
    ) -> str:
        """HLO text, an HloModuleProto in text, StableHLO or a picture. The options are hlo-opt's flags."""
        if str(format) == "pb":
            raise ValueError("'pb' is not text; use to_proto()")
        options = Options(
            elide_constants=elide_constants, hide_metadata=hide_metadata, hide_layouts=hide_layouts, color_by=color_by
        )
        text = decode(self._print(format, options))
        options.warn()
        return text

    def to_proto(self) -> bytes:
        """A serialized HloModuleProto."""
        options = Options()
        data = self._print("pb", options)
        options.warn()
        return data

    def run(self, *arrays: Any) -> Any:
        """Computes its result with the evaluator, as `hlo-run` does. It needs NumPy, and ml_dtypes for types like bf16.

        Args:
            arrays: One for each array of the parameters, with tuples flattened, and of exactly its type. Python's
                numbers and lists are converted. A partitioned module takes whole values. Variables that are left out
                at the end start from their values.

        Returns:
            A NumPy array, or a tuple that is nested as the result is. A token is None.
        """
        from hlopipe import _arrays

        stored = [variable.value for variable in self._variables if variable.parameter >= len(arrays)]
        arrays += tuple(value for value in stored if value is not None)
        arguments = _arrays.pack(arrays, [parameter.shape for parameter in self.entry.parameters])
        with self._handle.lock:
            results = get_bytes(c.hlopipe_module_run, self._address, arguments, len(arguments))
        return _arrays.unpack(results, self.entry.root.shape)

    def __str__(self) -> str:
        return decode(self._print("hlo", None))

    def __repr__(self) -> str:
        return f"<hlopipe.Module {self.name} of {self._size()} instructions>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Text and protos each hold some things that the other cannot.
        as_text, as_proto = Options(), Options()
        data = self._print("hlo", as_text)
        if as_text.has_warnings:
            with contextlib.suppress(Error):
                proto = self._print("pb", as_proto)
                if not as_proto.has_warnings:
                    return _unpickle, (proto, self._audits, self._variables)
        as_text.warn()
        return _unpickle, (data, self._audits, self._variables)

    def __copy__(self) -> Module:
        return self

    def __deepcopy__(self, memo: object) -> Module:
        return self

    def _repr_html_(self) -> str | None:
        if self._size() > _MAX_DISPLAYED_INSTRUCTIONS:
            return None
        # A frame of no origin: the page can touch neither the notebook nor other modules' pages.
        page = html.escape(self._print("html", None).decode("utf-8", "replace"))
        return (
            f'<iframe title="HLO module" sandbox="allow-scripts" srcdoc="{page}" '
            'style="width: 100%; height: 36em; border: 1px solid #ccc; resize: vertical"></iframe>'
        )

    def _print(self, format: str, options: Options | None) -> bytes:
        with self._handle.lock:
            return get_bytes(c.hlopipe_module_print, self._address, c_string(format), options)

    def _size(self) -> int:
        return sum(computation._get(c.hlopipe_computation_instruction_count) for computation in self.computations)

    def _clone(self) -> Module:
        with self._handle.lock:
            return Module(Handle(get_handle(c.hlopipe_module_clone, self._address)), self._audits, self._variables)

    def _optimized(self, options: Options) -> Module:
        """Runs passes in place, so nobody else may have seen this module."""
        audit = get_bytes(c.hlopipe_module_optimize, self._address, options)
        return Module(self._handle, (*self._audits, audit), self._variables)


def _just_read(address: int) -> Module:
    handle = Handle(address)
    entry = c.hlopipe_module_entry(address)
    variables = []
    for i in range(c.hlopipe_module_variable_count(address)):
        parameter, result = (
            c.hlopipe_module_variable_parameter(address, i),
            c.hlopipe_module_variable_result(address, i),
        )
        name = get_string(c.hlopipe_module_variable_name, address, i)
        shape = Instruction(handle, c.hlopipe_computation_parameter(entry, parameter)).shape
        elements = get_optional_bytes(c.hlopipe_module_variable_value, address, i)
        variables.append(Variable(name, parameter, None if result < 0 else result, shape, elements))
    return Module(handle, variables=tuple(variables))


def read(data: bytes, options: Options) -> Module:
    return _just_read(get_handle(c.hlopipe_module_read, data, len(data), options))


def read_file(path: str, options: Options) -> Module:
    # The library would take "-" for standard input.
    return _just_read(get_handle(c.hlopipe_module_read_file, c_string("./-" if path == "-" else path), options))


def _unpickle(data: bytes, audits: tuple[bytes, ...], variables: tuple[Variable, ...] = ()) -> Module:
    """Stored pickles name this function, so it keeps its module, its name and its arguments."""
    return Module(read(data, Options(allow_unknown=True))._handle, audits, variables)
