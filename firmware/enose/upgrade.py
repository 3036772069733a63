"""Reading the state of a release that ran only one model. It is imported only for such a state folder."""

from enose.types import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose.ports.store import Store


def single_model_state(store: "Store", choice: Table, choice_name: str, memory_prefix: str) -> Table:
    """Rewrite the curve's state and the choice of model in today's form, and return that choice."""
    curve = store.load("curve")
    memory = curve and {"time": curve["time"], "kept": curve["state"]["kept"]}
    if not curve or store.save(memory_prefix + curve["model"], memory):
        store.remove("curve")
    if "sent" in choice:
        sent = [name.split("-")[1] for name in choice["sent"]]
        choice = {
            "installed": [choice["installed"]] if choice["installed"] else [],
            "changes": [[model_id] for model_id in sent],
            "on_trial": sent[-1] if choice["on_trial"] else None,
        }
        store.save(choice_name, choice)
    return choice
