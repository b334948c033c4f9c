"""Commands that destroy work, data or infrastructure, and what each would lose.

fg_shell/forms.py explains the forms. next_steps.py has the safer command for each family.
"""

from __future__ import annotations

from cursor_guardrail import Fields, Finding, Rule
from fg_rules import catalogue
from fg_shell.command import UNKNOWN, Options
from fg_shell.forms import Call, Forms
from fg_shell.verbs import has_host
from fg_shell.wrappers import INTERPRETERS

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

    def finding(self, call: Call) -> Finding:
        from fg_rules.next_steps import advised

        return advised(self.rule.finding(f"This would destroy {self.loses}."), call)


GIT_PUSH = Destructive(
    catalogue.DESTRUCTIVE_GIT_PUSH,
    loses="commits on the remote, other people's included",
    forms=Forms(
        "git push -f|--force|--mirror !-n",
        "git push ... +* !-n|--force-with-lease",
    ),
)
GIT_BRANCH = Destructive(
    catalogue.DESTRUCTIVE_GIT_BRANCH,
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
        "prisma db push --force-reset|--accept-data-loss",
        "drizzle-kit push* --force",
        "rails|rake ... db:drop*|db:reset|db:purge*|db:migrate:reset|db:truncate_all"
        "|db:schema:load|db:structure:load|db:seed:replant",
        "rails|rake ... db:migrate ... version=0",
        "php|sail artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
        "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
        "php|symfony|console ... doctrine:database:drop|doctrine:schema:drop -f|--force",
        "python ... flush|reset_db !-c|-m",
        "python ... migrate * zero !-c|--plan|--fake",
        "django-admin|manage.py flush|reset_db",
        "django-admin|manage.py migrate * zero !--plan|--fake",
        "alembic ... downgrade base !--sql",
        "flask ... db downgrade base !--sql",
        "python -m alembic|flask ... downgrade base !--sql",
        "knex ... migrate:rollback --all",
        "mikro-orm schema:drop|schema:fresh -r|--run",
        "mikro-orm migration:fresh",
        "node ace migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate",
        "dbmate ... drop",
        "goose ... reset",
        "goose ... down-to 0",
        "migrate ... drop",
        "migrate ... down -all|--all",
        "diesel|sqlx database|db reset|drop",
        "diesel migration revert|redo -a|--all",
        "cargo sqlx database|db reset|drop",
        "sea-orm-cli migrate fresh|reset|refresh",
        "atlas schema clean",
        "wp db reset|drop|clean",
        "wp site empty",
        "drush sql-drop|sql:drop",
        "pg_restore -c|--clean -d|--dbname !-l|--list",
        "mongorestore --drop",
        "mongoimport --drop",
        "mix ecto.drop|ecto.reset",
        "mix ecto.rollback --all",
        "dotnet ef database drop",
        "dotnet ef database update 0",
        "mvn|mvnw|gradle|gradlew ... flyway:clean|flywayclean|liquibase:dropall",
        "flyway ... clean",
        "heroku pg:reset",
        "liquibase ... dropall|drop-all",
        "supabase db reset",
        "supabase stop --no-backup",
        "sequelize|sequelize-cli db:drop|db:migrate:undo:all",
        "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm ... schema:drop",
        "neon|neonctl databases|branches|projects delete",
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
        "rclone purge|delete !-n",
        "mc rb --force",
        "mc|s3cmd rm|del -r|--recursive",
        "azcopy rm|remove --recursive",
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


EASILY_PUT_BACK = ("/caches", "/labels", "/reactions", "/assignees", "/requested_reviewers")


def deletes_through_api(call: Call) -> bool:
    if call.name not in ("gh", "glab") or call.operands[:1] != ["api"]:
        return False
    method = Options(call.command.words, "-X --method").value("-X --method")
    path = " ".join(call.operands)
    return method.upper() == "DELETE" and not any(part in path for part in EASILY_PUT_BACK)


def mirrors_to_a_host(call: Call) -> bool:
    if not call.matches(DELETING_RSYNC):
        return False
    from fg_shell.transfers import COPIERS

    operands = Options(call.command.words, COPIERS["rsync"]).operands
    return len(operands) > 1 and has_host(operands[-1].partition("/")[0])


DELETING_RSYNC = Forms("rsync --del* !-n|--list-only")
HOSTED = Destructive(
    catalogue.DESTRUCTIVE_HOSTED,
    loses="something published or kept on a service, which others may rely on",
    forms=Forms(
        "gh|glab release delete|delete-asset",
        "gh|glab issue|gist|project|secret|variable|snippet delete",
        "gh secret|variable remove",
        "npm|pnpm|yarn unpublish",
        "cargo yank !--undo",
        "gem yank",
        "dotnet nuget delete",
        "nuget delete",
        "terraform state push|rm !-dry-run",
        "pulumi state delete",
        "pulumi stack import",
        "crane|skopeo delete",
        "hf|huggingface-cli repo|repos|repo-files ... delete",
        "vault|bao kv destroy",
        "vault|bao kv metadata delete",
        "vault|bao secrets disable",
        "wrangler kv|kv:namespace|pages ... delete !key|deployment",
        "firebase hosting:disable|hosting:sites:delete|functions:delete",
    ),
    also=deletes_through_api,
)
MIRROR = Destructive(
    catalogue.DESTRUCTIVE_MIRROR,
    loses="the files at the target that the source lacks",
    forms=Forms(
        "aws s3 sync --delete",
        "rclone sync !-n|-i|--interactive|--backup-dir",
        "gsutil ... rsync -d !-n",
        "gcloud ... storage rsync --delete-unmatched*",
        "azcopy sync --delete-destination !--delete-destination=false|false",
        "az storage blob sync !--delete-destination=false|false",
        "mc mirror --remove !--fake",
        "s3cmd sync --delete-removed !-n",
        "s5cmd ... sync --delete",
        "b2 sync --delete",
    ),
    also=mirrors_to_a_host,
)
CLUSTER = Destructive(
    catalogue.DESTRUCTIVE_CLUSTER,
    loses="workloads or the data that they store",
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
    HOSTED,
    MIRROR,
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
# These hand a statement to a database, with one of these subcommands.
PASSES_SQL = Forms(
    "prisma db execute",
    "supabase db query",
    "heroku pg:psql",
    "typeorm query",
    "wp db query",
    "rails db|dbconsole",
    "python|manage.py|django-admin ... dbshell",
)
RUNS_PROJECT_CODE = Forms("rails runner|r", "manage.py|django-admin shell")
# Code that destroys data holds one of these. Other code is spared a closer look.
WIPING_WORDS = ("drop", "truncate", "delete", "update", "flush", "destroy_all")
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
            yield row.finding(call)
    if is_told_to_wipe(call) and not call.only_looks:
        yield DATABASE.finding(call)


def is_told_to_wipe(call: Call) -> bool:
    """Is a database client given a statement that destroys data?"""
    command = call.command
    given = command.input or ""
    if command.name in ("redis-cli", "valkey-cli"):
        return not {"flushall", "flushdb"}.isdisjoint(given.lower().split())
    if command.name in SQL_CLIENTS or call.matches(PASSES_SQL):
        from fg_rules.sql import client_wipes

        return client_wipes(call)
    code = code_of(call)
    if not any(word in code.lower() for word in WIPING_WORDS):
        return False
    from fg_rules.sql import code_wipes

    return code_wipes(code)


def code_of(call: Call) -> str:
    """The inline code that an interpreter or a framework's console is given."""
    command = call.command
    if call.matches(RUNS_PROJECT_CODE) or "tinker" in command.words[2:3]:
        return command.input or command.words[-1]
    if command.name not in INTERPRETERS or (len(command.words) == 1 and not command.stdin):
        return ""
    if "shell" in command.words[2:3]:  # python manage.py shell
        return command.input or command.words[-1]
    from fg_shell.inline import Program

    return Program(command).code


def is_disk(path: str) -> bool:
    return path.startswith(DISK_DEVICES) or "/physicaldrive" in path.lower()
