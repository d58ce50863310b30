"""The functions of libLLVM, bound when first used."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from tofrom.errors import UsageError

# Result, then parameters: Pointer, String, Unsigned, Quadword, signed Long, Void.
_SIGNATURES = {
    "ABISizeOfType": "q:pp",
    "AddAttributeAtIndex": "v:pup",
    "AddFunction": "p:psp",
    "AddGlobal": "p:pps",
    "AddGlobalInAddressSpace": "p:ppsu",
    "AddIncoming": "v:pppu",
    "AddNamedMetadataOperand": "v:psp",
    "AppendBasicBlockInContext": "p:pps",
    "ArrayType2": "p:pq",
    "BasicBlockAsValue": "p:p",
    "BuildArrayAlloca": "p:ppps",
    "BuildBinOp": "p:pupps",
    "BuildBr": "p:pp",
    "BuildCall2": "p:ppppus",
    "BuildCast": "p:pupps",
    "BuildCondBr": "p:pppp",
    "BuildFreeze": "p:pps",
    "BuildGEP2": "p:ppppus",
    "BuildICmp": "p:pupps",
    "BuildIntCast2": "p:pppus",
    "BuildLoad2": "p:ppps",
    "BuildMemMove": "p:ppupup",
    "BuildMemSet": "p:ppppu",
    "BuildPhi": "p:pps",
    "BuildRetVoid": "p:p",
    "BuildSelect": "p:pppps",
    "BuildStore": "p:ppp",
    "ConstAddrSpaceCast": "p:pp",
    "ConstArray2": "p:ppq",
    "ConstInt": "p:pqu",
    "ConstIntGetSExtValue": "l:p",
    "ConstNull": "p:p",
    "ConstStringInContext": "p:psuu",
    "ConstStructInContext": "p:ppuu",
    "ContextCreate": "p:",
    "ContextDispose": "v:p",
    "CountIncoming": "u:p",
    "CountParams": "u:p",
    "CountStructElementTypes": "u:p",
    "CreateBuilderInContext": "p:p",
    "CreateEnumAttribute": "p:puq",
    "CreateMemoryBufferWithContentsOfFile": "u:spp",
    "CreateMemoryBufferWithMemoryRangeCopy": "p:sqs",
    "CreatePassBuilderOptions": "p:",
    "DbgRecordGetDebugLoc": "p:p",
    "DbgRecordGetKind": "u:p",
    "DbgVariableRecordGetValue": "p:pu",
    "DbgVariableRecordGetVariable": "p:p",
    "DeleteFunction": "v:p",
    "DeleteGlobal": "v:p",
    "DisposeBuilder": "v:p",
    "DisposePassBuilderOptions": "v:p",
    "DIBuilderCreateDebugLocation": "p:puupp",
    "DIVariableGetLine": "u:p",
    "DisposeValueMetadataEntries": "v:p",
    "FunctionType": "p:ppuu",
    "GetAggregateElement": "p:pu",
    "GetAlignment": "u:p",
    "GetCmpXchgSuccessOrdering": "u:p",
    "GetAllocatedType": "p:p",
    "GetArrayLength2": "q:p",
    "GetAsString": "p:pp",
    "GetBasicBlockParent": "p:p",
    "GetBasicBlockTerminator": "p:p",
    "GetCallSiteEnumAttribute": "p:puu",
    "GetCalledValue": "p:p",
    "GetConstOpcode": "u:p",
    "GetCondition": "p:p",
    "GetDataLayoutStr": "s:p",
    "GetDebugLocDirectory": "p:pp",
    "GetDebugLocFilename": "p:pp",
    "GetDebugLocLine": "u:p",
    "GetEnumAttributeAtIndex": "p:puu",
    "GetEnumAttributeKindForName": "u:sq",
    "GetErrorMessage": "s:p",
    "GetFirstBasicBlock": "p:p",
    "GetFirstDbgRecord": "p:p",
    "GetFirstFunction": "p:p",
    "GetFirstGlobal": "p:p",
    "GetFirstInstruction": "p:p",
    "GetFirstUse": "p:p",
    "GetElementType": "p:p",
    "GetGEPSourceElementType": "p:p",
    "GetICmpPredicate": "u:p",
    "GetIncomingBlock": "p:pu",
    "GetIncomingValue": "p:pu",
    "GetInitializer": "p:p",
    "GetInstructionOpcode": "u:p",
    "GetInstructionParent": "p:p",
    "GetIntTypeWidth": "u:p",
    "GetIsDisjoint": "u:p",
    "GetLinkage": "u:p",
    "GetMDKindIDInContext": "u:psu",
    "GetMDString": "p:pp",
    "GetMetadata": "p:pu",
    "GetModuleDataLayout": "p:p",
    "GetNamedFunction": "p:ps",
    "GetNamedGlobal": "p:ps",
    "GetNamedMetadataNumOperands": "u:ps",
    "GetNamedMetadataOperands": "v:psp",
    "GetNextBasicBlock": "p:p",
    "GetNextDbgRecord": "p:p",
    "GetNextFunction": "p:p",
    "GetNextGlobal": "p:p",
    "GetNextInstruction": "p:p",
    "GetNextUse": "p:p",
    "GetNumArgOperands": "u:p",
    "GetNumOperands": "u:p",
    "GetNumSuccessors": "u:p",
    "GetOperand": "p:pu",
    "GetOrdering": "u:p",
    "GetParam": "p:pu",
    "GetParamParent": "p:p",
    "GetPointerAddressSpace": "u:p",
    "GetPoison": "p:p",
    "GetPreviousInstruction": "p:p",
    "GetSection": "s:p",
    "GetSuccessor": "p:pu",
    "GetTailCallKind": "u:p",
    "GetTarget": "s:p",
    "GetTypeAttributeValue": "p:p",
    "GetStructName": "s:p",
    "GetTypeKind": "u:p",
    "GetUser": "p:p",
    "GetValueKind": "u:p",
    "GetValueName": "s:p",
    "GetVisibility": "u:p",
    "GetVolatile": "u:p",
    "GetSubprogram": "p:p",
    "GlobalCopyAllMetadata": "p:pp",
    "GlobalGetValueType": "p:p",
    "GlobalSetMetadata": "v:pup",
    "InsertIntoBuilder": "v:pp",
    "InsertIntoBuilderWithName": "v:pps",
    "InstructionClone": "p:p",
    "InstructionEraseFromParent": "v:p",
    "InstructionGetDebugLoc": "p:p",
    "InstructionSetDebugLoc": "v:pp",
    "InstructionRemoveFromParent": "v:p",
    "IntTypeInContext": "p:pu",
    "IsAConstantDataSequential": "p:p",
    "IsAConstantInt": "p:p",
    "IsConstantString": "u:p",
    "IsDeclaration": "u:p",
    "IsGlobalConstant": "u:p",
    "IsNull": "u:p",
    "IsThreadLocal": "u:p",
    "LinkModules2": "u:pp",
    "MDNodeInContext": "p:ppu",
    "MDStringInContext": "p:psu",
    "MetadataAsValue": "p:pp",
    "MoveBasicBlockBefore": "v:pp",
    "OffsetOfElement": "q:ppu",
    "ParseIRInContext": "u:pppp",
    "PointerTypeInContext": "p:pu",
    "PositionBuilderAtEnd": "v:pp",
    "PositionBuilderBefore": "v:pp",
    "PositionBuilderBeforeInstrAndDbgRecords": "v:pp",
    "RemoveEnumAttributeAtIndex": "v:puu",
    "ReplaceAllUsesWith": "v:pp",
    "RunPasses": "p:pspp",
    "SetAlignment": "v:pu",
    "SetComdat": "v:pp",
    "SetCondition": "v:pp",
    "SetCurrentDebugLocation2": "v:pp",
    "SetGlobalConstant": "v:pu",
    "SetInitializer": "v:pp",
    "SetLinkage": "v:pu",
    "SetMetadata": "v:pup",
    "SetOperand": "v:pup",
    "SetPrefixData": "v:pp",
    "SetSection": "v:ps",
    "SetTailCallKind": "v:pu",
    "SetValueName2": "v:psq",
    "SetVisibility": "v:pu",
    "StoreSizeOfType": "q:pp",
    "StructGetTypeAtIndex": "p:pu",
    "TypeOf": "p:p",
    "ValueAsMetadata": "p:p",
    "ValueMetadataEntriesGetKind": "u:pu",
    "ValueMetadataEntriesGetMetadata": "p:pu",
    "VerifyModule": "u:pup",
    "VoidTypeInContext": "p:p",
    "WriteBitcodeToFile": "u:ps",
}
_PARAMETERS: dict[str, Any] = {
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "u": ctypes.c_uint,
    "q": ctypes.c_uint64,
}
_RESULTS = {
    **_PARAMETERS,
    "p": ctypes.c_size_t,
    "l": ctypes.c_int64,
    "v": None,
}  # a null pointer comes back as 0


class _Api:
    """`api.TypeOf` is `LLVMTypeOf`."""

    _library: ctypes.PyDLL

    def load(self, path: str) -> None:
        vars(self).clear()
        try:
            self._library = ctypes.PyDLL(path)  # keeping the GIL makes each call cheaper
        except OSError as error:
            raise UsageError(f"cannot load LLVM's library: {error}") from None

    def offers(self, name: str) -> bool:
        return hasattr(self._library, f"LLVM{name}")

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
