"""app_config.xml and app_info.xml. They hold today's settings and no dates, so no past task gains from them."""

from collections.abc import Iterator
from dataclasses import replace

from .. import values
from ..client.projects import app_version
from ..observations import AppVersion, Found, SourceName
from ..source import Source

KIND = "app settings"


def recognises(source: Source) -> bool:
    if source.root_tag == "boinc_gui_rpc_reply":
        return "<app_config>" in source.opening
    return source.root_tag in ("app_config", "app_info")


def read(source: Source) -> Iterator[Found]:
    folder = source.folder
    project = source.options.project or (folder.name if folder.parent.name == "projects" else None)
    like = AppVersion(
        source=SourceName.APP_CONFIG,
        host=source.owner()[0],
        project=project,
        seen_at=source.saved_at,
        app="",
    )
    for settings in source.xml.walk():
        if settings.tag == "app_info":
            for element in settings.all("app_version"):
                if name := element.get("app_name"):
                    yield app_version(element, replace(like, source=SourceName.APP_INFO, app=name))
        elif settings.tag == "app_config":
            for element in settings.all("app", "app_version"):
                gpu, cpu = (
                    values.real(element.first("gpu_versions").get(f"{of}_usage"))
                    for of in ("gpu", "cpu")
                )
                if name := element.get("name") or element.get("app_name"):
                    yield replace(
                        like,
                        app=name,
                        plan_class=element.get("plan_class"),
                        # The client ignores gpu_versions unless both of its numbers are given.
                        gpu_usage=values.real(element.get("ngpus")) or (cpu and gpu) or None,
                        cpu_usage=values.real(element.get("avg_ncpus")) or (gpu and cpu) or None,
                        max_concurrent=values.whole(element.get("max_concurrent")) or None,
                    )
