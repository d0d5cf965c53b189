"""The `braze` command, which lies beside the package's files."""

import os
import sys
from typing import NoReturn

from braze import _native


def main() -> NoReturn:
    command = os.path.join(os.path.dirname(_native.__file__), "braze")
    os.execv(command, ["braze", *sys.argv[1:]])


if __name__ == "__main__":
    main()
