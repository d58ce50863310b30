"""A PTX module as C. It knows the PTX that LLVM writes for the test programs, and no more.

As a command, for the fake driver: build the library LIBRARY from the PTX on standard input.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from simulator.instructions import Instruction
from tofrom.toolchain.nvptx.target import find_nvidia_file

HERE = Path(__file__).parent

_MOST_DYNAMIC_SHARED = 227 << 10
_RESOURCES = re.compile(
    r"Compiling entry function '(?P<name>[^']+)'"
    r".*?Used (?P<registers>\d+) registers(?P<rest>[^\n]*)",
    re.DOTALL,
)
_IGNORED = re.compile(r"//.*|^\s*\.(version|target|address_size|pragma) .*", re.MULTILINE)
_FUNCTION = re.compile(
    r"\.(?P<kind>entry|func)\s*(?:\((?P<result>[^)]*)\))?\s*(?P<name>[\w$]+)"
    r"\s*\((?P<parameters>[^)]*)\)(?P<limits>[^;{]*)(?:;|\{(?P<body>.*?)^\}$)",
    re.DOTALL | re.MULTILINE,
)
_VARIABLE = re.compile(
    r"\.(?P<space>global|const|shared|local|param)\s+(?:\.align (?P<alignment>\d+) )?"
    r"\.[busf](?P<bits>\d+)\s+(?:\.ptr (?:\.global )?\.align \d+ )?(?P<name>[\w$]+)"
    r"(?:\[(?P<count>\d*)\])?(?: = (?P<values>[^;]*))?"
)
_STATEMENT = re.compile(r"\s*([{}]|[\w$]+\s*:\s*\.[^;]*;|[\w$]+:|[^;]+;)")


def _size(variable: re.Match) -> int:
    return (
        int(variable["bits"]) // 8 * int(1 if variable["count"] is None else variable["count"] or 0)
    )


class _Module:
    def __init__(self, ptx: str, resources: dict[str, str]) -> None:
        self._resources = resources
        ptx = _IGNORED.sub("", ptx)
        self._functions = list(_FUNCTION.finditer(ptx))
        self._addresses = {f["name"]: f"(uintptr_t)call_{f['name']}" for f in self._functions}
        self._sizes = {"GLOBAL": 0, "SHARED": 0}
        self._symbols = []
        self._initializers = []
        outside = list(_VARIABLE.finditer(_FUNCTION.sub("", ptx)))
        inside = [v for f in self._functions for v in _VARIABLE.finditer(f["body"] or "")]
        variables = [*outside, *(each for each in inside if each["space"] == "shared")]
        for variable in sorted(variables, key=lambda each: each["count"] == ""):
            self._place(variable)

    def _place(self, variable: re.Match) -> None:
        space = "SHARED" if variable["space"] == "shared" else "GLOBAL"
        alignment = int(variable["alignment"])  # and no better than that
        offset = self._sizes[space] + (alignment - self._sizes[space]) % (2 * alignment)
        self._sizes[space] = offset + _size(variable)
        pointer = f"{space.lower()} + {offset}"
        self._addresses[variable["name"]] = f"ADDRESS({space}, {pointer})"
        if space == "GLOBAL":
            self._symbols.append(f'{{"{variable["name"]}", {pointer}}},')
        if variable["values"]:
            self._initializers.append((f"((uint{variable['bits']}_t *)({pointer}))", variable))

    def _resolve(self, operand: str) -> str:
        match = re.fullmatch(r"(?:generic\()?([\w$]+)\)?(\+\d+)?", operand)
        if match and match[1] in self._addresses:
            return f"({self._addresses[match[1]]}{match[2] or ''})"
        if match := re.fullmatch(r"%(\w+)\.x", operand):
            return f"special_{match[1]}"
        if operand == "%globaltimer":
            return "nanoseconds()"
        if match := re.fullmatch(r"%([a-z]+)(\d+)", operand):
            return f"registers_{match[1]}[{match[2]}]"
        if re.match(r"-?\d", operand):
            return f"({re.sub('^0[fd]', '0x', operand).removesuffix('U')}ull)"
        return f"register_{operand.lstrip('%')}"

    def _declare(self, variable: re.Match, value: str = "") -> str:
        if variable["space"] == "shared":
            return ""
        name = f"bytes_{variable['name']}"
        self._addresses[variable["name"]] = f"ADDRESS(LOCAL, {name})"
        if value:
            return f"char *{name} = {value};"
        size = _size(variable)
        return f"_Alignas(64) char {name}[{size}]; memset({name}, 0xa5, {size});"

    def _statement(self, text: str) -> str:
        if text in "{}":
            return text
        if text.endswith(":"):
            return f"{text};"
        text = text.removesuffix(";")
        if ".callprototype" in text:
            return ""
        if ".branchtargets" in text:
            name, *labels = re.findall(r"\$[\w$]+", text)
            return f"void *{name}[] = {{{', '.join(f'&&{label}' for label in labels)}}};"
        if match := re.fullmatch(r"\.reg \S+\s+%(\w+)<(\d+)>", text):
            return f"uint64_t registers_{match[1]}[{match[2]}];"
        if text.startswith(".reg"):
            names = re.findall(r"\w+", text.split(None, 2)[2])
            return "".join(f"uint64_t register_{name};" for name in names)
        if text.startswith("."):
            return self._declare(_VARIABLE.match(text))
        if match := re.fullmatch(r"@(!?)(\S+)\s+(.*)", text, re.DOTALL):
            return f"if ({match[1]}{self._resolve(match[2])}) {{ {self._statement(match[3])} }}"
        return Instruction(text, self._resolve).statement()

    def _function(self, function: re.Match) -> list[str]:
        name, parameters = function["name"], list(_VARIABLE.finditer(function["parameters"]))
        if function["kind"] == "entry":
            limit = re.search(r"\.maxntid (\d+)", function["limits"])
            most = min(int(limit[1]), 1024) if limit else 1024
            numbers = f"{len(parameters)}, {most}, {self._resources[name]}"
            self._symbols.append(f'{{"{name}", 0, call_{name}, {numbers}}},')
        return [
            f"void call_{name}(char *result, char **parameters) {{ uint64_t register__, carry;",
            *(
                self._declare(each, "result")
                for each in _VARIABLE.finditer(function["result"] or "")
            ),
            *(self._declare(each, f"parameters[{at}]") for at, each in enumerate(parameters)),
            *map(self._statement, _STATEMENT.findall(function["body"])),
            "}",
        ]

    def lines(self) -> list[str]:
        code = [line for each in self._functions if each["body"] for line in self._function(each)]
        values = [
            f"{array}[{at}] = {self._resolve(value)};"
            for array, variable in self._initializers
            for at, value in enumerate(re.findall(r"[^{},\s]+", variable["values"]))
        ]
        sizes = f"{self._sizes['GLOBAL']}, {self._sizes['SHARED']}"
        return [
            '#include "machine.h"',
            f"static _Alignas(4096) char global[{self._sizes['GLOBAL']}];",
            f"static _Alignas(4096) char shared[{self._sizes['SHARED'] + _MOST_DYNAMIC_SHARED}];",
            *(f"function call_{each['name']};" for each in self._functions),
            *code,
            *("static void initialize(void) {", *values, "}"),
            *("static struct symbol symbols[] = {", *self._symbols, "{0}};"),
            f"const struct module module = {{global, shared, {sizes}, initialize, symbols}};",
        ]


def resources_of(ptx: str) -> dict[str, tuple[int, int]]:
    """Each kernel's registers and shared bytes, from NVIDIA's assembler, which must accept it."""
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as source:
        source.write(ptx)
        source.flush()
        command = [find_nvidia_file("bin/ptxas"), "-arch=sm_90", "-O1", "-v", "-o", "/dev/null"]
        run = subprocess.run([*command, source.name], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return {
        each["name"]: (
            int(each["registers"]),
            sum(map(int, re.findall(r"(\d+) bytes smem", each["rest"]))),
        )
        for each in _RESOURCES.finditer(run.stderr)
    }


def build_module(ptx: str, library: str) -> None:
    resources = {name: f"{a}, {b}" for name, (a, b) in resources_of(ptx).items()}
    source = "\n".join(_Module(ptx, resources).lines())
    flags = ["-shared", "-fPIC", "-fwrapv", "-w", f"-I{HERE}", "-lm"]
    subprocess.run(["cc", "-xc", "-", *flags, "-o", library], input=source, text=True, check=True)


if __name__ == "__main__":
    build_module(sys.stdin.read(), sys.argv[1])
