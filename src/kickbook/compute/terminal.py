"""Lines for the person who is waiting."""

import os
import re
import sys
import time
from contextlib import suppress
from functools import cache
from io import UnsupportedOperation
from typing import TextIO

# How a render tells a `Progress` line, which it folds into its own, from other output.
PROGRESS = re.compile(r"    (.+: \d+ of \d+)")


@cache
def terminal() -> TextIO:
    """The terminal itself: inside a kernel, `print` would go to the page."""
    descriptor = 2
    if "ipykernel" in type(sys.stderr).__module__:
        with suppress(UnsupportedOperation):  # where the kernel has left the descriptors alone
            descriptor = sys.stderr.fileno()
    return os.fdopen(descriptor, "w", buffering=1, encoding="utf-8", closefd=False)


def say(message: str) -> None:
    print(message, file=terminal())


class Progress:
    """Counts finished steps in the terminal, one line every few seconds."""

    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, total, 0
        self.last_shown = time.monotonic()

    def step(self) -> None:
        self.done += 1
        if time.monotonic() - self.last_shown > 5:
            print(f"    {self.label}: {self.done} of {self.total}", flush=True)
            self.last_shown = time.monotonic()
