#!/bin/sh
# Runs writegate's hook in the projects that are set up, and does nothing anywhere else.
# `writegate setup` writes this file. The first argument is `gate` for a hook that must stop the write if it fails.
# shellcheck disable=SC3013 # Every shell in use has -ef, and POSIX now does too.

program=@PROGRAM@
projects=@PROJECTS@
mark=@MARK@
failed=@FAILED@
approval=@APPROVAL@
byte_order_mark=@BOM@

# Asking printf for a carriage return starts a process. So here and below, it is asked only if a line may end in one.
is_listed() {
  while IFS= read -r project || [ -n "$project" ]; do
    case $project in *[[:cntrl:]]) project=${project%"$(printf '\r')"} ;; esac
    project=${project#"$byte_order_mark"}
    if [ "$project" = '*' ] || [ "$folder/" -ef "$project" ] || [ "$git" -ef "$project/.git" ]; then return 0; fi
  done <"$projects"
  return 1
}

is_set_up() {
  [ -f "$projects" ] || return 1
  while :; do
    git=$folder/.git
    # In a worktree or a submodule, .git is a file that names the folder.
    if [ -f "$git" ]; then
      IFS= read -r git <"$git"
      git=${git#gitdir: }
      case $git in *[[:cntrl:]]) git=${git%"$(printf '\r')"} ;; esac
      case $git in /*) ;; *) git=$folder/$git ;; esac
    fi
    if [ -f "$git/commondir" ]; then git=$git/../..; fi
    if [ -f "$git/$mark" ] || is_listed; then return 0; fi
    case $folder in */*) folder=${folder%/*} ;; *) return 1 ;; esac
  done
}

kind=$1
shift
# Claude Code runs a hook wherever its shell has gone.
folder=$(if [ "$2" = claude ]; then cd "${CLAUDE_PROJECT_DIR:-.}" 2>/dev/null || :; fi && pwd -P 2>/dev/null)

if is_set_up; then
  export WRITEGATE_SET_UP=1 WRITEGATE_APPROVAL="$approval"
  if [ "$kind" = gate ]; then
    "$program" "$@" && exit 0
    cat >/dev/null
    printf '%s\n' "$failed" >&2
    exit 2
  fi
  "$program" "$@" 2>/dev/null && exit 0
fi
# An agent may take input that nobody reads for a failure.
cat >/dev/null
exit 0
