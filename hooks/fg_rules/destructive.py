"""Commands that destroy work, data or infrastructure. Each rule names what would be lost, and the safer command."""

from __future__ import annotations

import os
import posixpath
import re

from cursor_guardrail import ASK, HOME, Finding, inside, printable, resolve, spellings
from fg_shell.command import EVERY, UNKNOWN, Command
from fg_shell.forms import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Rule: (what is lost, what to do instead, forms). A rule with no forms is applied by a function below.
RULES = {
    "git-reset": (
        "uncommitted changes",
        "Run `git stash` first, or use `git reset --keep` or `--soft`.",
        "git reset --hard; git read-tree --reset -u",
    ),
    "git-clean": (
        "untracked files, which git cannot bring back",
        "See the list with `git clean -n`, or use `git stash -u`.",
        "git clean -f|--force !-n|-i",
    ),
    "git-discard": (
        "uncommitted changes",
        "Use `git stash push -- PATH`, which can be undone.",
        """git checkout|switch -f|--force|--discard-changes
        git checkout ... .|./|:/ !--ours|--theirs|-p; git restore -W|--worktree !--ours|--theirs|-p
        git restore !-S|--staged|--ours|--theirs|-p|--patch; git rm -f|--force -r ... .|./ !--cached|-n
        git worktree remove -f|--force; git submodule deinit -f|--force; git checkout-index -f|--force -a|--all""",
    ),
    "git-push": (
        "commits on the remote, other people's included",
        "Use `git push --force-with-lease`, or push to a new branch.",
        "git push -f|--force|--mirror !-n; git push ... +* !-n|--force-with-lease",
    ),
    "git-branch": (
        "a branch whose commits may exist nowhere else",
        "Use `git branch -d`, which keeps unmerged work, and leave remote branches to the user.",
        """git branch -D; git branch -d|--delete -f|--force; git update-ref -d
        git push -d|--delete|--prune !-n; git push ... :* !-n""",
    ),
    "git-stash": (
        "stashed changes",
        "Use `git stash pop` or `git stash branch NAME`.",
        "git stash drop|clear",
    ),
    "git-history": (
        "commits that could otherwise be recovered",
        "Do it in a fresh clone, or run a plain `git gc`.",
        """git reflog expire|delete !-n; git gc --prune=now|--prune=all; git prune !-n; git filter-branch
        git filter-repo !--analyze""",
    ),
    "disk": (
        "everything on a disk or volume",
        "Write to an image file, or leave it to the user.",
        """mkfs|mke2fs|mkswap|mkdosfs|mkntfs|newfs|blkdiscard ... /dev/*|\ufffd* !-n; wipefs -a|--all|-o !-n|--no-act
        sgdisk -Z|-z|-o|-d|--zap-all|--zap|--clear|--delete; sfdisk --delete
        sfdisk /dev/* !-l|-d|-J|-s|-n|--list|--dump|--json|--no-act; parted ... mklabel|mktable|rm
        diskutil erase*|zerodisk|randomdisk|secureerase|reformat|partitiondisk; diskutil apfs delete*|erase*
        zfs|zpool destroy !-n; lvremove|vgremove|pvremove; cryptsetup ... luksformat|erase|lukserase
        nvme format|sanitize; hdparm --security-erase*; badblocks -w; mdadm --zero-superblock; vssadmin delete
        format-volume|clear-disk|remove-partition; format c:*|d:*|e:*|f:*; wslconfig /u|/unregister""",
    ),
    "database": (
        "a database, a table or all of its rows",
        "Take a dump first, or limit it with a WHERE clause.",
        """dropdb|pg_dropcluster; mysqladmin|mariadb-admin ... drop; redis-cli|valkey-cli flushall|flushdb
        prisma migrate reset; prisma db push --force-reset; rails|rake ... db:drop*|db:reset|db:purge*|db:migrate:reset
        php artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe; python ... flush|reset_db !-c|-m
        django-admin flush; mix ecto.drop|ecto.reset; dotnet ef database drop; flyway ... clean; heroku pg:reset
        liquibase ... dropall|drop-all; supabase db reset --linked|--db-url; sequelize|sequelize-cli db:drop
        typeorm schema:drop; bq rm; turso db destroy; pscale database delete; etcdctl del --prefix""",
    ),
    "cloud": (
        "cloud resources and the data in them",
        "Show the plan first (`terraform plan -destroy`, `--dryrun`), and let the user run it.",
        """terraform ... destroy !plan|workspace|state|output; terraform ... apply -destroy|--destroy
        terraform workspace delete -force; pulumi destroy|down; pulumi stack rm; cdk|cdktf destroy; azd down
        serverless|sls|sst remove; sam delete; amplify delete; aws s3 rb; aws s3 rm --recursive; aws-nuke|cloud-nuke
        aws * delete-*|terminate-*|purge-*|schedule-key-deletion !delete-message*|delete-object|delete-tags|delete-item
        gcloud ... delete !config; gcloud storage rm -r|-R|--recursive; gsutil ... rb; gsutil ... rm -r|-R
        az ... delete|delete-batch|purge; doctl ... delete|rm; hcloud|linode-cli * delete; rclone purge
        heroku apps:destroy|destroy|addons:destroy; fly destroy; fly * destroy; vercel remove|rm; vercel project rm
        netlify sites:delete; railway delete; wrangler delete; wrangler d1|r2 ... delete !object; gh|glab repo delete
        firebase firestore:delete|database:remove; supabase projects delete; vagrant destroy
        remove-azresourcegroup|remove-azvm|remove-s3bucket""",
    ),
    "cluster": (
        "a cluster's workloads or its stored data",
        "Try it with `--dry-run`, or name a single pod or container.",
        """kubectl delete namespace*|ns|ns/*|pv|pv/*|pvc*|persistentvolume*|crd*|customresourcedef*|node*|all|sts*
        kubectl delete statefulset*|deploy*; kubectl delete --all|-A|--all-namespaces; helm uninstall|delete|del|un
        helmfile ... destroy; eksctl|kops delete; kind|minikube delete; k3d cluster delete; kubeadm reset
        argocd app delete; docker volume prune|rm|remove; docker system prune --volumes|-a|--all; docker system reset
        docker compose ... down -v|--volumes; docker-compose ... down -v|--volumes; docker stack rm""",
    ),
    "system": (
        "the permissions or scheduled jobs that this machine relies on",
        "Change only the files or entries that need it.",
        "chmod|chown|chgrp -R|--recursive ... /|/etc|/usr|/var|/bin|/home; crontab -r; userdel -r|--remove",
    ),
    "delete": (
        "",
        "Delete only what you made, inside the workspace or a temp folder, or move it aside.",
        "",
    ),
    "download": ("", "Save it to a file, read it, and then run that file.", ""),
}
SQL_CLIENTS = frozenset(
    [
        "psql",
        "pgcli",
        "mysql",
        "mycli",
        "mariadb",
        "sqlite3",
        "sqlite",
        "litecli",
        "duckdb",
        "sqlcmd",
        "invoke-sqlcmd",
        "sqlplus",
        "clickhouse-client",
        "clickhouse",
        "cqlsh",
        "cockroach",
        "snowsql",
        "usql",
        "bq",
        "trino",
        "spark-sql",
        "influx",
        "mongo",
        "mongosh",
        "wrangler",
        "turso",
    ]
)
SQL_PROSE = r"""(?s)'[^']*'|(?<=[=(,]) ?"[^"]*"|(?<!\S)-- [^\n]*|/\*.*?(?:\*/|\Z)"""
SQL_WIPE = (
    r"(?im)(?:^|;)[ \t]*(?:drop\s+(?:database|schema|table|keyspace|owned)\b|truncate\s+[\w\"`\[\ufffd]"
    r"|alter\s+table\s+[^\s;]+\s+drop\s+column\b"
    r"|delete\s+from\s+[^\s;]+\s*(?:where\s+(?:1\s*=\s*1|true)\s*)?(?:;|\Z))"
    r"|\.dropDatabase\(|\.drop\(\)|\.(?:deleteMany|remove)\(\s*\{\s*\}\s*\)"
)
DISKS = tuple(
    "/dev/" + name
    for name in [
        "sd",
        "hd",
        "vd",
        "xvd",
        "nvme",
        "disk",
        "rdisk",
        "mmcblk",
        "md",
        "dm-",
        "mapper/",
        "ada",
        "da0",
    ]
)
HOMES = spellings(HOME)
TEMP_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm", "/var/folders")
EVERYTHING = ("*", "**", ".*", ".[!.]*", ".??*", "*.*", EVERY)
GIT_SCRATCH = ("hooks", "rebase-merge", "rebase-apply", "sequencer", "worktrees", "rr-cache", "lfs")


