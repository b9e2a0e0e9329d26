"""Choosing what to fit: tune the candidate models, try their blend, and keep what does best when held out."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from likemind.data.dataset import Dataset
from likemind.data.splits import Fold, Holdout, usual_holdout, validation_folds
from likemind.errors import InputError
from likemind.evaluation.statistics import wins
from likemind.evaluation.validator import Validator
from likemind.executor import Executor, run_locally
from likemind.kernels.arrays import Array
from likemind.models import Auto, Blend, Graph, Model, Popular
from likemind.models.fitted import FittedModel
from likemind.progress import log, progress
from likemind.recommender import Recommender
from likemind.tuning.blending import blend_of, train_blend
from likemind.tuning.budget import BUDGETS, candidate_models, rating_models
from likemind.tuning.fallback import choose_fallback
from likemind.tuning.quality import Quality, list_quality, repeat_quality, report, rmse
from likemind.tuning.search import CAUTION, Search, tune_candidates

FEWEST_USERS = 10  # held out, for any choice to rest on
FEWEST_TO_BLEND = 100
ENOUGH_TO_TRUST = 500  # held-out users, from whom a blend learns enough to be kept unless it clearly loses
# Of the time, for the progress bar.
STAGE_SHARES = {"tuning": 3, "blending": 5, "fitting": 1, "predicting": 1}


def fit_recommender(
    data: Dataset, model: Model, search: Auto | None = None, executor: Executor = run_locally
) -> Recommender:
    """Fit a model, and choose its fall-back. With a `search`, its settings are tuned at that one's effort."""

    def fit(learned: Dataset) -> Recommender:
        if isinstance(model, Auto):
            return fit_auto(learned, model, executor)
        return fit_tuned(learned, model, search, executor) if search else Recommender.fit(learned, model)

    return with_fallback(fit_without_store_only(data, model, fit))


def fit_without_store_only(data: Dataset, model: Model, fit: Callable[[Dataset], Recommender]) -> Recommender:
    """Have `fit` learn from no more of a store's list than the model can score, and answer for all of it."""
    learned = data if model.new_items else data.without_store_only
    recommender = fit(learned)
    if learned is data:
        return recommender
    return replace(recommender, data=data, baseline=FittedModel.of(Popular(), data))


def with_fallback(recommender: Recommender) -> Recommender:
    """The recommender with what strangers should get, unless it gives everyone the same list anyway."""
    if not recommender.model.personal:
        return recommender
    return replace(recommender, fallback=choose_fallback(recommender.data))


def fit_auto(data: Dataset, auto: Auto, executor: Executor = run_locally) -> Recommender:
    """Search among the models, and fit the best on all of the data."""
    budget = BUDGETS[auto.effort]
    holdout, first, later = _folds(data, auto)
    if first is None:
        return _untuned(data, auto)
    learned = data.without_unlisted
    validator = Validator(first)
    search = Search(validator, budget)
    candidates = candidate_models(learned, budget, holdout)
    with progress("Choosing a model", sum(STAGE_SHARES.values())) as advance:
        tuned = tune_candidates(search, candidates, executor)
        advance(STAGE_SHARES["tuning"])
        scores = {result.model.name: result.scores for result in tuned}
        scores["popular"] = validator.ndcg(validator.fit(Popular()))
        best_name = max(["popular", *scores], key=lambda name: scores[name].sum())
        best = next((result.model for result in tuned if result.model.name == best_name), Popular())

        blend = blend_of(tuned, learned, budget, holdout, auto.seed)
        ranks_repeats = blend.ranks_repeats(learned)
        trained = None
        if ranks_repeats or len(scores["popular"]) >= FEWEST_TO_BLEND:
            trained = train_blend(blend, tuned, first, later, learned, budget, executor)
        del tuned  # their arrays are large, and of no more use
        advance(STAGE_SHARES["blending"])

        scores["auto"] = validator.ndcg_of(trained.lists.default) if trained else scores[best_name]
        if trained and (ranks_repeats or _is_better(scores["auto"], scores[best_name], best)):
            arrays = blend.with_networks(learned, trained.copies, trained.latest)
            ranker = FittedModel.from_arrays(blend, arrays, data)
        else:
            scores["auto"] = scores[best_name]
            ranker = FittedModel.of(best, data)
        quality = list_quality(ranker.model, scores, learned, holdout)
        if trained and ranks_repeats and len(first.repeats.columns):
            quality["repeats"] = repeat_quality("auto", first, trained.lists)
        advance(STAGE_SHARES["fitting"])
        predictor = FittedModel.of(_choose_predictor(search, learned, quality), data)
    report(quality, "auto")
    return Recommender(data, auto, ranker, predictor, FittedModel.of(Popular(), data), quality)


