"""Reading tables and sentences as a person would. Other tests need know none of their wording."""

import html
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt

NUMBER = r"<?[-−+]?(?:\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?|∞)"
# The keys are patterns, in which # is a rank or a target.
MEASURES = {
    "accuracy": "accuracy",
    "mAP": "map",
    "rank-# rate": "rate",
    "recognition rate": "rate",
    "EER": "eer",
    "FNMR at FMR #": "fnmr",
    "TAR at FAR #": "tar",
    "FNIR at FPIR #": "fnir",
    "Cllr": "cllr",
    "minCllr": "min_cllr",
    "minDCF at p = #": "min_dcf",
    **{
        rf"{name} at (the )?{word}\S* threshold( for FMR #)?": measure
        for word, ending in (("dev", "dev"), ("given", "threshold"))
        for name, measure in {
            **{rate.upper(): f"{rate}_at_{ending}" for rate in ("fmr", "fnmr", "fpir", "fnir")},
            "HTER": "hter",
        }.items()
    },
}
UNTRAINED_ONLY = r", counting only \w+ not in training"


def matched(pattern, text, how=re.fullmatch):
    """What the pattern's named groups found, or None."""
    match = how(pattern.replace("#", "(?P<at>[0-9][0-9.e-]*)"), text)
    return match and {key: value for key, value in match.groupdict().items() if value}


def meaning(table, text, how=re.fullmatch):
    """The first entry whose pattern fits the text, and what that found."""
    fitting = ((entry, matched(pattern, text, how)) for pattern, entry in table.items())
    return next((each for each in fitting if each[1] is not None), (None, {}))


def numbers(text):
    return re.findall(NUMBER, text)


def shows(number, value, percent=False):
    """Whether that is the value, to the digits that are shown."""
    number = number.replace("−", "-").replace("∞", "inf").replace(",", "")
    if number.startswith("<"):
        return value < float(number[1:])
    if not (shown := Decimal(number).scaleb(-2 * percent)).is_finite():
        return float(shown) == value
    digit = shown.as_tuple().exponent
    digit = min(digit, -2) if abs(shown) <= 1 else digit  # 0.3 is no way to show 0.34.
    return abs(float(shown) - value) <= 0.5000001 * 10.0**digit


def flowing(text):
    return " ".join(text.split())


def page_text(page):
    """The words of an HTML page, with a blank line between its blocks."""
    page = re.sub(r"(?s)<head>.*?</head>", "", page)
    page = re.sub(r"</(p|h\d|li|td|th|dt|dd|figcaption)>", "\n\n", page)
    return html.unescape(re.sub("<.*?>", "", page))


def first_screen(page):
    """The HTML of all that shows before anything is unfolded."""
    return page.partition("<details")[0]


def without_outputs(file):
    """A study's results, less the checksums of its matrices, which record their commands."""
    own = r'"sha256": "\w+", "name": "matrices/'
    return re.sub(own, '"name": "', file.read_text())


class Cell(NamedTuple):
    text: str
    interval: str = ""
    bold: bool = False
    marks: str = ""


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[Cell]]

    def row(self, algorithm):
        """The cells of its first row, by their headings."""
        named = (dict(zip(self.headings, row)) for row in self.rows)
        return next(row for row in named if unkeyed(row["algorithm"].text) == algorithm)

    def cell(self, algorithm, heading):
        """Under the first heading that starts so."""
        return next(cell for key, cell in self.row(algorithm).items() if key.startswith(heading))


def unkeyed(label):
    return re.sub(r"^\(\w+\) ", "", label)


def _cell(text, **style):
    text, interval = re.fullmatch(rf"(.*?) *(\[{NUMBER}, {NUMBER}\])?", flowing(text)).groups("")
    return Cell(text, interval, **style)


def html_tables(page):
    def words(markup):
        return flowing(html.unescape(re.sub("<sup.*?</sup>|<.*?>", "", markup)))

    def cell(markup):
        marks = "".join(re.findall("<sup.*?>(.*?)</sup>", markup))
        return _cell(words(markup), bold=bool(re.search("<(b|strong)>", markup)), marks=marks)

    tables = []
    for before, table in (part.split("<table>") for part in page.split("</table>")[:-1]):
        head, *rows = (
            re.findall("<t[hd](?: .*?)?>(.*?)</t[hd]>", row) for row in table.split("<tr>")[1:]
        )
        title = words(re.findall("<p[ >].*?</p>", before)[-1])
        tables.append(Table(title, [*map(words, head)], [[*map(cell, row)] for row in rows]))
    return tables


def markdown_tables(text):
    return html_tables(MarkdownIt().enable("table").render(text))


