"""What must hold of the simulated mission, however it was started."""

import math
from itertools import pairwise

import networkx as nx
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path

from forage_bandit import build_patches
from forage_bandit._sim.demo import DEMO_PARAMETERS
from forage_bandit._storage.decoding import grid_of, pose_of

from .faults import clearance

STEPS, SPEED, PATIENCE = 250, 40, 240


class Scenario:
    """The robot is held at its start until we listen, so that nothing is missed."""

    def __init__(self, probe):
        self._maps = probe.listen(OccupancyGrid, 'map')
        self._best = probe.listen(PoseStamped, 'forage/best_pose')
        self._poses = probe.listen(PoseStamped, 'pose', 1)
        self._goals = probe.listen(PoseStamped, 'goal_pose', 1000)
        self._paths = probe.listen(Path, 'forage/path', 1000)
        self._probe = probe

    def play(self):
        self._probe.until_state('paused')
        assert self._probe.call('forage/resume').success
        self._probe.until(lambda: self._probe.status['state'] == 'finished', PATIENCE)

    def check(self):
        grid = grid_of(self._maps[0])
        metres_free, patches = clearance(grid), build_patches(grid)
        goals, trail = ([pose_of(each).point for each in poses]
                        for poses in (self._goals, self._poses))
        assert len(goals) > 30
        assert min(map(metres_free, goals + trail)) > 0.22

        paths = [[patches.locate(*pose_of(each).point) for each in path.poses]
                 for path in self._paths]
        assert max(map(len, paths)) > 8
        for path in paths:
            assert all(nx.shortest_path_length(patches.graph, *step) <= 2
                       for step in pairwise(path))
            places = [patches.graph.nodes[patch]['pos'] for patch in path]
            along_links = nx.shortest_path_length(patches.graph, path[0], path[-1], 'length')
            assert sum(math.dist(*step) for step in pairwise(places)) <= 1.3 * along_links + 1e-6
        stamps = [(each.header.stamp.sec, each.header.stamp.nanosec) for each in self._paths]
        for goal, point in zip(self._goals, goals, strict=True):
            stamp = goal.header.stamp.sec, goal.header.stamp.nanosec
            latest = [path for at, path in zip(stamps, paths, strict=True) if at <= stamp][-1:]
            assert not latest or patches.locate(*point) in latest[0]

        peak = DEMO_PARAMETERS['sources'][:2]
        assert math.dist(pose_of(self._best[-1]).point, peak) < 1.5
        assert math.dist(trail[-1], peak) < 1.5
        assert self._probe.status['steps'] == STEPS
