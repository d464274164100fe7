"""Windows' counterpart of a process group: a job holds a process and all that it starts, even after it has ended."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x0004
# PROCESS_TERMINATE, PROCESS_SET_QUOTA and PROCESS_SUSPEND_RESUME.
PROCESS_RIGHTS = 0x0001 | 0x0100 | 0x0800

kernel = ctypes.WinDLL("kernel32", use_last_error=True)
kernel.CreateJobObjectW.restype = wintypes.HANDLE
kernel.OpenProcess.restype = wintypes.HANDLE


@contextmanager
def resume_in_job(pid: int) -> Iterator[None]:
    """Let a process that was started with CREATE_SUSPENDED run, and on leaving end it and all its descendants.

    Being suspended, it can have started nothing that the job would miss.
    """
    with _closing_handle(kernel.CreateJobObjectW(None, None)) as job:
        with _closing_handle(kernel.OpenProcess(PROCESS_RIGHTS, False, pid)) as process:
            # A sandbox may forbid this. The command should still run, though its children may then outlive it.
            kernel.AssignProcessToJobObject(job, process)
            ctypes.WinDLL("ntdll").NtResumeProcess(process)
        try:
            yield
        finally:
            kernel.TerminateJobObject(job, 1)


@contextmanager
def _closing_handle(number: int | None) -> Iterator[wintypes.HANDLE]:
    if not number:
        raise ctypes.WinError(ctypes.get_last_error())
    handle = wintypes.HANDLE(number)
    try:
        yield handle
    finally:
        kernel.CloseHandle(handle)
