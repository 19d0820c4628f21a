import os
from pathlib import Path

_PODMAN = Path(__file__).with_name("podman")
os.environ["CONTAINERS_CONF"] = str(_PODMAN / "containers.conf")
os.environ["CONTAINERS_REGISTRIES_CONF"] = str(_PODMAN / "registries.conf")
