#!/bin/sh
# usage: demo.sh SPVSAN PROGRAM [DRIVER_MANIFEST]
# Runs the example under spvsan, and succeeds if the program survived and its planted fault was reported.
spvsan=$1
program=$2
[ $# -lt 3 ] || export VK_DRIVER_FILES="${VK_DRIVER_FILES:-$3}"

printf '\n$ spvsan run -- bindless floor.ppm\n'
"$spvsan" run --report "$program.jsonl" -- "$program" "$(dirname "$program")/floor.ppm"
if [ $? = 1 ] && grep -q '"descriptor-index"' "$program.jsonl"; then
    printf '\nspvsan caught the bad material index. That tile is black in %s.\n' "$(dirname "$program")/floor.ppm"
else
    echo "The demo failed: spvsan should have reported a descriptor-index fault and exited with 1." >&2
    exit 1
fi
