# Commands and options come from --help, so they are never out of date.
function __kerjoule_choices
    set -l words (commandline -opc)
    if contains -- -- $words
        return
    else if test (count $words) -eq 1
        $words[1] --help | string replace -rf '^  ([a-z]+)  +([A-Z].*)' '$1\t$2'
    else if test $words[-1] = --format
        string split ' ' 'table json csv html trace'
    else if string match -q -- '-*' (commandline -ct)
        $words[1..2] --help 2>/dev/null | string replace -rf '^  (?:-., )?(--[a-z-]+).*' '$1'
    end
end
complete -c kerjoule -a '(__kerjoule_choices)'
