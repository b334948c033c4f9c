#!/usr/bin/env bash
# Put what tests/windows/ runs under Wine into .tools/: two Pythons for Windows, and git.
# It needs root on Debian, and micromamba.
set -euo pipefail
tools=$(cd "$(dirname "$0")/../.." && pwd)/.tools

packages=(gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make wine wine64 xclip xdotool xvfb xz-utils)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

windows_python() {
  [ -f "$tools/$1/python.exe" ] || micromamba create -q -y -p "$tools/$1" --platform win-64 -c conda-forge "$2"
  rm -rf "${tools:?}/$1/lib" # It holds only pip, and Wine would take it for Lib.
}
windows_python conda-windows-oldest python=3.9
windows_python conda-windows-current python=3.14

# Git's own port to Windows, which Git for Windows is made from, built from Debian's source.
[ -f "$tools/windows-git/git.exe" ] && exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
mkdir -p lists/partial
sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >debian.sources
own_lists=(-o "Dir::Etc::sourcelist=$work/debian.sources" -o Dir::Etc::sourceparts=-
  -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work")
apt-get "${own_lists[@]}" update -qq
apt-get "${own_lists[@]}" source -qq --download-only git
tar -xf git_*.orig.tar.xz --strip-components=1
# Its source spells some headers with capitals, which only Windows forgives.
sed -i -E 's/^#include <.*>/\L&/' wrapper.c compat/win32/trace2_win32_process_info.c
# Its test for an MSYS terminal crashes on a Unix pipe.
sed -i 's/^#ifdef DETECT_MSYS_TTY/#if 0/' compat/winansi.c
cross=x86_64-w64-mingw32
make -s -j "$(nproc)" git.exe uname_S=MINGW uname_R=2 MSYSTEM=MINGW64 \
  CC=$cross-gcc AR=$cross-ar RC="$cross-windres -O coff" CFLAGS='-O0 -w' LDFLAGS=-static \
  NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 USE_LIBPCRE= USE_GETTEXT_SCHEME= USE_NED_ALLOCATOR=
install -D git.exe "$tools/windows-git/git.exe"
