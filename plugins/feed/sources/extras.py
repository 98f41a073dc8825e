"""The libraries that few users need, and that are installed only on request."""

import sys
from importlib import import_module
from types import ModuleType

from live_objects import MusterError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError:
        raise MusterError(
            f"{purpose} needs the library {package}, which is Muster's extra “{extra}”. "
            f'Install it with: "{sys.executable}" -m pip install {package}'
        ) from None
    except (OSError, RuntimeError) as error:  # its native part is missing
        raise MusterError(f"{purpose} needs {package}, which does not load: {error}") from None
