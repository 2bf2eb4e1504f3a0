"""Complete verbs, options, settings and their values at the Tab key.

eval "$(kgx completion bash)"      in ~/.bashrc; likewise zsh in ~/.zshrc
kgx completion fish | source       in config.fish
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

_BASH = "complete -o default -o nospace -C 'kgx completion bash --words' kgx"
_SCRIPTS = {
    "bash": _BASH,
    "zsh": f"autoload -U +X bashcompinit && bashcompinit\n{_BASH.replace('bash', 'zsh')}",
    "fish": "complete -c kgx -a '(env COMP_LINE=(commandline -cp) kgx completion fish --words)'",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(_SCRIPTS))
    parser.add_argument("--words", nargs="...", help="what the shell calls: print the completions of $COMP_LINE")


def run(arguments: Namespace) -> None:
    if arguments.words is None:
        print(_SCRIPTS[arguments.shell])
        return
    line = os.environ.get("COMP_LINE", "")
    *before, word = line[: int(os.environ.get("COMP_POINT", len(line)))].split(" ")
    for match in sorted(match for match in _choices([each for each in before if each], word) if match.startswith(word)):
        ending = "" if match.endswith("=") or arguments.shell == "fish" else " "
        is_split = "=" in word and arguments.shell == "bash"  # which takes = for the end of a word
        print((match.partition("=")[2] if is_split else match) + ending)


def _choices(before: list[str], word: str) -> Iterable[str]:
    from kgx.cli import VERBS, parser_of
    from kgx.config.compose import GROUPS, SWEEP_GROUPS
    from kgx.config.schema import setting_names
    from kgx.config.tree import options

    if len(before) < 2 or before[1] not in VERBS:
        return VERBS
    verb, (key, equals, _) = before[1], word.partition("=")
    if word.startswith("-"):
        return (
            text.strip(",")
            for text in parser_of(verb).format_help().split()
            if text.startswith("--") and "]" not in text
        )
    if verb == "data":
        return options("dataset") if len(before) > 2 else ("get", "check", "example")
    if verb == "reproduce" and len(before) == 2:
        return options("table")
    if verb not in ("train", "sweep", "reproduce"):
        return ()
    groups = GROUPS + SWEEP_GROUPS * (verb != "train")
    if equals:
        return (f"{key}={name}" for name in options(key)) if key in groups else ()
    return {f"{name}=" for name in (*groups, *setting_names())}
