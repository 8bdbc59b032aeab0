"""Writing DJI's WPML."""

import io
import zipfile
from collections.abc import Iterator
from itertools import count
from xml.etree.ElementTree import Element, indent, tostring

from uav_nl2stl.flight_files.plans.dji import DjiMission, DjiWaypoint
from uav_nl2stl.flight_files.plans.kml import KML_NAMESPACE, element
from uav_nl2stl.flight_files.plans.wpml import FINISH_ACTIONS, TURN_MODES

AIRCRAFT = "Matrice 30"
"""The format must name an aircraft and a payload. These are the ones of DJI's own example."""
_DRONE, _PAYLOAD = 67, 52
_WPML_NAMESPACE = "http://www.dji.com/wpmz/1.0.2"
_TURN_NAMES = {turn: name for name, turn in TURN_MODES.items()}


def kmz_bytes(mission: DjiMission) -> bytes:
    """Heights must be above home."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, is_template in (("template.kml", True), ("waylines.wpml", False)):
            document = element("Document", _config(mission, is_template), _folder(mission, is_template))
            root = element("kml", document)
            root.attrib = {"xmlns": KML_NAMESPACE, "xmlns:wpml": _WPML_NAMESPACE}
            indent(root)
            content = tostring(root, "UTF-8", xml_declaration=True)
            archive.writestr(zipfile.ZipInfo(f"wpmz/{name}"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _fields(**values: object) -> list[Element]:
    """A list becomes an element with children."""
    return [
        element(f"wpml:{name}", *value) if isinstance(value, list) else element(f"wpml:{name}", text=value)
        for name, value in values.items()
    ]


def _config(mission: DjiMission, is_template: bool) -> Element:
    assert mission.home
    reference = f"{mission.home[0]:.7f},{mission.home[1]:.7f},0"
    fields = _fields(
        flyToWaylineMode="safely",
        finishAction=next(name for name, finish in FINISH_ACTIONS.items() if finish is mission.finish),
        exitOnRCLost="executeLostAction",
        executeRCLostAction="hover",
        takeOffSecurityHeight=mission.safe_height_m,
        **({"takeOffRefPoint": reference} if is_template else {}),
        globalTransitionalSpeed=mission.transit_mps,
        globalRTHHeight=mission.return_height_m,
        droneInfo=_fields(droneEnumValue=_DRONE, droneSubEnumValue=0),
        payloadInfo=_fields(payloadEnumValue=_PAYLOAD, payloadPositionIndex=0),
    )
    return element("wpml:missionConfig", *fields)


def _folder(mission: DjiMission, is_template: bool) -> Element:
    first, heading = mission.waypoints[0], _fields(waypointHeadingMode="followWayline")
    if is_template:
        fields = _fields(
            templateType="waypoint",
            templateId=0,
            waylineCoordinateSysParam=_fields(coordinateMode="WGS84", heightMode="relativeToStartPoint"),
            autoFlightSpeed=first.speed_mps,
            globalHeight=first.height_m,
            gimbalPitchMode="manual",
            globalWaypointHeadingParam=heading,
            globalWaypointTurnMode=_TURN_NAMES[first.turn],
            globalUseStraightLine=1,
        )
    else:
        fields = _fields(
            templateId=0, executeHeightMode="relativeToStartPoint", waylineId=0, autoFlightSpeed=first.speed_mps
        )
    group_ids = count()
    placemarks = [_placemark(each, index, is_template, group_ids) for index, each in enumerate(mission.waypoints)]
    return element("Folder", *fields, *placemarks)


def _placemark(waypoint: DjiWaypoint, index: int, is_template: bool, group_ids: Iterator[int]) -> Element:
    heights = _fields(executeHeight=waypoint.height_m)
    if is_template:
        heights = _fields(ellipsoidHeight=waypoint.height_m, height=waypoint.height_m, useGlobalHeight=0)
        heights += _fields(useGlobalSpeed=0, useGlobalHeadingParam=0, useGlobalTurnParam=0)
    turn = _fields(waypointTurnMode=_TURN_NAMES[waypoint.turn], waypointTurnDampingDist=waypoint.rounding_m)
    fields = _fields(
        waypointSpeed=waypoint.speed_mps,
        waypointHeadingParam=_fields(waypointHeadingMode="followWayline"),
        waypointTurnParam=turn,
        useStraightLine=1,
    )

    def group(end: int, trigger: list[Element], action: str, parameters: list[Element]) -> list[Element]:
        actions = _fields(actionId=0, actionActuatorFunc=action, actionActuatorFuncParam=parameters)
        span = _fields(actionGroupId=next(group_ids), actionGroupStartIndex=index, actionGroupEndIndex=end)
        return _fields(actionGroup=span + _fields(actionGroupMode="sequence", actionTrigger=trigger, action=actions))

    if waypoint.hold_s:
        fields += group(index, _fields(actionTriggerType="reachPoint"), "hover", _fields(hoverTime=waypoint.hold_s))
    if waypoint.photo_spacing_m:
        trigger = _fields(actionTriggerType="multipleDistance", actionTriggerParam=waypoint.photo_spacing_m)
        fields += group(index + 1, trigger, "takePhoto", _fields(fileSuffix="survey", payloadPositionIndex=0))
    point = element("Point", element("coordinates", text=f"{waypoint.lon:.7f},{waypoint.lat:.7f}"))
    return element("Placemark", point, *_fields(index=index), *heights, *fields)
