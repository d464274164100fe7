[ -x "$python" ] || command -v git-evolve >/dev/null || exit 0
answer=$(git rev-parse --git-common-dir HEAD 2>/dev/null) || exit 0
head=${answer##*[!0-9a-f]}
state=${answer%?"$head"}/evolve
# The worker must not hold the caller's locks or pipes. Above descriptor 9, bash can close them; dash needs Python to.
high_descriptor=
set +f
for file in /dev/fd/*; do
    case $file in /dev/fd/??*) ;; *) continue ;; esac
    [ -z "${BASH_VERSION-}" ] || eval "exec ${file##*/}>&-"
    [ ! -e "$file" ] || high_descriptor=$file
done
# Reading TOML takes Python, so it runs in the foreground only if a setting might ask for that.
may_detach() {
    [ -z "$high_descriptor" ] || return 1
    for file in "$state/config.toml" .gitevolve.toml "${XDG_CONFIG_HOME:-${HOME-}/.config}/gitevolve/config.toml"; do
        [ -f "$file" ] || continue
        while read -r line || [ -n "$line" ]; do
            case $line in
                *[Bb][Aa][Cc][Kk][Gg][Rr][Oo][Uu][Nn][Dd]* | *[Oo][Nn]_[Cc][Oo][Mm][Mm][Ii][Tt]*) return 1 ;;
            esac
        done <"$file"
    done
}
# An open stream would hold up whoever reads git's output.
detach() {
    trap '' HUP
    exec </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
    launch worker &
}
