"""Commands that destroy work, data or infrastructure, and what each would lose.

fg_shell/forms.py explains the forms. The catalogue has the safer command for each rule.
"""

from __future__ import annotations

import re

from cursor_guardrail import Fields, Finding, Rule
from fg_rules import catalogue
from fg_shell.command import UNKNOWN
from fg_shell.forms import Call, Forms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


class Destructive(Fields):
    rule: Rule
    loses: str
    forms: Forms
    also: Callable[[Call], bool] | None = None  # for a case that no form can tell

    def fits(self, call: Call) -> bool:
        return call.matches(self.forms) or (self.also is not None and self.also(call))

    def finding(self) -> Finding:
        return self.rule.finding(f"This would destroy {self.loses}.")


GIT_PUSH = Destructive(
    catalogue.DESTRUCTIVE_GIT_PUSH,
    loses="commits on the remote, other people's included",
    forms=Forms(
        "git push -f|--force|--mirror !-n",
        "git push ... +* !-n|--force-with-lease",
    ),
)
GIT_BRANCH = Destructive(
    catalogue.DESTRUCTIVE_GIT_BRANCH.but(step="Leave remote branches to the user."),
    loses="a remote branch, whose commits may exist nowhere else",
    forms=Forms("git push -d|--delete|--prune !-n", "git push ... :* !-n"),
)
GIT_HISTORY = Destructive(
    catalogue.DESTRUCTIVE_GIT_HISTORY,
    loses="commits that could otherwise be recovered",
    forms=Forms(
        "git reflog expire|delete !-n",
        "git gc --prune=now|--prune=all",
        "git prune !-n",
        "git filter-branch",
        "git filter-repo !--analyze",
    ),
)
DISK = Destructive(
    catalogue.DESTRUCTIVE_DISK,
    loses="everything on a disk or volume",
    forms=Forms(
        f"mkfs|mke2fs|mkswap|mkdosfs|mkntfs|newfs|blkdiscard ... /dev/*|{UNKNOWN}* !-n",
        "wipefs -a|--all|-o !-n|--no-act",
        "sgdisk -Z|-z|-o|-d|--zap-all|--zap|--clear|--delete",
        "sfdisk --delete",
        "sfdisk /dev/* !-l|-d|-J|-s|-n|--list|--dump|--json|--no-act",
        "parted ... mklabel|mktable|rm",
        "diskutil erase*|zerodisk|randomdisk|secureerase|reformat|partitiondisk",
        "diskutil apfs delete*|erase*",
        "zfs|zpool destroy !-n",
        "lvremove|vgremove|pvremove",
        "cryptsetup ... luksformat|erase|lukserase",
        "nvme format|sanitize",
        "hdparm --security-erase*",
        "badblocks -w",
        "mdadm --zero-superblock",
        "vssadmin delete",
        "format-volume|clear-disk|remove-partition",
        "format c:*|d:*|e:*|f:*",
        "wslconfig /u|/unregister",
    ),
)
DATABASE = Destructive(
    catalogue.DESTRUCTIVE_DATABASE,
    loses="a database, a table or all of its rows",
    forms=Forms(
        "dropdb|pg_dropcluster",
        "mysqladmin|mariadb-admin ... drop",
        "redis-cli|valkey-cli flushall|flushdb",
        "prisma migrate reset",
        "prisma db push --force-reset",
        "rails|rake ... db:drop*|db:reset|db:purge*|db:migrate:reset",
        "php artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
        "python ... flush|reset_db !-c|-m",
        "django-admin flush",
        "mix ecto.drop|ecto.reset",
        "dotnet ef database drop",
        "flyway ... clean",
        "heroku pg:reset",
        "liquibase ... dropall|drop-all",
        "supabase db reset --linked|--db-url",
        "sequelize|sequelize-cli db:drop",
        "typeorm schema:drop",
        "bq rm",
        "turso db destroy",
        "pscale database delete",
        "etcdctl del --prefix",
    ),
)
CLOUD = Destructive(
    catalogue.DESTRUCTIVE_CLOUD,
    loses="cloud resources and the data in them",
    forms=Forms(
        "terraform ... destroy !plan|workspace|state|output",
        "terraform ... apply -destroy|--destroy",
        "terraform workspace delete -force",
        "pulumi destroy|down",
        "pulumi stack rm",
        "cdk|cdktf destroy",
        "azd down",
        "serverless|sls|sst remove",
        "sam delete",
        "amplify delete",
        "aws s3 rb",
        "aws s3 rm --recursive",
        "aws-nuke|cloud-nuke",
        "aws * delete-*|terminate-*|purge-*|schedule-key-deletion "
        "!delete-message*|delete-object|delete-tags|delete-item",
        "gcloud ... delete !config",
        "gcloud storage rm -r|-R|--recursive",
        "gsutil ... rb",
        "gsutil ... rm -r|-R",
        "az ... delete|delete-batch|purge",
        "doctl ... delete|rm",
        "hcloud|linode-cli * delete",
        "rclone purge",
        "heroku apps:destroy|destroy|addons:destroy",
        "fly destroy",
        "fly * destroy",
        "vercel remove|rm",
        "vercel project rm",
        "netlify sites:delete",
        "railway delete",
        "wrangler delete",
        "wrangler d1|r2 ... delete !object",
        "gh|glab repo delete",
        "firebase firestore:delete|database:remove",
        "supabase projects delete",
        "vagrant destroy",
        "remove-azresourcegroup|remove-azvm|remove-s3bucket",
    ),
)
CLUSTER = Destructive(
    catalogue.DESTRUCTIVE_CLUSTER,
    loses="a cluster's workloads or its stored data",
    forms=Forms(
        "kubectl delete namespace*|ns|ns/*|node*|all|sts*",
        "kubectl delete pv|pv/*|pvc*|persistentvolume*",
        "kubectl delete crd*|customresourcedef*",
        "kubectl delete statefulset*|deploy*",
        "kubectl delete --all|-A|--all-namespaces",
        "helm uninstall|delete|del|un",
        "helmfile ... destroy",
        "eksctl|kops delete",
        "kind|minikube delete",
        "k3d cluster delete",
        "kubeadm reset",
        "argocd app delete",
        "docker volume prune|rm|remove",
        "docker system prune --volumes|-a|--all",
        "docker system reset",
        "docker compose ... down -v|--volumes",
        "docker-compose ... down -v|--volumes",
        "docker stack rm",
    ),
)
SYSTEM = Destructive(
    catalogue.DESTRUCTIVE_SYSTEM,
    loses="the permissions or scheduled jobs that this machine relies on",
    forms=Forms(
        "chmod|chown|chgrp -R|--recursive ... /|/etc|/usr|/var|/bin|/home",
        "crontab -r",
        "userdel -r|--remove",
    ),
)

