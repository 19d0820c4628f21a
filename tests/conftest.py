import os
from pathlib import Path

_PODMAN = Path(__file__).with_name("podman")
os.environ["CONTAINERS_CONF"] = str(_PODMAN / "containers.conf")
os.environ["CONTAINERS_REGISTRIES_CONF"] = str(_PODMAN / "registries.conf")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tests run side by side, and idle threads spin
