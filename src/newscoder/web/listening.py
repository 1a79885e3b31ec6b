"""The socket that a server listens on."""

import socket

from newscoder.core.errors import NewscoderError


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # Connections inherit this. Without it, a small answer waits 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def network_address(towards: str = "192.0.2.1") -> str:
    """Give this computer's address on its network. Its name is no use: a Mac changes it with the network.

    Connecting a UDP socket sends nothing. It only makes the system choose the address that leads outward.
    """
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as route:
        try:
            route.connect((towards, 9))
        except OSError as error:
            raise NewscoderError(
                "Cannot tell this computer's address on the network. Is it connected?",
                "Give the address that coders use, as in --url https://192.168.1.20:8766",
            ) from error
        return str(route.getsockname()[0])
