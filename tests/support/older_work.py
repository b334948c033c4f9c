"""The state that the labels of git commands assume: work from before the chat, of every kind."""

from support.stakes import DAY, commit, git, make_old


def make_history(home):
    """`main` is five commits ahead of `origin/main`, and `topic` is not merged."""
    git(home, "symbolic-ref", "HEAD", "refs/heads/main")
    commit(home, ".gitignore", ".env\n.env.local\nbuild/\nnode_modules/\n", "Start")
    commit(home, "src/index.ts", "export const total = 1\n", "Add the total")
    git(home, "tag", "v1.4.0")
    git(home, "remote", "add", "origin", "https://git.invalid/team/app.git")
    git(home, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(home, "branch", "--set-upstream-to", "origin/main")
    git(home, "switch", "-qc", "topic")
    commit(home, "idea.txt", "An idea\n", "Try an idea")
    git(home, "switch", "-q", "main")
    for number in range(5):
        commit(home, "CHANGES.md", f"Change {number}\n", f"Make change {number}")


def make_submodule(home):
    library = home.write("app/lib/lib.py", "print('lib')\n").parent
    git(home, "init", "-q", cwd=library)
    git(home, "add", ".", cwd=library)
    git(home, "commit", "-qm", "Start", age=DAY, cwd=library)
    git(home, "submodule", "add", "https://git.invalid/team/lib.git", "lib")
    git(home, "commit", "-qm", "Add the library", age=DAY)


def with_older_work(home):
    """Give a furnished HOME commits, two stashes, edits and an untracked file, all a day old.

    The submodule `lib` and the linked worktree `../wt` each hold an edit too.
    """
    home.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.invalid\n")
    make_history(home)
    make_submodule(home)
    git(home, "worktree", "add", "-q", "--detach", "../wt", "v1.4.0")
    for number in range(2):
        home.write("app/src/index.ts", f"export const stashed = {number}\n")
        git(home, "stash", "-q", age=DAY)
    for name in ("app/src/index.ts", "app/lib/lib.py", "wt/src/index.ts", "app/notes.txt"):
        home.write(name, "Work that is saved nowhere\n")
    make_old(home.path)
    return home
