"""Show a desktop notification."""

import asyncio
import html
import logging
import sys

from ..util.words import printable

_LONGEST_WAIT_S = 30  # for a desktop that has hung


def show(title: str, text: str) -> bool:
    """Show plain text. False if the desktop did not take it, as where there is none."""
    # Linux desktops read the text, but not the title, as markup.
    text = html.escape(text, quote=False) if sys.platform == "linux" else text
    logging.getLogger("desktop_notifier").setLevel(logging.ERROR)  # it logs a traceback otherwise
    return asyncio.run(asyncio.wait_for(_send(printable(title), printable(text)), _LONGEST_WAIT_S))


async def _send(title: str, text: str) -> bool:
    from desktop_notifier import DesktopNotifier

    dispatched = asyncio.Event()
    notifier = DesktopNotifier(app_name="crunchbench", app_icon=None)
    await notifier.send(title, text, on_dispatched=dispatched.set)
    return dispatched.is_set()
