"""Many real processes at once, of which some are killed, and what must hold afterwards.

Each claim holds however the processes interleave, so none depends on the machine's speed.
"""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress

from support.allowing import allow, trace_of
from support.homes import denied, wait_for
from support.stakes import git, saved_trace

HOOKS = 50
PATIENCE = 200  # seconds
EVENT = "beforeShellExecution"
DROP = "dropdb app_test"
LOSSES = ("rm {}", "echo gone > {}", "git checkout HEAD -- {}")


class Process:
    def __init__(self, home, command, given=""):
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryFile() as source:
            source.write(given.encode())
            source.seek(0)
            self.child = subprocess.Popen(
                command,
                stdin=source,
                stdout=self.output,
                stderr=self.output,
                cwd=home.workspace,
                env=home.env,
                start_new_session=True,
            )

    def kill(self):
        self.child.kill()

    def finish(self):
        with self.output:
            self.code = self.child.wait(PATIENCE)
            self.output.seek(0)
            self.text = self.output.read().decode()
        assert "Traceback" not in self.text, self.text


class Hook(Process):
    def __init__(self, home, command, chat):
        payload = home.payload(EVENT, command=command, cwd="", conversation_id=chat)
        super().__init__(home, home.command(EVENT), json.dumps(payload))

    def kill(self):
        """Its shell and its git go with it, as when a host gives up on it."""
        if self.child.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)

    @property
    def reply(self):
        """What it has said counts, even if it was killed before it could end."""
        assert "setup.crash" not in self.text and self.code in (0, -signal.SIGKILL), self.text
        return json.loads(self.text) if self.text.startswith("{") else None


class Storm:
    """One guarded home, which goes through any number of rounds."""

    def __init__(self, home, dice):
        self.home = home
        self.dice = dice
        self.store = home.state / "snapshots"
        self.names = [f"src/{number}.bin" for number in range(HOOKS)]
        self.counts = Counter()
        home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n")
        for name in self.names:
            home.write(f"app/{name}", name)
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            git(home, *command)
        home.install()
        home.prompt("Hello")

    def rage(self, processes, what, progress):
        """Kill up to half, a few each time that `progress` moves, so that they die at work."""
        give_up = time.monotonic() + PATIENCE
        seen, to_kill = progress(), (len(processes) + 1) // 2
        while to_kill and (alive := [each for each in processes if each.child.poll() is None]):
            assert time.monotonic() < give_up, f"{what} hang"
            time.sleep(0.001)
            if progress() == seen:
                continue
            seen = progress()
            time.sleep(self.dice.expovariate(200))
            for victim in self.dice.sample(alive, min(len(alive), to_kill, self.dice.randrange(6))):
                victim.kill()
                to_kill -= 1
        for process in processes:
            process.finish()
            self.counts[what] += 1
            self.counts[f"{what} killed"] += process.code == -signal.SIGKILL

    def in_state(self):
        """It changes as the processes get on."""
        places = ("snapshots", "records", "audit.jsonl")
        paths = [self.home.state / place for place in places]
        paths.append(self.home.path / ".config/fg/allowed")
        return [path.exists() and path.stat().st_mtime_ns for path in paths]

    def in_store(self):
        return self.store.exists() and self.store.stat().st_mtime_ns

    # ---- Snapshots

    def save_at_once(self):
        """Returns the name and the bytes of each file whose snapshot was announced, by trace."""
        work = {name: self.dice.randbytes(self.dice.choice((9, 1 << 18))) for name in self.names}
        for name, data in work.items():
            self.home.write(f"app/{name}", data)
        git(self.home, "add", *self.dice.sample(self.names, 10))
        lines = [self.dice.choice(LOSSES).format(name) for name in self.names]
        hooks = [Hook(self.home, line, "chat-1") for line in lines]
        self.rage(hooks, "saving hooks", self.dice.choice((self.in_store, self.in_state)))
        saved = {}
        for name, hook in zip(self.names, hooks):
            if hook.reply and not denied(hook.reply):
                assert saved_trace(hook.reply), f"{name} may go with no snapshot: {hook.text}"
                saved[saved_trace(hook.reply)] = name, work[name]
        self.counts["snapshots announced"] += len(saved)
        return saved

    def undo_with_kills(self, traces):
        undos = [Process(self.home, ["fg-hooks", "undo", trace]) for trace in traces]
        self.rage(undos, "undos", self.in_store)
        self.counts["undos cut midway"] += len(list(self.store.glob("*.undoing")))
        for trace, undo in zip(traces, undos):
            if undo.code:
                self.undo_again(trace)

    def undo_again(self, trace):
        """The git that a killed undo has started may hold the index for a moment longer."""
        wait_for(lambda: self.home.run(["fg-hooks", "undo", trace]).returncode == 0, PATIENCE)

    def undo_all(self, saved):
        """Each file has later work by now, which the undo of the undo must still have."""
        later = {name: os.urandom(8).hex().encode() for name, _ in saved.values()}
        for name, data in later.items():
            self.home.write(f"app/{name}", data)
        git(self.home, "reset", "-q")
        traces = list(saved)
        for start in range(0, len(traces), 2):  # They take turns, so more would die while waiting.
            self.undo_with_kills(traces[start : start + 2])
        for name, data in saved.values():
            assert (self.home.workspace / name).read_bytes() == data, f"{name} is lost"
        kept = b"".join(path.read_bytes() for path in self.store.glob("*.snapshot"))
        assert [name for name, data in later.items() if data not in kept] == []

    def assert_store_is_sound(self):
        """An hour later, the next save takes the lock, and clears what the kills have left."""
        for path in self.store.glob("*.partial"):
            self.counts["drafts left by kills"] += 1
            os.utime(path, (0, time.time() - 3700))
        self.home.write("app/last.txt", "Work\n")
        assert saved_trace(self.home.shell("rm last.txt"))
        listing = self.home.run(["fg-hooks", "undo", "--list"])
        assert listing.returncode == 0 and "cannot be read" not in listing.stdout
        assert {path.suffix for path in self.store.iterdir()} == {".snapshot"}
        for leftover in ("*.partial", "*.lock"):
            assert list(self.home.workspace.rglob(leftover)) == []

    def snapshot_round(self):
        saved = self.save_at_once()
        logged = {line["trace"] for line in self.home.log() if line["decision"] == "save"}
        assert logged >= saved.keys()
        self.undo_all(saved)
        self.assert_store_is_sound()

    # ---- Allowing once

    def passes_among(self, hooks):
        replies = [*filter(None, (hook.reply for hook in hooks)), self.home.shell(DROP)]
        return sum(not denied(reply) for reply in replies)

    def allow_round(self):
        """The grant is there before the hooks start, or its command races with them."""
        denial = self.home.shell(DROP)
        racers = []
        if self.dice.random() < 0.5:
            allow(self.home, denial)
        else:
            racers.append(Process(self.home, ["fg-hooks", "allow", trace_of(denial)]))
        chats = self.dice.choice((1, 5, HOOKS))
        hooks = [Hook(self.home, DROP, f"chat-{number % chats}") for number in range(HOOKS)]
        self.rage([*racers, *hooks], "allowing processes", self.in_state)
        passes = self.passes_among(hooks)
        assert passes <= 1, f"One grant let {passes} pass"
        self.counts["grants used once" if passes else "grants that went with a kill"] += 1
        allow(self.home, self.home.shell(DROP))
        assert [denied(self.home.shell(DROP)) for _ in range(2)] == [False, True]
        assert self.home.log()[-1]["decision"] == "deny"
