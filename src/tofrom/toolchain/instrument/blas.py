"""One call to BLAS or LAPACK, as the vectors and matrices that it reads and writes."""

from collections.abc import Callable, Sequence

from tofrom.native.layout import MATRIX_LOWER, MATRIX_UNIT, MATRIX_UPPER, MATRIX_WRITTEN
from tofrom.toolchain.instrument.site import OtherFunctionError, Site
from tofrom.toolchain.ir.enumerations import Opcode, Predicate, TypeKind
from tofrom.toolchain.ir.values import Value

# A number is a parameter's name, a constant, or something computed.
Number = str | int | Value

_BIT_CAST = 41
_ROW_MAJOR = 101
_CBLAS_OPTIONS = {("trans", "N"): 111, ("uplo", "U"): 121, ("diag", "U"): 132, ("side", "L"): 141}
_LOWER_CASE = 0x20


class Call:
    """`size` is that of an element, and `parts` is 2 if elements are complex."""

    def __init__(
        self, site: Site, names: Sequence[str], size: int, parts: int, *, is_cblas: bool
    ) -> None:
        arguments = site.arguments
        is_fortran_like = all(map(site.is_pointer, range(len(names))))
        extra = [at for at in range(len(names), len(arguments)) if site.is_pointer(at)]
        if len(arguments) < len(names) or extra or not (is_cblas or is_fortran_like):
            raise OtherFunctionError  # only the lengths of strings may follow
        self._site = site
        self._module, self._builder = site.module, site.builder
        self._given = dict(zip(names, arguments, strict=False))
        self._is_cblas = is_cblas
        self._writes: list[list[Value]] = []
        self.size = size
        self.real_size = size // parts
        site.after()  # which refuses a call that must be the last
        site.before()
        self._has_work = self._module.integer_type(1).constant(1)

    def number(self, number: Number) -> Value:
        if isinstance(number, Value):
            return number
        if isinstance(number, int):
            return self._module.i64(number)
        value = self._given[number]
        if value.type.kind == TypeKind.POINTER:  # of a 64-bit integer, the low half will do
            value = self._builder.load(self._module.integer_type(32), value)
        elif value.type.kind != TypeKind.INTEGER:
            raise OtherFunctionError
        return self._builder.to_size(value)

    def option(self, name: str, letter: str) -> Value:
        """Whether the option has that value."""
        if self._is_cblas:
            code = _CBLAS_OPTIONS[name.rstrip("ab"), letter]
            return self._test(Predicate.EQUAL, name, code)
        given = self._builder.to_size(
            self._builder.load(self._module.integer_type(8), self._given[name])
        )
        lower = self._builder.binary(Opcode.OR, given, self.number(_LOWER_CASE))
        return self._test(Predicate.EQUAL, lower, ord(letter.lower()))

    def choose(self, condition: Value, if_true: Number, if_false: Number) -> Value:
        return self._builder.select(condition, self.number(if_true), self.number(if_false))

    def turned(self, option: str, rows: Number, columns: Number) -> tuple[Value, Value]:
        """How a matrix is stored, if it has this shape after the option has been applied."""
        is_plain = self.option(option, "N")
        return self.choose(is_plain, rows, columns), self.choose(is_plain, columns, rows)

    def least(self, left: Number, right: Number) -> Value:
        return self.choose(self._test(Predicate.GREATER, left, right), right, left)

    def plus(self, left: Number, right: Number) -> Value:
        return self._builder.add(self.number(left), self.number(right))

    def triangular(self, order: Number) -> Value:
        """The length of a packed triangle."""
        twice = self._builder.multiply(self.number(order), self.plus(order, 1))
        return self._builder.binary(Opcode.SHIFT_RIGHT_SIGNED, twice, self.number(1))

    def needs(self, *numbers: Number) -> None:
        """The routine returns at once unless all of these are positive."""
        for each in numbers:
            is_positive = self._test(Predicate.GREATER, each, 0)
            self._has_work = self._builder.binary(Opcode.AND, self._has_work, is_positive)

    def _test(self, predicate: int, left: Number, right: Number) -> Value:
        return self._builder.compare(predicate, self.number(left), self.number(right))

    def _is_zero(self, name: str, size: int) -> Value:
        builder, scalar = self._builder, self._given[name]
        integer = self._module.integer_type(8 * self.real_size)
        if scalar.type.kind == TypeKind.POINTER:
            offsets = ([self._module.i32(at)] for at in range(size // self.real_size))
            parts = [
                builder.load(integer, builder.element_pointer(integer, scalar, at))
                for at in offsets
            ]
        elif self._module.size_of(scalar.type) == self.real_size:
            parts = [builder.cast(_BIT_CAST, scalar, integer)]
        else:
            raise OtherFunctionError
        bits = builder.binary(Opcode.OR, parts[0], parts[-1])
        without_sign = builder.binary(Opcode.SHIFT_LEFT, bits, integer.constant(1))
        return builder.compare(Predicate.EQUAL, without_sign, integer.constant(0))

    def vector(
        self, access: str, name: str, length: Number, *, size: int = 0, unless: str = ""
    ) -> None:
        """Its stride is the parameter `inc` and its name, if there is one."""
        step = f"inc{name}" if f"inc{name}" in self._given else 1
        self._use(access, name, size, unless, [0, 1, length, step])

    def matrix(
        self,
        access: str,
        name: str,
        rows: Number,
        columns: Number,
        *,
        triangle: bool = False,
        unless: str = "",
    ) -> None:
        """Of a `triangle`, the options `uplo` and `diag` say which part is used."""
        flags, both = self.number(0), self.number(MATRIX_UPPER | MATRIX_LOWER)
        if triangle:
            flags = self.choose(self.option("uplo", "U"), MATRIX_UPPER, MATRIX_LOWER)
        if "layout" in self._given:
            by_rows = self._test(Predicate.EQUAL, "layout", _ROW_MAJOR)
            rows, columns = self.choose(by_rows, columns, rows), self.choose(by_rows, rows, columns)
            if triangle:
                flags = self.choose(by_rows, self._builder.subtract(both, flags), flags)
        if triangle and "diag" in self._given:
            flags = self.plus(flags, self.choose(self.option("diag", "U"), MATRIX_UNIT, 0))
        self._use(access, name, 0, unless, [flags, rows, columns, f"ld{name}"])

    def _use(self, access: str, name: str, size: int, unless: str, shape: list[Number]) -> None:
        """`access` has `r`, `w` or both. Nothing is read if the scalar `unless` is zero."""
        address = self._given[name]
        if address.type.kind != TypeKind.POINTER:
            raise OtherFunctionError
        flags, rows, columns, step = map(self.number, shape)
        rows, element = self.choose(self._has_work, rows, 0), self.number(size or self.size)
        if "w" in access:
            written = self.plus(flags, MATRIX_WRITTEN)
            self._writes.append([written, address, element, rows, columns, step])
        if "r" in access:
            if unless:  # `real alpha` is so even in a complex routine
                width = self.real_size if unless.startswith("real ") else self.size
                rows = self.choose(self._is_zero(unless.split()[-1], width), 0, rows)
            self._site.hook("matrix", flags, address, element, rows, columns, step)

    def finish(self) -> None:
        self._site.after()
        for arguments in self._writes:
            self._site.hook("matrix", *arguments)
        self._site.hook("library_end", self.number(0))


Description = Callable[[Call], None]
