"""What the fit believes before it sees a case. A number that no case has, such as an own model's, keeps its mean."""

from typing import NamedTuple


class Prior(NamedTuple):
    sign: int = 0
    """Where it is plain which way the evidence points."""
    mean: float = 0
    spread: float = 2


RATES = {"swapped": 1 / 1000, "misplaced": 1 / 1000, "foreign": 1 / 1000, "duplicate": 0.08, "outdated": 0.06}
"""How often each kind is assumed on a real site: among pictures, repeats, and pictures with a mismatch."""

OWN_BIASES = {"swapped": -3, "misplaced": -3, "foreign": -4.5}
"""The log-odds that hold before a user's own model has its say. No case has one, so they are set by rule."""

AGAINST, EITHER = Prior(-1), Prior()


def _each(prior: Prior, names: str, prefix: str = "") -> dict[str, Prior]:
    return {prefix + name: prior for name in names.split()}


def _of_scores(model: str, trusted: dict[str, float]) -> dict[str, Prior]:
    """A user's own model brings its own calibration, so its scores count as they are."""
    priors = {f"model_{name}": EITHER if name == "seen" else Prior(1, 0.5, 0.4) for name in model.split()}
    return priors | {f"own_{name}": Prior(0, trusted.get(name, 0)) for name in model.split()}


_CLUES = _each(
    Prior(1, 0, 3), "name description name_and_description words_and_description words drawn_words numbering"
)
_CLUES |= {"original": Prior(1, 5, 1), "no_guide": Prior(-1, 0, 1)}

PRIORS = {
    "swapped": _CLUES
    | _of_scores("seen fit fit_of_both nearby links", {"fit": 1, "links": 0.5})
    | {"pictures": Prior(-1, -0.5, 1), "distance": AGAINST},
    "misplaced": _CLUES
    | _of_scores("seen fit nearby links", {"fit": 1, "links": 0.5})
    | {"steps": Prior(-1, -1, 1), "distance": Prior(0, 0, 0.1)}
    # Nearly every planted move has these two, and few real ones: those are mostly a wrong link.
    | _each(Prior(1, 0.5, 0.05), "to_a_bare_step from_a_crowded_step"),
    "foreign": _CLUES | _of_scores("seen fit nearby links foreign", {"fit": 1, "foreign": 1, "links": 0.5}),
    "duplicate": _each(Prior(1, 0.4, 0.15), "model_prefers_the_other own_prefers_the_other")
    | _each(Prior(1, 1, 1), "next_picture other_description name_suits_the_other description_suits_the_other")
    | {"file_in_the_gap": Prior(1, 4, 1), "file_named": Prior(1, 3, 1), "file_next_in_line": Prior(1, 1, 1)}
    | _each(
        Prior(-1, -0.5, 1),
        "earlier distance words_between other_procedure thrice other_repeats no_guide"
        " name_suits same_words same_ending",
    )
    | _each(Prior(-1, -2, 1), "often alternatives inline cover does_it_again ends_one_step_and_starts_the_next")
    | _each(Prior(0, 0, 1), "same_step same_description")
    | _each(Prior(-1, -1, 0.5), "near_copy size_unknown"),
    "outdated": _each(Prior(1, 0.5, 1), "marked others_shown likeness shared_letters one_for_one same_shape versions")
    | _each(Prior(1, 0.5, 1), "whole_line well_read pointed_at same_word_before same_field operated variant_of_a_label")
    | _each(Prior(1, 1.5, 1), "numbers_of_one_name variant_of_a_name")
    | _each(Prior(-1, -2, 1), "hedged placeholder made_up")
    | _each(Prior(-1, -1, 1), "short changes_it in_a_neighbour only_added other_type on_the_page rest_shown")
    | _each(Prior(-1, -0.5, 1), "in_a_sentence other_case")
    | _each(Prior(-1, -0.5, 1), "others_lacking in_an_earlier_step in_a_listing words_between rivals")
    | {"reworded": Prior(1, 3, 5)}
    | _each(Prior(1, 0.7, 1), "marked new_marked both_marked literal capitals letters context", "reworded_")
    | _each(Prior(1, 0.7, 1), "whole_line share_lost pointed_at", "reworded_")
    | _each(Prior(-1, -2, 1), "new_shown new_words_shown still_said", "reworded_")
    | _each(Prior(-1, -0.5, 1), "rewritten still_on_the_page outside_its_step lines_between", "reworded_"),
}
