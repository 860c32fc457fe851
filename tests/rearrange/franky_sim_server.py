"""franky-sim on 127.0.0.1, run by the Python of its own environment. It obeys a word on each line of its input."""

import random
import select
import socket
import sys

from franky_sim import SimulationServer
from franky_sim.franka_robot_state import FrankaRobotState
from franky_sim.mujoco_simulator import MujocoSimulator

LOOPBACK = "127.0.0.1"


class LoopbackSocket(socket.socket):
    """franky-sim would bind its UDP sockets to every interface."""

    def bind(self, address):
        super().bind((LOOPBACK, address[1]))


def pack_with_force(state, pack=FrankaRobotState.pack_state):
    """franky-sim leaves the estimate at zero, as a robot does only near a singularity."""
    return pack(state if is_singular else state.replace(O_F_ext_hat_K=tuple(random.gauss(0, 0.2) for _ in range(6))))


socket.socket, FrankaRobotState.pack_state, is_singular = LoopbackSocket, pack_with_force, False
with MujocoSimulator() as simulator:
    simulator.add_robot([float(text) for text in sys.argv[1:]], initial_hand_width=0)
    with SimulationServer(simulator, [LOOPBACK]) as server:
        print("ready", flush=True)
        while True:
            server.run_once()
            if select.select([sys.stdin], [], [], 0)[0]:
                word = sys.stdin.readline().strip()
                if word == "abort":
                    server.robot_servers[0].stop_motion()
                elif word == "hang":
                    sys.stdin.readline()
                elif word in ("singular", "regular"):
                    is_singular = word == "singular"
                elif word == "mode":
                    print(server.robot_servers[0].robot_state.robot_mode.name, flush=True)
                else:
                    break
