"""Windows programs run as: program.exe, Khronos' vulkan-1.dll, spvsan, winevulkan, the Linux loader, lavapipe."""

import contextlib
import os
import shutil
import subprocess


@contextlib.contextmanager
def wine_running(setup):
    """Adds what Wine needs to the tests' environment."""
    prefix = setup.build / "tests/wine"
    prefix.mkdir(exist_ok=True)
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # Wine finds no Vulkan driver without an X server.
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], **{**quiet, "stdout": subprocess.PIPE}, text=True) as server:
        env = setup.env
        env.update(
            DISPLAY=f":{server.stdout.readline().strip()}",
            LANG="C.UTF-8",
            LD_LIBRARY_PATH=str(setup.prefix / "lib"),
            WINEDEBUG="-all",
            WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=",
            WINEPREFIX=str(prefix),
        )
        try:
            subprocess.run(["wineserver", "--persistent"], env=env, check=True, **quiet)
            subprocess.run(["wine", "wineboot"], env=env, check=True, **quiet)
            loader = prefix / "drive_c/windows/system32/vulkan-1.dll"
            os.remove(loader)
            shutil.copy(setup.cross_prefix / "bin/vulkan-1.dll", loader)
            env["WINEDLLOVERRIDES"] += ";vulkan-1=n"
            # The first program with a window starts the desktop, which would hold that program's pipes open.
            subprocess.run(["wine", "start", "notepad"], env=env, check=True, **quiet)
            yield
        finally:
            for action in ("--kill", "--wait"):
                subprocess.run(["wineserver", action], env=env, check=False)
            server.terminate()
