"""Makes a copy of the project in which `MUTANT=n` turns mutant n on."""

import json
import os
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_rust
from outcome import Outcome
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))

# With no mutant on, it lists in the file MET each one that it is asked about.
SWITCH = """
pub(crate) fn mutant(number: usize) -> bool {
    use std::io::Write;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static ON: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").ok()?.parse().ok());
    static MET: [AtomicBool; 1 << 16] = [const { AtomicBool::new(false) }; 1 << 16];
    if ON.is_none() && !MET[number].load(Relaxed) && let Some(path) = std::env::var_os("MET") {
        MET[number].store(true, Relaxed);
        let mut file = std::fs::File::options().append(true).open(path).unwrap();
        file.write_all(format!("{number}\\n").as_bytes()).unwrap();
    }
    *ON == Some(number)
}
"""


@dataclass
class Mutant:
    number: int
    name: str
    key: str
    """Its name without its line, which later edits would change."""
    file: str
    line: str
    insertions: list["Insertion"]


@dataclass
class Insertion:
    """A switch is made only by adding text, so switches within one another need no care but that of their order."""

    at: int
    order: tuple[int, int]
    text: bytes


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from descendants(child)


def ancestors(node: Node | None) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent


def with_rules_written_out(source: bytes) -> bytes:
    """cargo-mutants does not look into macros. As the guard of an arm, a rule is both mutated and left out."""
    nodes = descendants(PARSER.parse(source).root_node)
    rules = [node for node in nodes if node.type == "macro_invocation" and node.children[0].text == b"require"]
    for rule in reversed(rules):
        tokens = rule.children[-1]
        end = [token for token in tokens.children if token.type == "string_literal"][0].prev_sibling.start_byte
        condition = source[tokens.start_byte + 1 : end]
        message = source[end : tokens.end_byte]
        written = b"match () { () if (%s) => {} _ => require!(false%s }" % (condition, message)
        source = source[: rule.start_byte] + written + source[rule.end_byte :]
    return source


def around(node: Node, number: int, before: bytes, after: bytes) -> list[Insertion]:
    """At one place, what closes comes before what opens, and the outer stays outside."""
    size = (node.end_byte - node.start_byte << 16) + number
    return [Insertion(node.start_byte, (1, -size), before), Insertion(node.end_byte, (0, size), after)]


def has_a_later_arm_for_all(arm: Node) -> bool:
    later = (other for other in arm.parent.children if other.type == "match_arm" and other.start_byte > arm.start_byte)
    return any(re.fullmatch(rb"[a-z_]+", other.child_by_field_name("pattern").text) for other in later)


def switch(number: int, genre: str, new: bytes, source: bytes, node: Node, span: range) -> list[Insertion]:
    """None for what cannot compile: an `||` in a chain of `let`s, or a match that loses an arm that it needs."""
    is_on = b"crate::mutant(%d)" % number

    def instead(whole: Node) -> list[Insertion]:
        changed = source[whole.start_byte : span.start] + new + source[span.stop : whole.end_byte]
        return around(whole, number, b"(if %s { %s } else { " % (is_on, changed), b" })")

    def enclosing(kind: str) -> Node:
        return next(outer for outer in ancestors(node) if outer.type == kind)

    match genre:
        case "FnValue":
            body = enclosing("function_item").child_by_field_name("body")
            return [Insertion(body.start_byte + 1, (0, number), b"if %s { return %s; }" % (is_on, new))]
        case "BinaryOperator" | "UnaryOperator" if node.parent.type != "let_chain":
            return instead(node.parent)
        case "MatchArmGuard":
            guard = enclosing("match_pattern").child_by_field_name("condition")
            if new == b"false":
                return [Insertion(guard.start_byte, (0, number), b"!%s && " % is_on)]
            return [] if guard.type.startswith("let_") else around(guard, number, b"(%s || " % is_on, b")")
        case "MatchArm" if has_a_later_arm_for_all(enclosing("match_arm")):
            pattern = enclosing("match_arm").child_by_field_name("pattern")
            return [Insertion(pattern.end_byte, (1, number), b" if !%s" % is_on)]
        case "StructField":
            fields = enclosing("struct_expression")
            stop = span.stop + source[span.stop :].startswith(b",")
            changed = source[fields.start_byte : span.start] + source[stop : fields.end_byte]
            return around(fields, number, b"(if %s { %s } else { " % (is_on, changed), b" })")
    return []


def reason_to_skip(node: Node) -> Outcome | None:
    for outer in ancestors(node):
        if outer.type in ("const_item", "static_item"):
            return Outcome.FIXED
        if outer.type == "arguments" and re.search(rb"\.(tick|spend)$", outer.prev_sibling.text):
            return Outcome.STEPS
    return None


