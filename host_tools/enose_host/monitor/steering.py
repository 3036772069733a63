"""Commands and teaching from the page. Each node has one job at a time, on a thread of its own."""

import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from enose.errors import EnoseError
from enose.types import Table
from enose_host.data.recording import Recording
from enose_host.data.writer import check_label
from enose_host.deployment import logins
from enose_host.monitor import database, export, marks
from enose_host.monitor.database import Db, one
from enose_host.monitor.session import Broker
from enose_host.remote.client import REPORTS, Remote
from enose_host.remote.exposures import LOOK_BACK_MS, NodeExposures

if TYPE_CHECKING:
    from enose_host.api.models import TrainedModel

DONE = {  # each stays on the page, so it says what happened and not what is so now
    "sniff": "The node was asked to sniff",
    "pause": "The node was paused",
    "resume": "The node was resumed",
    "rollback": "The node went back to its earlier model",
}
BY_VERDICT = "press “This was really…” beside the verdict"
ROWS_AFTER = 3  # that show an exposure to be whole


class Order(BaseModel):
    """`teach` takes a `label`, and learns from the verdict at `time_ms`, or else from a new sniff."""

    model_config = ConfigDict(extra="forbid", strict=True)
    do: Literal["sniff", "pause", "resume", "rollback", "teach", "send", "discard"]
    label: str = ""
    time_ms: marks.Time | None = None
    model: str | None = None
    trust_label: bool = False


@dataclass
class Job:
    """What is being done with one node. Lessons add up in the `draft`, until it is sent or discarded."""

    node: int
    topic: str
    busy: bool = False
    text: str = ""
    error: str | None = None
    lessons: list[Table] = field(default_factory=list)
    draft: "TrainedModel | None" = None
    replaces: str = ""
    stopping: threading.Event = field(default_factory=threading.Event)

    def say(self, text: str) -> None:
        self.text = text

    def progress(self, what: str, done: int, total: int) -> None:
        self.text = f"{what}: {done / total:.0%}"


class Steering:
    def __init__(self, broker: Broker, path: Path) -> None:
        self.broker, self.path = broker, path
        self.jobs: dict[int, Job] = {}
        self.lock = threading.Lock()

    def describe(self, db: Db, node: int) -> Table | None:
        """Return the state of the node's job, or None if the monitor does not have its key."""
        job = self._job(db, node)
        return {key: vars(job)[key] for key in ("busy", "text", "error", "lessons")} if _key(job) else None

    def start(self, db: Db, node: int, order: Order) -> Table | None:
        with self.lock:
            job = self._job(db, node)
            if not _key(job):
                raise EnoseError(f"the monitor has no command key for {job.topic}")
            if order.do == "discard":
                self.jobs.pop(node).stopping.set()
                return self.describe(db, node)
            if job.busy:
                raise EnoseError("the node is still busy with the last command")
            if order.do == "send" and not job.draft:
                raise EnoseError("there is no new model to send: teach a smell first")
            if order.do == "teach":
                order.label = check_label(order.label)
            status = one(db, "SELECT body FROM latest WHERE node = ? AND kind = 'status'", node)
            job.busy, job.text, job.error = True, "Asking the node", None
        boot = from_json(status or "{}").get("boot")
        threading.Thread(target=self._run, args=(job, order, boot), name="monitor-job", daemon=True).start()
        return self.describe(db, node)

    def close(self) -> None:
        for job in self.jobs.values():
            job.stopping.set()

    def _job(self, db: Db, node: int) -> Job:
        return self.jobs.setdefault(node, Job(node, one(db, "SELECT topic FROM nodes WHERE id = ?", node)))

    def _run(self, job: Job, order: Order, boot: str | None) -> None:
        config, kinds = {"node": job.topic, "mqtt": self.broker.settings}, ("reply", *REPORTS)
        try:
            with closing(Remote(config, _key(job), kinds=kinds, stopping=job.stopping)) as remote:
                remote.find_node()
                if remote.status.get("boot") != boot:
                    raise EnoseError(f"another node now has the name {job.topic}, so nothing was sent")
                job.text = self._do(job, order, remote)
        except Exception as error:  # the page must hear of every failure
            job.text, job.error = "", _for_page(str(error)) if isinstance(error, EnoseError) else repr(error)
        finally:
            job.busy = False

    def _do(self, job: Job, order: Order, remote: Remote) -> str:
        if order.do == "teach":
            return self._teach(job, order, remote)
        if order.do == "send" and job.draft:
            remote.update(job.draft, job.progress, replace=job.replaces)
            job.draft, job.lessons = None, []
            return "The node took the new model"
        remote.ask(order.do)
        return DONE[order.do]

    def _teach(self, job: Job, order: Order, remote: Remote) -> str:
        from enose_host.remote import teaching  # it loads the libraries for training

        running = teaching.classifiers(remote)
        wanted = order.model if order.model in running else None
        if job.draft and job.replaces in running and wanted not in (None, job.replaces):
            raise EnoseError("send or discard the other model's lessons first")
        if not job.draft or job.replaces not in running:
            job.draft, job.lessons = None, []
        if len(running) > 1 and not (wanted or job.draft):
            raise EnoseError(f"the node runs several classifiers: press Sniff, and then {BY_VERDICT}")
        model = job.draft or teaching.download(remote, wanted, job.progress)
        exposures = teaching.exposures(remote, model, order.label, job.say)
        past = None if order.time_ms is None else self._past(job, exposures, order.time_ms)
        exposure, remarks = past[0] if past else exposures.new(), list[str]()
        advice = "" if past else f"{job.text}. "  # to take the smell away
        job.say(f"{advice}Calibrating")
        lesson = teaching.learn(model, exposure, order.label, order.trust_label, remarks.append)
        job.replaces, job.draft = job.replaces if job.draft else model.id, lesson.model
        job.lessons.append(
            {"label": order.label, "before": lesson.before, "after": lesson.after, "remarks": remarks}
        )
        if past:
            with suppress(EnoseError), database.session(self.path, write=True) as db:  # it may have a label
                marks.add(db, job.node, marks.Mark(kind="label", text=order.label, **past[1]))
        return f"{advice}The new model is ready to send"

    def _past(self, job: Job, exposures: NodeExposures, time_ms: int) -> tuple[Recording, Table]:
        """Return the stored exposure that led to the verdict at `time_ms`, and its span."""
        span = time_ms - exposures.cycle_ms - LOOK_BACK_MS, time_ms + ROWS_AFTER * exposures.period_ms
        with database.session(self.path) as db:
            readings = export.last_boots_readings(db, job.node, *span)
        if not (exposure := exposures.latest(readings)):
            raise EnoseError("the monitor does not have the whole of that exposure")
        times = {one["uptime_ms"]: one["time"] for one in readings}
        assert exposure.time_s is not None and exposure.phase is not None
        first_s, last_s = exposure.time_s[exposure.phase == "sample"][[0, -1]]
        from_ms, to_ms = times[round(1000 * first_s)], times[round(1000 * last_s)]
        if exposures.has_phases and to_ms < time_ms - ROWS_AFTER * exposures.period_ms:
            raise EnoseError("the monitor does not yet have the end of that exposure: try again in a moment")
        return exposure, {"from_ms": from_ms, "to_ms": to_ms}


def _for_page(text: str) -> str:
    return text.replace(", or add --trust-labels", f" or accept the smell. To do either, {BY_VERDICT}")


def _key(job: Job) -> str:
    return logins.command_key(job.topic) or ""
