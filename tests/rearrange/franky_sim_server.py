"""franky-sim on 127.0.0.1, run by the Python of its own environment. It obeys a word on each line of its input."""

import select
import socket
import sys

from franky_sim import SimulationServer
from franky_sim.mujoco_simulator import MujocoSimulator

LOOPBACK = "127.0.0.1"


class LoopbackSocket(socket.socket):
    """franky-sim would bind its UDP sockets to every interface."""

    def bind(self, address):
        super().bind((LOOPBACK, address[1]))


socket.socket = LoopbackSocket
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
                elif word == "mode":
                    print(server.robot_servers[0].robot_state.robot_mode.name, flush=True)
                else:
                    break
