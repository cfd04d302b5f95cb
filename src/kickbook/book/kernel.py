"""How a page's or a notebook's kernel starts: encrypted, and forked from the render's server.

Quarto reads no Jupyter configuration, so `_environment` names this provisioner.
"""

import os
import signal
import sys
from pathlib import Path
from typing import Any

from jupyter_client.provisioning import LocalProvisioner

from kickbook.book import render
from kickbook.compute.processes import CAN_FORK, ONE_THREAD, SERVER_VARIABLE, Worker

LAUNCHER = "ipykernel_launcher"


def _be_kernel(arguments: list[str]) -> None:
    from ipykernel.kernelapp import launch_new_instance

    sys.argv = [LAUNCHER, *arguments]
    # With 1, it neither prints how to connect nor watches the server. It ends with its caller.
    launch_new_instance(parent_handle=1)
    sys.exit()


class _Forked(Worker):
    """As much of a `Popen` as the provisioner uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return 0 if self.link.closed or self.link.poll() else None

    def wait(self) -> int:
        self.close()
        return 0

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)


class EncryptedProvisioner(LocalProvisioner):
    async def pre_launch(self, **kwargs: Any) -> dict[str, Any]:
        kwargs["env"] = render.variables() | dict(kwargs.get("env", os.environ)) | ONE_THREAD
        return await super().pre_launch(**{"transport_encryption": "auto", **kwargs})

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        is_ours = cmd[0] == sys.executable and LAUNCHER in cmd
        if not (CAN_FORK and is_ours and SERVER_VARIABLE in kwargs["env"]):
            return await super().launch_kernel(cmd, **kwargs)
        self.cwd = kwargs.get("cwd") or Path.cwd()
        kernel = _Forked(None, environment=kwargs["env"], folder=self.cwd)
        kernel.start(_be_kernel, cmd[cmd.index(LAUNCHER) + 1 :])
        self.process: Any = kernel
        self.pid = self.pgid = kernel.pid
        return self.connection_info
