$global:__sidecar = @{ Seq = 0; Error = $null; Native = $null }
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
    # $LASTEXITCODE keeps the code of an earlier program when a cmdlet fails.
    $code = if ($succeeded -and -not $state.Unparsed) { 0 } elseif ($native -and (-not $raised -or $native -ne $state.Native)) { $native } else { 1 }
    $state.Error, $state.Native, $state.Unparsed = $failure, $native, $false
    $state.Seq++
    [Console]::Write((__sidecar_mark D ";$($state.Seq);$code;$($PWD.Path -replace '\p{Cc}', '?')") + (__sidecar_mark A ';1'))
    'PS> '
}
$global:__sidecar.Unparsed = $false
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
            if ($code -eq 8 -or $code -eq 127) {
                if ($line) { $line = $line.Substring(0, $line.Length - 1); [Console]::Write("`b `b") }
            } elseif ($code -ge 32 -or $code -eq 9) { $line += $char; [Console]::Write($char) }
        }
    } finally { [Console]::TreatControlCAsInput = $false }
}
