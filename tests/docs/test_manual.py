"""The manual holds together, and agrees with the programs about their commands and options."""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from program import BUILD, ROOT, call, faultline

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
SOURCE_FOLDERS = [".ci", "analysis", "bench", "cmake", "docs", "include", "inputs", "jobscripts",
                  "src", "tests"]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INLINE = re.compile(r"`([^`]+)`")
OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z0-9-]*|-[a-z]\b)")
INVOCATION = re.compile(r"(?<![\w.=-])(faultline-fit|faultline-report|faultline [a-z]+|faultline)"
                        r"(?= |$)([^|;&#]*)")
BENCHMARK_OPTIONS = {"--only", "--rounds"}


def name(path):
    return os.path.relpath(path, ROOT)


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", INLINE.sub("", prose(page))):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        anchor = stem = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        found.add(anchor)
    return found


def code(page):
    """Each span of code and each line of shell, without the output that is shown."""
    text = prose(page)
    yield from (" ".join(span.split()) for span in INLINE.findall(text))
    yield from re.findall(r"^    (\S.*)", text.replace("\\\n", " "), re.MULTILINE)
    for language, block in FENCED.findall(page.read_text()):
        for line in block.replace("\\\n", " ").splitlines():
            if language in ("sh", "text") or line.startswith("$ "):
                yield line


def source_files():
    """Found without git, which an unpacked release does not have."""
    yield from (path for path in ROOT.iterdir() if path.is_file())
    for top in SOURCE_FOLDERS:
        for folder, folders, files in os.walk(ROOT / top):
            folders[:] = [each for each in folders
                          if not re.fullmatch(r"\..*|build|__pycache__|.*\.egg-info", each)]
            yield from (Path(folder, file) for file in files)


@cache
def options():
    """What the help of each command lists."""
    overview = faultline("--help").stdout
    listed = overview.partition("Commands:\n")[2].partition("\n\n")[0]
    helps = {f"faultline {command}": faultline(command, "--help").stdout
             for command in re.findall(r"^  (\w+)", listed, re.MULTILINE)}
    assert "faultline run" in helps
    helps["faultline"] = overview
    for program in ["faultline-fit", "faultline-report"]:
        helps[program] = call([BUILD / "bin" / program, "--help"]).stdout
    return {command: set(OPTION.findall(" ".join(re.findall(r"^  (-.*?)(?:  |$)", text, re.M))))
            for command, text in helps.items()}


def test_every_link_and_anchor_resolves():
    assert [f"{name(page)}: {name(target)}#{anchor}"
            for page in PAGES for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_every_page_that_a_source_file_names_exists():
    named = {(name(file), path) for file in source_files() if file.suffix != ".h5"
             for path in re.findall(r"(?<![\w/])docs/[\w/-]+\.md", file.read_text("latin-1"))}
    assert named
    assert sorted((file, path) for file, path in named if not (ROOT / path).exists()) == []


def test_every_page_is_reachable_from_the_readme():
    reached = [README]
    for page in reached:
        reached += {target for target, _ in links(page) if target in PAGES} - set(reached)
    assert [name(page) for page in PAGES if page not in reached] == []


def test_the_manual_names_every_command_and_long_option():
    spans = [span for page in PAGES for span in code(page)]
    commands = {command for span in spans for command, _ in INVOCATION.findall(span)}
    named = {option for span in spans for option in OPTION.findall(span)}
    assert sorted(options().keys() - commands - {"faultline"}) == []
    assert sorted((command, option) for command, listed in options().items()
                  for option in listed - named if option.startswith("--")) == []


def test_every_command_and_option_in_the_manual_exists():
    anywhere = BENCHMARK_OPTIONS.union(*options().values())
    unknown = []
    for page in PAGES:
        for span in code(page):
            for command, rest in INVOCATION.findall(re.sub(r"'[^']*'", "", span)):
                if command not in options():
                    unknown.append((name(page), command))
                    continue
                unknown += [(name(page), f"{command} {option}") for option in OPTION.findall(rest)
                            if option not in options()[command]]
            if span.startswith("--"):
                unknown += [(name(page), option) for option in OPTION.findall(span)
                            if option not in anywhere]
    assert unknown == []


def test_the_key_reference_is_what_the_program_prints():
    assert faultline("keys").stdout == (ROOT / "docs" / "reference" / "keys.md").read_text()
