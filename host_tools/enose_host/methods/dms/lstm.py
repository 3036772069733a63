"""A dispersion plot as a sequence of rows, named by an LSTM network."""

from enose_host.data.recording import Recording
from enose_host.methods.dms import cropping
from enose_host.methods.dms.comparison import compare as compare
from enose_host.methods.lstm import sequences
from enose_host.training.job import Draft, Job


class Settings(cropping.PlotSettings, sequences.NetworkSettings):
    pass


def fit(recordings: list[Recording], settings: Settings, job: Job) -> Draft:
    crop = cropping.crop_stage(recordings, settings)
    rows = cropping.cropped(crop, recordings)
    return sequences.draft(
        recordings, Draft([crop], any_period=True), list(rows), rows.shape[1], settings, job
    )
