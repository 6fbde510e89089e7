"""The closed lists of English words that extraction and queries share."""

PEOPLE = frozenset(
    "i me you he him she her we us they them who whom someone somebody anyone anybody everyone "
    "everybody nobody myself yourself himself herself ourselves themselves".split()
)
THINGS = frozenset(
    "it itself this that these those which what something anything everything nothing".split()
)
# With these verbs, "to Y" is the indirect object.
TRANSFERS = frozenset(
    "award bring deny feed give grant hand lend loan mail offer owe pass pay promise sell send "
    "serve show teach tell".split()
)
# The core of "a lot of apples" is "apples".
PARTS = frozenset(
    "all amount any bit both bottle bowl couple cup each few glass kind loaf lot lots many more "
    "most much none number one part piece plate plenty rest several slice some sort type".split()
)
NONE = frozenset("no neither nobody nothing none".split())
# What follows "to" after these, or an -ing form after those below, does not happen.
DENYING = frozenset("cease decline fail forget neglect refuse unable unwilling".split())
PREVENTING = frozenset("avoid ban bar block deny keep prevent prohibit quit stop".split())
DAYS = frozenset("today tomorrow tonight yesterday".split())
