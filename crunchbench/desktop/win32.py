"""Receive Windows' notifications of log-off, shutdown and console close, through ctypes."""

import ctypes
import sys
import threading
from collections.abc import Callable
from ctypes import wintypes

assert sys.platform == "win32"

WM_QUERYENDSESSION, WM_ENDSESSION = 0x11, 0x16
_CTRL_CLOSE_EVENT, _CTRL_LOGOFF_EVENT, _CTRL_SHUTDOWN_EVENT = 2, 5, 6
_GWLP_WNDPROC = -4
# Programs are ended from the highest level down. BOINC has the usual one, 0x280, and quits as soon
# as it is asked, so this lets us speak to it first.
_ENDED_FIRST = 0x3FF
_REASON = "crunchbench is finishing, and leaving BOINC's settings as they were."

_MESSAGE = (wintypes.HWND, wintypes.UINT, wintypes.WPARAM, wintypes.LPARAM)
_WindowProcedure = ctypes.WINFUNCTYPE(wintypes.LPARAM, *_MESSAGE)
_ConsoleHandler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)

_kernel32, _user32 = ctypes.WinDLL("kernel32"), ctypes.WinDLL("user32")
_user32.CreateWindowExW.restype = wintypes.HWND
_user32.DefWindowProcW.argtypes, _user32.DefWindowProcW.restype = _MESSAGE, wintypes.LPARAM
_user32.SetWindowLongPtrW.argtypes = wintypes.HWND, ctypes.c_int, _WindowProcedure
_user32.ShutdownBlockReasonCreate.argtypes = wintypes.HWND, wintypes.LPCWSTR
_user32.ShutdownBlockReasonDestroy.argtypes = (wintypes.HWND,)

_in_use_by_windows: list[object] = []  # a callback must outlive every call of it


def listen(
    on_proposed: Callable[[], None],
    on_decided: Callable[[bool], None],
    on_console_close: Callable[[], None],
) -> None:
    """Register the callbacks. Each runs in its own thread, and delays the exit until it returns."""

    def on_console_event(event: int) -> bool:
        if event == _CTRL_CLOSE_EVENT:
            on_console_close()
        elif event in (_CTRL_LOGOFF_EVENT, _CTRL_SHUTDOWN_EVENT):
            on_decided(True)
        return False  # Ctrl-C goes on to Python's own handler

    handler = _ConsoleHandler(on_console_event)
    _in_use_by_windows.append(handler)
    _kernel32.SetConsoleCtrlHandler(handler, True)
    _kernel32.SetProcessShutdownParameters(_ENDED_FIRST, 0)

    # A program that has loaded user32 hears of a log-off only through a window.
    has_window = threading.Event()
    arguments = on_proposed, on_decided, has_window
    threading.Thread(target=_keep_window, args=arguments, daemon=True).start()
    has_window.wait()


def _keep_window(
    on_proposed: Callable[[], None], on_decided: Callable[[bool], None], has_window: threading.Event
) -> None:
    def on_message(window: int, message: int, wparam: int, lparam: int) -> int:
        if message in (WM_QUERYENDSESSION, WM_ENDSESSION):
            # Without a reason, a program that shows no window gets only five seconds.
            _user32.ShutdownBlockReasonCreate(window, _REASON)
            if message == WM_QUERYENDSESSION:
                on_proposed()
            else:
                on_decided(bool(wparam))
            _user32.ShutdownBlockReasonDestroy(window)
            return True
        return int(_user32.DefWindowProcW(window, message, wparam, lparam))

    procedure = _WindowProcedure(on_message)
    try:
        no_parent_or_menu = [None] * 4
        hidden = _user32.CreateWindowExW(
            0, "STATIC", "crunchbench", 0, 0, 0, 0, 0, *no_parent_or_menu
        )
        _user32.SetWindowLongPtrW(hidden, _GWLP_WNDPROC, procedure)
    finally:
        has_window.set()
    message = wintypes.MSG()
    while _user32.GetMessageW(ctypes.byref(message), None, 0, 0) > 0:
        _user32.DispatchMessageW(ctypes.byref(message))
