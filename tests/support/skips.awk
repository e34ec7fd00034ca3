# Prints "TEST CASE: REASON" for each skip in a test's output. The variables `test` and `status` are its name and exit status.
function report(name, reason) {
    print test (name == "" ? "" : " " name) ": " (reason == "" ? "no reason was given" : reason)
    reported++
}

# Any program can say this. cmocka's skip() takes no reason, so a case says it first.
/^skipped: / { report(cmocka_case, substr($0, 10)); cmocka_case = "" }

# cmocka lists its skipped cases again at the end, when none is running.
/^\[ RUN      \] / { cmocka_case = $NF }
/^\[  SKIPPED \] / && $NF == cmocka_case { report(cmocka_case, "") }
/^\[( +OK|  FAILED |  SKIPPED) \] / { cmocka_case = "" }

# Python's unittest gives reasons with -v, and only their count without.
/^ *[A-Za-z0-9_]+ \([A-Za-z0-9_.]+\)/ { python_case = $1 }
match($0, /(^|\.\.\. )skipped ['"]/) {
    report(python_case, substr($0, RSTART + RLENGTH, length($0) - RSTART - RLENGTH))
    python_reasons++
}
/^OK \(/ && match($0, /skipped=[0-9]+/) && substr($0, RSTART + 8, RLENGTH - 8) + 0 > python_reasons { report("", "") }

# With `go test -v`, the reason is the last line that the case logged.
/^=== (RUN|CONT|NAME) / { go_case = $3 }
match($0, /^ +[^ ]+\.go:[0-9]+: /) { go_logged[go_case] = substr($0, RLENGTH + 1) }
/^ *--- SKIP: / { report($3, go_logged[$3]) }

# A filter that has outlived its cases.
/^\[=+\] 0 test\(s\) run/ || /^Ran 0 tests/ || /^testing: warning: no tests to run/ { ran_nothing = 1 }

END {
    if (!reported && ran_nothing) report("", "no case ran")
    if (!reported && status == 77) report("", "")
}
