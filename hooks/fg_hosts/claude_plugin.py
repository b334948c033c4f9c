"""Claude Code, where it runs fg as a plugin. .claude-plugin/start.sh leads here."""

from __future__ import annotations

import os

from cursor_guardrail import HERE, LAUNCHER, Action, Settings, Verdict
from fg_hosts import claude_marketplace as plugin
from fg_hosts.claude import Claude
from fg_hosts.claude_setup import HOST
from fg_hosts.stages import START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cursor_guardrail import Json

ROOT = os.path.dirname(HERE)
# An install has a receipt, by which a lost check is missed. A test holds this against the folder.
CHECKS = {
    "advisories.py",
    "commits.py",
    "credentials.py",
    "host_config.py",
    "mask_writes.py",
    "policy.py",
    "search.py",
    "shell.py",
    "unsaved_work.py",
}


def prepare(is_starting: bool) -> None:
    """Lay out what the advice of a denial needs. The guard works without it."""
    from fg_hosts import plugin_launcher

    try:
        os.makedirs(HOST.folder(), exist_ok=True)  # for the user's exceptions
        plugin_launcher.lay(ROOT)
        if is_starting:
            plugin_launcher.put_on_path()
    except OSError:
        pass


class Plugin(Claude):
    is_silent = False  # An install answers this event.

    def settings(self) -> Settings:
        """Raises ImportError if a check is gone."""
        if not CHECKS.issubset(os.listdir(os.path.join(HERE, "fg_checks"))):
            raise ImportError("a check is missing")
        os.environ.pop(HOST.vendor_variable, None)  # Claude Code does not follow it.
        settings = plugin.settings()
        settings.places = plugin.places(ROOT)
        return settings

    def is_installed(self, payload: Json, scope: str, root: str = "") -> bool:
        """Is an install of this scope registered for the event, with its files in place?"""
        if not os.path.exists(os.path.join(HOST.folder(scope, root), HOST.script)):
            return False
        from fg_hosts.guests import tool_name, will_judge

        return will_judge(HOST, scope, root, [self.event(payload)], tool_name(payload))

    def gives_way(self, payload: Json) -> bool:
        """Only to an install that surely runs. With any other it shares each decision.

        A session may leave the user's settings out, and a repository can hold any script.
        """
        if self.is_installed(payload, "system"):
            return True
        return self.is_installed(payload, "user") and plugin.is_enabled_by([HOST.file()])

    def action(self, payload: Json, settings: Settings) -> Action | None:
        self.is_silent = self.gives_way(payload)
        if self.is_silent:
            return None
        is_starting = self.STAGES.get(self.event(payload)) == START
        # A plugin that is installed in the middle of a session sees no start.
        if is_starting or not os.path.lexists(LAUNCHER):
            prepare(is_starting)
        return super().action(payload, settings)

    def answer(self, payload: Json, verdict: Verdict) -> Json:
        is_starting = self.STAGES.get(self.event(payload)) == START
        if self.is_silent or (is_starting and self.is_briefed(payload)):
            return {}
        return super().answer(payload, verdict)

    def is_briefed(self, payload: Json) -> bool:
        project = os.environ.get(self.ROOT_VARIABLE) or os.getcwd()
        return self.is_installed(payload, "user") or self.is_installed(payload, "project", project)


DIALECT = Plugin