def destructive(name: str, reason: str = "") -> Finding:
    loses, instead, _ = RULES[name]
    return Finding("destructive." + name, reason or f"This would destroy {loses}.", instead, ASK)


def command_findings(command: Command, call: Call) -> Iterator[Finding]:
    if call.only_looks:
        return
    for name, (_, _, rows) in RULES.items():
        if call.first(rows) or (name == "git-discard" and checks_out_files(command, call)):
            yield destructive(name)
    if command.name in ("redis-cli", "valkey-cli") and {"flushall", "flushdb"} & set(
        (command.input or "").lower().split()
    ):
        yield destructive("database")
    if command.name in SQL_CLIENTS and ":memory:" not in command.words:
        texts = [
            command.input or "",
            *command.words[1:],
            *(value for _, value in call.options.given),
        ]
        texts += [word[2:] for word in command.words if word[:2] in ("-e", "-c", "-Q")]
        if any(re.search(SQL_WIPE, re.sub(SQL_PROSE, " ", text)) for text in texts):
            yield destructive("database")


def checks_out_files(command: Command, call: Call) -> bool:
    """`git checkout` overwrites files when it is given paths, and otherwise only changes the branch."""
    if call.name != "git" or not call.matches("git checkout * !--ours|--theirs|-p|--patch|-b|-B"):
        return False
    path = command.path(call.options.operands[-1])
    return bool(call.options.after_dashes) or (os.path.isabs(path) and os.path.isfile(path))


