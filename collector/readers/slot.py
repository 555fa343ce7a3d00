"""A running task's init_data.xml, with the stderr.txt beside it. The account key in it is never read."""

import re
from collections.abc import Iterator

from ...data.gpus import vendor_of
from .. import limits, values
from ..client.sharing import tasks_for
from ..observations import Found, Task
from ..source import Source

KIND = "running task"


def recognises(source: Source) -> bool:
    return source.root_tag == "app_init_data" or (
        source.path.name == "stderr.txt" and source.sibling("init_data.xml") is not None
    )


def read(source: Source) -> Iterator[Found]:
    is_stderr = source.root_tag != "app_init_data"
    init = (source.sibling("init_data.xml") if is_stderr else None) or source
    data = init.xml.first("app_init_data")
    kind, share = data.get("gpu_type"), values.real(data.get("gpu_usage"))
    device = values.whole(data.get("gpu_device_num"))
    host, assumed = source.owner(data.first("host_info").get("domain_name"))
    if is_stderr:
        source.refuse_above(limits.STDERR_BYTES, "stderr")
    if name := data.get("result_name"):
        yield Task(
            source="slot",
            host=host,
            host_assumed=assumed,
            project=re.split(r"[\\/]", data.get("project_dir") or "")[-1] or source.options.project,
            name=name,
            app=data.get("app_name"),
            version=values.version_from_number(data.get("app_version")),
            plan_class=data.get("plan_class"),
            resource=(vendor_of(kind) or "gpu") if kind else None,
            gpu_index=device if kind and device is not None and device >= 0 else None,
            configured_concurrency=tasks_for(share) if kind and share and 0 < share <= 1 else None,
            outcome="unfinished",
            stderr=source.text.strip() or None if is_stderr else None,
        )
