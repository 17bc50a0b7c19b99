"""The forager under a lifecycle manager."""

import pytest

pytest.importorskip('rclpy')

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import GetState


def state(probe):
    return probe.call('forager/get_state', GetState).current_state.label


def test_it_moves_only_while_it_is_active(probe, robot, start):
    forager = start(self_activate=False)
    probe.until(lambda: probe.status.get('patches'))
    assert (state(probe), probe.status['state']) == ('unconfigured', 'paused')
    assert not probe.change_state(Transition.TRANSITION_ACTIVATE)
    assert probe.change_state(Transition.TRANSITION_CONFIGURE)
    for request in ('resume', 'restart', 'home'):
        assert probe.call(f'forage/{request}').message == 'the node is not active'
    assert not robot.goals

    assert probe.change_state(Transition.TRANSITION_ACTIVATE)
    probe.more_steps(5)
    assert probe.change_state(Transition.TRANSITION_DEACTIVATE)
    probe.until(lambda: probe.status['state'] == 'paused' and not robot.body.moving)
    assert probe.change_state(Transition.TRANSITION_ACTIVATE)
    probe.more_steps(5)

    assert probe.change_state(Transition.TRANSITION_ACTIVE_SHUTDOWN)
    assert forager.exit_code() == 0


def test_it_activates_itself_and_outlives_a_manager_that_would_configure_it(probe, robot, start):
    start()
    probe.more_steps(1)
    assert state(probe) == 'active'
    assert not probe.change_state(Transition.TRANSITION_CONFIGURE)
    probe.more_steps(5)
