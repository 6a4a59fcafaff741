"""What becomes of a mutant."""

from enum import Enum


class Outcome(Enum):
    CAUGHT = "a test fails"
    HANGS = "a test hangs"
    SURVIVES = "survives"
    UNREACHED = "no test reaches it"
    UNVIABLE = "does not compile"
    FIXED = "is in a constant, where there can be no switch"
    STEPS = "changes only the steps charged to a meter"

    def is_open(self) -> bool:
        return self in (Outcome.SURVIVES, Outcome.UNREACHED)

    def has_a_switch(self) -> bool:
        return self not in (Outcome.UNVIABLE, Outcome.FIXED, Outcome.STEPS)
