# shellcheck shell=bash
# Completion for ration(1). Commands and options come from its help, so they cannot go out of date.

# Adds those lines of standard input that start with $1.
_ration_offer() {
    local line
    while IFS= read -r line; do
        [[ $line == "$1"* ]] && COMPREPLY+=("$line")
    done
}

_ration_files() {
    compopt -o filenames 2>/dev/null
    _ration_offer "$1" < <(compgen -f -- "$1")
}

_ration() {
    local ration=${1/#\~/$HOME} current=$2 previous=$3 commands command='' word i
    local -A given=([--config]='' [--policy]='')
    commands=$("$ration" --help 2>/dev/null | sed -n '/^Rules/q; s/^  \([a-z-]\+\) .*/\1/p')
    COMPREPLY=()
    # Bash splits --option=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for ((i = 1; i < ${#COMP_WORDS[@]}; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == --config || $word == --policy ]]; then
            given[$word]=${COMP_WORDS[i + 1]-}
            [[ ${given[$word]} == = ]] && given[$word]=${COMP_WORDS[i + 2]-}
        elif ((i >= COMP_CWORD)); then
            continue
        elif [[ $word == -- && $command == run ]] && ((i + 1 == COMP_CWORD)); then
            _ration_offer "$current" < <(compgen -c -- "$current")
            return 0
        elif [[ $word == -- ]]; then
            _ration_files "$current"
            return 0
        elif [[ -z $command && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command=$word
        fi
    done

    local config=${given[--config]/#\~/$HOME} help
    help=$("$ration" help "$command" 2>/dev/null)
    if [[ $previous == --config || $previous == --store ]]; then
        _ration_files "$current"
    elif [[ $previous == --policy ]]; then
        _ration_offer "$current" < <("$ration" check "$config" 2>/dev/null |
            sed -n 's/^\[policy \(.*\)\]$/\1/p')
    elif [[ $previous == --tier ]]; then
        _ration_offer "$current" < <("$ration" check "$config" 2>/dev/null |
            awk -F '[.]| = ' -v section="[policy ${given[--policy],,}]" \
                '/^\[/ { inside = $0 == section } inside && $1 == "tier" { print $2 }')
    elif [[ $previous == --* && $help == *$'\n'"  $previous "[!\ ]* ]]; then
        : # The option's value is free text.
    elif [[ -z $command ]]; then
        _ration_offer "$current" < <(printf '%s\n' "$commands" --help --version)
    elif [[ $current == -* ]]; then
        _ration_offer "$current" < <(sed -n 's/^  \(--[a-z0-9-]\+\).*/\1/p; $ a --help' <<<"$help")
    elif [[ $command == replay || $command == suggest || $command == check ]]; then
        _ration_files "$current"
    fi
    return 0
}

complete -F _ration ration