def fit_tuned(data: Dataset, model: Model, auto: Auto, executor: Executor = run_locally) -> Recommender:
    """Search one model's settings. One that predicts is tuned for its errors, and any other for its lists."""
    if missing := model.missing_requirement(data):
        raise InputError(f"{model.name} needs {missing}.")
    holdout, fold, _ = _folds(data, auto)
    if fold is None:
        log.info("%s keeps its defaults: there is too little data to hold any out.", model.name)
        return Recommender.fit(data, model)
    budget = BUDGETS[auto.effort]
    validator = Validator(fold)
    search = Search(validator, budget)
    trials = 3 * budget.trials + 3  # one model alone may have the trials that several would share
    (best,) = executor(
        Search.for_predictions if model.predicts else Search.for_lists, search, [(model, trials)]
    )
    popular = validator.fit(Popular())
    scores = {"popular": validator.ndcg(popular)}
    scores[model.name] = validator.ndcg(validator.fit(best.model)) if model.predicts else best.scores
    quality = list_quality(best.model, scores, data, holdout)
    if model.predicts:
        quality["rmse"] = {"popular": rmse(validator.errors(popular) ** 2), model.name: rmse(-best.scores)}
    report(quality, model.name)
    return replace(Recommender.fit(data, best.model), quality=quality)


def holdout_for(data: Dataset, auto: Auto) -> Holdout:
    """How a search holds this data out."""
    return auto.holdout or (usual_holdout(data.events) if auto.next_item else "random")


def _folds(data: Dataset, auto: Auto) -> tuple[Holdout, Fold | None, Iterator[Fold]]:
    """How to hold data out, the fold to tune on unless it has too few users, and further folds."""
    learned = data.without_unlisted
    holdout = holdout_for(learned, auto)
    if holdout == "latest-period" and learned.events.times is None:
        raise InputError("Holding out the latest period needs times, and this data has none.")
    folds = validation_folds(learned, holdout, BUDGETS[auto.effort].users, auto.seed)
    first = next(folds, None)
    enough = first is not None and (first.discoveries_and_repeats.lengths > 0).sum() >= FEWEST_USERS
    return holdout, first if enough else None, folds


def _untuned(data: Dataset, auto: Auto) -> Recommender:
    """The graph, which works at any size. Repeats, if there are any, rank by how often they were taken."""
    blend = Blend(members=[Graph()], rounds=1).resolve_defaults(data)
    model = blend if blend.ranks_repeats(data) else Graph()
    log.info("auto chose %s at its defaults: there is too little data to hold any out.", model)
    recommender = Recommender.fit(data, model)
    return replace(recommender, model=auto, predictor=recommender.baseline)


def _is_better(blended: Array, single: Array, model: Model) -> bool:
    """A blend must be clearly better than a list that is the same for everyone.

    Against a personal model its score is too low, as that model won its trials on these very users, and the
    blend is measured by one copy of its network.
    """
    if not model.personal:
        return wins(blended, single, CAUTION)
    return wins(blended, single, -1 if len(blended) >= ENOUGH_TO_TRUST else 0)


def _shortened(model: Model, data: Dataset) -> Model:
    resolved = model.resolve_defaults(data)
    return resolved.with_params(**resolved.search_shortcuts())


def _choose_predictor(search: Search, data: Dataset, quality: Quality) -> Model:
    """The model with the least squared error. That is added to the `quality`, as a short fit measures it."""
    validator = search.validator
    errors = {
        model: validator.errors(validator.fit(_shortened(model, data))) ** 2
        for model in rating_models(data, search.budget)
    }
    if not errors:
        return Popular()
    predictor = min(errors, key=lambda model: errors[model].mean())
    quality["rmse"] = {"auto": rmse(errors[predictor]), "popular": rmse(errors[Popular()])}
    quality["chosen"] += f" Predictions come from {predictor.name}."
    return predictor