DESTRUCTIVE = (
    GIT_PUSH,
    GIT_BRANCH,
    GIT_HISTORY,
    DISK,
    DATABASE,
    CLOUD,
    CLUSTER,
    SYSTEM,
)

SQL_CLIENTS = {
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
}
SQL_PROSE = r"""(?s)'[^']*'|(?<=[=(,]) ?"[^"]*"|(?<!\S)-- [^\n]*|/\*.*?(?:\*/|\Z)"""
SQL_WIPE = (
    r"(?im)(?:^|;)[ \t]*(?:drop\s+(?:database|schema|table|keyspace|owned)\b"
    r"|truncate\s+[\w\"`\[\ufffd]"
    r"|alter\s+table\s+[^\s;]+\s+drop\s+column\b"
    r"|delete\s+from\s+[^\s;]+\s*(?:where\s+(?:1\s*=\s*1|true)\s*)?(?:;|\Z))"
    r"|\.dropDatabase\(|\.drop\(\)|\.(?:deleteMany|remove)\(\s*\{\s*\}\s*\)"
)
DISK_DEVICES = (
    "/dev/sd",
    "/dev/hd",
    "/dev/vd",
    "/dev/xvd",
    "/dev/nvme",
    "/dev/disk",
    "/dev/rdisk",
    "/dev/mmcblk",
    "/dev/md",
    "/dev/dm-",
    "/dev/mapper/",
    "/dev/ada",
    "/dev/da0",
)


def destructive_findings(call: Call) -> Iterator[Finding]:
    for row in DESTRUCTIVE:
        if row.fits(call) and not call.only_looks:
            yield row.finding()
    if is_told_to_wipe(call) and not call.only_looks:
        yield DATABASE.finding()


def is_told_to_wipe(call: Call) -> bool:
    """Is a database client given a statement that destroys data?"""
    command = call.command
    given = command.input or ""
    if command.name in ("redis-cli", "valkey-cli"):
        return not {"flushall", "flushdb"}.isdisjoint(given.lower().split())
    if command.name not in SQL_CLIENTS or ":memory:" in command.words:
        return False
    values = [value for _, value in call.options.given]
    joined = [word[2:] for word in command.words if word.startswith(("-e", "-c", "-Q"))]
    texts = [given, *command.words[1:], *values, *joined]
    return any(re.search(SQL_WIPE, re.sub(SQL_PROSE, " ", text)) for text in texts)


def is_disk(path: str) -> bool:
    return path.startswith(DISK_DEVICES) or "/physicaldrive" in path.lower()
