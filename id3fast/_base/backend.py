"""The one place that imports the extension, and the choice between it and the oracle."""

from typing import Literal, TypeAlias

from .errors import bad_option, issue_warning

Backend: TypeAlias = Literal["native", "python"]

try:
    import id3fast._native as native
except ImportError as error:
    HAVE_NATIVE = False
    _why_absent = (
        f"id3fast's compiled kernels can't be imported ({error}). Leave its source folder if "
        "that hides the installed package. Otherwise get a C++ compiler, and repeat the pip "
        "install with --force-reinstall --no-deps --no-cache-dir; ID3FAST_REQUIRE_KERNELS=1 "
        "in its environment makes a failed build an error."
    )
    native = None  # type: ignore[assignment]
else:
    HAVE_NATIVE = True

__all__ = ["HAVE_NATIVE", "Backend", "choose_backend", "native"]

_warned = False


def choose_backend(option: object) -> Backend:
    global _warned
    if not isinstance(option, str) or option not in ("auto", "native", "python"):
        raise bad_option("backend", "'auto', 'native' or 'python'", option)
    if option == "python":
        return "python"
    if HAVE_NATIVE:
        return "native"
    if option == "native":
        raise ImportError(_why_absent)
    if not _warned:
        _warned = True
        issue_warning(
            RuntimeWarning(f"{_why_absent} Until then the much slower Python backend runs.")
        )
    return "python"
