# shellcheck shell=bash
# Bash completion for slpc. It reads --help, so it knows every subcommand, option and choice.

_slpc() {
    local line=${COMP_LINE:0:COMP_POINT} word=${COMP_WORDS[COMP_CWORD]} words=
    local whole=${line##* } help subcommands techniques before=
    help=$("$1" --help 2>/dev/null) || return
    subcommands=$(sed -n '/^subcommands/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
    techniques=$(sed -n '/^techniques/,/^$/s/^  [* ] \([a-z-]*\) .*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$subcommands"; then
        help=$("$1" "${COMP_WORDS[1]}" --help)
    fi
    if [[ $whole == --disable=* ]]; then
        word=${whole##*[=,]} before=${whole#*=}
        before=${before%"$word"} words=$techniques
    elif [[ $whole == --*=* ]]; then
        word=${whole#*=}
        words=$(awk -F '[ =]+' -v option="${whole%%=*}" '$2 == option && $3 ~ /\|/ { print $3 }' <<<"$help" | tr '|' ' ')
    elif [[ $whole == -* ]]; then
        words=$(sed -n 's/^  \(--*[a-z-]*=\{0,1\}\).*/\1/p' <<<"$help")
    elif ((COMP_CWORD == 1)); then
        words="$subcommands"
    fi
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "$word")
    if [[ $whole != -* ]]; then
        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word")
    elif [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace 2>/dev/null
    fi
    return 0
}

complete -o filenames -F _slpc slpc
