ENV=${__sidecar_env-}
unset __sidecar_env
if [ -n '@LOGIN@' ]; then
	[ -r /etc/profile ] && . /etc/profile
	[ -r "$HOME/.profile" ] && . "$HOME/.profile"
fi
[ -r "$ENV" ] && . "$ENV"
__sidecar_settle
case $- in *H*) set +H ;; esac
unset PS1 PS2 PROMPT_COMMAND
PS1=$(printf '\033]133;D;@NONCE@;$((__sidecar_seq += 1));$?;$PWD\007\033]133;A;@NONCE@\007$ \033]133;B;@NONCE@;sh\007')
PS2=$(printf '\033]133;A;@NONCE@\007> \033]133;Q;@NONCE@;$((1))\007')
