"""Whether a claim holds. Each rule asks on which side of a fixed threshold a 95% interval lies.

The paper's claims are about its own rule of success, so that decides. Clean success is quoted beside it.
"""

from collections.abc import Iterable

from pivotcore.specs.statistics import Estimate, share_difference, welch_difference
from pivotcore.studies.findings import Finding, Verdict
from pivotcore.studies.results import Result, Rule

MOSTLY = 0.5  # "succeeds" is in most episodes, and "fails" likewise
SMALLEST_LEAD = 0.1  # a lead in success that is surely below this is none
SMALLEST_CURVE_LEAD = 0.05
RULES: dict[Rule, str] = {"success": "success", "clean_success": "clean"}
WAITING = Finding(Verdict.WAITING)


def above(estimate: Estimate, holds_above: float, refuted_below: float) -> Verdict:
    if estimate.low > holds_above:
        return Verdict.HOLDS
    return Verdict.REFUTED if estimate.high < refuted_below else Verdict.OPEN


def all_of(findings: Iterable[Finding]) -> Finding:
    parts = list(findings)
    verdict = min((part.verdict for part in parts), key=list(Verdict).index)
    return Finding(verdict, tuple(dict.fromkeys(line for part in parts for line in part.evidence)))


def succeeds(result: Result) -> Finding:
    if not result.is_finished:
        return WAITING
    shares = "; ".join(f"{words} {share_text(result, rule)}" for rule, words in RULES.items())
    return Finding(above(result.share("success"), MOSTLY, MOSTLY), (f"{result.condition.name}: {shares}",))


def fails(result: Result) -> Finding:
    found, opposite = succeeds(result), {Verdict.HOLDS: Verdict.REFUTED, Verdict.REFUTED: Verdict.HOLDS}
    return Finding(opposite.get(found.verdict, found.verdict), found.evidence)


def learns(result: Result) -> Finding:
    """A teacher that has not learned yet might with more steps. One that once succeeded had steps enough."""
    found = succeeds(result)
    if found.verdict != Verdict.REFUTED:
        return found
    curves = [run.curve("success") for run in result.runs("teacher")]
    if min(shares.max() for _, shares in curves) <= MOSTLY:
        return Finding(Verdict.OPEN, found.evidence)
    courses = "; ".join(
        f"peaked at {shares.max():.0%} after {steps[shares.argmax()]:,.0f} steps and ended at {shares[-1]:.0%}"
        for steps, shares in curves
    )
    return Finding(Verdict.REFUTED, (*found.evidence, f"{result.condition.name}: success in training {courses}"))


def controlled(found: Finding, control: Result) -> Finding:
    """A failure, or a lead over one, shows its cause only if the control, which lacks that cause, succeeds."""
    if found.verdict != Verdict.HOLDS:
        return found
    whole = all_of([found, succeeds(control)])
    if whole.verdict != Verdict.REFUTED:
        return whole
    return Finding(Verdict.OPEN, (*whole.evidence, "So the control fails too, and this shows nothing"))


def fails_unlike(result: Result, control: Result) -> Finding:
    return controlled(fails(result), control)


def beats(first: Result, second: Result) -> Finding:
    if not (first.is_finished and second.is_finished):
        return WAITING
    leads = {rule: share_difference(first.share(rule), second.share(rule)) for rule in RULES}
    return _compared(first, second, above(leads["success"], 0, SMALLEST_LEAD), _leads_text(leads))


def learns_faster(first: Result, second: Result) -> Finding:
    """By the mean height of the learning curves. Seeds differ too much for one to tell."""
    if not (first.is_finished and second.is_finished):
        return WAITING
    means = {rule: (first.training_means(rule), second.training_means(rule)) for rule in RULES}
    if min(len(first.seeds), len(second.seeds)) < 2:
        ours, theirs = means["success"]
        words = f"one seed each, with mean success over training of {ours.mean():.0%} and {theirs.mean():.0%}"
        return _compared(first, second, Verdict.OPEN, words)
    leads = {rule: welch_difference(*pair) for rule, pair in means.items()}
    verdict = above(leads["success"], 0, SMALLEST_CURVE_LEAD)
    return _compared(first, second, verdict, f"over training, {_leads_text(leads)}")


def share_text(result: Result, rule: Rule) -> str:
    share, count = result.share(rule), f"{sum(result.counts(rule))} of {result.episodes}"
    return f"{count} ({share.low:.0%} to {share.high:.0%})" if result.randomised else count


def _leads_text(leads: dict[Rule, Estimate]) -> str:
    points = {rule: [round(100 * share) for share in lead] for rule, lead in leads.items()}
    return "; ".join("{} {:+d} points ({:+d} to {:+d})".format(RULES[rule], *points[rule]) for rule in leads)


def _compared(first: Result, second: Result, verdict: Verdict, words: str) -> Finding:
    if verdict == Verdict.REFUTED and max(first.share("success").value, second.share("success").value) < MOSTLY:
        verdict, words = Verdict.OPEN, f"{words}; but neither succeeds"
    rival = ", ".join(text for key, text in second.condition.labels.items() if text != first.condition.labels[key])
    return Finding(verdict, (f"{first.condition.name} against {rival}: {words}",))
