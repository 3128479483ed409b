"""The C API of libhlopipe.so through ctypes, which releases the GIL during each call."""

import concurrent.futures
import ctypes
import threading
import warnings
import weakref
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_RESULT = POINTER(c_void_p)
_SIZE = POINTER(c_size_t)
_WARNING_HANDLER = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_DEADLINE_EXCEEDED = 4

# The result of each function, then its arguments. Handles are c_void_p, and so are strings that end without a NUL.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error_code": (c_int, c_void_p),
    "error_message": (c_char_p, c_void_p),
    "error_is_out_of_memory": (c_int, c_void_p),
    "error_free": (None, c_void_p),
    "buffer_data": (c_void_p, c_void_p),
    "buffer_size": (c_size_t, c_void_p),
    "buffer_free": (None, c_void_p),
    "options_new": (c_void_p,),
    "options_free": (None, c_void_p),
    "options_set": (c_void_p, c_void_p, c_char_p, c_char_p),
    "options_set_config": (c_void_p, c_void_p, c_char_p, c_size_t),
    "options_set_warning_handler": (c_void_p, c_void_p, _WARNING_HANDLER, c_void_p),
    "options_set_deadline": (c_void_p, c_void_p, c_double),
    "options_cancel": (None, c_void_p),
    "module_read": (c_void_p, c_char_p, c_size_t, c_void_p, _RESULT),
    "module_read_file": (c_void_p, c_char_p, c_void_p, _RESULT),
    "module_clone": (c_void_p, c_void_p, _RESULT),
    "module_free": (None, c_void_p),
    "module_optimize": (c_void_p, c_void_p, c_void_p, _RESULT),
    "module_print": (c_void_p, c_void_p, c_char_p, c_void_p, _RESULT),
    "module_run": (c_void_p, c_void_p, c_char_p, c_size_t, _RESULT),
    "module_name": (c_void_p, c_void_p, _SIZE),
    "module_entry": (c_void_p, c_void_p),
    "module_computation_count": (c_size_t, c_void_p),
    "module_computation": (c_void_p, c_void_p, c_size_t),
    "module_variable_count": (c_size_t, c_void_p),
    "module_variable_name": (c_void_p, c_void_p, c_size_t, _SIZE),
    "module_variable_parameter": (c_size_t, c_void_p, c_size_t),
    "module_variable_result": (c_int64, c_void_p, c_size_t),
    "module_variable_value": (c_void_p, c_void_p, c_size_t, _RESULT),
    "computation_name": (c_void_p, c_void_p, _SIZE),
    "computation_root": (c_void_p, c_void_p),
    "computation_parameter_count": (c_size_t, c_void_p),
    "computation_parameter": (c_void_p, c_void_p, c_size_t),
    "computation_instruction_count": (c_size_t, c_void_p),
    "computation_first": (c_void_p, c_void_p),
    "instruction_next": (c_void_p, c_void_p),
    "instruction_name": (c_void_p, c_void_p, _SIZE),
    "instruction_opcode": (c_void_p, c_void_p, _SIZE),
    "instruction_shape": (c_void_p, c_void_p),
    "instruction_operand_count": (c_size_t, c_void_p),
    "instruction_operand": (c_void_p, c_void_p, c_size_t),
    "instruction_callee_count": (c_size_t, c_void_p),
    "instruction_callee": (c_void_p, c_void_p, c_size_t),
    "instruction_attribute_count": (c_size_t, c_void_p),
    "instruction_attribute_key": (c_void_p, c_void_p, c_size_t, _SIZE),
    "instruction_attribute_value": (c_void_p, c_void_p, c_size_t, _SIZE),
    "instruction_op_name": (c_void_p, c_void_p, _SIZE),
    "instruction_op_type": (c_void_p, c_void_p, _SIZE),
    "instruction_source_file": (c_void_p, c_void_p, _SIZE),
    "instruction_source_line": (c_int32, c_void_p),
    "instruction_print": (c_void_p, c_void_p, c_void_p, _RESULT),
    "shape_element_type": (c_void_p, c_void_p, _SIZE),
    "shape_rank": (c_size_t, c_void_p),
    "shape_dimension": (c_int64, c_void_p, c_size_t),
    "shape_is_dynamic_dimension": (c_int, c_void_p, c_size_t),
    "shape_minor_to_major": (c_int64, c_void_p, c_size_t),
    "shape_tuple_size": (c_size_t, c_void_p),
    "shape_tuple_element": (c_void_p, c_void_p, c_size_t),
}


