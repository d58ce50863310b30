"""One PTX instruction as a C statement. Every register is a uint64_t."""

import re
from collections.abc import Callable

_TYPE = re.compile(r"[busf](8|16|32|64)|pred")
_SPACES = {"global": "GLOBAL", "const": "GLOBAL", "shared": "SHARED", "local": "LOCAL"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}

# {0}, {1} and {2} are the sources, as values of the instruction's type.
_FORMULAS = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "mad": "{0} * {1} + {2}",
    "neg": "-{0}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "exch": "{1}",
    "cas": "{0} == {1} ? {2} : {0}",
}
_INTEGER_FORMULAS = _FORMULAS | {
    "div": "{1} ? {0} / {1} : -1",
    "rem": "{1} ? {0} % {1} : -1",
    "abs": "{0} < 0 ? -{0} : {0}",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "not": "~{0}",
    "shl": "(uint32_t){1} < {bits} ? {0} << {1} : 0",
    "shr": "(__int128){0} >> ((uint32_t){1} < {bits} ? (uint32_t){1} : {bits})",
    "shf.l.wrap": "((uint64_t){1} << 32 | {0}) << ({2} & 31) >> 32",
    "shf.r.wrap": "((uint64_t){1} << 32 | {0}) >> ({2} & 31)",
    "bfe": "(typeof({0}))((uint64_t){0} << ({bits} - {1} - {2})) >> ({bits} - {2})",
    "clz": "{0} ? __builtin_clzll({0}) - 64 + {bits} : {bits}",
    "popc": "__builtin_popcountll({0})",
    "prmt": "permute({0}, {1}, {2})",
    "mul.lo": "{0} * {1}",
    "mad.lo": "{0} * {1} + {2}",
    "mul.hi": "(__int128){0} * {1} >> {bits}",
    "shfl.sync.down": "shuffle_down({0}, {1}, {3})",
    "activemask": "active_lanes()",
}
_FLOAT_FORMULAS = _FORMULAS | {
    "div": "{0} / {1}",
    "rcp": "1 / {0}",
    "abs": "fabs({0})",
    "min": "fmin({0}, {1})",
    "max": "fmax({0}, {1})",
    "fma": "fma({0}, {1}, {2})",
    "sqrt": "sqrt({0})",
    "rsqrt": "1 / sqrt({0})",
    "ex2": "exp2({0})",
    "lg2": "log2({0})",
    "copysign": "copysign({1}, {0})",
}
# The sums that keep a carry, of 32-bit or 64-bit words.
_CARRYING = {
    "add": "(__int128){0} + {1}",
    "sub": "(__int128){0} - {1}",
    "mad.lo": "(__int128)(typeof({0}))({0} * {1}) + {2}",
    "mad.hi": "((unsigned __int128){0} * {1} >> {bits}) + {2}",
}


def _bits(type_: str) -> int:
    return 8 if type_ == "pred" else int(type_[1:])


def _stored(type_: str) -> str:
    return f"{'int' if type_[0] == 's' else 'uint'}{_bits(type_)}_t"


def _listed(operand: str) -> list[str]:
    return re.findall(r"[^{}(),\s]+", operand)


