"""XLA's foreign function interface, as a plugin of the kit offers it. `compiler/pjrt/ffi_api.h` has the layouts."""

from __future__ import annotations

import ctypes
import os
import traceback
from collections.abc import Callable, Mapping
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

STAGES = ("instantiate", "prepare", "initialize", "execute")
_HANDLERS_EXTENSION = 0x686C6F70
_UNKNOWN = 2
_FUNCTION = CFUNCTYPE(c_void_p, c_void_p)


def _struct(**fields: Any) -> Any:
    """All begin with their size and their extensions."""
    members = {"struct_size": c_size_t, "extension_start": c_void_p} | fields
    return type("Struct", (ctypes.Structure,), {"_fields_": list(members.items())})


def _new(struct: Any, **fields: Any) -> Any:
    return struct(struct_size=ctypes.sizeof(struct), **fields)


class _Extension(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("type", c_int32), ("next", c_void_p), ("ffi_api", c_void_p))


class _Scalar(ctypes.Structure):
    _fields_ = (("dtype", c_int32), ("value", POINTER(c_uint64)))


_Api = _struct(
    version=_struct(major=c_int32, minor=c_int32),
    internal_api=c_void_p,
    error_create=_FUNCTION,
    error_get_message=CFUNCTYPE(None, c_void_p),
    error_destroy=CFUNCTYPE(None, c_void_p),
    handler_register=_FUNCTION,
    stream_get=_FUNCTION,
    type_register=_FUNCTION,
)
_ErrorCreate = _struct(message=c_char_p, code=c_int32)
_ErrorMessage = _struct(error=c_void_p, message=c_char_p)
_HandlerRegister = _struct(
    name=c_char_p,
    name_size=c_size_t,
    platform=c_char_p,
    platform_size=c_size_t,
    **dict.fromkeys(STAGES, c_void_p),
    traits=c_uint32,
)
_TypeRegister = _struct(name=c_char_p, name_size=c_size_t, type_id=c_void_p, type_info=c_void_p)
_Values = _struct(size=c_int64, types=c_void_p, buffers=POINTER(POINTER(_struct(dtype=c_int32, data=c_void_p))))
_Attributes = _struct(size=c_int64, types=c_void_p, names=c_void_p, values=POINTER(POINTER(_Scalar)))
_Frame = _struct(api=c_void_p, context=c_void_p, stage=c_int32, args=_Values, rets=_Values, attrs=_Attributes)

_capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def address_in(capsule: object) -> int:
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))


class Call:
    """What a handler in Python sees of one call. It is valid until the handler returns."""

    def __init__(self, frame: int) -> None:
        self._frame = _Frame.from_address(frame)

    def operands(self) -> list[int]:
        return self._addresses(self._frame.args)

    def results(self) -> list[int]:
        return self._addresses(self._frame.rets)

    def number(self) -> int:
        """The value of its one attribute, which must be a `ui64`."""
        attributes = self._frame.attrs
        if attributes.size != 1:
            raise ValueError(f"the call has {attributes.size} attributes, not one")
        return int(attributes.values[0].contents.value[0])

    @staticmethod
    def _addresses(values: Any) -> list[int]:
        return [values.buffers[i].contents.data for i in range(values.size)]


class Handlers:
    """Those of one plugin. Nothing is ever unregistered, so this must live as long as the process."""

    def __init__(self, library: str | os.PathLike[str]) -> None:
        get_api = ctypes.CDLL(os.fspath(library)).GetPjrtApi
        get_api.restype = POINTER(_struct())
        address = get_api().contents.extension_start
        while address and _Extension.from_address(address).type != _HANDLERS_EXTENSION:
            address = _Extension.from_address(address).next
        if not address:
            raise ValueError(f"{library} was not built with hlopipe's plugin kit")
        self._api = _Api.from_address(_Extension.from_address(address).ffi_api)
        self._functions: list[object] = []

    def wrap(self, handler: Callable[[Call], object]) -> int:
        """The address of a C function that calls `handler`, and turns its exception into an error."""

        def call(frame: int) -> Any:
            try:
                handler(Call(frame))
            except BaseException:
                message = traceback.format_exc().rstrip().encode(errors="replace")
                return self._api.error_create(byref(_new(_ErrorCreate, message=message, code=_UNKNOWN)))
            return None

        function = _FUNCTION(call)
        self._functions.append(function)
        return ctypes.cast(function, c_void_p).value or 0

    def register(self, name: str, stages: Mapping[str, int]) -> None:
        if unknown := set(stages) - set(STAGES):
            raise ValueError(f"{name}: a handler's stages are {', '.join(STAGES)}, not {', '.join(sorted(unknown))}")
        arguments = _new(_HandlerRegister, name=name.encode(), name_size=len(name.encode()), **stages)
        self._check(self._api.handler_register(byref(arguments)))

    def register_type(self, name: str, type_id: int, type_info: int | None) -> None:
        encoded = name.encode()
        arguments = _new(_TypeRegister, name=encoded, name_size=len(encoded), type_id=type_id, type_info=type_info)
        self._check(self._api.type_register(byref(arguments)))

    def _check(self, error: int | None) -> None:
        if error:
            arguments = _new(_ErrorMessage, error=error)
            self._api.error_get_message(byref(arguments))
            message = arguments.message.decode(errors="replace")
            self._api.error_destroy(byref(arguments))
            raise ValueError(message)
