# shellcheck shell=bash
# Bash completion for lockstep. The commands and flags come from its help, so they are always the binary's own.

# _lockstep_help PROGRAM WORD: prints the help of the command WORD, or else of the default command.
_lockstep_help() {
    if [[ $2 == -* ]]; then "$1" -h; else "$1" help "$2"; fi 2>/dev/null
}

_lockstep() {
    local program=$1 word=$2 previous=$3 choices
    case $previous in
        -nb | -pme | -bonded | -update) choices="auto cpu gpu" ;;
        -comm | -comm-halo | -comm-pme) choices=$("$program" -h | sed -n 's/^  -comm .*: //p' | tr -d ,) ;;
        -system) choices="argon water polymer" ;;
        -dlb) choices="auto yes no" ;;
        -inject) choices="stale flip drop hang" ;;
        -inject-link) choices="halo pme" ;;
        *)
            if [[ $word == -* ]]; then
                choices=$(_lockstep_help "$program" "${COMP_WORDS[1]}" |
                    awk '/^  -/ { print $1; if (/\(on\)$/) print "-no" substr($1, 2) }')
            elif ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
                choices=$("$program" -h 2>/dev/null | awk '/^  [a-z]+  / { print $1 }')
            fi
            ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where there are no choices, bash offers file names.
complete -o default -F _lockstep lockstep
