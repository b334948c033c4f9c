"""The next step for each family of commands. It is loaded only for a denial.

A test holds that every form in the tables has a step here, and that the commands in a step pass.
"""

from __future__ import annotations

from cursor_guardrail import Fields, Finding
from fg_rules import catalogue
from fg_shell.forms import Call, Forms


class Advice(Fields):
    forms: Forms
    step: str


def advice(*forms: str, step: str) -> Advice:
    return Advice(Forms(*forms), step)


def show_first(*forms: str, look: str) -> Advice:
    """For a command that has no harmless counterpart."""
    return advice(*forms, step=f"Show the user what would go, with `{look}`, and let them decide.")


def back_up(*forms: str, by: str) -> Advice:
    return advice(*forms, step=f"Take a backup with `{by}`, and then ask the user.")


def migrate(*forms: str, forward: str, back: str = "") -> Advice:
    step = f"Apply the pending migrations with `{forward}`"
    if back:
        step += f", or undo only the last with `{back}`"
    return advice(*forms, step=f"{step}. If the data must go, ask the user.")


GIT_PUSH = (
    advice("git push --mirror", step="Push only the branches, with `git push --all`."),
    advice("git push", step=catalogue.DESTRUCTIVE_GIT_PUSH.step),
)
GIT_BRANCH = (
    advice(
        "git push",
        step="Show the user whether it is merged, with `git branch -r --merged`, and let them "
        "decide. `git fetch --prune` forgets branches that are already gone.",
    ),
)
GIT_HISTORY = (
    advice("git reflog|gc|prune", step="Run a plain `git gc`, which keeps what is recent."),
    advice(
        "git filter-branch|filter-repo",
        step="Keep the old history with `git bundle create FILE --all`, and then ask the user.",
    ),
)
DISK = (
    advice("zfs", step="Show the user what would go, with `zfs destroy -nv NAME`."),
    show_first("zpool", look="zpool status"),
    show_first("lvremove|vgremove|pvremove", look="lvs"),
    show_first("diskutil", look="diskutil list"),
    show_first("vssadmin", look="vssadmin list shadows"),
    show_first("format-volume|clear-disk|remove-partition|format", look="Get-Volume"),
    back_up("wslconfig", by="wsl --export NAME FILE"),
    advice(
        "mkfs|mke2fs|mkswap|mkdosfs|mkntfs|newfs|blkdiscard|wipefs|sgdisk|sfdisk|parted",
        "cryptsetup|nvme|hdparm|badblocks|mdadm",
        step="Use an image file, or show the user the device with `lsblk -f` and let them decide.",
    ),
)
DATABASE = (
    back_up("dropdb|pg_dropcluster", by="pg_dump -f FILE NAME"),
    advice("pg_restore", step="Restore into a new database, which `createdb NAME` makes."),
    back_up("mysqladmin|mariadb-admin", by="mysqldump -r FILE NAME"),
    advice(
        "redis-cli|valkey-cli",
        step="Delete only the keys that you made, with `redis-cli del NAME`, or ask the user.",
    ),
    advice("etcdctl", step="Delete single keys, with `etcdctl del NAME`, or ask the user."),
    advice("mongorestore|mongoimport", step="Leave out `--drop`, or load it into a new database."),
    advice("mongo|mongosh", step="Give it a filter, or run `mongodump` and then ask the user."),
    migrate("prisma migrate", forward="prisma migrate deploy"),
    advice(
        "prisma db push",
        step="Write a migration that keeps the data, with `prisma migrate dev --create-only`.",
    ),
    advice("drizzle-kit", step="Write a migration to review, with `drizzle-kit generate`."),
    migrate("rails|rake ... db:*", forward="rails db:migrate", back="rails db:rollback"),
    migrate(
        "php|sail artisan migrate:*|db:wipe",
        "artisan",
        forward="php artisan migrate",
        back="php artisan migrate:rollback --step=1",
    ),
    migrate("php|symfony|console ... doctrine:*", forward="console doctrine:migrations:migrate"),
    migrate(
        "flask",
        "python -m flask",
        forward="flask db upgrade",
        back="flask db downgrade",
    ),
    migrate(
        "alembic",
        "python -m alembic",
        forward="alembic upgrade head",
        back="alembic downgrade -1",
    ),
    migrate(
        "python|django-admin|manage.py ... flush|reset_db|migrate",
        forward="python manage.py migrate",
    ),
    migrate("knex", forward="knex migrate:latest", back="knex migrate:down"),
    migrate("mikro-orm", forward="mikro-orm migration:up", back="mikro-orm migration:down"),
    migrate("node ace", forward="node ace migration:run", back="node ace migration:rollback"),
    migrate("dbmate", forward="dbmate up", back="dbmate rollback"),
    migrate("goose", forward="goose up", back="goose down"),
    migrate("migrate", forward="migrate up", back="migrate down 1"),
    migrate("diesel", forward="diesel migration run", back="diesel migration revert"),
    migrate("sqlx|cargo", forward="sqlx migrate run", back="sqlx migrate revert"),
    migrate("sea-orm-cli", forward="sea-orm-cli migrate up", back="sea-orm-cli migrate down"),
    migrate("atlas", forward="atlas migrate apply"),
    migrate("mix", forward="mix ecto.migrate", back="mix ecto.rollback"),
    migrate("dotnet", forward="dotnet ef database update"),
    migrate("liquibase", "mvn|mvnw|gradle|gradlew ... liquibase:*", forward="liquibase update"),
    migrate("flyway|mvn|mvnw|gradle|gradlew", forward="flyway migrate"),
    migrate(
        "sequelize|sequelize-cli",
        forward="sequelize db:migrate",
        back="sequelize db:migrate:undo",
    ),
    migrate(
        "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm ... schema:drop",
        forward="typeorm migration:run",
        back="typeorm migration:revert",
    ),
    advice("supabase stop", step="Run a plain `supabase stop`, which keeps the data."),
    migrate("supabase db reset", forward="supabase migration up"),
    back_up("wp !query", by="wp db export"),
    back_up("drush", by="drush sql:dump --result-file=FILE"),
    back_up("heroku pg:reset", by="heroku pg:backups:capture"),
    back_up("bq rm", by="bq cp NAME COPY"),
    show_first("neon|neonctl", look="neonctl branches list"),
    show_first("turso db destroy", look="turso db show NAME"),
    show_first("pscale", look="pscale database show NAME"),
)
CLOUD = (
    show_first("terraform", look="terraform plan -destroy"),
    show_first("pulumi", look="pulumi destroy --preview-only"),
    show_first("cdk", look="cdk list"),
    show_first("cdktf", look="cdktf list"),
    show_first("azd", look="azd show"),
    show_first("serverless|sls", look="serverless info"),
    show_first("sst", look="sst diff"),
    show_first("sam", look="sam list resources"),
    show_first("amplify", look="amplify status"),
    show_first("aws s3", look="aws s3 ls --recursive s3://NAME"),
    advice("aws-nuke|cloud-nuke", step="Leave emptying an account to the user."),
    advice("aws", step="Show the user the resource with its describe or list call, and ask them."),
    show_first("gcloud storage", "gsutil", look="gcloud storage ls --recursive gs://NAME"),
    advice(
        "gcloud|hcloud",
        step="Show the user the resource, with describe in place of delete, and ask them.",
    ),
    advice(
        "az|doctl|linode-cli",
        step="Show the user the resource, with list in place of delete, and ask them.",
    ),
    show_first("rclone", look="rclone ls REMOTE:PATH"),
    show_first("mc", look="mc ls --recursive PATH"),
    show_first("s3cmd", look="s3cmd ls --recursive s3://NAME"),
    show_first("azcopy", look="azcopy list URL"),
    show_first("heroku", look="heroku apps:info"),
    show_first("fly", look="fly status"),
    show_first("vercel", look="vercel list"),
    show_first("netlify", look="netlify sites:list"),
    show_first("railway", look="railway status"),
    back_up("wrangler d1", by="wrangler d1 export NAME --remote --output FILE"),
    show_first("wrangler r2", look="wrangler r2 bucket info NAME"),
    show_first("wrangler", look="wrangler deployments list"),
    advice("gh", step="Archive it with `gh repo archive NAME`, which can be undone."),
    show_first("glab", look="glab repo view NAME"),
    back_up("firebase firestore:delete", by="gcloud firestore export gs://NAME"),
    back_up("firebase", by="firebase database:get / --output FILE"),
    back_up("supabase", by="supabase db dump --file FILE"),
    advice("vagrant", step="Stop the machine with `vagrant halt`, which keeps its disk."),
    advice(
        "remove-azresourcegroup|remove-azvm|remove-s3bucket",
        step="Show the user what would go, by adding `-WhatIf`, and let them decide.",
    ),
)
HOSTED = (
    advice("gh release", step="Take it out of sight with `gh release edit TAG --draft`."),
    advice("gh issue", step="Close it with `gh issue close NUMBER`."),
    advice("glab issue", step="Close it with `glab issue close NUMBER`."),
    advice("gh|glab secret|variable", step="Its value cannot be put back. Leave it to the user."),
    advice("gh|glab api", step="Show the user the same path with a GET, and let them decide."),
    advice("gh|glab", step="Show it to the user, with view in place of delete, and ask them."),
    advice("npm|pnpm|yarn", step="Use `npm deprecate NAME@VERSION MESSAGE`, and publish a fix."),
    advice("cargo|gem|dotnet|nuget", step="Publish a new version that mends it."),
    advice(
        "terraform state rm",
        step="Put a removed block in the configuration, and show the user `terraform plan`.",
    ),
    show_first("terraform", look="terraform state list"),
    back_up("pulumi", by="pulumi stack export --file FILE"),
    advice("crane|skopeo", step="Push the mended image under a new tag."),
    advice("hf|huggingface-cli", step="Upload a new revision, or ask the user."),
    advice("vault|bao kv", step="Use `vault kv delete PATH`, which can be undone."),
    show_first("vault|bao", look="vault kv list PATH"),
    show_first("wrangler pages", look="wrangler pages project list"),
    show_first("wrangler", look="wrangler kv namespace list"),
    show_first("firebase functions:delete", look="firebase functions:list"),
    show_first("firebase", look="firebase hosting:sites:list"),
)
MIRROR = (
    advice("rclone", step="Use `rclone copy FROM TO`, or show the user a run with `--dry-run`."),
    advice("aws", step="Leave out `--delete`, or show the user a run with `--dryrun`."),
    advice("gsutil", step="Leave out `-d`, or show the user a run with `-n`."),
    advice("az", step="Add `--delete-destination false`."),
    advice("mc", step="Leave out `--remove`, or show the user a run with `--dry-run`."),
    advice(
        "rsync|gcloud|azcopy|s3cmd|s5cmd|b2",
        step="Leave out the option that deletes, or show the user a run with `--dry-run`.",
    ),
)
CLUSTER = (
    advice(
        "docker compose",
        "docker-compose",
        step="Use `docker compose down`, which keeps the volumes. If their data must go, ask the "
        "user.",
    ),
    advice("docker system", step="Free space with `docker system prune`, which keeps volumes."),
    show_first("docker volume", look="docker volume ls"),
    show_first("docker stack", look="docker stack services NAME"),
    advice(
        "kubectl delete deploy*|statefulset*|sts*",
        step="Restart it with `kubectl rollout restart KIND/NAME`, or ask the user.",
    ),
    advice("kubectl delete node*", step="Use `kubectl cordon NAME`, or ask the user."),
    advice(
        "kubectl delete pod|pods|po",
        step="Name a single pod, as in `kubectl delete pod NAME`, or ask the user.",
    ),
    advice(
        "kubectl",
        step="Show the user what would go, by adding `--dry-run=client`, and let them decide.",
    ),
    advice("helm", step="Go back to the last release with `helm rollback NAME`, or ask the user."),
    show_first("helmfile", look="helmfile list"),
    advice("minikube", step="Use `minikube stop`, which keeps the cluster's data."),
    advice("k3d", step="Use `k3d cluster stop NAME`, which keeps the cluster's data."),
    advice("kind", step="Make a second one with `kind create cluster --name NAME`."),
    show_first("eksctl|kops|kubeadm", look="kubectl get all,pvc --all-namespaces"),
    show_first("argocd", look="argocd app resources NAME"),
)
SYSTEM = (
    advice("crontab", step="Save the jobs with `crontab -l > FILE`, edit that, and load it again."),
    advice("userdel", step="Leave out `-r`, which keeps the user's files."),
    advice("chmod|chown|chgrp", step="Name only the files or the folder that need the change."),
)

