"""Words around a place that are not its name: home, pronouns, stray small words and idle description."""

import re

_SPOT = r"(?:point|site|spot|place|position|location|area|pad)"
HOME_WORDS = re.compile(
    r"(?:(?:the|your|our|my|its) )?(?:"
    rf"(?:home ?base|home|base|start|starting|launch|launching|take[- ]?off|lift[- ]?off|departure"
    rf"|origin)(?: ?{_SPOT})?"
    rf"|(?:current|present|initial|original) {_SPOT}|{_SPOT} of (?:departure|origin|launch|take[- ]?off)"
    rf"|drone|uav|aircraft"
    r")|here|me|us|you|rt[lhb]"
    r"|where (?:you|we|i|it|the drone)(?: are| am| is|['’]re| started| start| began| launched| took off"
    r"| set off)(?: now| from)?",
    re.I,
)
PRONOUN = re.compile(
    r"it|there|them|(?:that|this|the same)(?: one| place| spot| point| location| stop)?|the latter"
    r"|the (?:last|previous) (?:one|place|stop)|(?P<former>the former|the first (?:one|place|stop))",
    re.I,
)
DWELLER = re.compile(
    r"(?:(?:the|an?|our|my|her|his|their) )?(?:(?:mrs?|ms|miss|dr)\.? \S+|(?:\S+ ){0,2}(?:customer|client"
    r"|patient|recipient"
    r"|resident|house|home|flat|apartment|address|door|doorstep|office|residence|property|building|site|place))",
    re.I,
)
_STRAY_BEFORE = r"(?:(?:to|at|on|onto|into|in|over|above|via|of|from|towards?|and|please)\s+)*"
_STRAY_AFTER = (
    r"(?:[\s,]+(?:please|pls|thanks|and|to|at|too|as well|itself|there is|there are|all of them"
    r"|(?:in|on|around|across|throughout|within) (?:the |this |our |your )?"
    r"(?:town|city|map|chart|area|district|vicinity|neighbou?rhood|region|sector|here)"
    r"))*"
)
_BINDING = re.compile(
    r"\d|n['’]t\b|\b(?:not|no|never|nor|without|avoid\w*|keep\w*|stay\w*|only|unless|if|when|until|before"
    r"|after|then|first|last"
    r"|twice|must|should|or|instead|other|another|former|second|third|below|above|under|over|within|slow\w*"
    r"|fast\w*|low\w*|high\w*"
    r"|land\w*|hover\w*|wait\w*|hold|circl\w*|orbit\w*|return\w*|back|fly|go|visit|via|closed|blocked|way"
    r"|route|time|noon"
    r"|one (?:m|min|h)\w*|two|three|four|five|ten|twenty|thirty|forty|fifty|hundred|minutes?|seconds?"
    r"|met(?:er|re)s?|feet"
    r"|north\w*|south\w*|east\w*|west\w*|left|right)\b",
    re.I,
)


def trimmed(text: str) -> str:
    """Without quotation marks, end punctuation, and the small words that a loose cut leaves at either end."""
    text = re.sub(r"""["“”«»`*]|(?<!\w)['‘]|(?<![\ds])['’](?!\w)""", "", text) if "°" not in text else text
    text = text.strip(" .,;:!?")
    if text.count("(") != text.count(")"):
        text = text + ")" if "(" in text[1:] else text.strip("()")
    if re.fullmatch(r"\([^()]*\)", text):
        text = text[1:-1]
    return re.sub(rf"^{_STRAY_BEFORE}|{_STRAY_AFTER}$", "", text, flags=re.I).strip(" ,")


def is_mere_description(text: str) -> bool:
    """Whether words hold no name, number, condition or order, so that nothing is lost if they are only noted."""
    words = text.split()
    return not _BINDING.search(text) and not any(word[0].isupper() and word not in ("I", "The") for word in words)
