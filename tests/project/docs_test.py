"""The manual's links, snippets and reference. Each failure lists all that is wrong."""

import re
import unittest

from public_names import HEADERS, ROOT, code_of, public_names, reached_from

PAGES = {
    path: path.read_text()
    for path in [ROOT / "README.md", ROOT / "goldens/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
REFERENCE = ROOT / "docs/reference"
PREAMBLE_LINE = r"(?m)^#include .*|^namespace \w+ = .*"
INCLUDE_LINE = r"^#include [<\"](.*)[>\"]$"


def without_spacing(text):
    return " ".join(text.split())


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", PAGES[page])


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose_of(page)):
        yield (page.parent / file).resolve() if file else page, anchor


def snippets(languages="c|cpp|cmake"):
    for page, text in PAGES.items():
        for block in re.findall(rf"(?s)```(?:{languages})\n(.*?)```", text):
            yield page, block


def entries_of(page):
    """The names in the first column of its tables, without their arguments."""
    for cell in re.findall(r"^\| (`.*?) \|", PAGES[page], re.MULTILINE):
        yield from re.findall(r"`([\w:]+)[^`]*`", cell)


class ManualTest(unittest.TestCase):
    def assert_none(self, faults):
        lines = [f"{page.relative_to(ROOT)}: {fault}" for page, fault in faults]
        self.assertFalse(bool(lines), "\n" + "\n".join(lines))


class Links(ManualTest):
    def test_lead_somewhere(self):
        self.assert_none(
            (page, f"there is no {target.name}#{anchor}")
            for page in PAGES
            for target, anchor in links_of(page)
            if not target.exists() or (anchor and anchor not in anchors_of(target))
        )

    def test_the_contents_list_every_page(self):
        contents = [ROOT / "docs/README.md", REFERENCE / "README.md"]
        listed = {target for page in contents for target, _ in links_of(page)}
        self.assert_none(
            (page, "no table of contents links to it")
            for page in PAGES
            if ROOT / "docs" in page.parents and page not in {*listed, contents[0]}
        )


class Snippets(ManualTest):
    def test_are_part_of_a_source_that_the_tests_run(self):
        """The includes and aliases of namespaces may stand apart from the rest, but in the same file."""
        sources = [
            without_spacing(path.read_text())
            for folder in ("tests", "docs")
            for path in (ROOT / folder).rglob("*")
            if path.suffix in (".c", ".h", ".cpp", ".hpp") or path.name == "CMakeLists.txt"
        ]

        def is_run(block):
            includes = re.findall(PREAMBLE_LINE, block)
            parts = [without_spacing(re.sub(PREAMBLE_LINE, "", block)), *includes]
            return any(all(part in source for part in parts) for source in sources)

        self.assert_none(
            (page, f"no test runs this:\n{block}")
            for page, block in snippets()
            if not is_run(block)
        )

    def test_are_whole(self):
        self.assert_none(
            (page, f"{fault}:\n{block}")
            for page, block in snippets("c|cpp")
            for fault in self.faults_of(block)
        )

    @staticmethod
    def faults_of(block):
        includes = re.findall(INCLUDE_LINE, block, re.MULTILINE)
        if not includes:
            yield "it shows no includes"
            return
        if block.count("{") != block.count("}") or not re.search(r"};?\n\Z", block):
            yield "it is not whole functions or types"
        if re.search(r"(?<![\w.>])ok\(|\b(EXPECT|ASSERT)_", block):
            yield "it has a test's scaffolding"
        reached = set().union(*(reached_from(header) for header in includes if header in HEADERS))
        for name in set(re.findall(r"\btarn::((?:[a-z]+::)*\w+)", block)):
            if not reached & public_names().get(name, reached):
                yield f"it includes no header that has {name}"


class Reference(ManualTest):
    pages = sorted(set(REFERENCE.glob("*.md")) - {REFERENCE / "README.md"})

    def test_has_a_page_for_each_entry_header(self):
        entries = [header for header in HEADERS if header.count("/") == 1]
        wanted = [(REFERENCE / entry.removeprefix("tarn/")).with_suffix(".md") for entry in entries]
        self.assert_none((page, "it is missing") for page in wanted if page not in self.pages)

    def test_has_every_public_name(self):
        self.assertLessEqual({"Table", "TARN_TRY", "tarn_error_free"}, public_names().keys())
        listed = {name for page in self.pages for name in entries_of(page)}
        self.assert_none(
            (REFERENCE, f"it lacks {name}, of {min(headers)}")
            for name, headers in public_names().items()
            if name not in listed
        )

    def test_lists_a_name_under_a_header_that_has_it(self):
        def has(page, name):
            header = f"tarn/{page.stem}.hpp"
            declarers = public_names().get(name, set())
            return declarers & reached_from(header) if header in HEADERS else declarers

        self.assert_none(
            (page, f"{name} is not a public name of this header")
            for page in self.pages
            for name in entries_of(page)
            if not has(page, name)
        )

    def test_names_no_member_that_has_gone(self):
        words = set(re.findall(r"\w+", " ".join(map(code_of, HEADERS))))
        self.assert_none(
            (page, f"no header has {word}")
            for page in self.pages
            for span in re.findall(r"`([^`]*)`", PAGES[page])
            for word in re.findall(r"^[A-Za-z]\w*(?=$|\()", span.rpartition("::")[2])
            if word not in words
        )


if __name__ == "__main__":
    unittest.main()