def is_disk(path: str) -> bool:
    return path.startswith(DISKS) or "/physicaldrive" in path.lower()


def in_temp(path: str) -> bool:
    """Is a path below a temp folder? One that holds the home, as in a sandbox, does not make the home scratch space."""
    low = path.lower()
    if "/appdata/local/temp/" in low or low[1:].startswith(
        (":/temp/", ":/tmp/", ":/windows/temp/")
    ):
        return True
    own = [
        folder
        for name in ("TMPDIR", "TEMP", "TMP")
        if (folder := resolve(os.environ.get(name, ""))).strip("/")
    ]
    folders = [form for folder in (*TEMP_FOLDERS, *own) for form in spellings(folder)]
    at_home = any(inside(path, home) for home in HOMES)
    below = [folder for folder in folders if inside(path, folder) and not inside(folder, path)]
    return any(not (at_home and inside(HOMES[-1], spellings(folder)[-1])) for folder in below)


def deletion_findings(command: Command, word: str, roots: list[str]) -> Iterator[Finding]:
    """Judge the recursive deletion of one path."""
    path = command.path(getattr(word, "pattern", "") or word)
    folder, _, name = ("./" + path if "/" not in path else path).rstrip("/").rpartition("/")
    if name in EVERYTHING and "*" not in folder:
        path, whole = folder + "/", True
    else:
        path, whole = command.path(word), False
    written = posixpath.normpath(path)
    # Deleting a link leaves its target alone, unless a final slash looks through it.
    place = written if command.remote else spellings(path)[-1]
    if place != written and os.path.islink(path):
        place = written
    if (what := precious(place, command, roots)) and not (
        whole and in_temp(place + "/x") and "outside" in what
    ):
        shown = printable(re.sub(UNKNOWN + "[\u2200\u2203]?", "*", written), 200)
        yield destructive(
            "delete", f"This would delete {'everything in ' if whole else ''}{shown}, {what}."
        )


def precious(path: str, command: Command, roots: list[str]) -> str:
    """Why a path must not be deleted. The order matters: the home and the workspace outrank the temp folders."""
    if not path.strip("/") or path[1:] in (":", ":/"):
        return "the whole file system"
    if command.remote == "container":
        return (
            "a container's stored data"
            if path.startswith(("/var/lib/postgres", "/var/lib/mysql", "/data"))
            else ""
        )
    if any(inside(home, path) for home in HOMES):
        return "which holds all of the user's files"
    if path == "." or any(inside(root, path) for root in roots):
        return "the workspace, with all work that is not pushed"
    if path.startswith(UNKNOWN) and not path.endswith("/.git"):
        return ""
    absolute = path[:1] == "/" or path[1:2] == ":"
    # A workspace that is the home, or holds it, does not put the home's own folders at the agent's disposal.
    personal = (
        posixpath.dirname(path) == HOME or inside(path, HOME) and path[len(HOME) :].startswith("/.")
    )
    ours = [
        root
        for root in roots
        if inside(path, root) and root != "/" and not (personal and inside(HOME, root))
    ]
    if not ours and absolute and in_temp(path):
        return ""
    repository, dot_git, rest = f"/{path}/".partition("/.git/")
    if (
        dot_git
        and not rest.startswith(GIT_SCRATCH)
        and not rest.endswith(".lock/")
        and "node_modules" not in path
    ):
        if repository[1:] in ("", UNKNOWN, *roots) or os.path.isabs(path) and os.path.exists(path):
            return "the repository's history"
    return (
        "" if ours or not (absolute or path.startswith("..")) else "which is outside the workspace"
    )
