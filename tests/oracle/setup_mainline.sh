#!/bin/bash
# Installs mainline TileLang, whose Ascend 950 back end lowers kernels natively, without an NPU or CANN.
# It goes into a virtual environment of its own in $TL_MAINLINE_HOME; a second run does nothing.
set -euo pipefail
home=${TL_MAINLINE_HOME:-$HOME/.cache/tl-mainline}
[ -e "$home/ready" ] && exit 0
python3 -m venv --clear "$home"
# PyTorch first, and pinned: left to TileLang's own requirement, pip picks the newest, a CUDA build of several GB.
"$home/bin/pip" install --quiet --disable-pip-version-check --no-compile torch==2.13.0
"$home/bin/pip" install --quiet --disable-pip-version-check --no-compile torch==2.13.0 tilelang==0.1.16
touch "$home/ready"
