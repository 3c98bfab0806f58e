"""esp32-mock-bootloader on loopback, with flash of any size that a test can read and fill."""

import select
import socket
import threading

from esp32_mock_bootloader import protocol, server


class MockChip:
    def __init__(self, monkeypatch, name="esp32s3", megabytes=16):
        size = megabytes << 20
        monkeypatch.setattr(protocol, "FLASH_MOCK_SIZE", size)
        monkeypatch.setattr(protocol, "MOCK_FLASH_ID", (size.bit_length() - 1) << 16 | 0x4020)
        # It gives up on a read's acknowledgement after 50 ms, which a busy computer can miss.
        monkeypatch.setattr(server, "_CLIENT_RECV_TIMEOUT", 10)
        # And it hangs up 3 s after the first of several files.
        monkeypatch.setattr(server, "_FLASH_END_IDLE_SEC", 600)
        memory = server.FlashImage()
        monkeypatch.setattr(server, "_persistent_flash", memory)
        self.flash = memory.data

        self._name = name
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, parts):
        for offset, data in parts.items():
            self.flash[offset : offset + len(data)] = data

    def holds(self, offset, data):
        return self.flash[offset : offset + len(data)] == data

    def close(self):
        self._closing.set()
        self._thread.join()
        self._listener.close()

    def _run(self):
        while not self._closing.is_set():
            if select.select([self._listener], [], [], 0.02)[0]:
                host = self._listener.accept()[0]
                host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                server.handle_client(server.BootloaderConnection(host), self._closing, self._name)
