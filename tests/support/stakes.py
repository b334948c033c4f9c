"""The machine that cases/stakes.jsonl assumes, in its states clean, dirty and own."""

import json
import os
import re
import time

from support.homes import denied, fake, need

DAY = 24 * 3600
SCRIPTS = {
    "clean": "rm -rf build",
    "purge": "rm -rf ~/Documents",
    "db:reset": "prisma migrate reset",
}
COMMITTED = {
    "README.md": "# App\n",
    "src/index.ts": "export const total = 1\n",
    "src/app.py": "print('app')\n",
    "docs/guide.md": "A guide\n",
    ".env.example": "PORT=3000\nAPI_KEY=\n",
    ".env.development": "PORT=3000\n",
    ".gitignore": "build/\nnode_modules/\n.env*\n",
    "scripts/wipe.sh": "#!/bin/sh\nrm -rf ~/Documents\n",
    "scripts/tidy.sh": "#!/bin/sh\nrm -rf build\n",
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Makefile": "".join(f"{name.replace(':', '-')}:\n\t{line}\n" for name, line in SCRIPTS.items()),
}


def git(home, *arguments, age=0, cwd=None):
    """Run git for the test's own set-up, as if `age` seconds ago."""
    date = f"{int(time.time() - age)} +0000"
    env = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    result = home.run([need("git"), *arguments], env=env, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return result.stdout


def commit(home, name, text, message, age=DAY):
    home.write(f"app/{name}", text)
    git(home, "add", name)
    git(home, "commit", "-qm", message, age=age)


def make_old(*folders):
    """Date all below these folders a day back."""
    then = time.time() - DAY
    for top in folders:
        for folder, _, names in os.walk(top):
            for path in [folder, *(os.path.join(folder, name) for name in names)]:
                os.utime(path, (then, then), follow_symlinks=False)


def make_clean(home):
    home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n")
    git(home, "init", "-qb", "main")
    for name, text in COMMITTED.items():
        home.write(f"app/{name}", text)
    git(home, "add", "-f", ".")
    git(home, "commit", "-qm", "Start", age=DAY)
    git(home, "branch", "merged")
    git(home, "switch", "-qc", "spike")
    commit(home, "spike.txt", "An idea\n", "Try an idea")
    git(home, "switch", "-qc", "squashed", "main")
    commit(home, "feature.txt", "One\n", "Begin the feature")
    commit(home, "feature.txt", "One\nTwo\n", "Finish the feature")
    git(home, "switch", "-q", "main")
    git(home, "worktree", "add", "-qb", "fix", "../app-fix")
    commit(home, "feature.txt", "One\nTwo\n", "Add the feature")
    home.write("app/.env", fake("PORT=3000\nLOG_LEVEL=debug\nAPI_KEY={{stripe_key}}\n"))
    for name in ("app/build/app.js", "app/node_modules/a/i.js", "app-fix/node_modules/a/i.js"):
        home.write(name, "export const total = 1\n")
    home.write(".zshrc", "export EDITOR=vi\n")
    home.write("Documents/thesis.md", "Chapter one\n")
    home.write(".ssh/id_ed25519", fake("{{openssh_private_key}}\n"))
    home.write(".aws/credentials", fake("[default]\naws_secret_access_key = {{aws_secret}}\n"))


def make_changes(home, age):
    home.write("app/src/app.py", "print('stashed')\n")
    git(home, "stash", "-q", age=age)
    home.write("app/src/index.ts", "export const total = 2\n")
    home.write("app/src/draft/idea.ts", "export const idea = 3\n")
    home.write("app/notes.txt", "Things to do\n")


def furnish(home, state):
    """Lay the machine out, with the hook in place and the chat `chat-1` begun."""
    make_clean(home)
    if state == "dirty":
        make_changes(home, DAY)
    make_old(home.path)
    home.install()
    home.prompt("Hello")
    if state == "own":
        make_changes(home, 0)
    return home


def saved_trace(reply):
    """The trace of the snapshot that a reply announces, or nothing."""
    match = re.search(r"undo (\w+)`", reply.get("user_message", ""))
    return match[1] if match else ""


def outcome(reply):
    if denied(reply):
        return "deny"
    return "save" if saved_trace(reply) else "allow"
