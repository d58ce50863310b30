"""Writing the same statements in C and in Fortran. Arrays count from 0 in both."""

from types import MappingProxyType
from typing import NamedTuple

SIZE = 256  # of every array that a loop fills
SMALL = 4  # of the arrays that clauses make private


class Variable(NamedTuple):
    name: str
    type: str = "int"
    length: int = 0
    storage: str = "fixed"


class C:
    name = "c"
    suffix = ".c"
    is_fortran = False
    loop_word = "for"
    true, false = "1", "0"
    storages = ("fixed", "allocatable")
    _TYPES = MappingProxyType({"int": "int", "long": "long", "real": "double", "logical": "int"})
    _OPERATORS = MappingProxyType({"and": "&&", "or": "||", "iand": "&", "ior": "|", "ieor": "^"})

    def directive(self, text):
        return [f"#pragma omp {text}"]

    def region(self, name, clauses, lines, closing_clauses=""):
        return [*self.directive(f"{name} {clauses} {closing_clauses}"), "{", *lines, "}"]

    def assign(self, target, value):
        return [f"{target} = {value};"]

    def call(self, name, *arguments):
        return [f"{name}({', '.join(arguments)});"]

    def at(self, array, index):
        return f"{array}[{index}]"

    def whole(self, array, length):
        return f"{array}[0:{length}]"

    def remainder(self, value, divisor):
        return f"(({value}) % ({divisor}))"

    def integer(self, value):
        return f"(int)({value})"

    def choose(self, condition, if_true, if_false):
        return f"({condition} ? {if_true} : {if_false})"

    def operator(self, name):
        return self._OPERATORS.get(name, name)

    def combine(self, name, left, right):
        if name in ("max", "min"):
            return self.choose(f"{left} {'>' if name == 'max' else '<'} {right}", left, right)
        return f"{left} {self.operator(name)} ({right})"

    def when(self, condition, lines):
        return [f"if ({condition}) {{", *lines, "}"]

    def loop(self, index, first, last, step, lines):
        test = f"{index} {'>=' if step < 0 else '<='} {last}"
        return [f"for ({index} = {first}; {test}; {index} += {step}) {{", *lines, "}"]

    def declare(self, variable):
        name, type_ = variable.name, self._TYPES[variable.type]
        if variable.storage == "allocatable":
            return f"{type_} *{name} = malloc({variable.length} * sizeof *{name});"
        return f"{type_} {name}{f'[{variable.length}]' if variable.length else ''};"

    def kernel(self, name, variables, lines):
        frees = [f"free({each.name});" for each in variables if each.storage == "allocatable"]
        head = f"void {name}(int n, int m, int chunk) {{"
        return [head, *map(self.declare, variables), *lines, *frees, "}"]

    def device_procedure(self, name, arrays, lines):
        head = f"void {name}({''.join(f'int *{each}, ' for each in arrays)}int n) {{"
        return [
            *self.directive("declare target"),
            *(head, "int i;", *lines, "}"),
            *self.directive("end declare target"),
        ]

    def show(self, number, value):
        return [f'printf("{number} %ld\\n", (long)({value}));']

    def program(self, procedures, numbers):
        """It runs the kernels from the number in its first argument on."""
        calls = [
            f'if ({each} >= first) kernel_{each}(n, m, chunk), puts("{each} end"), fflush(stdout);'
            for each in numbers
        ]
        return [
            *("#include <stdio.h>", "#include <stdlib.h>", *_queries("#include <omp.h>")),
            *procedures,
            "int main(int count, char **words) {",
            "volatile int n = 37, m = 5, chunk = 3, first = atoi(words[count - 1]);",
            *calls,
            "}",
        ]


class Fortran:
    name = "fortran"
    suffix = ".F90"
    is_fortran = True
    loop_word = "do"
    true, false = ".true.", ".false."
    storages = ("fixed", "allocatable", "pointer")
    _TYPES = MappingProxyType(
        {"int": "integer", "long": "integer(8)", "real": "real(8)", "logical": "logical"}
    )
    _OPERATORS = MappingProxyType({"and": ".and.", "or": ".or."})

    def directive(self, text):
        return [f"!$omp {text}"]

    def region(self, name, clauses, lines, closing_clauses=""):
        end = self.directive(f"end {name} {closing_clauses}")
        return [*self.directive(f"{name} {clauses}"), *lines, *end]

    def assign(self, target, value):
        return [f"{target} = {value}"]

    def call(self, name, *arguments):
        return [f"call {name}({', '.join(arguments)})"]

    def at(self, array, index):
        return f"{array}({index})"

    def whole(self, array, length):
        return array

    def remainder(self, value, divisor):
        return f"mod(int({value}), {divisor})"

    def integer(self, value):
        return f"int({value})"

    def choose(self, condition, if_true, if_false):
        return f"merge({if_true}, {if_false}, {condition})"

    def operator(self, name):
        return self._OPERATORS.get(name, name)

    def combine(self, name, left, right):
        if name in ("max", "min"):
            return f"{name}({left}, {left} - {left} + {right})"
        if name in ("iand", "ior", "ieor"):
            return f"{name}({left}, int({right}, kind({left})))"
        return f"{left} {self.operator(name)} ({right})"

    def when(self, condition, lines):
        return [f"if ({condition}) then", *lines, "end if"]

    def loop(self, index, first, last, step, lines):
        return [f"do {index} = {first}, {last}, {step}", *lines, "end do"]

    def declare(self, variable):
        name, type_ = variable.name, self._TYPES[variable.type]
        if variable.storage != "fixed":
            return f"{type_}, {variable.storage} :: {name}(:)"
        return f"{type_} :: {name}{f'(0:{variable.length - 1})' if variable.length else ''}"

    def kernel(self, name, variables, lines):
        dynamic = [each for each in variables if each.storage != "fixed"]
        return [
            f"subroutine {name}(n, m, chunk)",
            "integer :: n, m, chunk",
            *map(self.declare, variables),
            *(f"allocate({each.name}(0:{each.length - 1}))" for each in dynamic),
            *lines,
            *(f"deallocate({each.name})" for each in dynamic),
            "end subroutine",
        ]

    def device_procedure(self, name, arrays, lines):
        return [
            f"subroutine {name}({', '.join(arrays)}, n)",
            *self.directive("declare target"),
            f"integer :: {''.join(f'{each}(0:*), ' for each in arrays)}n, i",
            *lines,
            "end subroutine",
        ]

    def show(self, number, value):
        return [f"print '(a, i0)', '{number} ', int({value}, 8)"]

    def program(self, procedures, numbers):
        calls = [
            line
            for each in numbers
            for line in self.when(
                f"{each} >= first",
                [f"call kernel_{each}(37, 5, 3)", f"print '(a)', '{each} end'", "flush(6)"],
            )
        ]
        return [
            *("module kernels", *_queries("use omp_lib"), "implicit none", "contains"),
            *(*procedures, "end module"),
            *("use kernels", "character(20) :: word", "integer :: first"),
            *("call get_command_argument(1, word)", "read(word, *) first", *calls, "end"),
        ]


def _queries(header):
    """The serial program is one team of one thread."""
    answers = {"thread_num": 0, "num_threads": 1, "team_num": 0, "num_teams": 1}
    serial = [f"#define omp_get_{name}() {answer}" for name, answer in answers.items()]
    return ["#ifdef _OPENMP", header, "#else", *serial, "#endif"]


DIALECTS = {each.name: each for each in (C(), Fortran())}
