"""A dispersion plot as a sequence of rows, named by an LSTM network."""

from enose_host.data.prediction import outputs
from enose_host.data.recording import Recording
from enose_host.methods import on_first_use
from enose_host.methods.dms import cropping
from enose_host.methods.lstm.settings import NetworkSettings
from enose_host.tasks.classifier import KIND
from enose_host.training.job import Draft, Job

analyse = on_first_use("dms.comparison", "analyse")


class Settings(cropping.PlotSettings, NetworkSettings):
    pass


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    from enose_host.methods.lstm import sequences  # it needs PyTorch, which the settings do not

    crop = cropping.crop_stage(recordings, settings)
    plots = outputs([crop], recordings)
    front = Draft(KIND, [crop], any_period=True)
    return sequences.draft(recordings, front, plots, len(plots[0]), settings, job)
