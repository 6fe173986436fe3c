"""How wide a table's text is in print."""

POINTS_A_MM = 72.27 / 25.4
# In points, of Computer Modern at 8 points. Times and Libertine, the other usual types, are narrower.
_WIDTHS = {
    letter: width
    for width, letters in {
        2.37: "!',.:;[]`il|",
        2.84: " -fj",
        3.36: "I()rst_",
        3.79: "cez",
        4.26: '"$*/0123456789?\\^ago{}~–²',
        4.73: "JkqvxySbdhnpu",
        5.8: "ZLFEPµ",
        6.7: "BCTwRAHNUVXYDK&+=@OQG<>×−≈≥≤",
        7.8: "#%mM",
    }.items()
    for letter in letters
}
_WIDEST = 8.8


def points(text: str) -> float:
    return sum(_WIDTHS.get(letter, _WIDEST) for letter in text)
