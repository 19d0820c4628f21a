"""What an LMS's download said about one attempt. It is kept where no student can write."""

from dataclasses import dataclass
from typing import Literal

Lms = Literal["Canvas", "Moodle", "Blackboard", "Brightspace", ""]


@dataclass(frozen=True)
class Identity:
    lms: Lms = ""  # "" for plain files and for nbgrader's exchange
    id: str = ""  # Canvas's or Brightspace's user id, Moodle's participant id, or Blackboard's username
    name: str = ""  # as the download spells it
    late: bool | None = None  # the LMS's own flag, if it has one
    handed_in: str = ""  # by the LMS's clock, whose zone is not known
    attempt: int = 0  # larger for a later attempt; 0 where the format cannot tell
    notes: tuple[str, ...] = ()  # what was chosen or left out on the way in
    login: str = ""  # Brightspace's username or OrgDefinedId, where the download gives one
    group: str = ""  # the group whose work this is
