"""Decoding the arrays that compilers pass, written out by hand."""

import itertools

import pytest

from tofrom.abi.names import parse_name
from tofrom.abi.sites import Decoder
from tofrom.errors import Miscompiled
from tofrom.mapping.items import FROM, IMPLIED, TEMPORARY, TO, DirectiveKind
from tofrom.native import layout

POINTER_AND_OBJECT, ATTACH, STRIDED, FIRST_MEMBER = 0x10, 0x4000, 1 << 44, 1 << 48


@pytest.fixture
def decode(process, place):
    """Each row is a base, a begin, a size, a type and a name."""
    decoder = Decoder(process)
    callers = itertools.count(0x1000, 16)

    def run(*rows, ident=0, caller=None, kind=DirectiveKind.ENTER):
        *columns, names = map(list, zip(*rows, strict=True))
        texts = [place(f";{name};a.c;1;1;;".encode()) if name else 0 for name in names]
        arrays = place([*map(place, columns), place(texts), 0])
        return decoder.arguments(kind, caller or next(callers), ident, arrays, len(rows))

    return run


def extents(arguments):
    return [(item.begin, item.size) for item in arguments.items]


def test_an_attach_row_is_a_request_and_no_item(decode, place):
    pointer = place([0x5000])
    arguments = decode((0x5000, 0x5010, 32, TO, "p[2:4]"), (pointer, 0x5010, 8, ATTACH, "p"))
    assert extents(arguments) == [(0x5010, 32)]
    [request] = arguments.attach_requests
    assert (request.pointer, request.value, request.pointee) == (pointer, 0x5000, 0x5010)


def test_a_site_is_reused_with_new_items(decode):
    first = decode((0x5000, 0x5000, 8, TO, ""), caller=0x77)
    [old] = first.items
    second = decode((0x6000, 0x6000, 16, TO, ""), caller=0x77)
    assert second is first
    assert (extents(second), second.items[0].position, old.begin) == ([(0x6000, 16)], 0, 0x5000)


@pytest.mark.parametrize("named", [False, True])
def test_names_do_not_choose_between_a_first_pointer_and_a_reference(decode, place, named):
    struct = place([0x5000, 0x5010, 0x9000])  # p, q == p + 2, and a reference

    def pointers(parent, *rows):
        members = [
            (struct, begin, 8, TO | POINTER_AND_OBJECT | FIRST_MEMBER, name if named else "")
            for begin, name in rows
        ]
        arguments = decode((struct, struct + parent[0], parent[1], 0, ""), *members)
        return [request.pointer - struct for request in arguments.attach_requests]

    assert pointers((16, 8), (0x9000, "s.reference")) == [16]
    assert pointers((0, 24), (0x5000, "s.p[0:1]"), (0x9000, "s.reference")) == [0, 16]
    assert pointers((0, 16), (0x5010, "s.p[2:1]")) == [0]


def test_the_pieces_of_a_fortran_descriptor_are_implied_and_never_come_back(decode, place):
    descriptor = place([0x5000, 8, 20240719 | 1 << 32, 1, 4, 8])
    arguments = decode(
        (descriptor, descriptor, 48, TO | FROM, ""),
        (descriptor, descriptor + 8, 40, TO | FROM | FIRST_MEMBER, ""),
        (descriptor, 0x5000, 32, TO | FROM | POINTER_AND_OBJECT | FIRST_MEMBER, ""),
    )
    *pieces, data = arguments.items
    assert all(each.flags & (IMPLIED | TEMPORARY | FROM) == IMPLIED | TEMPORARY for each in pieces)
    assert (data.begin, data.flags, arguments.attach_requests[0].size) == (0x5000, TO | FROM, 48)


def test_a_column_of_bytes_from_plain_clang(decode, place):
    triples = [1, 3, 8, 0, 1, 1, 0, 1, 1]
    arguments = decode(
        (0x5000, place(triples), 3, FROM | STRIDED, "mask[1:3][0]"), kind=DirectiveKind.UPDATE
    )
    assert extents(arguments) == [(0x5008, 1), (0x5010, 1), (0x5018, 1)]


@pytest.mark.parametrize("name", ["a[2][1:2][0:2:2]", "a[1:2:k][0:2:2]"])
def test_a_start_that_plain_clang_hides_is_refused(decode, place, name):
    triples = place([1, 2, 32, 0, 2, 8, 0, 1, 4])
    with pytest.raises(Miscompiled) as refusal:
        decode((0x5000, triples, 3, FROM | STRIDED, name), kind=DirectiveKind.UPDATE)
    assert (refusal.value.fault, refusal.value.subject) == ("plain-strides", name)


@pytest.mark.parametrize(
    ("mark", "is_region"), [(0, None), (layout.MARK_REGION, True), (layout.MARK_STANDALONE, False)]
)
def test_a_directive_has_the_compilers_line_and_mark(decode, place, mark, is_region):
    ident = place([mark | 2 << 32, 0, place(b";a.c;main;12;1;;")])
    directive = decode((0x5000, 0x5000, 8, TO, ""), ident=ident).directive
    assert (directive.file, directive.line, directive.is_region) == ("a.c", 12, is_region)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (";s->p[0:n];dir;x/a.c;3;7;;", ("s->p[0:n]", "dir;x/a.c", False)),
        (";/src/a.f90;zones(int(z+1_4,kind=8))%u;3;7;;", ("zones(z+1)%u", "/src/a.f90", True)),
        (";unknown;unknown;0;0;;", ("", "unknown", False)),
    ],
)
def test_names(text, expected):
    name = parse_name(text)
    assert (name.text, name.file, name.fortran) == expected
