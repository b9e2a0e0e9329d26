"""What the API, the metrics and the quality page say of the models on live traffic."""

from pydantic import BaseModel, Field

from likemind.server.comparison import rates
from likemind.server.comparison.counts import outcome_sums
from likemind.server.comparison.rates import Sums, Verdict
from likemind.server.comparison.variants import Variants
from likemind.server.feedback.store import Store


class Rate(BaseModel):
    lists: int = Field(description="Lists that feedback of this kind has cited.")
    rate: float | None = Field(description="Their share of the lists served; null before the first list.")
    low: float | None = Field(description="With `high`, the rate's 95% interval, over users.")
    high: float | None


class ModelRates(BaseModel):
    model: str
    main: bool = Field(description="Whether the other models are compared with this one.")
    share: float = Field(description="The share of users who get it.")
    users: int
    lists: int
    click: Rate
    purchase: Rate


class Finding(BaseModel):
    model: str
    outcome: str = Field(description="`click` or `purchase`.")
    verdict: Verdict = Field(description="On this model, against the main one.")
    difference: float | None = Field(description="Its rate less the main model's; null while too early.")
    low: float | None = Field(description="With `high`, the difference's 95% interval.")
    high: float | None
    summary: str = Field(description="The same in a sentence.")


class Report(BaseModel):
    models: list[ModelRates]
    verdicts: list[Finding]


def report(store: Store, variants: Variants) -> Report:
    """The rates of each model, and a verdict for each challenger and outcome, from all workers' counts."""
    everyone = [variants.main, *variants.challengers]
    sums = outcome_sums(store, everyone)
    models = [
        ModelRates(
            model=variant.model,
            main=variant.is_main,
            share=variant.share,
            users=int(sums["click"][variant.tag].users),
            lists=int(sums["click"][variant.tag].lists),
            click=_rate(sums["click"][variant.tag]),
            purchase=_rate(sums["purchase"][variant.tag]),
        )
        for variant in everyone
    ]
    verdicts = []
    for challenger in variants.challengers:
        for outcome, by_tag in sums.items():
            verdict, difference = rates.compare(
                by_tag[challenger.tag], by_tag[variants.main.tag], len(variants.challengers)
            )
            gap, low, high = difference or (None, None, None)
            summary = _summary(verdict, outcome, challenger.model, variants.main.model)
            verdicts.append(
                Finding(
                    model=challenger.model,
                    outcome=outcome,
                    verdict=verdict,
                    difference=gap,
                    low=low,
                    high=high,
                    summary=summary,
                )
            )
    return Report(models=models, verdicts=verdicts)


def _rate(sums: Sums) -> Rate:
    rate, low, high = rates.rate_of(sums) or (None, None, None)
    return Rate(lists=int(sums.hits), rate=rate, low=low, high=high)


def _summary(verdict: Verdict, outcome: str, challenger: str, main: str) -> str:
    if verdict == "too early":
        return (
            f"It is too early to compare the {outcome} rates of {challenger} and {main}: each needs "
            f"{rates.MIN_USERS} users, and about {rates.MIN_USERS_WITH_HITS} with a {outcome}."
        )
    if verdict == "no clear difference":
        return f"There is no clear difference between the {outcome} rates of {challenger} and {main}."
    return f"{challenger} has a {'higher' if verdict == 'better' else 'lower'} {outcome} rate than {main}."
