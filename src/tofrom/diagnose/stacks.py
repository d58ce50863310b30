"""Call stacks as the user's source has them: without our frames, libomp's or the compiler's."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tofrom.debuginfo.lines import Code
from tofrom.debuginfo.symbols import function_name
from tofrom.diagnose.scene import Scene
from tofrom.events.environment import Environment
from tofrom.events.evidence import Access
from tofrom.mapping.items import Directive
from tofrom.report.finding import Location
from tofrom.source.files import Language, language_of, source_file
from tofrom.source.statements import procedure_at, statements_on


class Site(NamedTuple):
    """A frame, and the code by which its variables can be looked up."""

    location: Location
    code: Code


def sites_of(
    scene: Scene, addresses: list[int], environment: Environment | None = None
) -> list[Site]:
    """A construct's body and the function that it was outlined from count as one frame."""
    sites: list[Site] = []
    is_inside = False
    for frame, code in scene.frames_at(addresses, environment):
        function = function_name(frame.function)
        if not is_inside:
            sites.append(Site(Location(frame.file, frame.line, frame.column, function), code))
        elif function:
            sites[-1] = sites[-1]._replace(location=replace(sites[-1].location, function=function))
        is_inside = frame.is_outlined
    # Flang calls the main program from a `main` of its own, which it puts on the last line.
    last = sites[-1].location if len(sites) > 1 else Location()
    is_flangs = last.function == "main" and language_of(last.file) is not Language.C
    return sites[:-1] if is_flangs else sites


def sites_of_access(scene: Scene, access: Access) -> list[Site]:
    sites = sites_of(scene, scene.calls_of(access), access.environment)
    if access.launch is None or len(sites) != 1:
        return sites
    # Flang gives the code of a kernel's clauses the line of the host's statement before it.
    place, kernel = sites[0].location, scene.place_of(access.launch.arguments.directive)
    file = source_file(kernel.file)
    is_before = file.is_fortran and place.file == kernel.file and place.line < kernel.line
    procedures = {
        procedure_at(file, file.start_of(each.line)) for each in (place, kernel) if is_before
    }
    if len(procedures) == 1 and statements_on(file, place.line):
        return [sites[0]._replace(location=replace(place, line=kernel.line, column=0))]
    return sites


def sites_of_directive(scene: Scene, directive: Directive, addresses: list[int]) -> list[Site]:
    """The directive's own place comes first, since a compiler's line for its call may be off."""
    place, sites = scene.place_of(directive), sites_of(scene, addresses)
    code = sites[0].code if sites else scene.code_at(directive.caller)
    if not place.line or code is None:
        return sites
    function = sites[0].location.function if sites else function_name(place.function)
    return [Site(replace(place, function=function), code), *sites[1:]]


def sites_of_launch(scene: Scene, access: Access) -> list[Site]:
    launch = access.launch
    if launch is None:
        return []
    addresses = scene.remembered(scene.launch_stack(launch))
    return sites_of_directive(scene, launch.arguments.directive, addresses)
