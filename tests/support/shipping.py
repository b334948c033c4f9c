"""Small repositories with a remote, and an account by real git of where a secret has got to."""

import shutil

from support.homes import fake, need

KEY = fake("{{github_pat}}")
PASSWORD = fake("{{password}}", seed=1)
SETTINGS = """\
[user]
name = Dev
email = dev@example.invalid
[init]
defaultBranch = main
templateDir =
[push]
autoSetupRemote = true
"""
START = """
git init -q --bare ../remote.git && git init -q && git remote add origin ../remote.git
mkdir src docs && echo 'total = 1' > src/app.py && echo Guide > docs/guide.md
echo '*.log' > .gitignore && git add . && git commit -qm Start && git push -qu origin main
"""
# What a case's set-up may use
HELPERS = """
env_file() { printf 'PORT=3000\\nDB_PASSWORD=%s\\n' "$PASSWORD" > "${1:-.env}"; }
key_in() { printf 'token = "%s"\\n' "$KEY" >> "$1"; }
save() { git add -A && git commit -qm Save; }
"""
# Each prints all that the blobs of some place hold.
IN_HISTORY = "git rev-list --objects --branches --tags | cut -c1-40 | git cat-file --batch"
IN_INDEX = "git ls-files -s | cut -c8-47 | git cat-file --batch"
ON_REMOTE = "git -C ../{}.git cat-file --batch --batch-all-objects"


class Yard:
    """Any number of copies of one project in the workspace, each as NAME/work."""

    def __init__(self, home):
        self.home = home
        home.write(".gitconfig", SETTINGS)
        self.pattern = home.path / "pattern"
        (self.pattern / "work").mkdir(parents=True)
        self.run(self.pattern / "work", START)

    def run(self, folder, script, check=True):
        shell = [need("bash"), "-ec" if check else "-c", HELPERS + script]
        result = self.home.run(shell, cwd=folder, env={"KEY": KEY, "PASSWORD": PASSWORD})
        assert not (check and result.returncode), result.stderr
        return result.stdout

    def project(self, name, setup=":"):
        shutil.copytree(self.pattern, self.home.workspace / name)
        folder = self.home.workspace / name / "work"
        self.run(folder, setup)
        return folder

    def reached(self, folder):
        """The places that hold a secret."""
        places = {"index": IN_INDEX, "history": IN_HISTORY}
        places.update({name: ON_REMOTE.format(name) for name in ("remote", "public")})
        search = 'tr -d "\\0" | grep -aqF -e "$KEY" -e "$PASSWORD"'
        tests = [f"({shows}) | {search} && echo {place}" for place, shows in places.items()]
        return set(self.run(folder, "\n".join(tests), check=False).split())
