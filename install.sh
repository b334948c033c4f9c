#!/bin/sh
# Find Python, get fg's source, and hand over to `fg install`.
#
#   ./install.sh --agent cursor
#   curl -fsSL URL/install.sh | sh -s -- --agent cursor --from URL/fg.tar.gz

# The braces make the shell read to the last line before it runs any, so a cut-off download of this file does nothing.
{
set -eu

# Where a piped install gets the source without --from. Empty until the project has a public address.
DEFAULT_SOURCE=""

usage() {
    cat <<'EOF'
usage: install.sh [--from SOURCE [--sha256 HEX]] [options of `fg install`]

  --from SOURCE  a .tar.gz, .tar or .zip by URL or path; a git URL, with an optional #BRANCH or #TAG; or a folder.
                 The default is the clone that holds this script.
  --sha256 HEX   the SHA-256 that the archive must have

Every other option goes to `fg install`, such as --agent NAME, --local, --project and --dry-run.
EOF
}

# stop EXIT_CODE MESSAGE
stop() {
    printf 'fg: %s Nothing was changed.\n' "$2" >&2
    exit "$1"
}

# A python3 can exist and run nothing, as the stubs of Windows and macOS do, so each one must prove itself.
find_python() {
    folders=$PATH:
    while [ -n "$folders" ]; do
        bin=${folders%%:*} folders=${folders#*:}
        case $bin in /*) ;; *) continue ;; esac
        for python in "$bin/python3" "$bin/python" "$bin/py" "$bin"/python3.[1-9][0-9] "$bin/python3.9"; do
            says=$("$python" -I -c 'import sys; print(sys.version_info >= (3, 9), end="")' 2>/dev/null </dev/null) || :
            if [ "$says" = True ]; then return 0; fi
        done
    done
    stop 1 "No working Python 3.9 or newer is on PATH. Install one, and run this again."
}

is_source() {
    [ -f "$1/fg" ] && [ -f "$1/hooks/cursor_guardrail.py" ]
}

is_repository() {
    GIT_TERMINAL_PROMPT=0 git ls-remote -- "${1%#*}" >/dev/null 2>&1 </dev/null
}

# Print what $from is: folder, git or archive.
kind_of_source() {
    case $from in
        git+* | git://* | ssh://* | *://*.git | *://*.git/ | *://*.git\#*) echo git ;;
        *://*.tar.gz | *://*.tgz | *://*.tar | *://*.zip) echo archive ;;
        *://*) if is_repository "$from"; then echo git; else echo archive; fi ;;
        *)
            if [ -f "$from" ]; then echo archive
            elif [ -f "$from/HEAD" ]; then echo git
            elif [ -d "$from" ]; then echo folder
            else case $from in *@*:*) echo git ;; esac
            fi ;;
    esac
}

# Code that comes unencrypted from another machine could be changed on the way.
require_safe_transport() {
    case ${from#git+} in http://* | git://* | ftp://*) ;; *) return 0 ;; esac
    loopback='^[a-z+]+://(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?/'
    if [ -z "$sha256" ] && ! printf '%s\n' "$from" | grep -Eq "$loopback"; then
        stop 2 "That URL is not encrypted. Use https, or an archive with --sha256."
    fi
}

clone() {
    command -v git >/dev/null || stop 1 "A git URL needs git. Install it, or pass an archive to --from."
    url=${from#git+}
    case $url in *\#*) set -- --branch "${url##*#}" ;; *) set -- ;; esac
    git -c advice.detachedHead=false clone --quiet "$@" -- "${url%#*}" "$work/source" </dev/null ||
        stop 1 "The repository could not be cloned."
}

unpack() {
    archive=$from
    # curl comes first because the Python of python.org on macOS starts out with no certificates.
    if [ ! -f "$from" ] && command -v curl >/dev/null; then
        archive=$work/archive
        case $from in https://*) set -- --proto-redir '=https' ;; *) set -- ;; esac
        curl -fsSL --globoff --connect-timeout 30 --speed-time 60 "$@" -o "$archive" --url "$from" </dev/null ||
            stop 1 "The download failed."
    fi
    "$python" -I -W ignore - "$archive" "${sha256:-any}" "$work/source" <<'EOF' || stop 1 "The archive was not used."
import hashlib, os, sys, tarfile, urllib.request, zipfile
archive, wanted, folder = sys.argv[1], sys.argv[2], os.path.abspath(sys.argv[3])
try:
    if not os.path.isfile(archive):
        archive = urllib.request.urlretrieve(archive, folder + ".download")[0]
    found = hashlib.sha256(open(archive, "rb").read()).hexdigest()
    if wanted.lower() not in ("any", found):
        sys.exit("fg: The SHA-256 of the archive is %s, not %s." % (found, wanted))
    if open(archive, "rb").read(2) == b"PK":
        zipfile.ZipFile(archive).extractall(folder)
    else:
        tar = tarfile.open(archive)
        files = [item for item in tar if item.isfile()]
        tar.fileobj.seek(tar.offset)
        if not tar.fileobj.read().startswith(bytes(512)):  # tarfile takes a cut between two files for the end.
            raise EOFError("it is cut short")
        if not all(os.path.abspath(os.path.join(folder, item.name)).startswith(folder + os.sep) for item in files):
            raise ValueError("it holds a path outside its own folder")
        tar.extractall(folder, files)
except Exception as error:
    sys.exit("fg: Could not get a whole .tar.gz, .tar or .zip (%s)." % str(error).partition("\n")[0].rstrip(":"))
EOF
}

# Set $root to a folder that holds the source.
get_source() {
    case $from in file://*)
        root=$("$python" -I -c 'import sys, urllib.parse as p; print(p.unquote(p.urlsplit(sys.argv[1]).path))' "$from")
        [ -e "$root/.git" ] || [ -f "$root/HEAD" ] || from=$root ;;
    esac
    require_safe_transport
    kind=$(kind_of_source)
    [ -n "$kind" ] || stop 1 "$from is not a file, a folder or a URL."
    [ -z "$sha256" ] || [ "$kind" = archive ] || stop 2 "--sha256 can check only an archive, not a $kind source."
    if [ "$kind" = folder ]; then
        root=$from
        is_source "$root" || stop 1 "$from does not hold fg."
        return 0
    fi
    work=$(mktemp -d "${TMPDIR:-/tmp}/fg-install.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    trap 'exit 130' HUP INT TERM
    if [ "$kind" = git ]; then clone; else unpack; fi
    for root in "$work/source" "$work/source"/*; do
        if is_source "$root"; then return 0; fi
    done
    stop 1 "That $kind source does not hold fg."
}

# Take this script's own options out, and leave the rest in place for `fg install`.
from="" sha256="" left=$#
while [ "$left" -gt 0 ]; do
    word=$1 left=$((left - 1))
    shift
    case $word in --from | --sha256)
        [ "$left" -gt 0 ] || stop 2 "$word needs a value."
        word="$word=$1" left=$((left - 1))
        shift ;;
    esac
    case $word in
        --from= | --sha256=) stop 2 "${word%=} needs a value." ;;
        --from=*) from=${word#*=} ;;
        --sha256=*)
            sha256=${word#*=}
            printf '%s\n' "$sha256" | grep -Eq '^[0-9A-Fa-f]{64}$' || stop 2 "--sha256 takes 64 hex digits." ;;
        -h | --help) usage && exit ;;
        *) set -- "$@" "$word" ;;
    esac
done

# When piped, $0 is the shell, and the working folder is no place to take code from.
case $0 in install.sh | */install.sh)
    if [ -z "$from" ] && is_source "$(dirname -- "$0")"; then from=$(dirname -- "$0"); fi ;;
esac
from=${from:-$DEFAULT_SOURCE}
[ -n "$from" ] || stop 2 "fg has no public address yet. Pass --from with an archive, a git URL or a folder."

find_python
get_source
"$python" -I -- "$root/fg" install "$@"
}
