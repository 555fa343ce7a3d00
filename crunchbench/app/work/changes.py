"""Apply the user's changes to notes, prices, hosts and imports."""

from collections.abc import Callable

from ...advice.page import plain
from ...errors import CrunchbenchError
from ...render.listings import change_in_words
from ...render.notes import note_in_words
from ...render.wording import render_for_page
from ...results.public import Merge, Removal
from ...util.words import count, joined
from ..messages import Params, Reply


def note(params: Params) -> Reply:
    """Add a note. If the earlier value is given too, both periods get a name."""
    db, key, since = params.db, params.text("key"), params.get("since")
    if not since:
        raise CrunchbenchError("Say when it changed.")
    before = {key: params.text("before")} if params.get("before") else None
    made = db.note({key: params.text("value")}, before=before, **params.filters)
    message = joined(
        f"Noted: {note_in_words(made.facts)}. It covers {count(made.tasks, 'task')} so far.",
        *made.warnings,
    )
    message = plain(message)
    if not params.get("compare"):
        return Reply(message)
    about = {name: params.get(name) for name in ("host", "gpu", "app")}
    return Reply(message, params.link("/compare", by="period", split=since, **about))


def remove_note(params: Params) -> Reply:
    """Delete a note."""
    params.db.remove_note(_number(params, "number"))
    return Reply("The note is removed.")


def price(params: Params) -> Reply:
    """Save the price of electricity."""
    params.db.costs(price=params.text("price"))
    return Reply()


def forget_host(params: Params) -> Reply:
    """Delete a host's data, once the user has confirmed."""
    return _removal_reply(params.db.forget_host(params.text("host"), confirm=_confirmation(params)))


def undo_import(params: Params) -> Reply:
    """Delete an import, once the user has confirmed."""
    return _removal_reply(
        params.db.undo_import(_number(params, "number"), confirm=_confirmation(params))
    )


def _confirmation(params: Params) -> Callable[[Removal], bool] | None:
    return None if params.get("agreed") else lambda _: False


def _removal_reply(removal: Removal) -> Reply:
    words = " ".join(render_for_page(removal.document(), "text").split())
    return Reply(words) if removal.done else Reply(question=words)


def rename(params: Params) -> Reply:
    """Rename a host. If that would merge two hosts, ask the user first."""
    old, new = params.text("old"), params.text("new").strip()
    merges: list[Merge] = []

    def is_agreed(merge: Merge) -> bool:
        merges.append(merge)
        return bool(params.get("agreed"))

    params.db.rename_host(old, new, confirm=is_agreed)
    if not merges:
        return Reply(f"{old} is now called {new}.")
    if params.get("agreed"):
        return Reply(f"{old} is now part of {merges[0].into}.")
    return Reply(
        question=f"There is a computer called {merges[0].into}. This makes the two into one. You "
        "can separate them again."
    )


def unmerge(params: Params) -> Reply:
    """Separate two merged hosts."""
    undone = params.db.unmerge_host(params.text("name"))
    return Reply(f"{undone.name} and {undone.into} are two computers again.")


def supersede(params: Params) -> Reply:
    """Supersede an earlier import's sheet, if the user said that the new one replaces it."""
    if not params.get("replace"):
        return Reply("Both are kept.")
    number, by = _number(params, "number"), _number(params, "by")
    change = params.db.supersede_import(number, by=by, file=params.text("file"))
    return Reply(f"The earlier one is superseded. {change_in_words(change)}")


def restore(params: Params) -> Reply:
    """Count a superseded import again."""
    change = params.db.restore_import(_number(params, "number"))
    return Reply(f"It counts again. {change_in_words(change)}")


def _number(params: Params, name: str) -> int:
    try:
        return int(params.text(name))
    except ValueError:
        raise CrunchbenchError("That is not a number from the list.") from None
