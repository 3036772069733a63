"""Training, evaluating and calibrating a quantity model, as the API asks for them."""

from enose.errors import EnoseError
from enose.model.file import Model
from enose.types import Table
from enose_host.data.dataset import Dataset
from enose_host.data.recording import Recording
from enose_host.tasks.interface import Findings, Task
from enose_host.tasks.quantity import calibration, columns, references
from enose_host.tasks.quantity.job import QuantityJob
from enose_host.training.job import Job
from enose_host.training.recipes import Recipe
from enose_host.wording import counted, listed

SHAPES = {
    "log": "a log, whose earlier rows help to estimate each row",
    "samples": "separate samples, one in each row. If the rows are a log, give --rows series",
    "exposures": "exposures, each with one value",
}


class QuantityTask(Task):
    def prepare(self, found: Dataset, job: Job, options: Table) -> QuantityJob:
        """Keep the recordings that have reference values. The last channels are the climate."""
        targets = columns.targets_in(options)
        files = references.attach(found.recordings, targets)
        sensors, climate, others = columns.inputs(found, list(targets))
        if others:
            job.say(f"left out {listed(others)}, as reference values. To use them, name them in --channels")
        found.channels = sensors + climate
        shape = references.shape_of([file.select(sensors) for file in files])
        found.recordings = references.cut(files, shape, found.channels)
        if not found.recordings:
            raise EnoseError("no recording has both a reference value and a row with every channel")
        lines = {"Channels": listed(sensors), "Climate": listed(climate), "Read as": SHAPES[shape]}
        found.summary = "\n".join(f"{title}: {text}" for title, text in lines.items() if text)
        return QuantityJob(**vars(job), targets=targets, shape=shape, climate=len(climate))

    def describe(self, model: Model) -> str:
        targets = listed(output["name"] for output in model.outputs)
        return f"{targets} from {counted(model.about()['references'], 'reference value')}"

    def evaluate(
        self, found: Dataset, test: list[Recording], recipes: list[Recipe], job: QuantityJob
    ) -> Findings:
        from enose_host.tasks.quantity import evaluation  # training need not wait for matplotlib

        held = references.cut(references.attach(test, job.targets), job.shape, found.channels) if test else []
        if test and not held:
            raise EnoseError("no test recording has both a reference value and a row with every channel")
        return evaluation.evaluate(found.recordings, held, recipes, job)

    def calibrate(self, model: Model, files: list[Recording], job: Job, options: Table) -> tuple[Model, str]:
        if options["clean_air"] or options["reference"]:
            raise EnoseError(
                "a quantity model needs new values of its targets, not --clean-air or --reference"
            )
        return calibration.calibrate(model, files)


TASK = QuantityTask()
