"""A comparison as one self-contained HTML page."""

from likemind.charts import templates
from likemind.evaluation.comparison import Comparison

# Each measure's name, its meaning, and whether more of it is better.
MEASURES = {
    "ndcg": ("nDCG", "Hits, with those near the top counting most; 1 is a perfect list", True),
    "precision": ("Precision", "The share of a list that is hits", True),
    "recall": ("Recall", "The share of a user's held-out items that the list finds", True),
    "map": ("MAP", "Precision at each hit, averaged", True),
    "mrr": ("MRR", "One over the rank of the first hit", True),
    "hit_rate": ("Hit rate", "The share of users with at least one hit", True),
    "dislikes": ("Dislikes", "nDCG for the held-out items that users disliked", False),
    "coverage": ("Coverage", "The share of the catalog that is in someone's list", True),
    "novelty": ("Novelty", "How rare the listed items are, in bits", True),
    "diversity": ("Diversity", "How unlike each other a list's items are", True),
    "genre_gap": ("Genre gap", "How far a list's mix of genres is from the user's own", False),
    "fallback": ("Fall-back", "The share of a list that the fall-back gave, not the model", False),
    "rmse": ("RMSE", "Root mean squared error of predictions; of logarithms, for amounts", False),
    "mae": ("MAE", "Mean absolute error of predictions", False),
    "fit_seconds": ("Fit time", "In seconds", False),
}


def render(comparison: Comparison) -> str:
    """The page loads nothing and runs no script, so it can be mailed or archived as it is."""
    table = comparison.table.sort("ndcg", descending=True, maintain_order=True)
    measures = {}
    for measure, (name, meaning, higher) in MEASURES.items():
        for column in table.select(f"^{measure}(@.*)?$"):  # at each cut-off
            if column.count():
                measures[column.name] = (column.name.replace(measure, name), meaning, higher)
    template = templates("likemind.evaluation").get_template("report.html")
    return template.render(comparison=comparison, table=table, measures=measures)