class Instruction:
    """`resolve` gives the C for a register, a constant or a variable's address."""

    def __init__(self, text: str, resolve: Callable[[str], str]) -> None:
        opcode, *rest = text.split(None, 1)
        self.name, *words = opcode.split(".")
        self.types = [word for word in words if _TYPE.fullmatch(word)]
        self.modifiers = [word for word in words if word not in self.types]
        self.operands = re.findall(r"\{.*?\}|\(.*?\)|[^,\s]+", "".join(rest), re.DOTALL)
        self.space = next((_SPACES[word] for word in words if word in _SPACES), "GENERIC")
        self._resolve = resolve

    def statement(self) -> str:
        if "cc" in self.modifiers or self.name in ("addc", "subc", "madc"):
            return self._carrying()
        return getattr(self, f"_do_{self.name}", self._arithmetic)()

    def _read(self, operand: str, type_: str) -> str:
        cast = f"as_{type_}" if type_[0] == "f" else f"({_stored(type_)})"
        return f"({cast}({self._resolve(operand)}))"

    def _write(self, value: str, type_: str) -> str:
        cast = f"of_{type_}" if type_[0] == "f" else f"({_stored(type_)})"
        value = f"({value}) & 1" if type_ == "pred" else value
        return f"{self._resolve(self.operands[0])} = {cast}({value});"

    def _sources(self) -> list[str]:
        return [self._read(operand, self.types[-1]) for operand in self.operands[1:]]

    def _formula(self, name: str, sources: list[str]) -> str:
        formulas = _FLOAT_FORMULAS if self.types[0][0] == "f" else _INTEGER_FORMULAS
        return formulas[name].format(*sources, bits=_bits(self.types[0]))

    def _arithmetic(self) -> str:
        type_, sources = self.types[0], self._sources()
        if "wide" in self.modifiers:
            type_ = f"{type_[0]}{2 * _bits(type_)}"
            added = [self._read(operand, type_) for operand in self.operands[3:]]
            product = f"({_stored(type_)}){sources[0]} * {sources[1]}"
            return self._write(" + ".join([product, *added]), type_)
        name = self.name if type_[0] == "f" else ".".join([self.name, *self.modifiers])
        value = self._formula(name, sources)
        if type_ == "f32" and "rm" in self.modifiers:  # libdevice's exp needs it
            value = f"({{ double x = {value}; (float)x > x ? nextafterf(x, -INFINITY) : x; }})"
        return self._write(value, type_)

    def _carrying(self) -> str:
        type_ = f"u{_bits(self.types[0])}"
        name = ".".join([self.name[:3], *(word for word in self.modifiers if word != "cc")])
        sources = [self._read(operand, type_) for operand in self.operands[1:]]
        total = _CARRYING[name].format(*sources, bits=_bits(type_))
        if self.name.endswith("c"):
            total += " - carry" if name == "sub" else " + carry"
        kept = f"carry = total >> {_bits(type_)} != 0;" if "cc" in self.modifiers else ""
        return f"{{ __int128 total = {total}; {self._write('total', type_)} {kept} }}"

    def _do_mov(self) -> str:
        target, source = map(_listed, self.operands)
        width = _bits(self.types[0]) // max(len(target), len(source))
        if len(target) > 1:
            return "".join(
                f"{self._resolve(part)} = {self._resolve(source[0])} >> {at * width};"
                for at, part in enumerate(target)
            )
        parts = [
            f"(uint64_t){self._read(part, f'b{width}')} << {at * width}"
            for at, part in enumerate(source)
        ]
        return self._write(" | ".join(parts), self.types[0].replace("f", "b"))

    def _do_cvt(self) -> str:
        value = self._sources()[0]
        for word in self.modifiers:
            value = f"{_ROUNDINGS.get(word, '')}({value})"
        return self._write(f"fmin(fmax({value}, 0), 1)" if "sat" in self.modifiers else value,
                           self.types[0])  # fmt: skip

    def _do_setp(self) -> str:
        left, right = self._sources()
        test = self.modifiers[0]
        unordered = f"({left} != {left} || {right} != {right})"
        if test in ("nan", "num"):
            return self._write(unordered if test == "nan" else f"!{unordered}", "pred")
        holds = f"{left} {_COMPARISONS[test[:2]]} {right}"
        return self._write(f"{unordered} ? {int(test.endswith('u'))} : {holds}", "pred")

    def _do_selp(self) -> str:
        chosen, otherwise, condition = map(self._resolve, self.operands[1:])
        return self._write(f"{condition} ? {chosen} : {otherwise}", f"b{_bits(self.types[0])}")

    def _do_alloca(self) -> str:
        size = self._read(self.operands[1], "u64")
        return self._write(f"ADDRESS(LOCAL, __builtin_alloca({size}))", "u64")

    def _do_cvta(self) -> str:
        convert = "from_generic" if "to" in self.modifiers else "to_generic"
        return self._write(f"{convert}({self.space}, {self._sources()[0]})", "u64")

    def _do_isspacep(self) -> str:
        address = self._resolve(self.operands[1])
        return self._write(f"{address} >> 56 == GENERIC_{self.space}", "pred")

    def _place(self, operand: str, count: int, reach: str = "reach") -> str:
        """Declares `place`, which points to the elements."""
        base, _, offset = operand.strip("[]").partition("+")
        address = f"{self._resolve(base)} + {offset or 0}"
        if "param" in self.modifiers:
            pointer = f"({address}) << 8 >> 8"
        else:
            pointer = f"{reach}({self.space}, {address}, {count * _bits(self.types[0]) // 8})"
        return f"{_stored(self.types[0])} *place = (void *)({pointer});"

    def _do_ld(self) -> str:
        parts = _listed(self.operands[0])
        loads = "".join(f"{self._resolve(part)} = place[{at}];" for at, part in enumerate(parts))
        return f"{{ {self._place(self.operands[1], len(parts))} {loads} }}"

    def _do_st(self) -> str:
        parts = _listed(self.operands[1])
        stores = "".join(f"place[{at}] = {self._resolve(part)};" for at, part in enumerate(parts))
        return f"{{ {self._place(self.operands[0], len(parts))} {stores} }}"

    def _do_atom(self) -> str:
        type_ = self.types[0]
        old = f"as_{type_}(old)" if type_[0] == "f" else "old"
        sources = [old, *(self._read(operand, type_) for operand in self.operands[2:])]
        new = self._formula(self.modifiers[-1], sources)
        new = f"of_{type_}({new})" if type_[0] == "f" else new
        place = self._place(self.operands[1], 1, "reach_atomically")
        return f"{{ {place} __auto_type old = *place; *place = {new}; {self._write(old, type_)} }}"

    def _do_call(self) -> str:
        operands = list(self.operands)
        result = f"bytes_{_listed(operands.pop(0))[0]}" if operands[0][0] == "(" else "NULL"
        arguments = "".join(f"bytes_{name}, " for name in _listed("".join(operands[1:2])))
        return f"((function *){self._resolve(operands[0])})({result}, (char *[]){{{arguments} 0}});"

    def _do_bra(self) -> str:
        return f"goto {self.operands[0]};"

    def _do_brx(self) -> str:
        return f"goto *{self.operands[1]}[(uint32_t){self._resolve(self.operands[0])}];"

    def _do_barrier(self) -> str:
        number, count = [*map(self._resolve, self.operands), "0"][:2]
        return f"barrier({number}, {count});"

    def _do_bar(self) -> str:
        assert self.modifiers == ["warp", "sync"], "bar.sync needs threads that have not diverged"
        return f"shuffle_down(0, 0, {self._resolve(self.operands[0])});"

    def _do_nanosleep(self) -> str:
        return "give_way();"

    def _do_membar(self) -> str:
        return ";"

    # Only LLVM's `alloca` instruction, which we lack, would move the stack.
    _do_fence = _do_stacksave = _do_stackrestore = _do_membar

    def _do_ret(self) -> str:
        return "return;"

    def _do_exit(self) -> str:
        return "end_thread();"

    def _do_trap(self) -> str:
        return "trap();"
