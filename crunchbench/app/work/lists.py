"""Render the lists of imports, computers, notes and GPU apps."""

import json
from dataclasses import replace

from ...render.listings import busiest, import_contents, split_notices
from ...render.notes import note_in_words
from ...results.public import Hosts
from ..messages import Params
from ..rendering import render_template
from .queries import from_file, records

_MOST_IMPORTS_SHOWN = 30  # each day of recording is one


def imports(params: Params) -> str:
    """The imports, newest first."""
    newest_first = [(each, import_contents(each)) for each in params.db.imports()][::-1]
    shown = newest_first if params.get("all") else newest_first[:_MOST_IMPORTS_SHOWN]
    return render_template("parts/imports", params, imports=shown, in_all=len(newest_first))


def hosts(params: Params) -> str:
    """The table of computers."""
    listed, in_all = _listed(params)
    return render_template(
        "parts/hosts", params, hosts=listed, in_all=in_all, notices=split_notices(listed)
    )


def _listed(params: Params) -> tuple[Hosts, int]:
    """The computers to show, and how many there are. Of a whole project's, only a few are shown."""
    everyone = params.db.hosts()
    own = {row["host"] for row in records(params, "SELECT host FROM hosts WHERE NOT is_shared")}
    shown = set(busiest([each for each in everyone if each.host not in own]))
    shown.update(busiest([each for each in everyone if each.host in own]))
    return replace(everyone, hosts=[each for each in everyone if each in shown]), len(everyone)


def host_names(params: Params) -> str:
    """The computers' names, as suggestions for a form."""
    return render_template("parts/host_names", params, hosts=list(_listed(params)[0]))


def notes(params: Params) -> str:
    """The notes, newest first, and the form for a new one."""
    listed = [(each, note_in_words(each.facts)) for each in params.db.notes()][::-1]
    used = records(params, "SELECT DISTINCT app, gpu FROM tasks WHERE NOT is_shared ORDER BY ALL")
    return render_template(
        "parts/notes", params, notes=listed, hosts=list(_listed(params)[0]), used=used
    )


def gpu_apps(params: Params) -> str:
    """The form for `tune`, with the GPU apps and this computer's clients as choices."""
    clients = json.loads(params.get("clients") or "[]")
    apps = from_file(params, "gpu_apps", [host for _, host in clients])
    choices = [(address, f"{host} ({address})" if host else address) for address, host in clients]
    return render_template("parts/gpu_apps", params, apps=apps, clients=choices)
