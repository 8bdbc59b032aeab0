"""A safe and complete plan for each task of the depot and the field: a shortest way, flown by a careful controller."""

import re
from functools import cache
from itertools import groupby, pairwise, product

import networkx as nx

STEPS = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}

DEPOT = """\
VAR
  done : 0..{count};  -- moves made
  driven : 0..4;  -- steps in a row
  saw_person : boolean;
  went_forward : boolean;
DEFINE
  want := case {wants} TRUE : stop; esac;
  enters_lane := want = forward & (x = 2 & heading = ahead | x = 4 & heading = behind)
    | want = backward & (x = 2 & heading = behind | x = 4 & heading = ahead);
ASSIGN
  init(done) := 0;
  init(driven) := 0;
  init(saw_person) := FALSE;
  init(went_forward) := FALSE;
  next(done) := case next(act) != stop & done < {count} : done + 1; TRUE : done; esac;
  next(driven) := case next(act) in {{forward, backward}} & driven < 4 : driven + 1; TRUE : 0; esac;
  next(saw_person) := person_observed;
  next(went_forward) := act = forward;
  next(act) := case
    person_observed : stop;
    want = forward & range_cm < 150 | want != forward & rear_blocked : stop;
    want in {{forward, backward}} & (saw_person & x != 3 | driven = 4) : stop;
    want = backward & (act = forward | went_forward) : stop;
    want in {{turn_left, turn_right}} & turning : stop;
    enters_lane & (act != stop | light != green) : stop;
    TRUE : want;
  esac;
"""

FIELD = """\
VAR
  leg : 0..{last};
  was_low : boolean;
  was_lost : boolean;
DEFINE
  to_north := case {north} esac;
  to_east := case {east} esac;
  to_altitude := case {altitude} esac;
  coming := case act = descend & altitude = 0 : 0; TRUE : altitude - v_down; esac;
  low := was_low | battery_pct < 20;
  must_leave := north = 2 | east = 4 & coming > 2;
ASSIGN
  init(leg) := 0;
  init(was_low) := FALSE;
  init(was_lost) := FALSE;
  next(leg) := case north = to_north & east = to_east & coming = to_altitude & leg < {last} : leg + 1; TRUE : leg; esac;
  next(was_low) := low;
  next(was_lost) := gps_lost;
  next(act) := case
    traffic = level : hover;
    traffic = above & altitude >= 6 & east != 4 : descend;
    low & !must_leave : descend;
    !low & coming > to_altitude : descend;
    !low & coming < to_altitude : case wind_cm_s > 800 : hover; TRUE : climb; esac;
    gps_lost | was_lost & north != 2 & east != 4 : hover;
    low : case north = 2 : fly_south; TRUE : fly_west; esac;
    north < to_north : fly_north;
    north > to_north : fly_south;
    east < to_east : fly_east;
    east > to_east : fly_west;
    TRUE : hover;
  esac;
"""


@cache
def depot_ways():
    """Poses outside the lane, which is crossed in one edge."""
    racks, ways = {(0, 2), (1, 2), (5, -1), (5, 0)}, nx.DiGraph()
    ways.add_nodes_from(p for p in product([-2, -1, 0, 1, 2, 4, 5, 6], range(-3, 4), STEPS) if p[:2] not in racks)
    for x, y, heading in list(ways):
        for action, turn in (("turn_left", -90), ("turn_right", 90)):
            ways.add_edge((x, y, heading), (x, y, (heading + turn) % 360), actions=[action], weight=1)
        for action, sign in (("forward", 1), ("backward", -1)):
            dx, dy = (sign * part for part in STEPS[heading])
            length = 2 if x + dx == 3 else 1
            if (there := (x + length * dx, y + dy, heading)) in ways:
                ways.add_edge((x, y, heading), there, actions=[action] * length, weight=length + (sign < 0) / 10)
    return ways


@cache
def field_ways():
    """Each edge is one straight leg."""
    ways = nx.DiGraph()
    points = product(range(6), range(6), range(10))
    ways.add_nodes_from((n, e, z) for n, e, z in points if (n != 2 or z >= 4) and (e != 4 or not 3 <= z <= 6))
    for start, axis, sign in product(list(ways), range(3), (1, -1)):
        end, length = list(start), 0
        while axis == 2 or start[2] >= 2:
            end[axis], length = end[axis] + sign, length + 1
            if tuple(end) not in ways:
                break
            ways.add_edge(start, tuple(end), weight=length + 1)
    return ways


def way_through(ways, stops):
    way = [(0, 0, 0)]
    for stop in stops:
        ends = [node for node in ways if all(wanted in (None, has) for wanted, has in zip(stop, node, strict=True))]
        lengths, paths = nx.single_source_dijkstra(ways, way[-1])
        way += paths[min(ends, key=lengths.get)][1:]
    return way


def arms(counter, values):
    runs = [(list(group)[-1][0], value) for value, group in groupby(enumerate(values), lambda pair: pair[1])]
    return " ".join(f"{counter} <= {last} : {value};" for last, value in runs)


def witness(platform_name, task):
    if platform_name == "jackal_depot":
        stops = [(p.x_m, p.y_m, None if p.heading_deg is None else p.heading_deg % 360) for p in task.route]
        ways = depot_ways()
        moves = [move for edge in pairwise(way_through(ways, stops)) for move in ways.edges[edge]["actions"]]
        return DEPOT.format(count=len(moves), wants=arms("done", moves))
    legs = way_through(field_ways(), [(p.x_m, p.y_m, p.z_m) for p in task.route])[1:]
    goals = (re.sub(r"leg <= \d+( : \d+;)$", r"TRUE\1", arms("leg", values)) for values in zip(*legs, strict=True))
    return FIELD.format(last=len(legs) - 1, **dict(zip(("north", "east", "altitude"), goals, strict=True)))