def listed(project: Path, globs: list[str], sources: dict[str, bytes], outcomes: dict[str, Outcome]) -> list[Mutant]:
    command = ["cargo", "mutants", "--workspace", "--list", "--json", "--exclude=**/tests.rs"]
    found = json.loads(subprocess.check_output(command + [f"--file={glob}" for glob in globs], cwd=project))
    trees = {file: PARSER.parse(source).root_node for file, source in sources.items()}
    namesakes: Counter[str] = Counter()
    mutants = []
    for number, entry in enumerate(found):
        source = sources[entry["file"]]
        lines = source.decode().splitlines(keepends=True)
        start, end = (
            len(("".join(lines[: place["line"] - 1]) + lines[place["line"] - 1][: place["column"] - 1]).encode())
            for place in (entry["span"]["start"], entry["span"]["end"])
        )
        node = trees[entry["file"]].descendant_for_byte_range(start, end)
        name = re.sub(r":\d+:\d+:", ":", entry["name"])
        namesakes[name] += 1
        key = f"{name} #{namesakes[name]}"
        insertions = switch(number, entry["genre"], entry["replacement"].encode(), source, node, range(start, end))
        if outcome := reason_to_skip(node) or (None if insertions else Outcome.UNVIABLE):
            outcomes[key] = outcome
        line = lines[entry["span"]["start"]["line"] - 1].strip()
        mutants.append(Mutant(number, entry["name"], key, entry["file"], line, insertions))
    return mutants


def write(project: Path, sources: dict[str, bytes], mutants: list[Mutant]) -> dict[str, list[tuple[range, Mutant]]]:
    """Returns where each mutant's text is."""
    places = defaultdict(list)
    for file, source in sources.items():
        pieces = [(insertion, mutant) for mutant in mutants if mutant.file == file for insertion in mutant.insertions]
        text = bytearray()
        copied = 0
        for insertion, mutant in sorted(pieces, key=lambda piece: (piece[0].at, piece[0].order)):
            text += source[copied : insertion.at]
            places[file].append((range(len(text), len(text) + len(insertion.text)), mutant))
            text += insertion.text
            copied = insertion.at
        (project / file).write_bytes(text + source[copied:])
    return places


def failing(project: Path, places: dict[str, list[tuple[range, Mutant]]]) -> list[Mutant]:
    """Each error is laid to the mutant whose text it points into, or else to the nearest before it."""
    command = ["cargo", "check", "--quiet", "--package=everycase-kernel", "--message-format=json"]
    output = subprocess.run(command, cwd=project, capture_output=True, check=False).stdout
    messages = [json.loads(line).get("message") for line in output.splitlines()]
    blamed = []
    for error in (message for message in messages if message and message["level"] == "error" and message["spans"]):
        spans = sorted(error["spans"], key=lambda span: not span["is_primary"])
        spans = [span["expansion"]["span"] if span["expansion"] else span for span in spans]
        starts = [(span["byte_start"], places.get(span["file_name"], [])) for span in spans]
        within = [mutant for start, own in starts for text, mutant in own if start in text]
        before = [mutant for start, own in starts for text, mutant in reversed(own) if text.start < start]
        if not within + before:
            raise SystemExit(error["rendered"])
        blamed.append((within + before)[0])
    return blamed


@contextmanager
def keeping_dates(project: Path) -> Iterator[None]:
    """A file that ends as it began gets its date back, so that cargo builds only what has changed."""
    files = [path for path in project.rglob("*") if path.is_file() and not path.is_relative_to(project / "target")]
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
    yield
    for path, (text, date) in before.items():
        if path.read_bytes() == text:
            os.utime(path, ns=(date, date))


def install(repository: Path, project: Path, globs: list[str], outcomes: dict[str, Outcome]) -> list[Mutant]:
    """The mutants that cannot be run get their outcomes here."""
    names = subprocess.check_output(["git", "ls-files", "--cached", "--others", "--exclude-standard"], cwd=repository)
    for name in names.decode().splitlines():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes((repository / name).read_bytes())
    files = [path for glob in globs for path in project.glob(glob)]
    sources = {str(path.relative_to(project)): with_rules_written_out(path.read_bytes()) for path in files}
    write(project, sources, [])
    mutants = listed(project, globs, sources, outcomes)
    with (project / "src/kernel/lib.rs").open("a") as root:
        root.write(SWITCH)
    while True:
        wanted = [mutant for mutant in mutants if outcomes.get(mutant.key, Outcome.SURVIVES).has_a_switch()]
        unviable = failing(project, write(project, sources, wanted))
        if not unviable:
            return mutants
        outcomes.update((mutant.key, Outcome.UNVIABLE) for mutant in unviable)
