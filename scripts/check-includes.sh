#!/usr/bin/env bash
# Checks that each folder of src includes only the folders before it in CMakeLists.txt, that the same holds among the
# engine's policy, keys and jobs, and that a header named private.h or *_private.h is included only within its folder.
source "$(dirname "$0")/common.sh"

# check 'FOLDER...' reads lines of the form FILE:LINE:#include "HEADER".
check() {
    awk -F'[:"]' -v order="$1" '
        # The place in the order of the longest folder that holds the path, or 0 if none does.
        function place(path,    i, best) {
            for (i = 1; i <= count; i++)
                if (index(path, folders[i] "/") == 1 && length(folders[i]) > length(folders[best])) best = i
            return best + 0
        }
        function fault(text) { print $1 ":" $2 ": " text; faults++ }
        BEGIN { count = split(order, folders, " ") }
        {
            file = substr($1, length("src/") + 1)
            header = $4
            if (header ~ /(^|\/)\.\.\//) fault("name " header " by its path from src")
            if (place(file) && place(header) > place(file))
                fault(folders[place(file)] " comes before " folders[place(header)] ", so it must not include " header)
            home = header
            if (sub(/[^\/]*private\.h$/, "", home) && index(file, home) != 1) fault(header " is private to " home)
        }
        END { exit faults > 0 }'
}

includes=$(git grep --untracked -nE '^#include "' -- src)
{
    check "$(sed -n 's/^set(folders \(.*\))$/\1/p' CMakeLists.txt)" <<<"$includes" || status=1
    check "engine/policy engine/keys engine/jobs" <<<"$includes" || status=1
    exit "${status-0}"
} | sort -u
