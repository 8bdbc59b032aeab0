"""A flight as KML, to look at in Google Earth."""

from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas.world import WorldMap

KML_NAMESPACE = "http://www.opengis.net/kml/2.2"


def element(tag: str, *children: Element, text: object = None) -> Element:
    node = Element(tag)
    node.text = None if text is None else str(text)
    node.extend(children)
    return node


def kml_text(trajectory: Floats, world_map: WorldMap) -> str:
    """Heights are above sea level on a map with terrain, and above the ground on a flat one."""
    terrain = world_map.terrain
    mode, heights_m = "absolute" if terrain else "relativeToGround", trajectory[:, 3]
    heights_m = heights_m + terrain.datum_amsl_m if terrain else heights_m
    positions = np.column_stack([LocalFrame.of(world_map).to_degrees(trajectory[:, 1:3]), heights_m])
    triples = [f"{lon:.7f},{lat:.7f},{height_m:.2f}" for lon, lat, height_m in positions]

    def placemark(name: str, kind: str, coordinates: list[str], *style: Element) -> Element:
        fields = {"extrude": 1, "altitudeMode": mode, "coordinates": " ".join(coordinates)}
        shape = element(kind, *(element(tag, text=value) for tag, value in fields.items()))
        return element("Placemark", element("name", text=name), *style, shape)

    line = element("LineStyle", element("color", text="ff00a5ff"), element("width", text=3))
    curtain = element("PolyStyle", element("color", text="3300a5ff"))
    document = element(
        "Document",
        element("name", text=f"A flight on {world_map.map_id}"),
        element("description", text=world_map.attribution),
        placemark("Flight", "LineString", triples, element("Style", line, curtain)),
        placemark("Start", "Point", triples[:1]),
        placemark(f"End, after {trajectory[-1, 0]:.0f} s", "Point", triples[-1:]),
    )
    root = element("kml", document)
    root.set("xmlns", KML_NAMESPACE)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n"
