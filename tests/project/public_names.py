"""Finds the public names of include/tarn without a compiler.

It relies on the formatter, which starts each declaration of a namespace in the first column.
"""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
HEADERS = sorted(
    path.relative_to(INCLUDE).as_posix()
    for path in INCLUDE.rglob("*")
    if path.suffix in (".h", ".hpp")
)

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\])*" | (?<!\w)'(?:\\.|[^'\\])+'""",
    re.DOTALL | re.VERBOSE,
)
NOT_A_DECLARATION = re.compile(r"template|static_assert|using namespace|(class|struct) \w+;|\W|$")
DECLARATIONS = [
    re.compile(pattern)
    for pattern in (
        r"(?:class|struct|enum class|enum|concept|using|typedef struct|typedef enum) ([\w:]+)",
        r"typedef [^(;]*\(\*(\w+)\)",
        r"[^(={;]*?([\w:]+) ?[(={;]",  # a function or a variable
    )
]


@cache
def code_of(header):
    return COMMENT_OR_LITERAL.sub("", (INCLUDE / header).read_text())


def declared_by(statement):
    statement = re.sub(r"\[\[\w+\]\] |__extension__ ", "", statement)
    if re.match(r"[^(={;]*\boperator\b|(class|struct) [\w:]+<", statement):
        return None  # an operator, or a specialisation
    while (plainer := re.sub(r"<[^<>;{]*>", "", statement)) != statement:
        statement = plainer
    name = next((found[1] for form in DECLARATIONS if (found := form.match(statement))), None)
    return None if name is None or "::" in name else name  # a member, defined outside its class


def names_in(header):
    """Its macros, and what it declares outside `detail`, as spelled inside `tarn::`."""
    code = code_of(header)
    macros = re.findall(r"^#define (TARN_\w+)[ (]", code, re.MULTILINE)
    yield from (macro for macro in macros if not macro.startswith("TARN_DETAIL_"))
    lines = re.sub(r"^#(?:.*\\\n)*.*", "", code, flags=re.MULTILINE).splitlines()
    scopes, depth = [], 0
    for number, line in enumerate(lines):
        if opened := re.match(r"namespace ([\w: ]*)\{|extern +\{", line):
            scopes.append(re.findall(r"\w+", opened[1] or ""))
        elif depth == len(scopes) and not NOT_A_DECLARATION.match(line):
            path = [part for scope in scopes for part in scope]
            name = declared_by(" ".join(lines[number : number + 4]))
            if name and "detail" not in path and ("tarn" in path or name.startswith("tarn_")):
                yield "::".join([p for p in path if p not in ("tarn", "inline", "v1")] + [name])
        depth += line.count("{") - line.count("}")
        del scopes[depth:]


@cache
def public_names():
    """Each name, and the headers that declare it."""
    found = {}
    for header in HEADERS:
        # The C++ under tarn/c implements the C interface, whose names are in the C headers.
        if not re.fullmatch(r"tarn/c/.*\.hpp", header):
            for name in names_in(header):
                found.setdefault(name, set()).add(header)
    return found


@cache
def reached_from(header):
    """The header, and all of tarn's that it includes."""
    reached = {header}
    for line in re.findall(r'^#include [<"](.+)[>"]', (INCLUDE / header).read_text(), re.MULTILINE):
        for other in {line, (Path(header).parent / line).as_posix()}.intersection(HEADERS):
            reached |= reached_from(other)
    return reached
