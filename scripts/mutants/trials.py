"""Tries each mutant against the tests that reach it, the likeliest to catch it first."""

import json
import math
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from outcome import Outcome
from switches import Mutant

# Tests of the program are taken only from these modules. The others send signals, and may fail on a busy machine.
STEADY = ("checker::", "stored::", "side_files::", "solver::", "pruned::", "limits::")
MEMORY_KIB = 6 << 20

# With the name of the test that caught it, if one did.
Verdict = tuple[Outcome, str | None]


class Ending(Enum):
    PASSES = auto()
    FAILS = auto()
    CUT_SHORT = auto()


@dataclass
class Test:
    command: list[str]
    folder: Path
    seconds: float = 0
    met: set[int] = field(default_factory=set)
    tried: Counter[str] = field(default_factory=Counter)
    caught: Counter[str] = field(default_factory=Counter)

    def run(self, variables: dict[str, str], seconds: int) -> tuple[Ending, float]:
        """How it ends, and its processor time. The limit is on that, so that a busy machine makes no test hang."""
        limits = f'ulimit -S -c 0 -t {seconds} -d {MEMORY_KIB}; exec "$@"'
        process = subprocess.Popen(
            ["bash", "-c", limits, "test", *self.command],
            cwd=self.folder,
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        spent = usage.ru_utime + usage.ru_stime
        if process.returncode == 0:
            return Ending.PASSES, spent
        # The limit may have ended a program that the test started, and then the test merely fails.
        is_cut_short = process.returncode == -signal.SIGXCPU or spent > 0.9 * seconds
        return Ending.CUT_SHORT if is_cut_short else Ending.FAILS, spent

    def survey(self) -> None:
        with tempfile.NamedTemporaryFile() as met:
            ending, self.seconds = self.run({"MET": met.name}, 3600)
            if ending == Ending.PASSES:
                self.met = set(map(int, met.read().split()))
            else:
                print(f"{self.command[-1]} fails with no mutant, and is left out", file=sys.stderr)

    def cost_of_a_catch(self, file: str) -> float:
        return min(self.seconds + 0.02, 2) * (self.tried[file] + 2) / (self.caught[file] + 0.5)


def built(project: Path) -> Iterator[Test]:
    command = ["cargo", "test", "--no-run", "--lib", "--test=program", "--message-format=json"]
    for line in subprocess.check_output(command, cwd=project).splitlines():
        artifact = json.loads(line)
        if artifact.get("executable") and artifact["profile"]["test"]:
            folder = Path(artifact["manifest_path"]).parent
            listing = subprocess.check_output([artifact["executable"], "--list", "--format=terse"], text=True)
            for name in (entry.removesuffix(": test") for entry in listing.splitlines()):
                if artifact["target"]["name"] != "program" or name.startswith(STEADY):
                    yield Test([artifact["executable"], "--exact", name], folder)


def judge(mutant: Mutant, tests: list[Test], patience: float) -> Verdict:
    reaching = [test for test in tests if mutant.number in test.met]
    left = patience
    for test in sorted(reaching, key=lambda test: test.cost_of_a_catch(mutant.file)):
        if left <= 0:
            break
        # A long test of generated claims fails early if at all, so it gets only a share of the time.
        hanging = math.ceil(5 * test.seconds + 2)
        allowed = hanging if test.seconds < patience / 10 else math.ceil(patience / 4)
        ending, seconds = test.run({"MUTANT": str(mutant.number)}, allowed)
        test.tried[mutant.file] += 1
        if ending == Ending.CUT_SHORT and allowed == hanging:
            return Outcome.HANGS, test.command[-1]
        # A test that fails only by chance catches nothing.
        if ending == Ending.FAILS and test.run({"MUTANT": str(mutant.number)}, allowed)[0] == Ending.FAILS:
            test.caught[mutant.file] += 1
            return Outcome.CAUGHT, test.command[-1]
        left -= seconds
    return Outcome.SURVIVES if reaching else Outcome.UNREACHED, None


def run(project: Path, mutants: list[Mutant], patience: float) -> Iterator[tuple[Mutant, Verdict]]:
    tests = list(built(project))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Test.survey, tests))
        yield from zip(mutants, pool.map(lambda mutant: judge(mutant, tests, patience), mutants), strict=True)
