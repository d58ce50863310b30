"""The functions of libLLVM, bound when first used."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from tofrom.errors import UsageError

# Result, then parameters: Pointer, String, Unsigned, Quadword, Void.
_SIGNATURES = {
    "ABISizeOfType": "q:pp",
    "AddAttributeAtIndex": "v:pup",
    "AddFunction": "p:psp",
    "AddGlobal": "p:pps",
    "ConstArray2": "p:ppq",
    "ConstInt": "p:pqu",
    "ConstIntGetZExtValue": "q:p",
    "ConstNull": "p:p",
    "ConstStringInContext": "p:psuu",
    "ConstStructInContext": "p:ppuu",
    "ContextCreate": "p:",
    "ContextDispose": "v:p",
    "CreateMemoryBufferWithContentsOfFile": "u:spp",
    "CreateMemoryBufferWithMemoryRangeCopy": "p:sqs",
    "DisposeValueMetadataEntries": "v:p",
    "GetDataLayoutStr": "s:p",
    "GetFirstFunction": "p:p",
    "GetFirstGlobal": "p:p",
    "GetInitializer": "p:p",
    "GetLinkage": "u:p",
    "GetMDKindIDInContext": "u:psu",
    "GetMDString": "p:pp",
    "GetModuleDataLayout": "p:p",
    "GetNamedFunction": "p:ps",
    "GetNextFunction": "p:p",
    "GetNextGlobal": "p:p",
    "GetNumOperands": "u:p",
    "GetOperand": "p:pu",
    "GetPointerAddressSpace": "u:p",
    "GetSection": "s:p",
    "GetTarget": "s:p",
    "GetValueName": "s:p",
    "GlobalCopyAllMetadata": "p:pp",
    "GlobalGetValueType": "p:p",
    "IntTypeInContext": "p:pu",
    "IsAConstantInt": "p:p",
    "IsDeclaration": "u:p",
    "IsThreadLocal": "u:p",
    "LinkModules2": "u:pp",
    "MetadataAsValue": "p:pp",
    "ParseIRInContext": "u:pppp",
    "PointerTypeInContext": "p:pu",
    "SetGlobalConstant": "v:pu",
    "SetInitializer": "v:pp",
    "SetLinkage": "v:pu",
    "SetValueName2": "v:psq",
    "TypeOf": "p:p",
    "ValueMetadataEntriesGetKind": "u:pu",
    "ValueMetadataEntriesGetMetadata": "p:pu",
    "WriteBitcodeToFile": "u:ps",
}
_PARAMETERS = {"p": ctypes.c_void_p, "s": ctypes.c_char_p, "u": ctypes.c_uint, "q": ctypes.c_uint64}
_RESULTS = {**_PARAMETERS, "p": ctypes.c_size_t, "v": None}  # a null pointer comes back as 0


class _Api:
    """`api.TypeOf` is `LLVMTypeOf`."""

    _library: ctypes.PyDLL

    def load(self, path: str) -> None:
        vars(self).clear()
        try:
            self._library = ctypes.PyDLL(path)  # keeping the GIL makes each call cheaper
        except OSError as error:
            raise UsageError(f"cannot load LLVM's library: {error}") from None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        result, parameters = _SIGNATURES[name].split(":")
        function = self._library[f"LLVM{name}"]
        function.restype = _RESULTS[result]
        function.argtypes = [_PARAMETERS[letter] for letter in parameters]
        setattr(self, name, function)
        return function


api = _Api()


def pointers(handles: Sequence[int]) -> "ctypes.Array[ctypes.c_void_p]":
    return (ctypes.c_void_p * len(handles))(*handles)
