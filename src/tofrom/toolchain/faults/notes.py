"""The table from which a run learns what its build has repaired; see abi/objects.py."""

from collections.abc import Iterable

from tofrom.toolchain.ir.builder import Builder
from tofrom.toolchain.ir.enumerations import Linkage, Opcode
from tofrom.toolchain.ir.module import Module
from tofrom.toolchain.ir.values import Value
from tofrom.toolchain.side import Repair

_NAME = "tofrom.repair"


def add(module: Module, repairs: Iterable[Repair]) -> None:
    """These matter to every run. One fault of one construct gets one record."""
    subjects: dict[Repair, list[str]] = {}
    for repair in dict.fromkeys(repairs):
        subjects.setdefault(repair._replace(subject=""), []).append(repair.subject)
    for repair, found in subjects.items():
        _record(module, repair._replace(subject=", ".join(filter(None, found))), matters=True)


def add_if(builder: Builder, repair: Repair, condition: Value) -> None:
    """This one matters once the condition has held at the builder's position."""
    record = _record(builder.module, repair, matters=False)
    so_far = builder.load(builder.module.size_type, record)
    builder.store(builder.binary(Opcode.OR, so_far, builder.to_size(condition)), record)


def _record(module: Module, repair: Repair, *, matters: bool) -> Value:
    """That is struct tofrom_repair in native/instrumentation.h."""
    texts = map(module.string, (repair.fault, repair.subject, repair.file))
    fields = [module.i64(matters), *texts, module.i64(repair.line)]
    return module.add_global(_NAME, module.struct(fields), Linkage.PRIVATE)


def table(module: Module) -> Value:
    """The records' addresses, and then null."""
    records = [each for each in module.globals() if each.name.startswith(_NAME)]
    return module.add_global(
        "tofrom.all_repairs", module.array([*records, module.null]), Linkage.PRIVATE
    )
