"""Start each kernel with `multiprocessing`, whose fork server has already imported the libraries.

Each notebook still has a new process of its own.
"""

import multiprocessing
import signal
from pathlib import Path
from typing import Any

from jupyter_client import AsyncKernelManager, KernelConnectionInfo
from jupyter_client.provisioning import LocalProvisioner

multiprocessing.set_forkserver_preload(["kernel_process", "__main__", __name__])


def start_kernel(arguments: list[str], directory: Path) -> None:
    from kernel_process import run_kernel  # only the kernel's process needs that module

    run_kernel(arguments, directory)


class ForkProvisioner(LocalProvisioner):
    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        arguments = cmd[cmd.index("-f") :]  # the connection file and the options that follow it
        self.process = multiprocessing.Process(target=start_kernel, args=(arguments, kwargs["cwd"]))
        self.process.start()
        return self.connection_info

    async def poll(self) -> int | None:
        return self.process.exitcode if self.process else 0

    async def wait(self) -> int | None:
        self.process.join()
        process, self.process = self.process, None
        return process.exitcode

    async def send_signal(self, signum: int) -> None:
        """Kill the kernel, unless `signum` is the interrupt that precedes a normal shutdown."""
        if signum != signal.SIGINT:
            self.process.kill()


class ForkKernelManager(AsyncKernelManager):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.provisioner = ForkProvisioner(kernel_spec=self.kernel_spec, parent=self)
