"""Reading directives in each language's way of continuing and commenting them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tofrom.source.directives import directives_in
from tofrom.source.files import SourceFile


def parse(text, name):
    return [
        (
            each.name,
            each.first_line,
            each.last_line,
            [
                (c.name, [m.text for m in c.modifiers], [i.text for i in c.items])
                for c in each.clauses
            ],
        )
        for each in directives_in(SourceFile(name, text.encode()))
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_c(ending):
    text = """/* #pragma omp target data
    #pragma omp barrier */
    char *s = "#pragma omp barrier";
      #  pragma omp target enter data /* target data */ \\
         map(always, to: target_data[0:f(n, 2)], s->p[:n]) nowait // map(b)
    #pragma once
    """
    clauses = [
        ("map", ["always", "to"], ["target_data[0:f(n, 2)]", "s->p[:n]"]),
        ("nowait", [], []),
    ]
    assert parse(text.replace("\n", ending), "a.c") == [("target enter data", 4, 5, clauses)]


def test_free_form():
    text = """!$OMP TARGET DATA MAP(to: a(1:n), & ! a comment (
    ! between the lines
    !$omp& g%b)
    print *, "!$omp barrier"
    !$omp endtargetdata
    """
    assert parse(text, "a.f90") == [
        ("target data", 1, 3, [("map", ["to"], ["a(1:n)", "g%b"])]),
        ("end target data", 5, 5, []),
    ]


def test_fixed_form():
    text = "c$omp target update\n*$omp1 from(a)" + " " * 58 + "SEQ00020\nC$OMP BARRIER\n"
    assert parse(text, "a.f") == [
        ("target update", 1, 2, [("from", [], ["a"])]),
        ("barrier", 3, 3, []),
    ]


@given(st.lists(st.sampled_from(["#pragma omp ", "!$omp ", "c$omp", *"\n\\&(),:\"'", "/*", "map"])))
def test_no_text_is_an_error(pieces):
    text = "".join(pieces)
    for name in ("a.c", "a.f90", "a.f"):
        assert all(first <= last for _, first, last, _ in parse(text, name))