HAND_IT_OVER = "To use it, pipe it or put it in a variable for the program that needs it."


def check_login(*forms: str, by: str) -> Advice:
    return advice(*forms, step=f"Test the login with `{by}`. {HAND_IT_OVER}")


def list_names(*forms: str, by: str) -> Advice:
    return advice(*forms, step=f"See what is there with `{by}`. {HAND_IT_OVER}")


PRINT = (
    check_login("gh", by="gh auth status"),
    check_login("glab", by="glab auth status"),
    check_login("git|git-credential-manager", by="git ls-remote"),
    list_names("gcloud ... secrets", by="gcloud secrets list"),
    check_login("gcloud ... auth|config", by="gcloud auth list"),
    list_names("az keyvault", by="az keyvault secret list"),
    check_login("az account", by="az account show"),
    list_names("aws secretsmanager", by="aws secretsmanager list-secrets"),
    list_names("aws ssm", by="aws ssm describe-parameters"),
    check_login("aws configure|sts|sso|eks", "aws-vault", by="aws sts get-caller-identity"),
    list_names("kubectl config", by="kubectl config view"),
    list_names("kubectl get|view-secret", by="kubectl describe secret NAME"),
    check_login("kubectl", by="kubectl auth whoami"),
    list_names("terraform output", by="terraform output"),
    list_names("terraform", by="terraform state list"),
    list_names("pulumi config", by="pulumi config"),
    list_names("pass", by="pass ls"),
    list_names("gopass", by="gopass ls"),
    list_names("lpass", by="lpass ls"),
    list_names("op", by="op item list"),
    list_names("vault|bao kv|read", by="vault kv list PATH"),
    list_names("doppler secrets", by="doppler secrets --only-names"),
    list_names("chamber", by="chamber list NAME"),
    list_names("rclone", by="rclone listremotes"),
    advice("infisical", step="Give them to a program with `infisical run -- COMMAND`."),
    advice("sops", step="Give them to a program with `sops exec-env FILE COMMAND`."),
    advice("dotenv|dotenvx", step="List the names alone with `cut -d= -f1 .env`."),
    check_login("heroku auth:token", by="heroku auth:whoami"),
    check_login("fly auth", by="fly auth whoami"),
    list_names("helm", by="helm status NAME"),
    check_login("npm|pnpm|yarn", by="npm whoami"),
    check_login("wrangler", by="wrangler whoami"),
    check_login("hf|huggingface-cli", by="hf auth whoami"),
)

