$global:__sidecar = @{ Seq = 0; Error = $null; Native = $null; Unparsed = $false; Succeeded = $true }
function global:__sidecar_mark($kind, $rest) { "$([char]27)]133;$kind;@NONCE@$rest$([char]7)" }
try { [Console]::OutputEncoding = [Console]::InputEncoding = New-Object Text.UTF8Encoding $false } catch {}
$env:PAGER = $env:GIT_PAGER = 'cat'
if ($env:OS -eq 'Windows_NT') { $env:PAGER = $null }
Get-ChildItem env:__sidecar_was_* | ForEach-Object {
    if ($_.Value -eq '=') { Remove-Item "env:$($_.Name.Substring(14))" } else { Set-Item "env:$($_.Name.Substring(14))" $_.Value.Substring(1) }
    Remove-Item "env:$($_.Name)"
}
$global:ProgressPreference = 'SilentlyContinue'
# The line editor repaints at every key and saves history; plain console input does neither.
Remove-Module PSReadLine -ErrorAction Ignore
function global:__sidecar_prompt {
    $succeeded = $?
    $state = $global:__sidecar
    $failure = if ($global:Error.Count) { $global:Error[0] }
    $native = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
    $raised = -not [object]::ReferenceEquals($failure, $state.Error)
    $exited = -not [object]::ReferenceEquals($native, $state.Native)
    # A definition or an empty loop leaves $? as it was, and a cmdlet that fails leaves $LASTEXITCODE.
    $stale = -not ($succeeded -or $state.Succeeded -or $raised -or $exited) -and (Get-History -Count 1 | Where-Object ExecutionStatus -eq Completed)
    $code = if ($state.Unparsed) { 1 } elseif ($succeeded -or $stale) { 0 } elseif ($native -and $exited) { $native } else { 1 }
    # In a box of its own, the code can be told from an equal one that is set later.
    if ($native -is [int]) { $global:LASTEXITCODE = [int]::Parse("$native") }
    $state.Native = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
    $state.Error, $state.Succeeded, $state.Unparsed = $failure, $succeeded, $false
    $state.Seq++
    [Console]::Write((__sidecar_mark D ";$($state.Seq);$code;$($PWD.Path -replace '\p{Cc}', '?')") + (__sidecar_mark A ';1'))
    'PS> '
}
# An alias comes before any function of the same name that is defined later.
Set-Alias prompt __sidecar_prompt -Scope Global
function global:PSConsoleHostReadLine {
    $state = $global:__sidecar
    [Console]::Write((__sidecar_mark B ';pwsh'))
    $text = ''
    while ($true) {
        $line = __sidecar_line
        if ($null -eq $line) { return '' }
        if ($line -match '^#sidecar-take (\d+)$') {
            [Console]::Write((__sidecar_mark R))
            $encoded = -join (1..[int]$Matches[1] | ForEach-Object { [Console]::ReadLine() })
            $line = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($encoded))
        }
        $text += $line
        $problems = $null
        $null = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$problems)
        if (-not ($problems | Where-Object IncompleteInput)) { break }
        $text += "`n"
        [Console]::Write((__sidecar_mark A ';1') + '>> ' + (__sidecar_mark Q ';0'))
    }
    $state.Unparsed = [bool]$problems
    [Console]::Write((__sidecar_mark C))
    $text
}
# Reads a line, or nothing at Ctrl-C, which ReadLine would sleep through.
function global:__sidecar_line {
    $line = ''
    [Console]::TreatControlCAsInput = $true
    try {
        while ($true) {
            $char = [Console]::ReadKey($true).KeyChar
            $code = [int]$char
            if ($code -eq 13 -or $code -eq 10) { [Console]::WriteLine(); return $line }
            if ($code -eq 3) { [Console]::WriteLine('^C'); return $null }
            if ($code -eq 4 -and -not $line) { return 'exit' }
            if ($code -eq 21) {
                [Console]::Write("`b `b" * $line.Length); $line = ''
            } elseif ($code -eq 8 -or $code -eq 127) {
                if ($line) { $line = $line.Substring(0, $line.Length - 1); [Console]::Write("`b `b") }
            } elseif ($code -ge 32 -or $code -eq 9) { $line += $char; [Console]::Write($char) }
        }
    } finally { [Console]::TreatControlCAsInput = $false }
}
