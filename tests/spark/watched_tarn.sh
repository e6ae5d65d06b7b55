#!/usr/bin/env bash
# Runs $TARN, and notes each build's process id in $WATCH/builds. The third build then stalls with
# its payload written and its result undelivered, until the test kills its executor.
"$TARN" "$@" || exit
[[ $1 == build-shard ]] || exit 0
echo $$ >>"$WATCH/builds"
if (($(wc -l <"$WATCH/builds") >= 3)) && mkdir "$WATCH/stalled" 2>/dev/null; then
  echo $$ >"$WATCH/stalled/new" && mv "$WATCH/stalled/new" "$WATCH/stalled/pid"
  exec sleep 600
fi
