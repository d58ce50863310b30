"""The numbers in llvm-c/Core.h, which no release changes."""

from typing import Final


class Linkage:
    EXTERNAL: Final = 0
    AVAILABLE_EXTERNALLY: Final = 1
    LINK_ONCE_ODR: Final = 3
    WEAK_ANY: Final = 5
    WEAK_ODR: Final = 6
    APPENDING: Final = 7
    INTERNAL: Final = 8
    PRIVATE: Final = 9
    EXTERNAL_WEAK: Final = 12


class Opcode:
    RETURN: Final = 1
    SWITCH: Final = 3
    INDIRECT_BRANCH: Final = 4
    INVOKE: Final = 5
    ADD: Final = 8
    SUBTRACT: Final = 10
    MULTIPLY: Final = 12
    DIVIDE_UNSIGNED: Final = 14
    DIVIDE_SIGNED: Final = 15
    REMAINDER_UNSIGNED: Final = 17
    REMAINDER_SIGNED: Final = 18
    SHIFT_LEFT: Final = 20
    SHIFT_RIGHT: Final = 21
    SHIFT_RIGHT_SIGNED: Final = 22
    AND: Final = 23
    OR: Final = 24
    XOR: Final = 25
    ALLOCA: Final = 26
    LOAD: Final = 27
    STORE: Final = 28
    ELEMENT_POINTER: Final = 29
    TRUNCATE: Final = 30
    ZERO_EXTEND: Final = 31
    SIGN_EXTEND: Final = 32
    POINTER_TO_INTEGER: Final = 39
    INTEGER_TO_POINTER: Final = 40
    BIT_CAST: Final = 41
    COMPARE_INTEGERS: Final = 42
    COMPARE_FLOATS: Final = 43
    PHI: Final = 44
    CALL: Final = 45
    SELECT: Final = 46
    EXTRACT_ELEMENT: Final = 50
    EXTRACT_VALUE: Final = 53
    INSERT_VALUE: Final = 54
    FENCE: Final = 55
    COMPARE_EXCHANGE: Final = 56
    ATOMIC_UPDATE: Final = 57
    RESUME: Final = 58
    CALL_BRANCH: Final = 67

    CALLS: Final = frozenset({CALL, INVOKE})
    ATOMICS: Final = frozenset({COMPARE_EXCHANGE, ATOMIC_UPDATE})
    ARITHMETIC: Final = frozenset({*range(8, 20), 66})  # add to frem, and fneg
    BITWISE: Final = frozenset(range(20, 26))
    CASTS: Final = frozenset(range(30, 42))
    NUMERIC_CASTS: Final = frozenset(range(33, 39))  # to, from or between floating-point types
    VECTOR_PARTS: Final = frozenset({50, 51, 52})
    AGGREGATE_PARTS: Final = frozenset({53, 54})


class Ordering:
    NOT_ATOMIC: Final = 0
    ACQUIRING: Final = frozenset({4, 6, 7})
    RELEASING: Final = frozenset({5, 6, 7})


class Predicate:
    EQUAL: Final = 32
    NOT_EQUAL: Final = 33
    ABOVE: Final = 34
    ABOVE_OR_EQUAL: Final = 35
    BELOW: Final = 36
    BELOW_OR_EQUAL: Final = 37
    GREATER: Final = 38
    GREATER_OR_EQUAL: Final = 39
    LESS: Final = 40
    LESS_OR_EQUAL: Final = 41


class ValueKind:
    ARGUMENT: Final = 0
    FUNCTION: Final = 5
    GLOBAL: Final = 8
    CONSTANT_EXPRESSION: Final = 10
    ASSEMBLY: Final = 23


class TypeKind:
    FLOATS: Final = frozenset(range(1, 7))
    INTEGER: Final = 8
    STRUCT: Final = 10
    ARRAY: Final = 11
    POINTER: Final = 12
