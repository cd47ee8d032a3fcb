# Runs one of the user's start-up files under the user's own ZDOTDIR.
__sidecar_dir=$ZDOTDIR
__sidecar_user_file='ZDOTDIR=${__sidecar_zdotdir:-$HOME}
[[ -z "@NORC@" && -r $ZDOTDIR/$__sidecar_file ]] && source $ZDOTDIR/$__sidecar_file
__sidecar_zdotdir=$ZDOTDIR ZDOTDIR=$__sidecar_dir'
typeset +x __sidecar_zdotdir
__sidecar_file=.zshenv
eval "$__sidecar_user_file"
setopt rcs
