"""Where `muster` starts."""

import gc
import sys


def main() -> None:
    try:
        gc.disable()  # what is imported lasts, so looking for garbage in it is time lost
        from app import cli  # which takes long enough to be interrupted

        gc.freeze()
        gc.enable()
        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # all is saved, and Python would take it apart object by object


if __name__ == "__main__":
    main()
