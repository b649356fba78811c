"""The words that name a number, change one, or leave one as it is."""

import re


def _words(text: str) -> list[str]:
    return text.split()


_UNDER_TWENTY = _words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
SMALL = {word: value for value, word in enumerate(_UNDER_TWENTY)}
SMALL |= {word: 10 * tens for tens, word in enumerate(_TENS, start=2)}
SPELLED = rf"(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_UNDER_TWENTY[1:10])}))?|{'|'.join(_UNDER_TWENTY)}"

SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALES |= {"trillion": 10**12, "lakh": 10**5, "crore": 10**7}
SUFFIXES = {"k": 10**3, "bn": 10**9, "万": 10**4, "亿": 10**8}
# Without a currency, 5m may be metres and 5b may be bytes.
MONEY_SUFFIXES = SUFFIXES | {"m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "t": 10**12}
ATTACHED_UNITS = frozenset(
    _words("mm cm km mg kg ml lb lbs oz ft mi mph kph hr hrs min mins sec ms usd eur st nd rd th g h s")
)
ONE_LETTER_UNITS = frozenset("mgslh")

DENY = frozenset(_words("not no never neither nor cannot except wrong incorrect false if unless"))
_COMPARE = _words("or than least most between plus minus negative positive pi infinity")
_OPERATE = _words(
    "half halves halved twice thrice double doubled triple tripled squared cubed root sqrt factorial power "
    "inverse reciprocal opposite negated negation log ln sin cos tan exp mod modulo divided multiplied point"
)
_QUALIFY = _words("below under loss deficit debt bc bce too but above upwards is was")
_PARTS = _words(
    "first third quarter fourth fifth sixth seventh eighth ninth tenth twelfth hundredth thousandth"
)
_OTHER_SCALES = _words(
    "grand gross score mil mill mille mila mn mln mio mrd bn bil bln tn quadrillion millionen milliard "
    "milliarde milliarden millones milioni milione milhoes miljoen tausend hundert lac myriad"
)
_QUANTITIES = [*SMALL, *SCALES, *_PARTS, *_OTHER_SCALES]
CHANGE_A_NUMBER = DENY | frozenset(
    [*_COMPARE, *_OPERATE, *_QUALIFY, *_QUANTITIES, *(f"{word}s" for word in _QUANTITIES)]
)
CHANGE_WHAT_FOLLOWS = CHANGE_A_NUMBER - {"is", "was", "score", "scores", "grand"} | frozenset(
    _words(
        "over almost nearly square cube times less moins menos exceeds precedes follows divides loses "
        "said says thought thinks claims claimed suggests suggested voted votes guessed successor"
    )
)
# These also have a place in an expression, or in a name.
ONLY_ABOUT_NUMBERS = CHANGE_WHAT_FOLLOWS - frozenset(_words("pi sqrt log ln sin cos tan exp square"))
CHANGES_ITS_MIND = re.compile(r"\b(?:or|maybe|perhaps|possibly|actually|wait|instead|rather)\b")

FILLERS = frozenset(
    _words("about approximately approx around roughly exactly precisely just only still a an the of in so")
)
INTRODUCE = frozenset(
    _words(
        "is are was were be it's that's equals total answer result solution option number therefore thus "
        "hence has have had makes make made earns earned costs cost pays pay paid spends spent needs need "
        "takes take took gets get got gives leaves saves saved sells sold buys bought usd eur gbp"
    )
)
