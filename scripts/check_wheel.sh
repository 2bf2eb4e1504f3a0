#!/bin/sh
# Builds the wheel from the source distribution, and runs it from an empty folder. Usage: check_wheel.sh PYTHON
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1" -m build --outdir "$work/dist" . >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
"$1" -m venv "$work/env"
"$work/env/bin/pip" install --quiet --constraint constraints.txt "$work"/dist/*.whl
mkdir "$work/empty"
cd "$work/empty"
"$work/env/bin/kgx" train --quiet
"$work/env/bin/kgx" sweep --quiet recipe=paper model.dim=8,16 train.max_steps=2
"$work/env/bin/kgx" report outputs >/dev/null
test -s outputs/report/report.html
