"""Where `muster` starts."""

import sys


def main() -> None:
    try:
        from app import cli  # which takes long enough to be interrupted

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
