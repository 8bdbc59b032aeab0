"""The tags that follow from a brief and its map. Those that begin with `unseen`, and `long_horizon`, are held out."""

from uav_generator.brief import Brief
from uav_generator.gazetteer import Form
from uav_generator.holdouts import features, unseen_combination
from uav_generator.naming import name_pool
from uav_generator.scene import CityIndex

LONG_MISSION, MOST_PLACES = 5, 8
_BY_NAME = (Form.NAME, Form.ALIAS, Form.ID, Form.PARTIAL)


def places_to_visit(brief: Brief) -> int:
    return sum(
        1 if step.verb.endswith("either") else sum(len(place.ids) for place in step.places if place.clear)
        for step in brief.steps
    )


def tags_of(brief: Brief, scene: CityIndex, *, held_out: bool) -> frozenset[str]:
    places = [place for place in brief.references() if place.clear]
    names = [scene.entities[place.ids[0]].names[0] for place in places if place.form in _BY_NAME]
    goals = [name for step in brief.steps for place in step.places if place.clear for name in place.ids]
    holds = {
        "unseen_layout": held_out,
        "unseen_wording": held_out,
        "unseen_names": not all(map(name_pool("train").could_write, names)),
        "unseen_combination": unseen_combination(brief),
        "long_horizon": places_to_visit(brief) >= LONG_MISSION,
        "order": len(brief.steps) > 1 or any(step.verb == "via" or "ordered" in step.verb for step in brief.steps),
        "superlative": any(place.rank for place in places),
        "plural": any(place.form is Form.PLURAL for place in places),
        "temporary_closure": any(map(scene.closed_for_a_while, goals)),
        "blocked_place": not scene.blocked.isdisjoint(goals),
    }
    return features(brief) | {tag for tag, present in holds.items() if present}
