"""All findings as one web page, which holds no code and fetches nothing."""

import warnings
from base64 import b64encode
from html import escape
from typing import Any

import pandas as pd

from rankknn_lite import plots
from rankknn_lite._support.checks import one_of
from rankknn_lite.evaluation.findings import markup, sentences, trust
from rankknn_lite.evaluation.findings.camps import Camps, find_camps
from rankknn_lite.evaluation.findings.figures import Picture, pictures
from rankknn_lite.evaluation.findings.people import LISTED, Group, closest, gather
from rankknn_lite.methods import COMPARED, DEFAULT_METHOD
from rankknn_lite.models import fit
from rankknn_lite.rankings import Rankings, locate

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 54rem; margin: auto; padding: 1rem; }}
body {{ overflow-wrap: anywhere; }}
h1 {{ font-size: 1.6rem; line-height: 1.2; }}
nav {{ display: flex; flex-wrap: wrap; gap: 0.3rem 1.2rem; }}
ul {{ padding-left: 1.2rem; }}
li {{ margin: 0.4rem 0; }}
.pictures {{ display: flex; flex-wrap: wrap; gap: 1.5rem; }}
figure {{ flex: 1 1 20rem; max-width: 30rem; margin: 0; }}
figcaption {{ font-size: 0.9rem; color: #555; }}
img {{ width: 100%; }}
table {{ border-collapse: collapse; margin: 1rem 0; font-size: 0.95rem; }}
th, td {{ padding: 0.3rem 1rem 0.3rem 0; border-bottom: 1px solid #ddd; min-width: 4.5rem; }}
th, td {{ text-align: left; vertical-align: top; }}
th b, th i {{ font-weight: normal; }}
td span {{ display: block; }}
@media (min-width: 45rem) {{
  td span {{ display: inline-block; margin-right: 1rem; }}
  th b, th i {{ margin-left: 0.6rem; }}
  th br {{ display: none; }}
}}
</style>
<h1>{title}</h1>
<nav>{links}</nav>
{sections}
</html>
"""

_DISAGREEMENT = """<p>Two people's <b>disagreement</b> is the share of pairs of items that they
put in opposite orders, among the items that both ranked. Strangers who answer at random have about
50%. {ties}</p>"""

_TIES = """A pair that either of them tied counts as half, so even identical answers with ties have
more than 0%."""

_DRIFT = """<p>People with extreme tastes answer most consistently, so you can agree more with an
extreme version of yourself than with someone just like you. Liu, Wu, Liu and Xia showed this
<b>drift</b> in a model, in <i>Near-Neighbor Methods in Random Preference Completion</i>
(2019).</p>"""

_METHODS = """<p>Four methods can pick like-minded <b>neighbours</b> and predict answers. KT-kNN
goes by disagreement, Anchor-kNN by who agrees with the same third parties, Cosine by whose answers
rise and fall together, and {latent} by a fitted model of tastes. We hid some answers to try them.
<i>Shared taste</i> runs from -1 to 1, and says how far a person's neighbours depart from the
average as the person does. <i>Pairs right</i> is the share of pairs predicted in the right order.
With no method, neighbours are random and everyone gets one common order. The word in brackets
compares a method with that, by a 95% interval.</p>"""

_GAPS = """<p>The <i>gap</i> is how far a person's known position lies from the mean of their
neighbours', on average, and with no method from everyone else's. No method sees the positions.
</p>"""


def page(
    rankings: Rankings,
    *,
    title: str = "Who is like whom",
    agent: Any = None,
    method: str | None = None,
    k: int | None = None,
    positions: pd.Series | None = None,
    seed: int = 0,
) -> str:
    """Return the page that ``rankknn report`` writes.

    Parameters
    ----------
    rankings : Rankings
        Everyone's answers.
    title : str
        The page's heading.
    agent : label, optional
        Whose ranking to complete. The default is someone who skipped items, if anyone did.
    method : {"latent", "anchor", "kt", "cosine"}, optional
        Makes that prediction; the default is "latent". If given, its neighbours are listed too.
    k : int, optional
        How many people each list holds. The default is three on the page, and in the tests an
        eighth of the people, up to 20.
    positions : pandas.Series, optional
        People's known places on a line, as an outside check of the neighbours.
    seed : int
        For samples, shuffles and splits.
    """
    predictor = DEFAULT_METHOD if method is None else method
    one_of("method", predictor, COMPARED)
    locate(rankings.agents, [] if agent is None else [agent], "agent")
    group = gather(rankings, rng=seed)
    camps = find_camps(group, rng=seed)
    trials = trust.try_methods(group, k=k, positions=positions, rng=seed)

    summary = markup.bullets(sentences.summary(group, camps, rng=seed))
    parts = {
        "What we found": summary + _DISAGREEMENT.format(ties=_TIES if rankings.has_ties else ""),
        "The camps" if camps.favorites else "In pictures": _camps_and_pictures(group, camps),
        "Look anyone up": _lookup(group, camps, method, k, seed),
        "How far to trust it": _trust(trials, predictor),
    }
    person = trust.someone_with_gaps(group) if agent is None else agent
    if person is not None:
        findings, completed = trust.about_person(group, person, predictor, k=k, rng=seed)
        parts["One person's prediction"] = markup.bullets(findings) + markup.table(completed)
    parts["What was read"] = markup.what_was_read(group)
    return _assemble(title, parts)


def _camps_and_pictures(group: Group, camps: Camps) -> str:
    figures = "".join(map(_figure, pictures(group, camps).values()))
    return figures and f'{markup.camp_list(camps)}<div class="pictures">{figures}</div>'


def _figure(picture: Picture) -> str:
    with warnings.catch_warnings():
        # The browser draws the text of an SVG, also in scripts for which matplotlib has no font.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        svg = plots.render(picture.figure, "svg")
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    image = f'<img src="{source}" alt="{escape(picture.caption.partition(". ")[0])}.">'
    return f"<figure>{image}<figcaption>{escape(picture.caption)}</figcaption></figure>"


def _lookup(group: Group, camps: Camps, method: str | None, k: int | None, seed: int) -> str:
    k = min(k or LISTED, len(group.people) - 1)
    text = "People are sorted by name or number. The closest are those who disagree least"
    if group.people.size < len(group.people) * len(group.people.items):
        text += f", among those who share at least {group.fewest_shared} items"
    picks = None
    if method is not None:
        picks = fit(group.people, method, rng=seed).neighbors(k)
        text += f". The last column has the picks of {plots.METHODS[method].label}"
    table = markup.who_is_who(group, camps, closest(group, k), picks=picks, with_links=True)
    return f"<p>{escape(text)}.</p>{table}"


def _trust(trials: trust.Trials, method: str) -> str:
    html = markup.bullets([*trust.about_closest(trials), *trust.about_predictions(trials, method)])
    if table := markup.table(trust.method_table(trials)):
        html += _METHODS.format(latent=escape(plots.METHODS["latent"].label)) + table
    if not trials.gaps.empty:
        html += _GAPS
    return html + _DRIFT + markup.bullets(trust.about_drift(trials))


def _assemble(title: str, parts: dict[str, str]) -> str:
    links: list[str] = []
    sections = []
    for heading, html in parts.items():
        if html:
            anchor = f"part-{len(links) + 1}"
            links.append(f'<a href="#{anchor}">{heading}</a>')
            sections.append(f'<section id="{anchor}">\n<h2>{heading}</h2>\n{html}\n</section>')
    return _PAGE.format(title=escape(title), links="\n".join(links), sections="\n".join(sections))
