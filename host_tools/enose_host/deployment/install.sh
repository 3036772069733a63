# Installs a node from the files beside this script. It may be run again at any time.
# `enose deploy` sets root, start, trial_s, wheel, extra, interfaces and pins above.
set -eu
[ -n "$root" ] || [ "$(id -u)" = 0 ] || exec sudo sh "$0"
cd "$(dirname "$0")"
umask 022
venv=$root/opt/enose/venv
state=$root/var/lib/enose
unit=$root/etc/systemd/system/enose.service
backup=$root/opt/enose/backup
pip="$venv/bin/python -m pip --quiet --disable-pip-version-check"

# A new version may rewrite these state files. Every version can read the outbox, so that needs no copy.
settings() {
    find "$1" -maxdepth 1 -type f -name '*.v[0-9]*' ! -name 'outbox-*' ! -name 'kept-*' \
        ! -name 'delivered.*' ! -name 'boots.*' ! -name 'writing.*' ! -name 'incoming-*'
}

back_up() {
    rm -rf "$backup.new"
    mkdir -p -m 700 "$backup.new"
    cp -al "$venv" "$backup.new/venv"  # links are enough, because pip replaces a file and never edits it
    cp -a "$root/etc/enose" "$backup.new/etc"
    cp -a "$unit" "$backup.new/"
    mv "$backup.new" "$backup"
}

back_up_state() {
    rm -rf "$backup/state.new"
    mkdir "$backup/state.new"
    settings "$state" | xargs -r cp -a -t "$backup/state.new"
    mv "$backup/state.new" "$backup/state"
}

roll_back() {
    set +e
    [ -z "$start" ] || [ ! -d "$backup/state" ] || systemctl stop enose
    rm -rf "$venv" "$root/etc/enose"
    cp -al "$backup/venv" "$venv"
    cp -a "$backup/etc" "$root/etc/enose"
    cp -a "$backup/enose.service" "$unit"
    if [ -d "$backup/state" ]; then  # else the old node has not been stopped
        settings "$state" | xargs -r rm -f
        settings "$backup/state" | xargs -r cp -a -t "$state"
        [ -z "$start" ] || { systemctl daemon-reload; systemctl restart enose; }
    fi
    forget_backup
    echo "The new node did not come up, so the earlier one was put back." >&2
    exit 1
}

# If this fails, the proof below says what is missing.
from_apt() {
    { apt-get update -qq && apt-get install -qq --yes "$1"; } >&2 || true
}

forget_backup() {
    sync -f "$root/etc/enose"
    rm -rf "$backup.old"
    mv "$backup" "$backup.old"
    rm -rf "$backup.old"
}

# A backup that is already there is from an install that lost power, so it has the last node that worked.
[ -d "$backup" ] || [ ! -e "$unit" ] || [ ! -d "$venv" ] || [ ! -d "$root/etc/enose" ] || back_up
if [ -d "$backup" ]; then
    trap roll_back EXIT
    trap 'exit 1' HUP INT TERM
fi

# What can fail for want of a network comes first, while the old node still runs.
echo "Installing the dependencies..." >&2
# Raspberry Pi OS packages its GPIO libraries, which spares building them.
[ -x "$venv/bin/pip" ] && $pip --version >/dev/null || python3 -m venv --clear --system-site-packages "$venv"
if [ -n "$start" ] && [ -n "$pins" ] && ! "$venv/bin/python" -c "from lgpio import gpiochip_open" 2>/dev/null; then
    $pip uninstall --yes lgpio 2>/dev/null || true  # an early release on PyPI is empty
    from_apt python3-lgpio
fi
$pip install --prefer-binary "./$wheel$extra"
# On 32-bit Raspberry Pi OS, numpy's wheel needs the system's OpenBLAS.
"$venv/bin/python" -c "import numpy" 2>/dev/null || [ -z "$start" ] || from_apt libopenblas0

echo "Installing the node..." >&2
[ -z "$start" ] || [ ! -e "$unit" ] || systemctl stop enose
mkdir -p "$root/etc/enose" "$root/etc/sysusers.d" "$root/etc/systemd/system" "$state" "$root/usr/local/bin"
[ ! -d "$backup" ] || [ -d "$backup/state" ] || back_up_state
$pip install --force-reinstall --no-deps "./$wheel"
[ -e "$root/usr/local/bin/enose" ] || ln -sf "$venv/bin/enose" "$root/usr/local/bin/"
if [ -e keep-password ]; then
    grep '^ENOSE_MQTT_PASSWORD=' "$root/etc/enose/secrets.env" >>secrets.env
fi
rm -f "$root"/etc/enose/model*.enose
install -m 644 etc/* "$root/etc/enose/"
install -m 600 secrets.env "$root/etc/enose/"
install -m 644 enose.conf "$root/etc/sysusers.d/"
install -m 644 enose.service "$unit"
"$venv/bin/python" -m enose_host.deployment.proof ${start:+$pins}
rm -f "$state"/crashes.v*  # a new install starts out of safe mode
systemd-sysusers --root="${root:-/}" "$root/etc/sysusers.d/enose.conf"
systemctl --root="${root:-/}" --quiet enable enose
sync -f "$root/etc/enose"

if [ -n "$start" ]; then
    if command -v raspi-config >/dev/null; then
        for interface in $interfaces; do
            raspi-config nonint "do_$interface" 0
        done
    fi
    systemctl daemon-reload
    # The node has come up if it starts, and the same process still runs a little later.
    if ! { systemctl restart enose && first=$(systemctl show --value --property MainPID enose) &&
        sleep "$trial_s" && [ "$first" != 0 ] &&
        [ "$first" = "$(systemctl show --value --property MainPID enose)" ]; }; then
        journalctl --unit enose --lines 20 --no-pager >&2
        exit 1
    fi
fi
trap - EXIT
[ ! -d "$backup" ] || forget_backup
