# Installs or upgrades rethread @VERSION@ on Windows, and adds its folder to your PATH.
#
#   RETHREAD_INSTALL_DIR    where to put it; by default %LOCALAPPDATA%\Programs\rethread.
#                           If this is set, PATH is left alone.
#   RETHREAD_DOWNLOAD_URL   a mirror of the release's files

# The block keeps its settings out of the session that pipes this script to Invoke-Expression.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    $checksums = '
@CHECKSUMS@
'

    # A 32-bit PowerShell has the machine's own processor in the first of these.
    $processor = @($env:PROCESSOR_ARCHITEW6432, $env:PROCESSOR_ARCHITECTURE) -ne $null | Select-Object -First 1
    $cpu = @{ AMD64 = 'x86_64'; ARM64 = 'aarch64' }["$processor"]
    if (-not $cpu) { throw "rethread has no build for the processor '$processor'. Build it from source." }
    $name = "rethread-v@VERSION@-$cpu-pc-windows-msvc"
    if ($checksums -notmatch "([0-9a-f]{64})  $([regex]::Escape("$name.zip"))") {
        throw "This release has no $name.zip."
    }
    $expected = $Matches[1]
    $base = if ($env:RETHREAD_DOWNLOAD_URL) { $env:RETHREAD_DOWNLOAD_URL } else { '@DOWNLOAD_URL@' }
    $folder = if ($env:RETHREAD_INSTALL_DIR) { $env:RETHREAD_INSTALL_DIR } else { Join-Path $env:LOCALAPPDATA 'Programs\rethread' }

    $folder = (New-Item -ItemType Directory -Force -Path $folder).FullName
    $binary = Join-Path $folder 'rethread.exe'
    $draft = (New-Item -ItemType Directory -Path (Join-Path $folder ".rethread-$([guid]::NewGuid())")).FullName
    try {
        $archive = Join-Path $draft 'archive.zip'
        Invoke-WebRequest -UseBasicParsing -Uri "$base/$name.zip" -OutFile $archive
        if ((Get-FileHash -Algorithm SHA256 -LiteralPath $archive).Hash -ne $expected) {
            throw "$base/$name.zip has the wrong checksum. Nothing was installed."
        }
        Expand-Archive -LiteralPath $archive -DestinationPath $draft
        # A running executable cannot be replaced, but it can be renamed.
        $retired = Join-Path $draft 'retired.exe'
        if (Test-Path -LiteralPath $binary) { Move-Item -LiteralPath $binary -Destination $retired }
        try {
            Move-Item -LiteralPath (Join-Path $draft "$name/rethread.exe") -Destination $binary
        } catch {
            if (Test-Path -LiteralPath $retired) { Move-Item -LiteralPath $retired -Destination $binary }
            throw
        }
    } finally {
        # A retired executable that still runs stays until the next upgrade.
        Get-ChildItem -Force -Directory -LiteralPath $folder | Where-Object Name -Like '.rethread-*' |
            Remove-Item -Recurse -Force -ErrorAction SilentlyContinue
    }
    Write-Output "Installed rethread @VERSION@ as $binary"

    if (-not $env:RETHREAD_INSTALL_DIR) {
        # The value is read unexpanded, so that entries such as %USERPROFILE%\bin stay as they are.
        $path = (Get-Item 'HKCU:\Environment').GetValue('Path', '', 'DoNotExpandEnvironmentNames')
        if (($path -split ';') -notcontains $folder) {
            Set-ItemProperty 'HKCU:\Environment' -Name Path -Type ExpandString -Value "$path;$folder".TrimStart(';')
            # Removing a variable this way makes Windows tell running programs of the change.
            [Environment]::SetEnvironmentVariable('RETHREAD_INSTALLING', [NullString]::Value, 'User')
            $env:Path += ";$folder"
            Write-Output 'Added that folder to your PATH. Terminals that are already open do not have it.'
        }
    }
    Write-Output 'Next, in a project:  rethread init'
}