ADVICE = {
    catalogue.DESTRUCTIVE_GIT_PUSH.id: GIT_PUSH,
    catalogue.DESTRUCTIVE_GIT_BRANCH.id: GIT_BRANCH,
    catalogue.DESTRUCTIVE_GIT_HISTORY.id: GIT_HISTORY,
    catalogue.DESTRUCTIVE_DISK.id: DISK,
    catalogue.DESTRUCTIVE_DATABASE.id: DATABASE,
    catalogue.DESTRUCTIVE_CLOUD.id: CLOUD,
    catalogue.DESTRUCTIVE_HOSTED.id: HOSTED,
    catalogue.DESTRUCTIVE_MIRROR.id: MIRROR,
    catalogue.DESTRUCTIVE_CLUSTER.id: CLUSTER,
    catalogue.DESTRUCTIVE_SYSTEM.id: SYSTEM,
    catalogue.CREDENTIAL_PRINT.id: PRINT,
}


def print_advised(finding: Finding, call: Call) -> Finding:
    return advised(finding.but(step=HAND_IT_OVER), call)


def advised(finding: Finding, call: Call) -> Finding:
    """A finding with the step of the first family that its command is in, or else as it is."""
    for family in ADVICE[finding.rule]:
        if call.matches(family.forms):
            return finding.but(step=family.step)
    return finding
