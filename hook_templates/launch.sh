python=@python@
# By absolute path first, since a GUI client has a bare PATH. -P and -E keep the repository's own modules out.
launch() {
    if [ -x "$python" ]; then
        "$python" -P -E -c 'try: from gitevolve.__main__ import main; main()
except Exception: raise SystemExit(127)' hook "$@"
        code=$?
        [ "$code" -eq 127 ] || return "$code"
    fi
    program=$(command -v git-evolve) && [ "${program%/*}" != "${python%/*}" ] || return 0
    "$program" hook "$@"
}
