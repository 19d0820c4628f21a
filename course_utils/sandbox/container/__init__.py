"""Confinement by Docker or Podman, where there is no Landlock. Only the students' side goes in."""
