"""These limits bound the configs that are accepted."""

MAX_CONFIG_BYTES = 4 * 2**20
MAX_VALUES = 200_000  # after aliases are expanded; a text counts once per TEXT_PER_VALUE characters
TEXT_PER_VALUE = 50
MAX_DEPTH = 24
MAX_DIGITS = 100
MAX_NAME_BYTES = 200
MAX_ATTRIBUTE_LENGTH = 100  # of a name in `record`
MAX_POINTS = 10_000
MAX_GRID = 1_000  # configurations of one algorithm's `tune`
MAX_CASES = 50_000  # sweep points times algorithms; a tuned one counts once per configuration
MAX_TRIALS = 10**7
# No reported trial has such a number, so an objective that picks its instance by `trial` is tuned on others.
FIRST_TUNING_TRIAL = MAX_TRIALS
TUNING_SEED_OFFSET = 2**64  # for streams and generated instances that no reported trial has
MAX_EVALUATIONS = 10**12
MAX_TRIAL_BYTES = 4 * 2**30
