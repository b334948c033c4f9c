<#
.SYNOPSIS
Find Python, get fg's source, and hand over to `fg install`. Written for PowerShell 5.1 and newer.

.PARAMETER From
A .tar.gz, .tar or .zip by URL or path; a git URL, with an optional #BRANCH or #TAG; or a folder.
The default is the clone that holds this script.

.PARAMETER Sha256
The SHA-256 that the archive must have.

.PARAMETER Python
The Python that installs and then runs the hook. It need not be on PATH.

.EXAMPLE
.\install.ps1 -Agent cursor

.EXAMPLE
& ([scriptblock]::Create((Invoke-RestMethod URL/install.ps1))) -Agent cursor -From URL/fg.zip
#>
[CmdletBinding(PositionalBinding = $false)]
param(
    [string[]] $Agent,
    [string] $From,
    [string] $Sha256 = 'any',
    [string] $Python,
    [switch] $Local,
    [switch] $Project,
    [switch] $System,
    [switch] $Advisories,
    [switch] $DryRun,
    [Parameter(ValueFromRemainingArguments = $true)] [string[]] $More
)

# One block, so that a cut-off download of this file does not parse, and the caller's session keeps its variables.
& {
    $ErrorActionPreference = 'Stop'
    $PSNativeCommandUseErrorActionPreference = $false

    # Where a script block gets the source without -From. Empty until the project has a public address.
    $DefaultSource = ''

    $pinned = $Sha256 -ne 'any'

    $Unpack = @'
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
'@

    # Windows PowerShell turns a program's redirected error output into errors of its own.
    function Invoke-Quietly($Program, $Arguments) {
        $ErrorActionPreference = 'Continue'
        try { & $Program @Arguments 2>$null } catch { $null }
    }

    # A python3 can exist and run nothing, as the Microsoft Store's stub does, so each one must prove itself.
    function Find-Python($Named) {
        $paths = @($Named)
        if (-not $Named) {
            $paths = @(Get-Command py, python3, python -CommandType Application -All -ErrorAction Ignore | ForEach-Object { $_.Path })
        }
        foreach ($path in $paths) {
            $flags = @(if ($path -match '(^|[\\/])py(\.exe)?$') { '-3' }) + '-I'
            $answer = Invoke-Quietly $path ($flags + '-c', 'import sys; print(sys.version_info >= (3, 9))')
            if ("$answer" -ceq 'True') { return @{ Path = $path; Flags = $flags } }
        }
        if ($Named) { throw "$Named is not a working Python 3.9 or newer." }
        throw 'No working Python 3.9 or newer is on PATH. Install one, and run this again.'
    }

    function Test-Holds($Folder, $Name) { Test-Path -LiteralPath (Join-Path $Folder $Name) }

    function Test-Source($Folder) { (Test-Holds $Folder 'fg') -and (Test-Holds $Folder 'hooks/cursor_guardrail.py') }

    # What a source is (folder, git or archive), and where.
    function Resolve-Source($Source) {
        if ($Source -match '^file://') {
            $path = ([uri] $Source).LocalPath
            if ((Test-Holds $path '.git') -or (Test-Holds $path 'HEAD')) { return 'git', $Source }
            $Source = $path
        }
        # Code that comes unencrypted from another machine could be changed on the way.
        if ($Source -match '^(git\+)?(http|git|ftp)://' -and -not $pinned -and -not ([uri] $Source).IsLoopback) {
            throw 'That URL is not encrypted. Use https, or an archive with -Sha256.'
        }
        if ($Source -match '^(git\+|git://|ssh://|[\w.-]+@[\w.-]+:)|://.*\.git(/?$|#)') { return 'git', $Source }
        if ($Source -match '://.*\.(tar\.gz|tgz|tar|zip)$') { return 'archive', $Source }
        if ($Source -match '://') {
            $question = '-c', 'credential.interactive=false', 'ls-remote', '--', ($Source -replace '#.*')
            if (Invoke-Quietly git $question) { return 'git', $Source } else { return 'archive', $Source }
        }
        if (-not (Test-Path -LiteralPath $Source)) { throw "$Source is not a file, a folder or a URL." }
        $path = (Resolve-Path -LiteralPath $Source).ProviderPath
        if (Test-Path -LiteralPath $path -PathType Leaf) { return 'archive', $path }
        if (Test-Holds $path 'HEAD') { return 'git', $path } else { return 'folder', $path }
    }

    function Get-Source($Source, $Python, $Work) {
        $kind, $place = Resolve-Source $Source
        if ($pinned -and $kind -ne 'archive') { throw "-Sha256 can check only an archive, not a $kind source." }
        if ($kind -eq 'folder') {
            if (Test-Source $place) { return $place } else { throw "$place does not hold fg." }
        }
        $null = [IO.Directory]::CreateDirectory($Work)
        $folder = Join-Path $Work 'source'
        if ($kind -eq 'git') {
            if (-not (Get-Command git -ErrorAction Ignore)) { throw 'A git URL needs git, which is missing.' }
            $url, $branch = ($place -replace '^git\+') -split '#', 2
            $options = @(if ($branch) { '--branch', $branch }) + '--', $url, $folder
            git -c advice.detachedHead=false clone --quiet @options | Out-Host
            if ($LASTEXITCODE) { throw 'The repository could not be cloned.' }
        } else {
            # As a file, because Windows PowerShell drops the double quotes in a program's arguments.
            $script = Join-Path $Work 'unpack.py'
            [IO.File]::WriteAllText($script, $Unpack)
            & $Python.Path ($Python.Flags + '-W', 'ignore', $script, $place, $Sha256, $folder) | Out-Host
            if ($LASTEXITCODE) { throw 'The archive was not used.' }
        }
        $inner = @(Get-ChildItem -LiteralPath $folder -Directory -ErrorAction Ignore | ForEach-Object { $_.FullName })
        foreach ($root in @($folder) + $inner) {
            if (Test-Source $root) { return $root }
        }
        throw "That $kind source does not hold fg."
    }

    $file = {}.File  # empty when this runs as a script block
    $work = Join-Path ([IO.Path]::GetTempPath()) "fg-install-$([guid]::NewGuid())"
    $switches = @{ '--local' = $Local; '--project' = $Project; '--system' = $System; '--dry-run' = $DryRun }
    $options = @(if ($Agent) { '--agent', ($Agent -join ',') })  # PowerShell reads cursor,claude as an array.
    $options += @(if ($Python) { '--python', $Python })
    $options += @($switches.Keys | Where-Object { $switches[$_] } | Sort-Object)
    $options += @(if ($Advisories) { '--advisories' }) + @($More | Where-Object { $_ })  # as in -Advisories osv
    $failure = ''
    try {
        try {
            if ($pinned -and $Sha256 -notmatch '^[0-9a-f]{64}$') { throw '-Sha256 takes 64 hex digits.' }
            $source = $From
            if (-not $source -and $file -and (Test-Source (Split-Path $file))) { $source = Split-Path $file }
            if (-not $source) { $source = $DefaultSource }
            if (-not $source) { throw 'fg has no public address yet. Pass -From an archive, a git URL or a folder.' }
            $found = Find-Python $Python
            $root = Get-Source $source $found $work
        } catch {
            $failure, $code = "fg: $_ Nothing was changed.", 1
        }
        if (-not $failure) {
            $ErrorActionPreference = 'Continue'  # A line on its error output must not stop an install half way.
            & $found.Path ($found.Flags + (Join-Path $root 'fg'), 'install' + $options)
            $code = $LASTEXITCODE
        }
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force -ErrorAction Ignore
    }

    # In a script block, `exit` would close the user's window.
    if ($file) {
        if ($failure) { [Console]::Error.WriteLine($failure) }
        exit $code
    }
    if ($failure) { throw $failure }
    if ($code) { throw "fg install ended with exit code $code." }
}
