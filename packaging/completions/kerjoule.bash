# Commands and options come from --help, so they are never out of date.
_kerjoule() {
    local word=${COMP_WORDS[COMP_CWORD]} choices= i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return 0
        fi
    done
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ $3 == --format ]]; then
        choices="table json csv html trace"
    elif [[ $3 == model ]]; then
        choices="fit predict"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _kerjoule kerjoule
