"""The managed node's states, as Nav2's nodes have them."""

from abc import abstractmethod
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState, GetAvailableTransitions, GetState
from rclpy.lifecycle import LifecycleNodeMixin
from rclpy.node import Node

from ..common.process import ProcessNode


class ManagedNode(LifecycleNodeMixin, ProcessNode):
    """It listens and reports in every state, so only `active` and the shutdown mean anything.

    rclpy swallows the errors of a transition's own callback, so the work is done after that.
    """

    def __init__(self, name: str) -> None:
        Node.__init__(self, name)
        LifecycleNodeMixin.__init__(self)
        self._own = {each.srv_name.rpartition('/')[2]: each for each in self.services}
        service = self._own['change_state']
        service.callback = partial(self._change_state, service.callback)

    def _ask(self, name: str, kind: Any) -> Any:
        """rclpy tells the state only through these services."""
        return self._own[name].callback(kind.Request(), kind.Response())

    @property
    def lifecycle_state(self) -> str:
        return str(self._ask('get_state', GetState).current_state.label)

    @property
    def active(self) -> bool:
        return not self.done and self.lifecycle_state == 'active'

    def _change_state(self, change: Any, request: ChangeState.Request, response: Any) -> Any:
        """Up to Jazzy, rclpy ends the process at a transition that is not available."""
        available = self._ask('get_available_transitions', GetAvailableTransitions)
        if not request.transition.label and request.transition.id not in [
                each.transition.id for each in available.available_transitions]:
            return response
        response = change(request, response)
        self.done |= self.lifecycle_state == 'finalized'
        self.on_state_changed()
        return response

    @abstractmethod
    def on_state_changed(self) -> None: ...
