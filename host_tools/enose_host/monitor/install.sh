# Installs the monitor from the files beside this script. It may be run again at any time.
# `enose deploy --monitor` sets root, start and wheel above.
set -eu
[ -n "$root" ] || [ "$(id -u)" = 0 ] || exec sudo sh "$0"
cd "$(dirname "$0")"
umask 022
venv=$root/opt/enose-monitor
etc=$root/etc/enose-monitor
state=$root/var/lib/enose-monitor
pip="$venv/bin/python -m pip --quiet --disable-pip-version-check"

# Add the lines of a new file to a private one. They replace those that are the same up to the separator.
merge() {
    (umask 077 && touch "$3" && awk -F "$1" '!seen[$1]++' "$2" "$3" >"$3.new")
    mv "$3.new" "$3"
}

# What can fail for want of a network comes first, while the old monitor still runs.
echo "Installing the dependencies..." >&2
[ -x "$venv/bin/pip" ] && $pip --version >/dev/null || python3 -m venv --clear "$venv"
$pip install --prefer-binary "./$wheel[host]"
if [ -n "$start" ]; then
    packages=
    [ ! -e login ] || command -v mosquitto >/dev/null || packages=mosquitto
    "$venv/bin/python" -c "import numpy" 2>/dev/null || packages="$packages libopenblas0"
    [ -z "$packages" ] || { apt-get update -qq && apt-get install -qq --yes $packages; } >&2
fi

if [ -e login ]; then
    echo "Setting up the broker..." >&2
    mkdir -p "$root/etc/mosquitto/conf.d"
    merge : login "$root/etc/mosquitto/logins"
    [ -e "$root/etc/mosquitto/conf.d/enose.conf" ] || install -m 644 mosquitto.conf "$root/etc/mosquitto/conf.d/enose.conf"
    if [ -n "$start" ]; then
        chown mosquitto /etc/mosquitto/logins
        systemctl --quiet enable mosquitto
        systemctl restart mosquitto
    fi
fi

echo "Installing the monitor..." >&2
$pip install --force-reinstall --no-deps "./$wheel"
mkdir -p "$etc" "$root/etc/sysusers.d" "$root/etc/systemd/system"
install -d -m 700 "$state" "$state/enose" "$state/enose/keys"
merge = secrets.env "$etc/secrets.env"
[ ! -e ca.pem ] || install -m 644 ca.pem "$etc/"
for key in etc/*; do
    [ ! -e "$key" ] || install -m 600 "$key" "$state/enose/keys/"
done
install -m 644 enose-monitor.conf "$root/etc/sysusers.d/"
install -m 644 enose-monitor.service "$root/etc/systemd/system/"
systemd-sysusers --root="${root:-/}" "$root/etc/sysusers.d/enose-monitor.conf"
systemctl --root="${root:-/}" --quiet enable enose-monitor
[ -z "$start" ] || chown -R enose-monitor: "$state"
sync -f "$etc"
[ -n "$start" ] || exit 0

# The monitor has come up once it serves its page and listens to the broker.
systemctl daemon-reload
systemctl restart enose-monitor
for _ in $(seq 60); do
    sleep 2
    said=$(journalctl --output cat "_SYSTEMD_INVOCATION_ID=$(systemctl show --value --property InvocationID enose-monitor)")
    case $said in *"Listening to"*"Storing in"* | *"Storing in"*"Listening to"*) exit 0 ;; esac
done
journalctl --unit enose-monitor --lines 20 --no-pager >&2
exit 1
