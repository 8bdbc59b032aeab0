"""From words to the map: places and quantities. Nothing here depends on how a map or a sentence was made."""

from uav_agents.grounding.listing import PlaceListing, list_places
from uav_agents.grounding.mentions import PlaceMention, find_mentions
from uav_agents.grounding.phrases import ground_phrase
from uav_agents.grounding.quantities import Quantity, find_quantities
from uav_agents.grounding.referent import Referent

__all__ = [
    "PlaceListing",
    "PlaceMention",
    "Quantity",
    "Referent",
    "find_mentions",
    "find_quantities",
    "ground_phrase",
    "list_places",
]
