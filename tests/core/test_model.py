"""Random histories of writes, rotations, downtime and crashes. The count must equal the lines written."""

import gzip
import os
import random
import shutil

import pytest

from tests.core.harness import Following, Writer
from tests.core.lines import SKIPPED, SLOW_APPLIES, cri

SEEDS = int(os.environ.get("MODEL_SEEDS", "25"))


class World:
    """Each way of rotating is a generator, so that anything can happen between two of its steps."""

    def __init__(self, root, rng, style, name):
        self.root, self.rng, self.style, self.name = root, rng, style, name
        self.writer = Writer(name)
        self.serial = 0
        self.in_pod = style in ("kubelet", "conmon")
        self.live = root / (f"ns_{name}_0/etcd/0.log" if self.in_pod else f"{name}.log")
        self.live.parent.mkdir(parents=True, exist_ok=True)
        self.file = self.live.open("ab", buffering=0)
        self.unwritten = b""
        self.may_write = True
        self.rotation = iter(())

    def write(self):
        if not self.may_write:
            return
        data = self.unwritten or self.writer.lines(self.rng.choice([1, 1, 2, 7, 250]), self._wrap)
        cut = self.rng.randrange(len(data)) if self.rng.random() < 0.3 else len(data)
        self.file.write(data[:cut])
        self.unwritten = data[cut:]

    def _wrap(self, line):
        if not self.in_pod:
            return line
        cut = self.rng.randrange(len(line))
        return f"{cri(line[:cut], 'P')}\n{cri(line[cut:])}" if self.rng.random() < 0.3 else cri(line)

    def finish_line(self):
        self.file.write(self.unwritten)
        self.unwritten = b""

    def finish(self):
        for _ in self.rotation:
            pass
        self.finish_line()
        self.file.close()

    def reopen(self):
        self.finish_line()
        self.file.close()
        self.file = self.live.open("ab", buffering=0)

    def rotate_a_step(self):
        if next(self.rotation, "done") == "done":
            self.serial += 1
            self.rotation = getattr(self, self.style)()

    def compress(self, path, temporary):
        packed = gzip.compress(path.read_bytes(), 1)
        target = path.with_name(f"{path.name}.gz")
        partial = path.with_name(f"{path.name}.tmp") if temporary else target
        partial.write_bytes(packed[: self.rng.randrange(len(packed))])
        yield
        partial.write_bytes(packed) if temporary else self._extend(partial, packed)
        partial.rename(target)
        yield
        path.unlink()
        yield

    def _extend(self, path, data):
        with path.open("ab") as file:
            file.write(data[file.tell() :])

    def kubelet(self, by_rename=False):
        if self.rng.random() < 0.25:  # a restart, or a new pod
            pod = self.rng.choice([self.live.parts[-3], f"ns_{self.name}_{self.rng.getrandbits(32):x}"])
            self.live = self.root / pod / "etcd" / f"{self.serial}.log"
            self.live.parent.mkdir(parents=True, exist_ok=True)
            self.reopen()
            return
        for plain in sorted(self.live.parent.glob(f"{self.live.name}.*[0-9]")):
            yield from self.compress(plain, temporary=True)
        renamed = self.live.rename(f"{self.live}.20260101-{self.serial:06}")
        yield
        if self.rng.random() < 0.2:
            renamed.rename(self.live)
            return
        successor = self.live.with_name(f"{self.live.name}.tmp") if by_rename else self.live
        successor.touch()
        yield
        successor.rename(self.live)
        self.reopen()

    def conmon(self):
        return self.kubelet(by_rename=True)

    def lumberjack(self):
        backup = self.live.rename(self.root / f"{self.name}-2026-01-01T00-00-00.{self.serial:03}.log")
        yield
        self.reopen()
        yield
        if self.rng.random() < 0.5:
            yield from self.compress(backup, temporary=False)

    def _shift(self):
        for number in range(self.serial, 0, -1):
            for extension in ("", ".gz"):
                older = self.root / f"{self.name}.log.{number}{extension}"
                if older.exists():
                    older.rename(self.root / f"{self.name}.log.{number + 1}{extension}")
        yield

    def create(self):
        yield from self._shift()
        first = self.live.rename(f"{self.live}.1")
        yield
        self.live.touch()
        yield
        self.reopen()
        if self.rng.random() < 0.5:
            yield from self.compress(first, temporary=False)

    def copytruncate(self):
        yield from self._shift()
        copy = self.root / f"{self.name}.log.1"
        shutil.copy(self.live, copy)
        os.truncate(copy, self.rng.randrange(copy.stat().st_size + 1))
        yield
        if b"\n" not in self.live.read_bytes()[-400:-1] or self.rng.random() < 0.5:
            self.finish_line()
        self._extend(copy, self.live.read_bytes())
        self.may_write = False  # what is written now exists nowhere afterwards
        yield
        os.truncate(self.live, 0)
        self.may_write = True
        yield
        if self.rng.random() < 0.5:
            yield from self.compress(copy, temporary=False)

    def symlink(self):
        target = self.root.with_name("store") / f"{self.name}.log.2026{self.serial:04}"
        target.parent.mkdir(exist_ok=True)
        target.touch()
        yield
        if not self.live.is_symlink():
            self.live.rename(self.root / f"{self.name}.log.1")
        self.live.unlink(missing_ok=True)
        self.live.symlink_to(target)
        yield
        self.reopen()


@pytest.mark.parametrize("style", ["kubelet", "conmon", "lumberjack", "create", "copytruncate", "symlink"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_count_equals_the_lines_written(tmp_path, seed, style):
    rng = random.Random(f"{style}{seed}")
    worlds = [World(tmp_path / "logs", rng, style, name) for name in ("node-1", "node-2")]
    serve = Following(tmp_path / "state.json", tmp_path / "logs").start()
    highest = dict.fromkeys(worlds, 0)
    for _ in range(200):
        world = rng.choice(worlds)
        action = rng.choices(["write", "rotate", "poll", "scrape", "down"], [6, 8, 2, 2, 1])[0]
        if action == "write":
            world.write()
        elif action == "rotate":
            world.rotate_a_step()
        elif serve.reader is None:
            if action != "poll":
                serve.start()
        elif action == "poll":
            serve.poll(after=rng.choice([0, 1, 10, 100]), thorough=False)
        elif action == "down":
            rng.choice([serve.stop, serve.crash])()
        else:
            counted = serve.value(source=world.name)
            assert highest[world] <= counted <= world.writer.written
            assert world.unwritten or counted == world.writer.written
            highest[world] = counted
    for world in worlds:
        world.finish()
    if serve.reader is None:
        serve.start()
    counts = serve.scrape()
    serve.stop()
    written = {world.name: world.writer.written for world in worlds}
    assert (counts.labels(SLOW_APPLIES, "source"), counts.value(SKIPPED)) == (written, 0)
    assert counts.value("etcd_log_stalled_seconds_total") == 1.5 * sum(written.values())