def terminal_tables(text):
    """Columns lie between two blanks that run through all the lines. A table that was split gives
    one for each part."""

    def cell(text):
        marked = re.fullmatch(rf"({NUMBER}) ([a-z,†-]+)( .*)?", text)
        return _cell(marked[1] + (marked[3] or ""), marks=marked[2]) if marked else _cell(text)

    tables, title = [], ""
    for block in (block for block in text.split("\n\n") if "─" in block):
        above, below = (part.splitlines() for part in re.split("\n─+\n", block))
        title = " ".join(line for line in above if "  " not in line) or title
        head = [line for line in above if "  " in line]
        lines = [*head, *takewhile(lambda line: "  " in line, below)]
        width = max(map(len, lines))
        ink = "".join(" x"[any(line[i : i + 1].strip() for line in lines)] for i in range(width))
        columns = [slice(*found.span()) for found in re.finditer("x( ?x)*", ink)]
        rows = []
        for i, line in enumerate(lines):
            if not i or (i >= len(head) and line[0] != " "):
                rows.append([""] * len(columns))
            rows[-1] = [flowing(f"{text} {line[at]}") for text, at in zip(rows[-1], columns)]
        tables.append(Table(title, rows[0], [[*map(cell, row)] for row in rows[1:]]))
    return tables


class Claim(NamedTuple):
    """What a sentence says of `a` against `b`, or else against a count of `others`.

    The `verdict` is better, worse or level (not significant); ahead, behind or even (untested); or
    best. `amount` has the difference or the `ratio`, and any interval; `values` has a's and b's.
    """

    a: str
    verdict: str
    measure: str
    at: float | None
    set: str | None = None
    b: str = ""
    others: int = 0
    all_others: bool = False
    amount: tuple[str, ...] = ()
    ratio: bool = False
    values: tuple[str, ...] = ()
    untrained_only: bool = False


_VERDICTS = {
    r"(\S+) is significantly better than (\S+)": "better",
    r"(\S+) is significantly worse than (\S+)": "worse",
    r"(\S+) and (\S+) do not differ significantly": "level",
    r"(\S+) is ahead of (\S+)": "ahead",
    r"(\S+) is behind (\S+)": "behind",
    r"(\S+) is level with (\S+)": "even",
}
_PLACE = r"(?:on (?:the )?|in the (?=permutation))([\w-]+)(?: test)?"
_AMOUNT = r"\(([^()]*)\)"
_NO_CLAIM = (
    "The subjects are not known|There is no clear winner|Chance could|That holds unless"
    "|Only .* are compared|The table's letters|.* cannot be compared"
)


def claims(text, strict=False):
    """Those of all the conclusions in a text. If `strict`, it must hold nothing else."""
    found = []
    for paragraph in text.split("\n\n"):
        threshold, topic, sets, start, fewer = "", None, [], len(found), False
        for sentence in re.split(r"\. ", flowing(paragraph).removesuffix(".")):
            if where := re.match("At (the .*? threshold.*?): (.*)", sentence):
                threshold, sentence = f" at {where[1]}", where[2]
            fewer = fewer or bool(re.fullmatch(r"Only \w+ not in training are compared", sentence))
            sentence = re.sub("^(On another measure|Of those compared), ", "", sentence)
            if several := re.match(f"In (.*?(?:{UNTRAINED_ONLY})?), (.*)", sentence):
                topic, sentence = _topic_and_sets(several[1], threshold)[0], several[2]
            if best := re.fullmatch(r"(\S+) has the best (.*?)(?:, at (\S+))?", sentence):
                topic, sets = _topic_and_sets(best[2], threshold)
                topic = topic._replace(a=best[1], values=(*numbers(best[3] or ""),))
                found += [topic._replace(verdict="best", set=name) for name in sets]
                topic = topic._replace(values=(), set=None if sets[1:] else sets[0])
            elif re.match("It is (not )?significantly", sentence):
                found += _of_the_leader(sentence, topic, found)
            elif own := list(_of_a_pair(sentence, topic, threshold)):
                found += own
            else:
                assert not strict or re.match(_NO_CLAIM, sentence), f"unread: {sentence}"
        if fewer:
            found[start:] = [claim._replace(untrained_only=True) for claim in found[start:]]
    return found


def _topic(name, threshold):
    measure, about = meaning(MEASURES, name)
    if not measure:
        measure, about = meaning(MEASURES, name + threshold)
    return Claim("", "", measure or name, float(about["at"]) if "at" in about else None)


