"""What the fit believes before it sees a case. A number that no case has, such as a judge's, keeps its mean."""

from typing import NamedTuple


class Prior(NamedTuple):
    sign: int = 0
    """Where it is plain which way the evidence points."""
    mean: float = 0
    spread: float = 2


RATES = {"swapped": 1 / 1000, "misplaced": 1 / 1000, "foreign": 1 / 1000, "duplicate": 0.08, "outdated": 0.02}
"""How often each kind is assumed on a real site: among pictures, repeats, and pictures with a mismatch."""

FOR, AGAINST, EITHER = Prior(1), Prior(-1), Prior()


def _each(prior: Prior, names: str) -> dict[str, Prior]:
    return dict.fromkeys(names.split(), prior)


def _of_scores(model: str, trusted: dict[str, float]) -> dict[str, Prior]:
    """A judge and a user's own model bring their own calibration, so their scores count as they are."""
    priors = {f"model_{name}": EITHER if name == "seen" else Prior(1, 0, 1) for name in model.split()}
    for name in model.split():
        prior = Prior(int(name != "seen"), trusted.get(name, 0), 1 if name == "seen" else 0.3)
        priors |= {f"judge_{name}": prior, f"own_{name}": prior._replace(mean=prior.mean + 2 * (name == "seen"))}
    return priors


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
    | _each(FOR, "to_a_bare_step from_a_crowded_step"),
    "foreign": _CLUES | _of_scores("seen fit nearby links foreign", {"fit": 1, "foreign": 1, "links": 0.5}),
    "duplicate": _of_scores("seen prefers_the_other misfit", {"prefers_the_other": 0.5, "misfit": 0.3})
    | _each(Prior(1, 1, 1), "next_picture other_description name_suits_the_other description_suits_the_other")
    | {"file_in_the_gap": Prior(1, 4, 1), "file_named": Prior(1, 3, 1), "file_next_in_line": Prior(1, 1, 1)}
    | _each(
        Prior(-1, -0.5, 1),
        "earlier distance other_procedure uses other_repeats no_guide name_suits same_words same_ending",
    )
    | _each(Prior(-1, -2, 1), "alternatives inline cover does_it_again ends_one_step_and_starts_the_next")
    | _each(Prior(0, 0, 1), "same_step other_file same_description"),
    "outdated": _each(Prior(1, 0.5, 1), "marked literal others_shown likeness shared_letters one_for_one only_numbers")
    | _each(Prior(1, 0.5, 1), "same_shape versions whole_line well_read pointed_at same_word_before same_field")
    | _each(Prior(1, 1.5, 1), "numbers_of_one_name variant_of_a_name replaced once_given lost_from_the_page")
    | _each(Prior(-1, -2, 1), "hedged placeholder")
    | _each(Prior(-1, -1, 1), "short changes_it in_a_neighbour only_added other_type on_the_page unchanged")
    | _each(Prior(-1, -0.5, 1), "others_lacking in_an_earlier_step in_the_alt_text words_between rivals"),
}
