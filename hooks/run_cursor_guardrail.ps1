# Run the hook beside this file where `py -3` does not work: find a Python that does, and pass the event through.
# Written for PowerShell 5.1 and newer.
#
#   powershell -NoProfile -ExecutionPolicy Bypass -File hooks/run_cursor_guardrail.ps1

$ErrorActionPreference = 'Stop'
$hook = Join-Path $PSScriptRoot 'cursor_guardrail.py'

# Python inherits standard input, so no code page touches the event. If this script named the input variable outright,
# PowerShell would first read all of standard input into it. It holds text only when a pipeline calls the script itself.
$piped = @(Get-Variable input -ValueOnly | ForEach-Object { $_ }) -join "`n"

function Find-Python {
    Get-Command py, python3, python -CommandType Application -All -ErrorAction Ignore | ForEach-Object { $_.Path }
    # The installer of python.org leaves PATH alone unless it is asked.
    if ($env:LOCALAPPDATA) {
        Convert-Path "$env:LOCALAPPDATA/Programs/Python/Python3*/python.exe" -ErrorAction Ignore
    }
}

function Get-Reply($Python) {
    $start = New-Object Diagnostics.ProcessStartInfo $Python, "-I -S `"$hook`""
    if ($Python -match '[\\/]py(\.exe)?$') { $start.Arguments = '-3 ' + $start.Arguments }
    $start.UseShellExecute = $false
    $start.RedirectStandardOutput = $true
    $start.RedirectStandardInput = [bool] $piped
    $process = [Diagnostics.Process]::Start($start)
    if ($piped) {
        $bytes = [Text.Encoding]::UTF8.GetBytes($piped)
        $process.StandardInput.BaseStream.Write($bytes, 0, $bytes.Length)
        $process.StandardInput.Close()
    }
    $process.StandardOutput.ReadToEnd().Trim()
}

$problem = "$hook is missing"
if (Test-Path -LiteralPath $hook) {
    $problem = "no Python 3.9 or newer could run $hook"
    # The Microsoft Store's stub and a Python that is too old both end without reading the event, so the next one can.
    foreach ($python in Find-Python) {
        $reply = try { Get-Reply $python } catch { '' }
        if ($reply -like '{*}') {
            $reply
            exit 0
        }
    }
}

# Prompts obey one verb, and gates the other. Cursor reads only ASCII reliably.
$message = "Blocked by fg (setup.damaged): $problem. The user can install Python and run ``fg-hooks install`` again."
$message = $message -replace '[^ -~]', '?'
$refusal = @{ continue = $false; permission = 'deny'; user_message = $message; agent_message = $message }
ConvertTo-Json $refusal -Compress
exit 0
