#!/bin/sh
# Runs a command in a network namespace that has only loopback. Linux only.
# Slurm resolves no address at all on a host whose one address is 127.0.0.1, hence the second.
set -eu
[ "$(id -u)" = 0 ] && as_root= || as_root=--map-root-user
exec unshare --net $as_root sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"' sh "$@"
