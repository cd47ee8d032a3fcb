__sidecar_file=.zshrc
eval "$__sidecar_user_file"
ZDOTDIR=$__sidecar_zdotdir
[[ $ZDOTDIR == "$HOME" ]] && unset ZDOTDIR
