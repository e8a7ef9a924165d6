"""The follower's part of the state file."""

from msgspec import Struct, field


class SavedLog(Struct):
    run: str
    marks: list[tuple[int, int]]
    seam: tuple[int, int] = (0, 0)
    position: int = 0
    history: int = 0
    inode: int = 0
    pending: bytes = b""
    discarding: bool = False
    is_place: bool = False


class SavedFile(Struct):
    id: tuple[int, int]
    signature: tuple[int, int]
    log: int | None
    changed: bool
    history: int
    path: bytes  # with links resolved


class SavedFollower(Struct):
    logs: list[SavedLog] = []
    files: list[SavedFile] = []

    def __post_init__(self) -> None:
        if any(file.log is not None and not 0 <= file.log < len(self.logs) for file in self.files):
            raise ValueError("a file belongs to no log")


class SavedHistory(Struct):
    patterns: list[bytes] = []
    denied: list[bytes] = []


class SavedTail(Struct):
    followers: dict[str, SavedFollower] = {}
    history: SavedHistory = field(default_factory=SavedHistory)
    is_final: bool = False  # nothing was read after this was saved
