"""One training method a module, named as its recipe with `_` for `-`.

A module has `Settings` (a `RecipeSettings`, whose values are in `models/RECIPE.toml`) and
`fit(recordings, settings, job) -> Draft`. It may also have:

- `KIND = "curve"`, to get whole unlabelled logs instead of labelled exposures;
- `MIN_CLASSES`, where that is not 2;
- `evaluate(training, test, settings, job, report)`, to replace the standard evaluation;
- `fold_sections(folds, settings, job)`, to add `Section`s to the standard report; a fold is (training, test);
- `compare(recordings, settings, job)`, to score other methods beside it. The result has `table()`, `notes`,
  `scores` for JSON, and `sections()`.
"""
