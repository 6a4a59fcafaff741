"""Runs the tests against every mutant that cargo-mutants finds in the checker and the encoder.

    python3 scripts/mutants WORK [--patience SECONDS] [--files GLOB...]

cargo-mutants would build each mutant anew, which takes days on two cores. Here one copy of the project, in the folder
WORK, has them all behind a switch. A second run in that folder tries only the survivors that survivors.toml does not
explain. It needs Python 3.11, cargo-mutants, and the packages in requirements.txt.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import switches
import tomllib
import trials
from outcome import Outcome

CHECKER = ["src/kernel/check/**/*.rs", "src/kernel/library/*/check.rs", "src/kernel/library/*/check/*.rs"]


def explained() -> set[str]:
    reasons = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())["reasons"]
    return {f"src/kernel/{key}" for reason in reasons for key in reason["mutants"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--patience", type=float, default=60, help="processor seconds of tests for each mutant")
    parser.add_argument("--files", nargs="+", default=CHECKER, help="files of the kernel to mutate")
    arguments = parser.parse_args()
    work = arguments.work.resolve()

    record = work / "outcomes.json"
    earlier = json.loads(record.read_text()) if record.exists() else {}
    outcomes = {key: Outcome(outcome) for key, outcome in earlier.items()}
    project = work / "project"
    with switches.keeping_dates(project):
        mutants = switches.install(Path(__file__).resolve().parents[2], project, arguments.files, outcomes)
    harmless = explained()

    def is_unsettled(mutant: switches.Mutant) -> bool:
        return mutant.key not in outcomes or (outcomes[mutant.key].is_open() and mutant.key not in harmless)

    wanted = list(filter(is_unsettled, mutants))
    for mutant, (outcome, test) in trials.run(project, wanted, arguments.patience):
        with (work / "trials.log").open("a") as log:
            print(mutant.number, mutant.name, outcome.value, test or "", sep="\t", file=log)
        outcomes[mutant.key] = outcome
        record.write_text(json.dumps({key: outcome.value for key, outcome in outcomes.items()}))

    for mutant in filter(is_unsettled, mutants):
        print(f"{outcomes[mutant.key].value}, and is not explained: {mutant.key}\n    {mutant.line}")
    for outcome, count in Counter(outcomes[mutant.key] for mutant in mutants).most_common():
        print(f"{count:5} {outcome.value}")


main()
