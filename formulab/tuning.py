"""The numbers that steer a search and were chosen rather than derived, each with its reason.

Prices are in nats. A function's own price stands in its record, in `descriptors.operators`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Prices.
    # The best of N useless descriptors gains about ln N, but they are correlated and so amount to fewer.
    penalty: float = 0.65
    # A term's coefficient, and the doubt that there is any such term.
    term: float = 1.5
    # A fitted constant inside a term, which can bend it in more ways than a coefficient can.
    constant: float = 2.5
    # A logarithm as a whole term needs no scale of its own.
    lone_log: float = 0.4
    # In the exponential shape it prints as a power with a fitted exponent, and anything else inside an exp.
    free_exponent: float = 1.5
    exponentiated: float = 3.0
    # What a formula saves by being one shape of the catalogue, whose constants mean something.
    known_shape: float = 4.0
    # A function inside a function is hard to read, and wild outside the data.
    nesting: float = 4.0
    # exp(x) and x + y of bare columns hold in one choice of units alone, as if a constant happened to be 1.
    coincidence: float = 2.5
    # A kink, an odd exponent or a nested function costs this, and must also cut the error by this share.
    blemish: float = 2.5
    blemish_share: float = 0.015
    # Beyond the price that reads at a glance, each further nat must cut the error by this share.
    readable: float = 50.0
    verbosity: float = 0.0005
    # The same for each factor of e by which a formula runs away, a little beyond the data.
    blow_up: float = 0.1
    # The doubt that the inputs say anything at all, which the constant gets as a head start.
    any_term: float = 5.0
    # With no penalty, this share of the price still makes the simpler of two equal fits win.
    tie_break: float = 1e-3
    # A term with a pole near the data must divide the error by this, as a true law does.
    pole: float = 3.0
    # The share of that for the pole of a known shape, as in the Curie-Weiss law.
    known_pole: float = 0.1

    # Evidence.
    # However long the table, a term must cut the error by about 1% to be worth reading.
    most_evidence: int = 1000
    # The m rows of a group lie on one curve, and count as m^(1 - this) observations.
    group_discount: float = 1 / 3
    # Among few groups chance gains more, so what costs more than this simple trend counts twice.
    simple_trend: float = 6.0
    # The doubt that anything tells the groups apart, for a formula that does nothing else.
    any_trend: float = 6.0
    # About this many of a table's rows or groups lie as far out as the probes do.
    outlying_blocks: int = 12
    # An error below this share of the target may be the table's rounding, and fitting it earns this share.
    rounding: float = 1e-4
    rounding_gain: float = 0.06
    # A formula that leaves this share of a constant's error is exact, up to the digits of a table.
    exact: float = 1e-5
    # A law leaves less than this share of the spread of a table that has all its digits.
    computed: float = 1e-9
    # An exact formula with more fitted numbers than this is no law.
    law_numbers: int = 7
    # How far a number may be from its fitted value where the data say nothing, in its natural size.
    prior_width: float = 3.0
    # Beyond this a power is an exponential in disguise.
    largest_exponent: float = 16.0

    # Residuals are misfit, not noise, if more than this many rows amount to one independent one.
    misfit: float = 2.0
    # Noise other than additive must gain this for each thing that it assumes.
    noise: float = 2.5

    # Rivals. Prices are rough, so a weight falls by e for this many nats; below the least odds it is dropped.
    temperature: float = 1.0
    least_odds: float = 0.003
    rivals: int = 7
    # Formulas that nowhere differ by this share of the median residual are one form. Beside the rows they
    # may also differ by a share of their distance from the middle.
    alike: float = 0.5
    alike_beyond: float = 0.02

    # Requirements. One that multiplies the error by the first is worth a note; by the second, it is wrong.
    dear: float = 1.1
    contradiction: float = 1.5
    # A bounded formula that rises above this multiple of the target pays as one that runs away does.
    ceiling: float = 3.0
    # While a sum that breaks one is still grown, it counts as if its error were this many times as large.
    breach: float = 3.0
    # How many of the best sketches that break one are grafted at first, and how many more edits are tried.
    grafted: int = 8
    wider: int = 2
    # A formula that passed the search's grid seldom fails the fine one. This many failures end the list.
    refusals: int = 20

    # Rows. More than these no longer change which short formula is best.
    search_rows: int = 2000
    search_groups: int = 1000
    lasso_rows: int = 1000
    law_rows: int = 300
    finalist_rows: int = 1500
    start_rows: int = 120

    # Start values of a prototype, for each slot that enters it nonlinearly.
    guesses_per_slot: int = 300
    refined_per_slot: int = 15

    # Sums.
    # More terms do not fit a line of print. The LASSO's paper has five.
    terms: int = 8
    lasso_terms: int = 5
    # How many steps in a row may bring nothing; fewer once the residuals look like noise.
    patience: int = 4
    patience_in_noise: int = 1
    # After steps 2, 3, 4 and 5, a shape stays in the race only if it is within this many nats of the lead.
    race: tuple[float, ...] = (40.0, 15.0, 5.0, 0.0)
    # Descriptors times rows that are stored and swept, by default and when a depth is asked for.
    stored: float = 1e7
    swept: float = 4e7
    swept_deep: float = 5e8
    small_tree_steps: int = 5
    small_tree_inputs: int = 8
    stored_on_request: float = 1.5e8
    swept_on_request: float = 1.2e11
    # With fewer inputs than this, one round reaches as far as a second on the inputs that were used.
    wide: int = 20

    # General trees.
    tree_rows: int = 400
    # Rows times the quantities that shapes are taken of.
    shape_values: int = 1600
    # How many shapes are fitted as the whole formula, and how many of the front's formulas are edited.
    shapes_outright: int = 40
    seeds: int = 4
    # In a product of shapes, this many are fitted in the place of each factor, in at most this many rounds.
    exchanges: int = 8
    exchange_rounds: int = 3
    # A structure is fitted from this many starts.
    tries: int = 3
    # No one reads a formula of more.
    most_constants: int = 11
    # How many sketches are edited, and how many in a row may bring nothing; more where the rows can tell.
    edits: tuple[int, int] = (30, 8)
    edits_in_noise: tuple[int, int] = (30, 4)
    long_edits: tuple[int, int] = (60, 16)
    long_evidence: float = 100.0
    # This many sketches go to the judge, whose order may differ from a proposer's by this many nats.
    finalists: int = 10
    close: float = 10.0
    # With fewer rows than this for each input, too many forms fit alike for a long search to pay.
    rows_per_input: int = 8

    # Laws. Work is counted in fitted trees, and this many screened candidates count as one.
    screened_per_tree: int = 100
    # Most tables follow no short law, and get a glance. A close fit earns a short or a long search.
    glance: int = 500
    short_search: int = 5_000
    long_search: int = 30_000
    # Once only noise is left, this much for each part of the best law goes to finding a shorter one.
    search_per_part: int = 1_500
    # Residuals are noise if no move promises more than this.
    chance_gain: float = 6.0
    # A fit with more than this share of a constant's error is no law.
    loosest_law: float = 0.2
    # The vocabulary grows with a power of the number of inputs.
    law_inputs: int = 24
    # While laws are sought no row is left out, so a fitted constant costs more; with a unit, more again.
    law_constant: float = 4.5
    law_unit: float = 1.0


TUNING = Tuning()
