python=@python@
# By absolute path first, since a GUI client has a bare PATH. -P and -E keep the repository's own modules out.
launch() {
    if [ -x "$python" ]; then
        quietly='import os, sys; sys.excepthook = lambda *_: os._exit(127)'
        "$python" -P -E -c "$quietly; from gitevolve.__main__ import main; main()" hook "$@"
        code=$?
        [ "$code" -eq 127 ] || return "$code"
    fi
    # A git-evolve beside that Python is the same missing program.
    program=$(command -v git-evolve) && [ "${program%/*}" != "${python%/*}" ] || return 0
    "$program" hook "$@"
}
