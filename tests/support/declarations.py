"""Models as a status declares them."""


def output(name, kind, unit="", **more):
    return {"name": name, "type": kind, "unit": unit, **more}


def curve(model_id):
    outputs = [output("odour", "number"), output("climate", "number"), output("smoke", "flag")]
    return {"id": model_id, "kind": "curve", "labels": [], "outputs": outputs}


def classifier(model_id, labels=("mint", "café")):
    outputs = [output("smell", "verdict", path=["label"]), output("confidence", "share")]
    return {"id": model_id, "kind": "classifier", "labels": list(labels), "outputs": outputs}


def ripeness(model_id):
    """A kind of model that the product does not have."""
    outputs = [
        output("sugar", "number", "°Bx", path=["found", "sugar", "value"], interval=True),
        output("stage", "label"),
        output("bruised", "flag", path=["found", "bruised"]),
        output("ripe_share", "share"),
    ]
    return {"id": model_id, "kind": "ripeness", "labels": ["green", "=ripe"], "outputs": outputs}


def ripeness_result(model_id, sugar, stage, bruised=False):
    found = {"sugar": {"value": sugar, "low": 11, "high": 14}, "bruised": bruised}
    return {"model": model_id, "found": found, "stage": stage, "ripe_share": 0.25}


def verdict(model_id, label):
    said = {"status": "decided" if label else "unknown", "label": label, "best": label or "mint"}
    return {
        "model": model_id,
        "confidence": 0.9,
        "final": True,
        "candidates": [label] if label else [],
    } | said
