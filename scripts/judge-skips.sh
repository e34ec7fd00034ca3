#!/usr/bin/env bash
# Shows the skips on standard input, one "WHAT: REASON" a line, and fails on any that CUZK_SKIPS does not allow:
# any (the default), expected (those of .ci/expected-skips.sh) or none.
source "$(dirname "$0")/common.sh"

case ${CUZK_SKIPS:=any} in
any) allowed=. ;;
expected) allowed=$(.ci/expected-skips.sh) ;;
none) allowed= ;;
*) die "CUZK_SKIPS is '$CUZK_SKIPS': use any, expected or none" ;;
esac

refused=0
while IFS= read -r skip; do
    if [[ -n $allowed ]] && grep -qE -e "$allowed" <<<"$skip"; then
        echo "Skipped  $skip"
    else
        echo "Skipped, but must run here  $skip"
        refused=$((refused + 1))
    fi
done
((refused == 0)) || die "CUZK_SKIPS is '$CUZK_SKIPS', which does not allow $refused of these skips"
