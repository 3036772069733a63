"""The `models` table: which models each node has declared, which of them run, and their newest results."""

from collections.abc import Iterator
from functools import lru_cache

from pydantic_core import from_json

from enose.types import Table
from enose_host.monitor import outputs
from enose_host.monitor.database import Db, at_once, note_edit
from enose_host.monitor.messages import dumps
from enose_host.monitor.outputs import Declaration, Output

_parsed = lru_cache(4096)(Declaration.model_validate_json)


class NodeModels:
    """The models of one node. Each change is also written to the database."""

    def __init__(self, db: Db, node: int) -> None:
        self.db, self.node = db, node
        self.declared: dict[str, Declaration] = {}  # also those that have gone, for a backlog's sake
        self.running: list[str] = []
        self.results: dict[str, Table] = {}
        self.awaited: set[str] = set()  # those that have run, unless they were replaced or given up
        query = "SELECT id, place, declaration, result, awaited FROM models WHERE node = ? ORDER BY place"
        for model, place, declaration, result, awaited in db.execute(query, (node,)):
            if awaited:
                self.awaited.add(model)
            if declaration:
                self.declared[model] = _parsed(declaration)
            if result:
                self.results[model] = from_json(result)
            if place is not None:
                self.running.append(model)

    def of(self, result: Table) -> Declaration:
        return self.declared.get(result.get("model", "")) or outputs.assumed(result)

    def declaration(self, model: str) -> Declaration:
        return self.declared.get(model) or outputs.assumed(self.results.get(model, {}))

    def running_outputs(self) -> list[Output]:
        return [output for model in self.running for output in self.declaration(model).outputs]

    def lost(self) -> list[str]:
        """Return the kinds of the models that no longer run, and that nothing has replaced."""
        return sorted(
            {self.declaration(model).kind for model in self.awaited.difference(self.running)} - {""}
        )

    def has_declared(self, key: str) -> bool:
        return any(output.key == key for model in self.declared.values() for output in model.outputs)

    def running_declared(self) -> list[Declaration]:
        return [self.declared[model] for model in self.running if model in self.declared]

    def running_results(self) -> list[Table]:
        return [self.results[model] for model in self.running if model in self.results]

    def declare(self, entries: list[object]) -> list[Declaration]:
        """Take in the `models` of a status. Return those whose earlier results were stored wrongly."""
        models = outputs.declared(entries, self.running_declared())
        early = [model for model in models if model.id in self.results and model.id not in self.declared]
        self.declared |= {model.id: model for model in models}
        self.run([model.id for model in models])
        for model in models:
            query = "UPDATE models SET declaration = ? WHERE node = ? AND id = ?"
            self.db.execute(query, (model.model_dump_json(), self.node, model.id))
        return [model for model in early if not model.stores_like(outputs.assumed(self.results[model.id]))]

    def run(self, models: list[str]) -> None:
        if models != self.running:
            self.running = models
            for model in models:
                self._await(model)
            self.db.execute("UPDATE models SET place = NULL WHERE node = ?", (self.node,))
            self.db.executemany(
                "INSERT INTO models (node, id, place, awaited) VALUES (?1, ?2, ?3, 1) "
                "ON CONFLICT DO UPDATE SET place = ?3, awaited = 1",
                ((self.node, model, place) for place, model in enumerate(models)),
            )

    def _await(self, model: str) -> None:
        """A new model replaces one that has gone, of its own kind if there is one."""
        if model not in self.awaited and (gone := sorted(self.awaited.difference(self.running))):
            replaced = max(
                gone, key=lambda other: self.declaration(other).kind == self.declaration(model).kind
            )
            self.awaited.remove(replaced)
            self.db.execute("UPDATE models SET awaited = 0 WHERE node = ? AND id = ?", (self.node, replaced))
        self.awaited.add(model)

    def set_result(self, result: Table, boot: int, time_ms: int) -> None:
        self.results[result.get("model", "")] = result
        self.db.execute(
            "INSERT INTO models (node, id, boot, time_ms, result) VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT DO UPDATE SET boot = ?3, time_ms = ?4, result = ?5",
            (self.node, result.get("model", ""), boot, time_ms, dumps(result)),
        )


def running(db: Db, condition: str, *values: object) -> Iterator[tuple[int, Table]]:
    """Yield each running model that meets an SQL condition, as the API shows it, with its node's id."""
    columns = ("node", "place", "id", "declaration", "time_ms", "result")
    rows = at_once(db, columns, f"models WHERE place IS NOT NULL AND {condition}", *values)
    for node, _, model_id, declaration, time_ms, text in sorted(rows):
        result = from_json(text) | {"time": time_ms} if text else {}
        model = _parsed(declaration) if declaration else outputs.assumed(result)
        listed = [vars(output) | {"value": output.value(result)} for output in model.outputs]
        about = {"id": model_id, "kind": model.kind, "labels": model.labels}
        yield node, about | {"outputs": listed, "result": result or None}


def give_up(db: Db, node: int) -> None:
    """Stop waiting for the models that the node no longer runs."""
    db.execute("UPDATE models SET awaited = 0 WHERE node = ? AND place IS NULL", (node,))
    note_edit(db)


def outputs_by_key(db: Db, node: int) -> dict[str, Output]:
    """Return every output that a node's records may have. Those of its running models come first."""
    query = "SELECT declaration FROM models WHERE node = ? AND declaration NOT NULL ORDER BY place NULLS LAST"
    found: dict[str, Output] = {}
    for model in (*(_parsed(text) for (text,) in db.execute(query, (node,))), *outputs.RELEASED.values()):
        for output in model.outputs:
            found.setdefault(output.key, output)
    return found