def _load() -> ctypes.CDLL:
    path = Path(__file__).parent / "lib" / "libhlopipe.so"
    try:
        library = ctypes.CDLL(str(path), ctypes.RTLD_LOCAL)
    except OSError as error:
        raise ImportError(f"{error}; hlopipe must be installed with pip, which builds its library") from error
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"hlopipe_{name}")
        function.restype, function.argtypes = result, arguments
    return library


c = _load()


class Error(Exception):
    """The library refused an input or an option. The message names the place."""

    __module__ = "hlopipe"


class DeadlineExceeded(Error, TimeoutError):
    """A `timeout` has passed."""

    __module__ = "hlopipe"


class OutOfMemory(Error, MemoryError):
    """The library ran out of memory. Modules that were made before stay usable."""

    __module__ = "hlopipe"


def version() -> str:
    return decode(c.hlopipe_version())


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive a round trip through `encode`."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def c_string(text: str) -> bytes:
    """For an argument that C would cut short at a NUL."""
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{text!r} has a null character")
    return encode(text)


def check(error: int | None) -> None:
    """Raises what a function returned, if anything."""
    if error is not None:
        kind: type[Error] = Error
        if c.hlopipe_error_is_out_of_memory(error):
            kind = OutOfMemory
        elif c.hlopipe_error_code(error) == _DEADLINE_EXCEEDED:
            kind = DeadlineExceeded
        message = c.hlopipe_error_message(error).decode("utf-8", "backslashreplace")
        c.hlopipe_error_free(error)
        raise kind(message)


def get_handle(function: Any, *arguments: object) -> int:
    """Calls a function whose last argument receives a handle, which the caller must free."""
    result = c_void_p()
    check(function(*arguments, byref(result)))
    assert result.value is not None
    return result.value


def get_bytes(function: Any, *arguments: object) -> bytes:
    """Calls a function whose last argument receives a buffer."""
    return _take_bytes(get_handle(function, *arguments))


def get_optional_bytes(function: Any, *arguments: object) -> bytes | None:
    """The same for a function that may give no buffer."""
    buffer = c_void_p()
    check(function(*arguments, byref(buffer)))
    return None if buffer.value is None else _take_bytes(buffer.value)


def _take_bytes(buffer: int) -> bytes:
    try:
        # ctypes.string_at stops at 2 GB.
        return bytes((ctypes.c_char * c.hlopipe_buffer_size(buffer)).from_address(c.hlopipe_buffer_data(buffer)))
    finally:
        c.hlopipe_buffer_free(buffer)


def get_string(function: Any, *arguments: object) -> str:
    """Calls a function whose last argument receives the size of its result."""
    size = c_size_t()
    data = function(*arguments, byref(size))
    return decode(ctypes.string_at(data, size.value))


def free_with(owner: object, free: Any, address: int) -> None:
    """Frees a handle once its owner is collected; but not at exit, when another thread may still be using it."""
    finalizer: Any = weakref.finalize(owner, free, address)
    finalizer.atexit = False


class Options:
    """An `hlopipe_options`, which ctypes accepts as an argument. It is freed when no thread refers to it any more."""

    def __init__(self, **values: str | bool | None) -> None:
        self._as_parameter_: int = c.hlopipe_options_new()
        if not self._as_parameter_:
            raise OutOfMemory("out of memory")
        free_with(self, c.hlopipe_options_free, self._as_parameter_)
        messages: list[bytes] = []
        self._messages = messages
        self._handler = _WARNING_HANDLER(lambda _, message: messages.append(message))
        check(c.hlopipe_options_set_warning_handler(self, self._handler, None))
        for name, value in values.items():
            self.set(name.replace("_", "-"), value)

    def set(self, name: str, value: str | bool | None) -> None:
        """None keeps the default."""
        if isinstance(value, bool):
            value = str(value).lower()
        if value is not None:
            check(c.hlopipe_options_set(self, c_string(name), c_string(value)))

    @property
    def has_warnings(self) -> bool:
        return bool(self._messages)

    def warn(self) -> None:
        """Repeats the library's warnings to whoever called the public function that calls this."""
        for message in self._messages:
            warnings.warn(decode(message), stacklevel=3)

    def run(self, work: Callable[[], T]) -> T:
        """Returns `work()`. No signal is handled during a call, so the main thread waits, and cancels on Ctrl-C."""
        main = threading.main_thread()
        # It counts as dead during `atexit`, when no thread can start.
        if threading.current_thread() is not main or not main.is_alive():
            return work()
        with concurrent.futures.ThreadPoolExecutor(1, "hlopipe") as worker:
            try:
                try:
                    result = worker.submit(work)
                except RuntimeError:  # There is no memory for a thread's stack.
                    return work()
                return result.result()
            finally:
                c.hlopipe_options_cancel(self)
