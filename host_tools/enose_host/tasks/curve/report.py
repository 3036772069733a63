"""The sections about a cure that every odour curve has."""

from matplotlib.axes import Axes

from enose_host.data.recording import Array
from enose_host.tasks import page
from enose_host.tasks.curve import logs
from enose_host.tasks.curve.evaluation import CurveTrial
from enose_host.tasks.curve.notes import Note
from enose_host.tasks.page import Section

LIVE, PAST, SMOKE = "#1565c0", "#c77700", "#8a9199"
TINTS = ("#fff9db", "#ffe9d2", "#ece4dc")
USUAL_STAGES = ((0, "yellowing"), (0.36, "colour-fixing"), (0.7, "stem-drying"))  # by share of a cure
CURE_H = (96, 240)
MOST_NUMBERED = 60


def sections(
    trials: dict[str, CurveTrial],
    hindsights: dict[str, Array | None],
    notes: list[Note],
    table: list[list[str]],
    problems: list[str],
) -> list[Section]:
    first = next(iter(trials.values()))
    summary = [
        page.text(f"{first.test[0].source}: {len(first.hours):,} samples in {first.hours[-1]:.0f} hours."),
        *map(page.warning, problems),
        page.table(table[0], table[1:]),
        page.text(
            "A log holds no true odour, so these are only signs. CMC is the multiple correlation with the "
            "climate; it need not be low, since the crop's smell can itself follow the barn's humidity. "
            "Hindsight is barn's own curve, drawn with the whole log in view, so it favours barn."
        ),
    ]
    found = [Section("Summary", summary), _curves(trials, hindsights, notes)]
    return [*found, _notes(first, notes), _channels(first)] if notes else [*found, _channels(first)]


def _stages(notes: list[Note], end_h: float) -> tuple[list[tuple[float, str]], str]:
    """When each stage began, and a sentence on how that is known."""
    noted = [(note.hours, note.stage) for note in notes if note.stage]
    if noted:
        begun = [now for now, was in zip(noted, [(0, ""), *noted], strict=False) if now[1] != was[1]]
        return begun, " The stages are the curer's."
    if not CURE_H[0] <= end_h <= CURE_H[1]:
        return [], ""
    begun = [(share * end_h, name) for share, name in USUAL_STAGES]
    return begun, " The stages are a rough guess from the log's length; give the real ones with --notes."


def _curves(trials: dict[str, CurveTrial], hindsights: dict[str, Array | None], notes: list[Note]) -> Section:
    first = next(iter(trials.values()))
    stages, origin = _stages(notes, first.hours[-1])
    drawn = page.figure(9, 3.2 * len(trials))
    panels = drawn.subplots(len(trials), sharex=True, squeeze=False)[:, 0]
    for axes, (name, trial) in zip(panels, trials.items(), strict=True):
        _shade(axes, stages, trial.hours[-1])
        axes.plot(trial.hours, trial.odour, color=LIVE, label="live")
        if hindsights[name] is not None:
            axes.plot(trial.hours, hindsights[name], "--", color=PAST, label="hindsight (zero phase)")
        axes.set(ylabel="odour", xlim=(0, trial.hours[-1]), ymargin=0.18)
        axes.set_title(name, loc="left")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    for number, (note, odour) in enumerate(zip(notes, first.at(notes), strict=True), 1):
        panels[0].plot(note.hours, odour, "o", color="black", markersize=3)
        if len(notes) <= MOST_NUMBERED:
            place = (note.hours, odour)
            panels[0].annotate(str(number), place, (0, 5), textcoords="offset points", ha="center", size=8)
    panels[-1].set_xlabel("hours")
    words = "Live is what a node would have published. Hindsight uses later rows, so no node can show it."
    return Section("The curve", [page.picture(drawn, "The odour over the cure"), page.text(words + origin)])


def _shade(axes: Axes, stages: list[tuple[float, str]], end_h: float) -> None:
    for index, (start_h, name) in enumerate(stages):
        until_h = stages[index + 1][0] if index + 1 < len(stages) else end_h
        axes.axvspan(start_h, until_h, color=TINTS[index % len(TINTS)], linewidth=0)
        place = axes.get_xaxis_transform()
        axes.text(
            (start_h + until_h) / 2, 0.97, name[:24], ha="center", va="top", transform=place, clip_on=True
        )


def _notes(trial: CurveTrial, notes: list[Note]) -> Section:
    rows = [
        [
            n,
            f"{note.hours:.1f}",
            note.stage,
            note.words,
            f"{note.strength:g}".replace("nan", ""),
            f"{odour:.2f}",
        ]
        for n, (note, odour) in enumerate(zip(notes, trial.at(notes), strict=True), 1)
    ]
    return Section(
        "The curer's notes", [page.table(["", "Hour", "Stage", "Note", "Strength", "Odour"], rows)]
    )


def _channels(trial: CurveTrial) -> Section:
    names, values = trial.test[0].channels, trial.test[0].values[logs.samples(trial.test[0])]
    drawn = page.figure(9, 1.45 * -(-len(names) // 3) + 0.3)
    for index, name in enumerate(names):
        axes = drawn.add_subplot(-(-len(names) // 3), 3, index + 1)
        axes.plot(
            trial.hours, values[:, index], color=LIVE if index < trial.log.sensors else PAST, linewidth=0.5
        )
        axes.set_title(name[:30], loc="left", size=9)
        axes.tick_params(labelsize=8)
    drawn.supxlabel("hours", size=10)
    return Section(
        "Raw channels", [page.picture(drawn, "Each channel's sample rows"), page.text("Sample rows only.")]
    )