def _topic_and_sets(text, threshold):
    plain = re.sub(UNTRAINED_ONLY, "", text)
    name, places = re.fullmatch("(.*?)((?: on | in the perm).*)?", plain).groups("")
    name, places = (name[5:], "mean") if name.startswith("mean ") else (name, places)
    sets = re.findall(r"[\w-]+", re.sub(r"\b(on|in|the|and|test)\b", "", places))
    return _topic(name, threshold)._replace(untrained_only=plain != text), sets or [None]


def _by(claim, amount):
    stated = numbers(re.sub(r"[\d.]+% CI", "", amount))
    return claim._replace(amount=tuple(stated), ratio="times" in amount)


def _of_a_pair(sentence, topic, threshold) -> Iterator[Claim]:
    for pattern, verdict in _VERDICTS.items():
        if not (said := re.search(f"(?:^| ){pattern} (.*)", sentence)):
            continue
        who = {"a": said[1], "b": said[2], "verdict": verdict}
        if one := re.fullmatch(rf"in (?!the )(.*?)(?:: (.*))? {_AMOUNT}", said[3]):
            own, (name,) = _topic_and_sets(one[1], threshold)
            yield _by(own._replace(**who, set=name, values=(*numbers(one[2] or ""),)), one[3])
        else:
            for name, amount in re.findall(f"{_PLACE} {_AMOUNT}", said[3]):
                yield _by(topic._replace(**who, set=name), amount)


def _of_the_leader(sentence, topic, before) -> Iterator[Claim]:
    if each := re.search(r"than (\d+) of the others on each of those", sentence):
        close = {claim.set for claim in takewhile(lambda c: c.verdict == "level", before[::-1])}
        return [topic._replace(verdict="better", set=name, others=int(each[1])) for name in close]
    found = []
    for clause in sentence.split(", but "):
        start, rivals = clause.split("significantly better than ")
        claim = topic._replace(verdict="level" if "not" in start else "better")
        if last := re.search(rf"(?:\)|more) {_PLACE}$", rivals):
            claim = claim._replace(set=last[1])
        if count := re.match(r"(all )?(\d+) others|both others|the other", rivals):
            others = int(count[2] or 1 + rivals.startswith("both"))
            claim = claim._replace(others=others, all_others=bool(count[1]) or not count[2])
            rivals = rivals[count.end() :]
        for b, place, amount in re.findall(
            rf"(?:(?<!\S)(?!and |or )([^\s,]+) )??(?:{_PLACE} )?{_AMOUNT}", rivals
        ):
            claim = claim._replace(b=b or claim.b, set=place or claim.set)
            found.append(_by(claim, amount))
    return found


def winners(text, measure=None):
    """Each algorithm that is said to be significantly better, with the one that it beats. Of many,
    that is their number."""
    return {
        (c.a, c.others or c.b) if c.verdict == "better" else (c.b, c.a)
        for c in claims(text)
        if c.verdict in ("better", "worse") and measure in (None, c.measure)
    }


def undecided(text):
    """The pairs that are said not to differ significantly, each in the order of the alphabet."""
    return {tuple(sorted((c.a, c.b))) for c in claims(text) if c.verdict == "level"}


class GroupClaim(NamedTuple):
    """`amount` has the ratio of the `higher` group's errors to the `lower` one's, unless that has
    none, and the finite ends of its interval. `differing` is a count, out of how many."""

    algorithm: str
    covariate: str
    set: str
    point: str
    errors: str
    higher: str
    lower: str
    significant: bool
    amount: tuple[str, ...]
    differing: tuple[int, ...]


_GROUP_ERRORS = {"fails to identify": "rate", "falsely accepts": "fmr", "falsely rejects": "fnmr"}


def group_claims(text):
    group, found = r"(?:group “(.*?)”|the rest)", []
    clause = (
        rf"({'|'.join(_GROUP_ERRORS)}) (?:some of )?{group} "
        rf"(?:(\S+) times as often as|and none of) {group}, "
        r"(a significant|but that) difference.*?CI (.*?)\)(?:; (\d+) of the (\d+))?"
    )
    for paragraph in map(flowing, text.split("\n\n")):
        if start := re.match(r"By (\S+?)(?: on (.*?))?(?: at (.*?))?, (\S+) ", paragraph):
            covariate, name, point, algorithm = start.groups("")
            clauses = re.findall(clause, paragraph)
            assert len(clauses) == paragraph.count(" CI "), f"unread: {paragraph}"
            found += [
                GroupClaim(
                    *(algorithm, covariate, name, point, _GROUP_ERRORS[verb], higher, lower),
                    verdict == "a significant",
                    tuple(numbers(f"{ratio} {bounds}")),
                    tuple(int(count) for count in counts if count),
                )
                for verb, higher, ratio, lower, verdict, bounds, *counts in clauses
            ]
    return found
