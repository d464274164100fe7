"""Making a process read and write UTF-8, as git does, whatever the system's locale or code page."""

import io
import os
import sys


def restart_in_utf8_mode() -> None:
    """Start this process again in Python's UTF-8 mode, if it would spell file names in another encoding.

    Git's paths are decoded as UTF-8. Only in that mode does Python encode them back to the bytes that the disk has.
    """
    if sys.getfilesystemencoding() == "utf-8" or sys.flags.utf8_mode:
        return
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def set_stream_encodings() -> None:
    """Have pipes and files carry UTF-8. A terminal keeps its own encoding, and gets `?` for what it cannot show."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        # A stream that the caller closed is None.
        if isinstance(stream, io.TextIOWrapper):
            encoding = _terminal_encoding(stream) if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="replace")


def _terminal_encoding(stream: io.TextIOWrapper) -> str:
    # A Windows console takes any text. Elsewhere UTF-8 mode hides the locale's encoding from the stream.
    if sys.platform == "win32" or not sys.flags.utf8_mode:
        return stream.encoding
    import locale

    encoding = locale.getencoding()
    # The C locale says nothing of the terminal.
    return stream.encoding if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX") else encoding
