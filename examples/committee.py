"""From a table with a rare class to a monotone tree, its evidence, a cut-off, SQL and a page."""

from pathlib import Path

import numpy as np

import id3fast

# Made-up loans, in order of time. About 1 in 16 goes bad.
rng = np.random.default_rng(0)
loans = {
    "debt_ratio": rng.beta(2, 5, 12_000).round(2),
    "income": rng.lognormal(10.5, 0.5, 12_000).round(-2),
    "home": rng.choice(["own", "mortgage", "rent"], 12_000),
    "late_before": rng.binomial(1, 0.15, 12_000),
}
odds = 5 * loans["debt_ratio"] + 1.5 * loans["late_before"] + 0.8 * (loans["home"] == "rent") - 5.2
outcome = np.where(rng.logistic(size=12_000) < odds, "bad", "good")
X, X_later = ({name: cells[rows] for name, cells in loans.items()} for rows in np.s_[:8000, 8000:])
y, y_later = outcome[:8000], outcome[8000:]

model = id3fast.CompactTreeClassifier(
    event="bad", objective="log_loss", max_leaves=8, monotone={"debt_ratio": 1, "income": -1}
).fit(X, y)
decided = model.with_cutoff(recall=0.6, X=X_later, y=y_later)
report = decided.evaluate({"later": (X_later, y_later)})
print(report)

Path("risk.sql").write_text(decided.to_sql(dialect="sqlite"), "utf-8")
page = decided.to_html(report=report, title="Which loans go bad", target_name="outcome")
Path("risk.html").write_text(page, "utf-8")
